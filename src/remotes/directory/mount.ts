// The disk under a directory remote, which may be slow, hung, gone or filled by someone else.
import { randomBytes } from "node:crypto";
import { constants } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { CheckpointError, isMissing, messageOf, systemCode } from "../../model/errors";
import type { BackendOptions } from "../backend";
import { denied, refused, silence, unavailable } from "../remote-errors";
import type { DirectoryAddress } from "../remote-url";

export const MOUNT_HINT = "Check that the disk is mounted and has room, then try again.";

export interface OpenFile {
  size: number;
  /** Shorter than asked at the end of the file. */
  read(position: number, length: number): Promise<Buffer>;
}

/**
 * One queue for each root. A call that hangs keeps one of Node's four file threads for good, and saves need
 * those too. So tasks take turns, even across connections, and retrying a hung mount costs no further thread.
 */
const queues = new Map<string, LimitFunction>();

export class Mount {
  constructor(
    private readonly address: DirectoryAddress,
    private readonly options: BackendOptions,
  ) {}

  /** Follows links, for the path that the user chose. */
  exists(path: string): Promise<boolean> {
    return this.inTurn(async () => (await unlessMissing(fs.stat(path)))?.isDirectory() ?? false);
  }

  /** False when nothing is there. A link is refused, since it could lead a write anywhere. */
  hasDirectory(path: string): Promise<boolean> {
    return this.inTurn(async () => {
      const stats = await unlessMissing(fs.lstat(path));
      if (stats && !stats.isDirectory()) throw refused(this.address.url, `${path} is not a directory`);
      return stats !== undefined;
    });
  }

  namesIn(directory: string): Promise<string[]> {
    return this.inTurn(() => fs.readdir(directory));
  }

  makeDirectory(path: string): Promise<void> {
    return this.inTurn(async () => {
      try {
        await fs.mkdir(path);
      } catch (error) {
        if (systemCode(error) !== "EEXIST") throw error;
      }
    });
  }

  /** `undefined` when nothing is there, and "damaged" for a bad sector, a link or a special file. */
  withFile<Result>(
    path: string,
    use: (file: OpenFile) => Promise<Result>,
  ): Promise<Result | "damaged" | undefined> {
    return this.inTurn(async () => {
      const seen = await unlessMissing(fs.lstat(path));
      if (seen && !seen.isFile()) return "damaged";
      // The flags and the second look are for one that is swapped meanwhile: opening a FIFO would wait for ever.
      const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
      const handle = seen && (await unlessMissing(fs.open(path, flags)));
      if (!handle) return undefined;
      try {
        const stats = await handle.stat();
        if (!stats.isFile()) return "damaged";
        return await use({ size: stats.size, read: (position, length) => readAt(handle, position, length) });
      } catch (error) {
        if (systemCode(error) === "EIO") return "damaged";
        throw error;
      } finally {
        await handle.close();
      }
    });
  }

  /** It appears whole or not at all. Its name is durable once the directory is synced. */
  writeFile(path: string, bytes: Uint8Array): Promise<void> {
    return this.inTurn(async () => {
      const temporary = join(dirname(path), `.${basename(path)}.${randomBytes(8).toString("hex")}.tmp`);
      const handle = await fs.open(temporary, "wx");
      try {
        try {
          await handle.writeFile(bytes);
          await handle.sync();
        } finally {
          await handle.close();
        }
        await fs.rename(temporary, path);
      } catch (error) {
        await fs.rm(temporary, { force: true });
        throw error;
      }
    });
  }

  remove(path: string): Promise<void> {
    return this.inTurn(() => unlessMissing(fs.unlink(path)));
  }

  syncDirectory(path: string): Promise<void> {
    return this.inTurn(async () => {
      // NTFS journals its directories, and cannot open one for syncing.
      if (process.platform === "win32") return;
      const handle = await fs.open(path, constants.O_RDONLY | constants.O_DIRECTORY);
      try {
        await handle.sync();
      } catch (error) {
        // Some network file systems cannot sync a directory.
        if (!["EINVAL", "ENOTSUP"].includes(systemCode(error) ?? "")) throw error;
      } finally {
        await handle.close();
      }
    });
  }

  private inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    const { url, directory } = this.address;
    const { timeoutMs, closing } = this.options;
    return new Promise((resolve, reject) => {
      closing.throwIfAborted();
      let isWanted = true;
      const leave = (): void => {
        isWanted = false;
        clearTimeout(timer);
        closing.removeEventListener("abort", giveUp);
      };
      const giveUp = (): void => {
        leave();
        reject(unavailable(url, silence(timeoutMs), MOUNT_HINT));
      };
      const timer = setTimeout(giveUp, timeoutMs);
      closing.addEventListener("abort", giveUp);
      const queue = queues.get(directory) ?? pLimit(1);
      queues.set(directory, queue);
      queue(() => (isWanted ? task().then(resolve) : undefined))
        .catch((error: unknown) => reject(this.explain(error)))
        .finally(leave);
    });
  }

  private explain(error: unknown): CheckpointError {
    if (error instanceof CheckpointError) return error;
    return ["EACCES", "EPERM", "EROFS"].includes(systemCode(error) ?? "")
      ? denied(this.address.url, messageOf(error), "Check the permissions of that directory.")
      : unavailable(this.address.url, messageOf(error), MOUNT_HINT);
  }
}

async function readAt(handle: fs.FileHandle, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await handle.read(bytes, filled, length - filled, position + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}

async function unlessMissing<Result>(call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
