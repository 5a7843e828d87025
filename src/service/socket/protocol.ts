import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ChannelOptions } from "birpc";
import { version } from "../../../package.json";
import { systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { FORMAT_VERSION } from "../../store/directory/store-directory";
import { folderKey } from "../stores/places";
import type { CallServer, Reply } from "./rpc";

/** Set by the build. Code that runs from its source has none, and goes by the version alone. */
declare const DECLARATIONS_DIGEST: string | undefined;

export interface Build {
  version: string;
  /** A digest of the operations' declarations and of this protocol, for two builds with one version. */
  declarations?: string;
}

export const THIS_BUILD: Build = {
  version,
  declarations: typeof DECLARATIONS_DIGEST === "string" ? DECLARATIONS_DIGEST : undefined,
};

/** Only then may a caller use an engine. Otherwise it opens the store itself. */
export function isThisBuild(other: Build): boolean {
  const [ours, theirs] = [THIS_BUILD.declarations, other.declarations];
  return other.version === version && (!ours || !theirs || ours === theirs);
}

/** Equal for two processes that read a local time alike. Asking `Intl` for the zone's name would slow each call. */
export function timeZone(): string {
  const now = new Date();
  const months = Array.from({ length: 12 }, (_, month) => new Date(now.getUTCFullYear(), month));
  return [now, ...months].map((time) => time.getTimezoneOffset()).join();
}

export interface SocketServer extends CallServer {
  hello(): Build & { folder: string; timeZone?: string };
  /** Asks for the socket. True if it is given up. Every version keeps this and `hello`. */
  giveWay(rank: number): boolean;
}

/** An engine gives its socket to one of a higher rank: only an editor's stays open for as long as the user works. */
export const RANKS = { hook: 0, watch: 1, editor: 2 };
export type EngineRole = keyof typeof RANKS;

const MAX_SOCKET_PATH_BYTES = 100;

/** True for the failure to connect where nothing listens. */
export function isUnattended(error: unknown): boolean {
  return ["ENOENT", "ECONNREFUSED"].includes(systemCode(error) ?? "");
}

/** An engine for an older format can no longer use the store. With an address of its own, it is in nobody's way. */
export function engineAddress(home: string, folder: string): string {
  return socketAddress(home, `${folder} ${FORMAT_VERSION}`);
}

export function socketAddress(home: string, folder: string): string {
  if (process.platform === "win32") return `\\\\.\\pipe\\checkpoint-${folderKey(home + folder)}`;
  const preferred = join(home, "sockets", folderKey(folder));
  if (Buffer.byteLength(preferred) <= MAX_SOCKET_PATH_BYTES) return preferred;
  return join(tmpdir(), `checkpoint-${process.getuid?.()}`, folderKey(home + folder));
}

/** In a shared temporary directory, someone else could have made the socket's directory first. */
export function isPrivateDirectory(fs: FileSystem, directory: string): boolean {
  const stats = fs.lstat(directory);
  return (
    stats !== undefined &&
    stats.isDirectory() &&
    stats.uid === process.getuid?.() &&
    (stats.mode & 0o077) === 0
  );
}

/** One JSON message a line. JSON, because the two ends may be different versions of Node. */
export function channelOver(socket: Socket): ChannelOptions {
  return {
    post: (message) => void (socket.writable && socket.write(`${JSON.stringify(message)}\n`)),
    on: (receive) => {
      // By hand, because loading readline would take a hook longer than its whole call.
      let unfinished = "";
      socket.setEncoding("utf8").on("data", (text: string) => {
        const lines = text.split("\n");
        lines[0] = unfinished + (lines[0] ?? "");
        unfinished = lines.pop() ?? "";
        try {
          for (const line of lines) {
            const message: unknown = JSON.parse(line);
            if (typeof message !== "object" || message === null)
              throw new Error("a message is not an object");
            receive(message);
          }
        } catch (error) {
          socket.destroy(error as Error);
        }
      });
    },
  };
}

/** `binary` has the keys that lead to each value that was bytes, and is base64 now. */
type SentReply = Reply & { binary?: string[][] };

/** JSON has no bytes. The result itself is not changed, since the engine may remember it. */
export function withBytesAsText(reply: Reply): SentReply {
  const binary: string[][] = [];
  const keys: string[] = [];
  const convert = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (value instanceof Uint8Array) {
      binary.push([...keys]);
      return Buffer.from(value).toString("base64");
    }
    let copy: Record<string, unknown> | undefined;
    for (const [key, child] of Object.entries(value)) {
      keys.push(key);
      const converted = convert(child);
      keys.pop();
      if (converted === child) continue;
      copy ??= Object.assign(Array.isArray(value) ? [] : {}, value as Record<string, unknown>);
      copy[key] = converted;
    }
    return copy ?? value;
  };
  const converted = convert(reply) as Reply;
  return binary.length > 0 ? { ...converted, binary } : reply;
}

export function withBytesBack({ binary = [], ...reply }: SentReply): Reply {
  for (const keys of binary) {
    let holder: Record<string, unknown> = reply;
    for (const key of keys.slice(0, -1)) holder = holder[key] as typeof holder;
    const last = keys.at(-1) ?? "";
    holder[last] = Buffer.from(holder[last] as string, "base64");
  }
  return reply;
}
