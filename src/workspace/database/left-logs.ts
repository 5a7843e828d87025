// The logs that a deleted or overwritten database has left. No checkpoint stores them, and they may be the only copy of
// some rows.
import { basename, format, parse } from "node:path";
import type { FileSystem } from "../../model/file-system";
import { OpenLogs } from "./open-logs";
import { sideFilesAt, SIDE_SUFFIXES, databaseOfLog } from "./side-files";

/** Whether the logs at a database's path have a committed page that the database in `pieces` lacks. */
export function logsAddTo(fs: FileSystem, absolute: string, pieces: Iterable<Buffer>): boolean {
  const logs = OpenLogs.of(fs, absolute);
  try {
    const overlay = logs.overlay();
    if (!overlay) return false;
    const { log, pages, pageSize, size } = overlay;
    let position = 0;
    for (const piece of pieces) {
      for (let start = 0; start < piece.length; start += pageSize) {
        const offset = pages.get((position + start) / pageSize + 1);
        const page = piece.subarray(start, start + pageSize);
        if (offset !== undefined && !log.read(offset, pageSize).equals(page)) return true;
      }
      position += piece.length;
    }
    return position !== size;
  } finally {
    logs.close();
  }
}

/**
 * The logs at a database's path, each with a free name to move it to: `dev.db-wal` becomes `dev.left-1.db-wal`. That is
 * still the name of a log, so it stays out of checkpoints, and a rule such as `*.db-wal` still hides it from git.
 */
export function movesAside(fs: FileSystem, absolute: string): { from: string; to: string }[] {
  const { dir, name, ext } = parse(absolute);
  for (let number = 1; ; number++) {
    const aside = format({ dir, name: `${name}.left-${number}`, ext });
    if (["", ...SIDE_SUFFIXES].some((suffix) => fs.lstat(aside + suffix))) continue;
    return logsAt(fs, absolute).map((from) => ({ from, to: aside + from.slice(absolute.length) }));
  }
}

/** Why the folder that a deleted database was in must stay, as the end of a sentence. */
export function whyLogsStay(fs: FileSystem, absolute: string): string | undefined {
  if (!logsAddTo(fs, absolute, [])) return undefined;
  const names = logsAt(fs, absolute).map((path) => basename(path));
  return `${names.join(" and ")} in it may have rows that no checkpoint holds. Move or delete that, and try again`;
}

function logsAt(fs: FileSystem, absolute: string): string[] {
  return sideFilesAt(fs, absolute).filter((path) => databaseOfLog(path) !== undefined);
}
