import { readAt, withFile, type FileStats, type FileSystem } from "../model/file-system";
import { reach } from "./folder-path";

export interface OpenFile {
  kind: "file" | "symlink";
  size: number;
  read(offset?: number, length?: number): Buffer;
}

/** Follows no link, at the end or on the way. */
export function statInFolder(fs: FileSystem, folder: string, path: string): FileStats | undefined {
  const place = reach(fs, folder, path);
  return "obstacle" in place ? undefined : fs.lstat(place.absolute);
}

/** A file or link as it is on disk now, with no scan. `undefined` when neither is there. */
export function openLiveFile(fs: FileSystem, folder: string, path: string): OpenFile | undefined {
  const place = reach(fs, folder, path);
  if ("obstacle" in place) return undefined;
  const stats = fs.lstat(place.absolute);
  if (stats?.isSymbolicLink()) {
    const target = fs.readlink(place.absolute);
    return {
      kind: "symlink",
      size: target.length,
      read: (offset = 0, length = Infinity) => target.subarray(offset, offset + length),
    };
  }
  if (!stats?.isFile()) return undefined;
  const read = (offset = 0, length = Infinity): Buffer =>
    withFile(fs, place.absolute, "read-no-follow", (descriptor) =>
      readAt(fs, descriptor, offset, Math.max(0, Math.min(length, stats.size - offset))),
    );
  return { kind: "file", size: stats.size, read };
}
