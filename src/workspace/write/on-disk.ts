import { createHash } from "node:crypto";
import type { WriteProblem } from "../../model/checkpoint";
import { readAt, withFile, type FileStats, type FileSystem } from "../../model/file-system";
import type { ContentEntry, Hash } from "../../model/tree";

const READ_BYTES = 1024 * 1024;

export function permissionsOf({ mode }: FileStats): number {
  return mode & 0o7777;
}

export function hashOpenFile(fs: FileSystem, descriptor: number, size: number): Hash {
  const hash = createHash("sha256");
  for (let offset = 0; offset < size; offset += READ_BYTES) {
    hash.update(readAt(fs, descriptor, offset, Math.min(READ_BYTES, size - offset)));
  }
  return hash.digest("hex");
}

/** Reads the bytes themselves: the stat cache is good enough to save by, but not to destroy by. */
export function holdsExactly(fs: FileSystem, absolute: string, expected: ContentEntry): boolean {
  const stats = fs.lstat(absolute);
  if (!stats) return false;
  if (expected.kind === "symlink") {
    return (
      stats.isSymbolicLink() &&
      createHash("sha256").update(fs.readlink(absolute)).digest("hex") === expected.hash
    );
  }
  if (!stats.isFile() || stats.size !== expected.size || permissionsOf(stats) !== expected.mode) return false;
  const hash = withFile(fs, absolute, "read-no-follow", (descriptor) =>
    hashOpenFile(fs, descriptor, stats.size),
  );
  const after = fs.lstat(absolute);
  const stamps = ["ino", "size", "mtimeMs", "ctimeMs"] as const;
  return hash === expected.hash && stamps.every((stamp) => after?.[stamp] === stats[stamp]);
}

/** A path is left alone on purpose. */
export class Refusal extends Error {
  constructor(
    readonly reason: Exclude<WriteProblem, "unwritable">,
    detail = "",
  ) {
    super(detail);
  }
}
