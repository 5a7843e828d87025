import { createHash } from "node:crypto";
import type { WriteProblem } from "../../model/checkpoint";
import { readAt, withFile, type FileStats, type FileSystem } from "../../model/file-system";
import type { ContentEntry, Hash } from "../../model/tree";
import { HEADER_BYTES, isDatabaseHeader } from "../database/header";
import { withImage } from "../database/image";
import { jointStamp, logStampsOf } from "../database/joint-stamp";
import { sameStamp, type Stamp } from "../rules/stamp";

const READ_BYTES = 1024 * 1024;

export function permissionsOf({ mode }: FileStats): number {
  return mode & 0o7777;
}

export function hashOpenFile(fs: FileSystem, descriptor: number, size: number): Hash {
  return hashAll((position, length) => readAt(fs, descriptor, position, length), size);
}

function hashAll(read: (position: number, length: number) => Buffer, size: number): Hash {
  const hash = createHash("sha256");
  for (let offset = 0; offset < size; offset += READ_BYTES) {
    hash.update(read(offset, Math.min(READ_BYTES, size - offset)));
  }
  return hash.digest("hex");
}

export interface Match {
  /** Set for a database. `hasOverlay` is false if its file alone has the bytes. */
  database?: { stamp: Stamp; hasOverlay: boolean };
}

/** Reads the bytes themselves: the stat cache is good enough to save by, but not to destroy by. */
export function matchOnDisk(fs: FileSystem, absolute: string, expected: ContentEntry): Match | undefined {
  const stats = fs.lstat(absolute);
  if (!stats) return undefined;
  if (expected.kind === "symlink") {
    const hash = stats.isSymbolicLink() && createHash("sha256").update(fs.readlink(absolute)).digest("hex");
    return hash === expected.hash ? {} : undefined;
  }
  if (!stats.isFile() || permissionsOf(stats) !== expected.mode) return undefined;
  const match = withFile(fs, absolute, "read-no-follow", (descriptor): Match | undefined => {
    if (!isDatabaseHeader(readAt(fs, descriptor, 0, HEADER_BYTES)))
      return stats.size === expected.size && hashOpenFile(fs, descriptor, stats.size) === expected.hash
        ? {}
        : undefined;
    return withImage(fs, absolute, descriptor, ({ size, read, stamp, hasOverlay }) =>
      size === expected.size && hashAll(read, size) === expected.hash
        ? { database: { stamp, hasOverlay } }
        : undefined,
    );
  });
  if (match?.database) return hasStamp(fs, absolute, match.database.stamp) ? match : undefined;
  const after = match && fs.lstat(absolute);
  return after && sameStamp(stats, after) ? match : undefined;
}

/** For a database, with its logs. */
export function hasStamp(fs: FileSystem, absolute: string, stamp: Stamp): boolean {
  const logs = logStampsOf(fs, absolute);
  const stats = fs.lstat(absolute);
  return stats !== undefined && sameStamp(jointStamp(stats, logs, stamp.size), stamp);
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
