// Which files belong to a database. They are never stored or written by themselves: beside any other version of the
// database, they would corrupt it.
import { endianness } from "node:os";
import { systemCode } from "../../model/errors";
import type { FileStats, FileSystem } from "../../model/file-system";
import { isDatabase, isWholePages, startOf } from "./header";
import { isJournalHeader, JOURNAL_HEADER_BYTES } from "./rollback-journal";
import { isWalHeader } from "./write-ahead-log";

export const WAL = "-wal";
export const JOURNAL = "-journal";
/** The index of the write-ahead log, which SQLite makes again from the log. */
const INDEX = "-shm";
const INDEX_VERSION = 3007000;

/** `-mj` begins a super-journal, whose presence says that a transaction on several databases has not committed. */
const SUFFIX = /-(?:wal|shm|journal|mj[0-9A-F]{9})$/;

export const LOG_SUFFIXES = [WAL, JOURNAL];
export const SIDE_SUFFIXES = [INDEX, ...LOG_SUFFIXES];
/** Enough of a file for `startsLikeSideFile`. */
export const SIDE_HEADER_BYTES = JOURNAL_HEADER_BYTES;

/** The name or path of the database that this would be a side file of. */
export function databaseOf(path: string): string | undefined {
  const end = path.search(SUFFIX);
  return end > 0 && path[end - 1] !== "/" ? path.slice(0, end) : undefined;
}

/** The same for the side files that can change what is committed. */
export function databaseOfLog(path: string): string | undefined {
  return LOG_SUFFIXES.some((suffix) => path.endsWith(suffix)) ? databaseOf(path) : undefined;
}

export function startsLikeSideFile(path: string, start: Buffer): boolean {
  if (path.endsWith(WAL)) return isWalHeader(start);
  if (path.endsWith(JOURNAL)) return isJournalHeader(start);
  // A super-journal has no header, but nothing else has such a name.
  if (!path.endsWith(INDEX)) return true;
  return start.length >= 4 && start[`readUInt32${endianness()}`](0) === INDEX_VERSION;
}

/** `undefined` unless it is a regular file, which is all that SQLite will use. */
export function statSideFile(fs: FileSystem, absolute: string): FileStats | undefined {
  try {
    const stats = fs.lstat(absolute);
    return stats?.isFile() ? stats : undefined;
  } catch (error) {
    // The database's name leaves no room for the suffix, so there is no such file.
    if (systemCode(error) === "ENAMETOOLONG") return undefined;
    throw error;
  }
}

/**
 * True beside a database, and for what a deleted or overwritten database has left. Beside what may be an encrypted
 * database it is an ordinary file, since it may have rows that nothing else saves.
 */
export function isSideFile(fs: FileSystem, absolute: string, isKnownDatabase = false): boolean {
  const database = databaseOf(absolute);
  if (database === undefined || !statSideFile(fs, absolute)) return false;
  if (isKnownDatabase || isDatabase(fs, database)) return true;
  return !isWholePages(statSideFile(fs, database)?.size ?? 0) && wasMadeBySqlite(fs, absolute);
}

/** What SQLite would use, were a database put at this path. Not a super-journal, which other databases rely on. */
export function sideFilesAt(fs: FileSystem, database: string): string[] {
  const present = SIDE_SUFFIXES.map((suffix) => database + suffix).filter((path) => statSideFile(fs, path));
  return present.length === 0 || isDatabase(fs, database)
    ? present
    : present.filter((path) => wasMadeBySqlite(fs, path));
}

/** By content, so that a file of the user's such as `travel-journal` is never taken for one. */
function wasMadeBySqlite(fs: FileSystem, absolute: string): boolean {
  const start = startOf(fs, absolute, SIDE_HEADER_BYTES);
  if (start.length > 0 || !absolute.endsWith(WAL)) return startsLikeSideFile(absolute, start);
  // An empty log is known by its index.
  const index = absolute.slice(0, -WAL.length) + INDEX;
  return statSideFile(fs, index) !== undefined && wasMadeBySqlite(fs, index);
}
