import { connect } from "node:net";
import { dirname } from "node:path";
import { createBirpc } from "birpc";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import type { FolderClient } from "../client";
import { engineStopped, OutgoingCalls, type CallListener, type CallServer } from "./rpc";
import { channelOver, withBytesBack, isPrivateDirectory, isThisBuild, type SocketServer } from "./protocol";

const HELLO_TIMEOUT_MS = 3000;

/** `undefined` when no engine of this build answers. That is never an error: the store can be opened directly. */
export async function connectSocket(
  address: string,
  folder: string,
  timeZone?: string,
): Promise<FolderClient | undefined> {
  const found = await greet(address, folder, timeZone);
  return found === "another build" ? undefined : found;
}

export async function isHeldByAnotherBuild(address: string, folder: string): Promise<boolean> {
  const found = await greet(address, folder);
  if (found === "another build") return true;
  await found?.close();
  return false;
}

/** With `timeZone`, an engine that is in another one does not count. */
async function greet(
  address: string,
  folder: string,
  timeZone?: string,
): Promise<FolderClient | "another build" | undefined> {
  if (process.platform !== "win32" && !(isPrivateDirectory(fs, dirname(address)) && fs.lstat(address)))
    return undefined;
  const socket = connect(address);
  const calls = new OutgoingCalls();
  const engine = createBirpc<SocketServer, CallListener>(calls.functions, {
    ...channelOver(socket),
    eventNames: ["cancel"],
    timeout: -1,
  });
  let why = "it closed the connection";
  socket.on("error", (error) => (why = error.message));
  socket.on("close", () => void engine.$rejectPendingCalls(({ reject }) => reject(engineStopped(why))));

  const timer = setTimeout(() => socket.destroy(), HELLO_TIMEOUT_MS);
  const hello = await engine.hello().catch(() => undefined);
  clearTimeout(timer);
  if (hello?.folder !== folder || (timeZone && hello.timeZone !== timeZone)) return void socket.destroy();
  if (!isThisBuild(hello)) {
    socket.destroy();
    return "another build";
  }

  const server: CallServer = {
    cancel: (id) => void engine.cancel(id),
    call: async (...call) => {
      if (socket.destroyed) throw engineStopped(why);
      return withBytesBack(await engine.call(...call));
    },
  };
  return {
    folder,
    call: (name, input, options) => calls.call(server, folder, name, input, options),
    close: () => Promise.resolve(void socket.destroy()),
  };
}
