import * as fs from "node:fs";
import { isMissing, systemCode } from "../../model/errors";
import type { FileStats, FileSystem, OpenMode } from "../../model/file-system";

// Windows has neither flag, and neither FIFOs nor links that need them.
const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_NONBLOCK = 0, O_NOFOLLOW = 0 } = fs.constants;

const FLAGS: Record<OpenMode, number> = {
  read: O_RDONLY | O_NONBLOCK,
  "read-no-follow": O_RDONLY | O_NONBLOCK | O_NOFOLLOW,
  create: O_RDWR | O_CREAT | O_EXCL,
  update: O_RDWR,
};

const QUIET = { throwIfNoEntry: false };

function statWith(call: typeof fs.lstatSync, path: string): FileStats | undefined {
  try {
    return call(path, QUIET);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

function syncDirectory(path: string): void {
  // NTFS journals its directories, and cannot open one for syncing.
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(path, O_RDONLY);
  try {
    fs.fsyncSync(descriptor);
  } catch (error) {
    throwUnlessUnsupported(error);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Some network and virtual file systems cannot sync a directory. */
function throwUnlessUnsupported(error: unknown): void {
  if (!["EINVAL", "ENOTSUP"].includes(systemCode(error) ?? "")) throw error;
}

function syncElsewhere(descriptor: number): Promise<void> {
  return new Promise((resolve, reject) =>
    fs.fsync(descriptor, (error) => (error ? reject(error) : resolve())),
  );
}

async function syncDirectoryElsewhere(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(path, O_RDONLY);
  await syncElsewhere(descriptor)
    .catch(throwUnlessUnsupported)
    .finally(() => fs.closeSync(descriptor));
}

function firstNamesIn(path: string, count: number): string[] {
  const directory = fs.opendirSync(path, { bufferSize: 256 });
  try {
    const names: string[] = [];
    for (let entry; names.length < count && (entry = directory.readSync());) names.push(entry.name);
    return names;
  } finally {
    directory.closeSync();
  }
}

export const nodeFileSystem: FileSystem = {
  platform: process.platform,
  lstat: (path) => statWith(fs.lstatSync, path),
  stat: (path) => statWith(fs.statSync, path),
  fstat: (descriptor) => fs.fstatSync(descriptor),
  realpath: (path) => fs.realpathSync.native(path),
  readdir: (path, enough) => (enough === undefined ? fs.readdirSync(path) : firstNamesIn(path, enough)),
  readdirBytes: (path) => fs.readdirSync(path, { encoding: "buffer" }),
  readlink: (path) => fs.readlinkSync(path, { encoding: "buffer" }),
  open: (path, how, mode) => fs.openSync(path, FLAGS[how], mode),
  read: (descriptor, into, position) => fs.readSync(descriptor, into, 0, into.length, position),
  write: (descriptor, bytes, position) => fs.writeSync(descriptor, bytes, 0, bytes.length, position),
  truncate: (descriptor, size) => fs.ftruncateSync(descriptor, size),
  sync: (descriptor) => fs.fsyncSync(descriptor),
  syncDirectory,
  overlapping: { sync: syncElsewhere, syncDirectory: syncDirectoryElsewhere },
  close: (descriptor) => fs.closeSync(descriptor),
  freeBytes: (path) => {
    const { bavail, bsize } = fs.statfsSync(path);
    return bavail * bsize;
  },
  mkdir: (path, mode) => void fs.mkdirSync(path, { mode }),
  rmdir: (path) => fs.rmdirSync(path),
  unlink: (path) => fs.unlinkSync(path),
  rename: (from, to) => fs.renameSync(from, to),
  symlink: (target, path) => fs.symlinkSync(target, path),
  chmod: (path, mode) => fs.chmodSync(path, mode),
  chown: (path, uid, gid) => fs.lchownSync(path, uid, gid),
};
