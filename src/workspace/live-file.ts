import { CheckpointError } from "../model/errors";
import { readAt, withFile, type FileStats, type FileSystem } from "../model/file-system";
import { isDatabase } from "./database/header";
import { withImage, type Image } from "./database/image";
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

/** A file or link as it is on disk now, with no scan. A database reads as it would be saved. `undefined` when neither is there. */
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
  if (isDatabase(fs, place.absolute)) return openDatabase(fs, place.absolute, path);
  const read = (offset = 0, length = Infinity): Buffer =>
    withFile(fs, place.absolute, "read-no-follow", (descriptor) =>
      readAt(fs, descriptor, offset, Math.max(0, Math.min(length, stats.size - offset))),
    );
  return { kind: "file", size: stats.size, read };
}

function openDatabase(fs: FileSystem, absolute: string, path: string): OpenFile {
  const look = <T>(use: (image: Image) => T): T => {
    const result = withFile(fs, absolute, "read-no-follow", (descriptor) =>
      withImage(fs, absolute, descriptor, use),
    );
    if (result !== undefined) return result;
    throw new CheckpointError("IO_ERROR", `${path} kept changing while it was read.`, "Try again.");
  };
  const read = (offset = 0, length = Infinity): Buffer =>
    look((image) => image.read(offset, Math.max(0, Math.min(length, image.size - offset))));
  return { kind: "file", size: look(({ size }) => size), read };
}
