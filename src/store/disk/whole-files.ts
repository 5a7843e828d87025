import { dirname } from "node:path";
import { systemCode } from "../../model/errors";
import {
  blockUntilAllowed,
  readFileIfPresent,
  unlinkIfPresent,
  withFile,
  writeAt,
  type FileSystem,
} from "../../model/file-system";
import { checksumOf } from "../encoding/hashing";

const CHECKSUM_BYTES = 8;

/**
 * Replaces a file in one step. The caller holds the lock, so one fixed temporary name is enough, and
 * what a crash leaves behind cannot pile up.
 */
export function replaceFile(
  fs: FileSystem,
  path: string,
  bytes: Uint8Array,
  { durable }: { durable: boolean },
): void {
  const temporary = `${path}.tmp`;
  unlinkIfPresent(fs, temporary);
  try {
    withFile(fs, temporary, "create", (descriptor) => {
      writeAt(fs, descriptor, 0, bytes);
      if (durable) fs.sync(descriptor);
    });
    renamePatiently(fs, temporary, path);
  } catch (error) {
    // On a full disk the half-written file would keep it full.
    unlinkIfPresent(fs, temporary);
    throw error;
  }
  if (durable) fs.syncDirectory(dirname(path));
}

export function renamePatiently(fs: FileSystem, from: string, to: string): void {
  blockUntilAllowed(fs.platform, () => fs.rename(from, to));
}

export function replaceJsonFile(fs: FileSystem, path: string, value: unknown): void {
  replaceFile(fs, path, Buffer.from(`${JSON.stringify(value, null, 2)}\n`), { durable: true });
}

/** For files that can be rebuilt: not synced, but checksummed, so a torn one reads as missing. */
export function writeDisposable(fs: FileSystem, path: string, bytes: Uint8Array): void {
  replaceFile(fs, path, withChecksum(bytes), { durable: false });
}

/** Needs no lock, since only one process can create a file. False if it exists. A full disk may leave it empty. */
export function createDisposable(fs: FileSystem, path: string, bytes: Uint8Array): boolean {
  try {
    withFile(fs, path, "create", (descriptor) => writeAt(fs, descriptor, 0, withChecksum(bytes)));
    return true;
  } catch (error) {
    if (systemCode(error) === "EEXIST") return false;
    throw error;
  }
}

function withChecksum(bytes: Uint8Array): Buffer {
  return Buffer.concat([checksumOf(CHECKSUM_BYTES, bytes), bytes]);
}

/** A cache that another user left, as a run under `sudo` does, is rebuilt like a missing one. */
export function readCache(fs: FileSystem, path: string): Buffer | undefined {
  try {
    return readFileIfPresent(fs, path);
  } catch (error) {
    if (systemCode(error) === "EACCES") return undefined;
    throw error;
  }
}

export function readDisposable(fs: FileSystem, path: string): Buffer | undefined {
  const file = readCache(fs, path);
  if (!file) return undefined;
  const bytes = file.subarray(CHECKSUM_BYTES);
  return checksumOf(CHECKSUM_BYTES, bytes).equals(file.subarray(0, CHECKSUM_BYTES)) ? bytes : undefined;
}

/** Creates a directory and its parents, private to the user and durable. */
export function makeDirectories(fs: FileSystem, path: string): void {
  if (fs.stat(path)?.isDirectory()) return syncEntryOf(fs, path);
  if (dirname(path) !== path) makeDirectories(fs, dirname(path));
  try {
    fs.mkdir(path, 0o700);
  } catch (error) {
    // Another process got there first.
    if (systemCode(error) !== "EEXIST") throw error;
  }
  fs.syncDirectory(dirname(path));
}

/** Whoever made a directory may have died before syncing its name. */
function syncEntryOf(fs: FileSystem, path: string): void {
  try {
    fs.syncDirectory(dirname(path));
  } catch (error) {
    // We made nothing in a directory that is shut to us, or cannot be written.
    if (!["EACCES", "EPERM", "EROFS"].includes(systemCode(error) ?? "")) throw error;
  }
}
