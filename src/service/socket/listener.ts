import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { dirname } from "node:path";
import { createBirpc } from "birpc";
import { systemCode } from "../../model/errors";
import { unlinkIfPresent } from "../../model/file-system";
import { nodeFileSystem as fs } from "../../store/node-file-system";
import { makeDirectories } from "../../store/whole-files";
import type { FolderClient } from "../client";
import { IncomingCalls, type CallListener } from "../rpc";
import {
  channelOver,
  convertBytes,
  isPrivateDirectory,
  PROTOCOL_VERSION,
  type SocketServer,
} from "./protocol";

const GIVE_WAY_TIMEOUT_MS = 1000;

/** Lets other processes of this user call a warm engine. */
export class SocketListener {
  /** As of the last attempt to listen. */
  isHeldByAnother = false;
  private server: Server | undefined;
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly address: string,
    private readonly client: FolderClient,
    private readonly onNotice: (message: string) => void,
    private readonly rank: number,
  ) {}

  /** Does nothing while another engine has the address, so it can be called again to take over later. */
  async listen(): Promise<void> {
    if (this.server) return;
    this.isHeldByAnother = await this.staysWithAnother();
    if (this.isHeldByAnother) return;
    if (process.platform !== "win32") {
      const directory = dirname(this.address);
      makeDirectories(fs, directory);
      if (!isPrivateDirectory(fs, directory)) throw new Error(`${directory} is not private to this user`);
      unlinkIfPresent(fs, this.address);
    }
    const server = createServer((socket) => this.serve(socket));
    await once(server.listen(this.address), "listening");
    this.server = server.on("error", (error) =>
      this.onNotice(`The engine's socket failed: ${error.message}`),
    );
  }

  /** Takes no more callers. Those that are connected still get their answers. */
  stopListening(): void {
    this.server?.close();
    this.server = undefined;
  }

  disconnect(): void {
    for (const socket of this.sockets) socket.end();
  }

  private async staysWithAnother(): Promise<boolean> {
    const socket = connect(this.address);
    try {
      await once(socket, "connect");
      socket.on("error", () => socket.destroy());
      const holder = createBirpc<SocketServer>({}, { ...channelOver(socket), timeout: GIVE_WAY_TIMEOUT_MS });
      // One that does not answer is busy, and is asked again later.
      return !(await holder.giveWay(this.rank).catch(() => false));
    } catch (error) {
      if (["ENOENT", "ECONNREFUSED"].includes(systemCode(error) ?? "")) return false;
      throw error;
    } finally {
      socket.destroy();
    }
  }

  private serve(socket: Socket): void {
    const calls = new IncomingCalls(
      () => this.client,
      (id, progress) => void caller.progress(id, progress),
    );
    const functions: SocketServer = {
      hello: () => ({ protocol: PROTOCOL_VERSION, folder: this.client.folder }),
      giveWay: (rank) => {
        if (rank <= this.rank) return false;
        this.stopListening();
        return (this.isHeldByAnother = true);
      },
      cancel: calls.functions.cancel,
      call: async (...call) =>
        convertBytes(await calls.functions.call(...call), (bytes: Uint8Array) =>
          Buffer.from(bytes).toString("base64"),
        ),
    };
    const caller = createBirpc<CallListener, SocketServer>(functions, {
      ...channelOver(socket),
      eventNames: ["progress"],
      timeout: -1,
    });
    this.sockets.add(socket);
    socket.on("error", (error) => this.onNotice(`A caller of the engine went away: ${error.message}`));
    socket.on("close", () => {
      this.sockets.delete(socket);
      calls.cancelAll();
    });
  }
}
