// Reads a file outside the folder that an agent's edit tool names. Nothing here writes.
import { systemCode } from "../model/errors";
import { readAt, withFile, type FileSystem } from "../model/file-system";

export type OutsideState =
  | { kind: "absent" }
  /** A directory, a device or a pipe. Opening one could block. */
  | { kind: "other" }
  | { kind: "file"; stamp: string; bornAt: number; bytes: Buffer }
  | { kind: "too-large" | "unreadable"; stamp?: string; bornAt?: number };

/** `path` is absolute, with links resolved. */
export function readOutside(fs: FileSystem, path: string, maxBytes: number): OutsideState {
  let seen: { stamp: string; bornAt: number } | undefined;
  try {
    const stats = fs.lstat(path);
    if (!stats) return { kind: "absent" };
    if (!stats.isFile()) return { kind: "other" };
    seen = { stamp: `${stats.ino} ${stats.ctimeMs}`, bornAt: stats.birthtimeMs };
    if (stats.size > maxBytes) return { kind: "too-large", ...seen };
    const bytes = withFile(fs, path, "read-no-follow", (descriptor) => readAt(fs, descriptor, 0, stats.size));
    return { kind: "file", bytes, ...seen };
  } catch (error) {
    if (!systemCode(error)) throw error;
    return { kind: "unreadable", ...seen };
  }
}
