// A database's logs on disk, opened for reading.
import { isMissing } from "../../model/errors";
import { readAt, type FileSystem } from "../../model/file-system";
import type { Overlay, Source } from "./overlay";
import { RollbackJournal } from "./rollback-journal";
import { JOURNAL, statSideFile, WAL } from "./side-files";
import { WriteAheadLog } from "./write-ahead-log";

export interface OpenSource extends Source {
  /** Fills as much of `bytes` as the file has, and says how much that was. */
  readInto(bytes: Buffer, position: number): number;
  /** False once it has been deleted or replaced. It can still be read then, and looks unchanged. */
  isAtItsPath(): boolean;
}

export function sourceOf(fs: FileSystem, absolute: string, descriptor: number): OpenSource {
  const { ino } = fs.fstat(descriptor);
  return {
    size: () => fs.fstat(descriptor).size,
    read: (position, length) => readAt(fs, descriptor, position, length),
    readInto(bytes, position) {
      let filled = 0;
      for (let count = 1; count > 0 && filled < bytes.length; filled += count)
        count = fs.read(descriptor, bytes.subarray(filled), position + filled);
      return filled;
    },
    isAtItsPath: () => fs.lstat(absolute)?.ino === ino,
  };
}

export class OpenLogs {
  journal: RollbackJournal | undefined;
  wal: WriteAheadLog | undefined;
  private readonly descriptors: number[] = [];
  private readonly inUse: OpenSource[] = [];

  private constructor(private readonly fs: FileSystem) {}

  /** Reads only their headers. */
  static of(fs: FileSystem, database: string): OpenLogs {
    const logs = new OpenLogs(fs);
    try {
      logs.journal = logs.open(database + JOURNAL, (log) => RollbackJournal.open(log));
      logs.wal = logs.open(database + WAL, (log) => WriteAheadLog.open(log));
      return logs;
    } catch (error) {
      logs.close();
      throw error;
    }
  }

  /** What SQLite would lay over the database file. It too looks for a journal first. */
  overlay(): Overlay | undefined {
    return this.rollback() ?? this.wal?.overlay();
  }

  rollback(): Overlay | undefined {
    // The path comes from the file, and on Windows merely looking at `\\host\share` would sign in to that host.
    return this.journal?.overlay(
      (path) => /^[\\/]{2}/.test(path) || statSideFile(this.fs, path) !== undefined,
    );
  }

  /** True while the journal's transaction and the write-ahead log's generation last. */
  areCurrent(): boolean {
    return this.journal?.isCurrent() !== false && this.wal?.isCurrent() !== false && this.areInPlace();
  }

  areInPlace(): boolean {
    return this.inUse.every((log) => log.isAtItsPath());
  }

  close(): void {
    for (const descriptor of this.descriptors.splice(0)) this.fs.close(descriptor);
  }

  private open<Log>(absolute: string, parse: (log: Source) => Log | undefined): Log | undefined {
    if (!statSideFile(this.fs, absolute)) return undefined;
    let descriptor: number;
    try {
      descriptor = this.fs.open(absolute, "read-no-follow");
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
    this.descriptors.push(descriptor);
    const source = sourceOf(this.fs, absolute, descriptor);
    const log = parse(source);
    if (log) this.inUse.push(source);
    return log;
  }
}
