// Each editor window has a small socket of its own, beside the engine's. Through it every engine, in any process
// and of any version, learns what only that window knows.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { createBirpc } from "birpc";
import type { UnsavedText } from "../../model/checkpoint";
import { isMissing, messageOf } from "../../model/errors";
import { unlinkIfPresent, withFile } from "../../model/file-system";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { unsavedShape } from "../../store/encoding/stored-json";
import { makeDirectories } from "../../store/disk/whole-files";
import { folderKey } from "../stores/places";
import { fromReply, toReply, type Reply } from "./rpc";
import { PrivateSocket } from "./private-socket";
import { channelOver, isPrivateDirectory, isUnattended, socketAddress } from "./protocol";

const ANSWER_TIMEOUT_MS = 3000;

/** Every version keeps these as they are. */
interface WindowFunctions {
  unsaved(): Promise<Reply<UnsavedText[]>>;
}

export interface OwnWindow {
  unsaved: () => Promise<UnsavedText[]>;
}

/** The windows that have one folder open. Named pipes cannot be listed, so each window leaves an empty file. */
export class Windows {
  private readonly directory: string;
  private readonly prefix: string;
  private readonly ownName: string;
  private socket: PrivateSocket | undefined;

  constructor(
    private readonly home: string,
    private readonly folder: string,
    private readonly onNotice: (message: string) => void,
  ) {
    this.directory = join(home, "windows");
    this.prefix = `${folderKey(folder)}-`;
    this.ownName = this.prefix + randomBytes(8).toString("hex");
  }

  /** Makes this process one of them. Calling it again puts back what was deleted meanwhile. */
  async join(own: OwnWindow): Promise<void> {
    if (!this.socket?.isReachable) {
      this.socket?.close();
      const serve = (socket: Socket): void => this.serve(socket, own);
      this.socket = await PrivateSocket.open(socketAddress(this.home, this.ownName), serve, this.onNotice);
    }
    const file = join(this.directory, this.ownName);
    if (fs.lstat(file)) return;
    makeDirectories(fs, this.directory);
    withFile(fs, file, "create", () => undefined);
  }

  leave(): void {
    if (!this.socket) return;
    this.socket.close();
    this.socket = undefined;
    unlinkIfPresent(fs, join(this.directory, this.ownName));
  }

  /** One list for each of the others. A window that does not answer must not stop the files from being saved. */
  unsaved(): Promise<UnsavedText[][]> {
    return this.askOthers(
      async (window) => unsavedShape.parse(fromReply(await window.unsaved())),
      `Going on without the unsaved text of an editor window on ${this.folder}`,
    );
  }

  private async askOthers<T>(ask: (window: WindowFunctions) => Promise<T>, failure: string): Promise<T[]> {
    const failed = (error: unknown): [] => (this.onNotice(`${failure}: ${messageOf(error)}.`), []);
    try {
      return (await Promise.all(this.otherNames().map((name) => this.ask(name, ask).catch(failed)))).flat();
    } catch (error) {
      return failed(error);
    }
  }

  private otherNames(): string[] {
    try {
      return fs
        .readdir(this.directory)
        .filter((name) => name.startsWith(this.prefix) && name !== this.ownName)
        .sort();
    } catch (error) {
      if (isMissing(error)) return [];
      throw error;
    }
  }

  /** Gives nothing for a window that has gone. */
  private async ask<T>(name: string, ask: (window: WindowFunctions) => Promise<T>): Promise<T[]> {
    const address = socketAddress(this.home, name);
    const isPipe = process.platform === "win32";
    if (!isPipe && fs.lstat(address) && !isPrivateDirectory(fs, dirname(address)))
      throw new Error(`${dirname(address)} is not private to this user`);
    const socket = connect(address);
    let why = "it closed the connection";
    const timer = setTimeout(() => socket.destroy(new Error("it did not answer")), ANSWER_TIMEOUT_MS);
    try {
      await once(socket, "connect");
      const window = createBirpc<WindowFunctions>({}, { ...channelOver(socket), timeout: -1 });
      socket.on("error", (error) => (why = error.message));
      socket.on("close", () => void window.$rejectPendingCalls(({ reject }) => reject(new Error(why))));
      return [await ask(window)];
    } catch (error) {
      if (!isUnattended(error)) throw error;
      if (!isPipe) unlinkIfPresent(fs, address);
      unlinkIfPresent(fs, join(this.directory, name));
      return [];
    } finally {
      clearTimeout(timer);
      socket.destroy();
    }
  }

  private serve(socket: Socket, { unsaved }: OwnWindow): void {
    const functions: WindowFunctions = {
      unsaved: () => toReply(unsaved),
    };
    createBirpc<object, WindowFunctions>(functions, channelOver(socket));
    // The caller gave up waiting, and has said so.
    socket.on("error", () => socket.destroy());
  }
}
