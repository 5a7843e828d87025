import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { createBirpc } from "birpc";
import type { FolderClient } from "../client";
import { IncomingCalls, type CallListener } from "./rpc";
import { PrivateSocket } from "./private-socket";
import {
  channelOver,
  withBytesAsText,
  isUnattended,
  THIS_BUILD,
  timeZone,
  type SocketServer,
} from "./protocol";

const GIVE_WAY_TIMEOUT_MS = 1000;

/** Lets other processes of this user call a warm engine. */
export class SocketListener {
  /** As of the last attempt to listen. */
  isHeldByAnother = false;
  private server: PrivateSocket | undefined;
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly address: string,
    private readonly client: FolderClient,
    private readonly onNotice: (message: string) => void,
    private readonly rank: number,
  ) {}

  /** Does nothing while another engine has the address, so it can be called again to take over later. */
  async listen(): Promise<void> {
    if (this.server?.isReachable) return;
    this.stopListening();
    this.isHeldByAnother = await this.staysWithAnother();
    if (this.isHeldByAnother) return;
    this.server = await PrivateSocket.open(this.address, (socket) => this.serve(socket), this.onNotice);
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
      if (isUnattended(error)) return false;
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
      hello: () => ({ ...THIS_BUILD, folder: this.client.folder, timeZone: timeZone() }),
      giveWay: (rank) => {
        if (rank <= this.rank) return false;
        this.stopListening();
        return (this.isHeldByAnother = true);
      },
      cancel: calls.functions.cancel,
      call: async (...call) => withBytesAsText(await calls.functions.call(...call)),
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
