// Sets up and inspects files through the seam, so that it works alike on any disk.
import { dirname, join } from "node:path";
import { readFileIfPresent, withFile, writeAt, type FileSystem } from "../../../src/model/file-system";
import type { Declared } from "../scratch";

/** Each path with its kind, mode and bytes. */
export type Snapshot = Record<string, string>;

/** `null` removes a path, and all beneath it. */
export type Files = Record<string, Declared | null>;

export function writeFiles(fs: FileSystem, directory: string, files: Files) {
  for (const [relative, declared] of Object.entries(files)) {
    const path = join(directory, relative);
    const isDirectory = relative.endsWith("/");
    if (declared === null || !isDirectory) remove(fs, path);
    if (declared === null) continue;
    const spec = typeof declared === "string" || Buffer.isBuffer(declared) ? { content: declared } : declared;
    makeDirectory(fs, isDirectory ? path : dirname(path));
    if ("link" in spec) fs.symlink(Buffer.from(spec.link), path);
    else {
      if (!isDirectory)
        withFile(fs, path, "create", (file) => writeAt(fs, file, 0, Buffer.from(spec.content ?? "")));
      if ("mode" in spec) fs.chmod(path, spec.mode);
    }
  }
}

export function snapshotOn(fs: FileSystem, directory: string, prefix = "", into: Snapshot = {}) {
  for (const name of fs.readdir(directory)) {
    const path = join(directory, name);
    const stats = fs.lstat(path)!;
    const kind = stats.isDirectory() ? "directory" : stats.isFile() ? "file" : "symlink";
    const bytes = stats.isFile()
      ? readFileIfPresent(fs, path)
      : stats.isDirectory()
        ? undefined
        : fs.readlink(path);
    into[prefix + name] = describeEntry(kind, stats.mode, bytes);
    if (stats.isDirectory()) snapshotOn(fs, path, `${prefix}${name}/`, into);
  }
  return into;
}

export function describeEntry(kind: "file" | "symlink" | "directory", mode: number, bytes?: Buffer) {
  const permissions = kind === "symlink" ? "" : ` ${(mode & 0o7777).toString(8)}`;
  return `${kind}${permissions}${bytes ? ` ${bytes.toString("latin1")}` : ""}`;
}

/** As if the machine had then been left alone for a while. */
export function syncAll(fs: FileSystem, path: string) {
  const stats = fs.lstat(path)!;
  if (stats.isFile()) withFile(fs, path, "read", (file) => fs.sync(file));
  if (!stats.isDirectory()) return;
  fs.syncDirectory(path);
  for (const name of fs.readdir(path)) syncAll(fs, join(path, name));
}

function makeDirectory(fs: FileSystem, path: string) {
  if (fs.stat(path)) return;
  makeDirectory(fs, dirname(path));
  fs.mkdir(path, 0o755);
}

function remove(fs: FileSystem, path: string) {
  const stats = fs.lstat(path);
  if (!stats?.isDirectory()) return stats && fs.unlink(path);
  if (!(stats.mode & 0o200)) fs.chmod(path, 0o700);
  for (const name of fs.readdir(path)) remove(fs, join(path, name));
  fs.rmdir(path);
}
