import { isMissing, systemCode } from "./errors";

export interface FileStats {
  /** Type and permission bits. */
  mode: number;
  size: number;
  mtimeMs: number;
  ctimeMs: number;
  birthtimeMs: number;
  ino: number;
  dev: number;
  nlink?: number;
  uid: number;
  gid: number;
  isFile(): boolean;
  isDirectory(): boolean;
  isSymbolicLink(): boolean;
}

/**
 * - `read`: follows links; never blocks on a FIFO.
 * - `read-no-follow`: the same, but fails on a link.
 * - `create`: for writing; fails if the path exists.
 * - `update`: for reading and writing a file that exists.
 */
export type OpenMode = "read" | "read-no-follow" | "create" | "update";

/**
 * Every disk access of the engine passes through here, so tests can make any call fail. Calls are
 * synchronous, which is several times faster in a worker thread, and throw Node's system errors.
 */
export interface FileSystem {
  readonly platform: NodeJS.Platform;
  /** `undefined` only when nothing is there. */
  lstat(path: string): FileStats | undefined;
  /** Follows links. `undefined` only when nothing is there. */
  stat(path: string): FileStats | undefined;
  fstat(descriptor: number): FileStats;
  realpath(path: string): string;
  /** Bytes that are not UTF-8 arrive as U+FFFD; `readdirBytes` tells them from the real character. It may stop at `enough` names. */
  readdir(path: string, enough?: number): string[];
  readdirBytes(path: string): Buffer[];
  readlink(path: string): Buffer;
  open(path: string, how: OpenMode, mode?: number): number;
  /** May read fewer bytes than fit. 0 is the end of the file. */
  read(descriptor: number, into: Uint8Array, position: number): number;
  /** May write fewer bytes than given. */
  write(descriptor: number, bytes: Uint8Array, position: number): number;
  truncate(descriptor: number, size: number): void;
  sync(descriptor: number): void;
  /** Makes a directory's entries durable, where the platform can. */
  syncDirectory(path: string): void;
  /** The same two on other threads. Syncs that overlap share the disk's flushes, which a large restore needs. */
  readonly overlapping?: {
    sync(descriptor: number): Promise<void>;
    syncDirectory(path: string): Promise<void>;
  };
  close(descriptor: number): void;
  /** On the disk that holds a path. */
  freeBytes(path: string): number;
  /** Not recursive. */
  mkdir(path: string, mode: number): void;
  rmdir(path: string): void;
  unlink(path: string): void;
  rename(from: string, to: string): void;
  symlink(target: Buffer, path: string): void;
  chmod(path: string, mode: number): void;
  /** Does not follow a link. */
  chown(path: string, uid: number, gid: number): void;
}

// The functions below are built on the interface alone, so that both disks (ours and the user's) share them.

/** Runs `use` with an open file, and closes it whatever happens. */
export function withFile<T>(fs: FileSystem, path: string, how: OpenMode, use: (descriptor: number) => T): T {
  const descriptor = fs.open(path, how, 0o600);
  try {
    return use(descriptor);
  } finally {
    fs.close(descriptor);
  }
}

/** Reads `length` bytes, or fewer at the end of the file. */
export function readAt(fs: FileSystem, descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  while (filled < length) {
    const count = fs.read(descriptor, bytes.subarray(filled), position + filled);
    if (count === 0) return bytes.subarray(0, filled);
    filled += count;
  }
  return bytes;
}

export function writeAt(fs: FileSystem, descriptor: number, position: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) {
    written += fs.write(descriptor, bytes.subarray(written), position + written);
  }
}

/** `undefined` only when nothing is there: any other failure throws. */
export function readFileIfPresent(fs: FileSystem, path: string): Buffer | undefined {
  try {
    return withFile(fs, path, "read", (descriptor) => readAt(fs, descriptor, 0, fs.fstat(descriptor).size));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function unlinkIfPresent(fs: FileSystem, path: string): void {
  try {
    blockUntilAllowed(fs.platform, () => fs.unlink(path));
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}

/** False when this disk or this user cannot do such a thing at all, as with modes on FAT or links on Windows. */
export function ifSupported(act: () => void): boolean {
  try {
    act();
    return true;
  } catch (error) {
    if (["EPERM", "EINVAL", "ENOTSUP", "ENOSYS"].includes(systemCode(error) ?? "")) return false;
    throw error;
  }
}

/** Virus scanners and indexers on Windows hold a file open for a moment, and renames fail until they let go. */
const WAITS_MS = [10, 30, 100, 300, 600];

/** Tries `attempt`, and while Windows refuses it, yields how long to wait before the next try. */
export function* waitsUntilAllowed(platform: NodeJS.Platform, attempt: () => void): Generator<number> {
  for (const waitMs of platform === "win32" ? WAITS_MS : []) {
    try {
      return attempt();
    } catch (error) {
      if (!["EPERM", "EACCES", "EBUSY"].includes(systemCode(error) ?? "")) throw error;
    }
    yield waitMs;
  }
  attempt();
}

/** For code that cannot step aside. The engine has a thread of its own, so only the engine waits. */
export function blockUntilAllowed(platform: NodeJS.Platform, attempt: () => void): void {
  for (const waitMs of waitsUntilAllowed(platform, attempt))
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
}
