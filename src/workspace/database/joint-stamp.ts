// A commit may touch only the log, so the stat cache knows a database by one stamp that covers its logs as well.
import { createHash } from "node:crypto";
import type { FileSystem } from "../../model/file-system";
import type { Stamp } from "../rules/stamp";
import { LOG_SUFFIXES, statSideFile } from "./side-files";

/** As a time, this is 140,000 years ago, which no file has. */
const FIRST_DIGEST = -(2 ** 52);

/** Take these before the database's own stamp: a log that goes has been copied into the database first. */
export function logStampsOf(fs: FileSystem, database: string): Stamp[] {
  return LOG_SUFFIXES.flatMap((suffix) => statSideFile(fs, database + suffix) ?? []);
}

/**
 * Without logs, this is the file's own stamp. With them, `size` is that of the saved image, `ctimeMs` is the latest
 * write to any of the files, and `mtimeMs` is a digest of all their stamps. So whatever compares it with
 * the file alone, as the scan's second thread does, finds a difference.
 */
export function jointStamp(file: Stamp, logs: readonly Stamp[], size: number): Stamp {
  if (logs.length === 0) return file;
  const all = [file, ...logs];
  const numbers = all.flatMap((each) => [each.size, each.mtimeMs, each.ctimeMs, each.ino]);
  const digest = createHash("sha256").update(numbers.join()).digest().readUIntBE(0, 6);
  return {
    size,
    ino: file.ino,
    ctimeMs: Math.max(...all.map(({ ctimeMs }) => ctimeMs)),
    mtimeMs: FIRST_DIGEST - digest,
  };
}

export function isJoint({ mtimeMs }: Stamp): boolean {
  return mtimeMs <= FIRST_DIGEST;
}
