// Copies a database while another process writes to it, with no lock.
//
// Hashing and storing are too slow to fit between a busy writer's steps, and a plain copy is not. That copy may be torn,
// but the writer's own log names every page that can be, and has the right bytes for it.
import type { FileSystem } from "../../model/file-system";
import { isSettled, sameStamp } from "../rules/stamp";
import { OpenLogs, sourceOf, type OpenSource } from "./open-logs";
import type { Overlay } from "./overlay";
import { CHUNK_BYTES, type PrivateCopy } from "./private-copy";
import type { WriteAheadLog } from "./write-ahead-log";

/** A writer that starts its log again this often during one attempt is faster than the copy. */
const MAX_GENERATIONS = 200;
const PAGES_BETWEEN_LOOKS = 64;

export interface Copied {
  /** Over `maxSize`, the copy is not complete. */
  size: number;
  hasOverlay: boolean;
}

export class BusyCopy {
  private readonly database: OpenSource;

  constructor(
    private readonly fs: FileSystem,
    private readonly absolute: string,
    private readonly descriptor: number,
    private readonly copy: PrivateCopy,
    private readonly maxSize: number,
  ) {
    this.database = sourceOf(fs, absolute, descriptor);
  }

  /** `undefined` if the writer did something that the logs no longer show. It gives up as soon as it knows that. */
  attempt(): Copied | undefined {
    const logs = OpenLogs.of(this.fs, this.absolute);
    try {
      const copied = logs.wal && !logs.rollback() ? this.alongLog(logs.wal) : this.betweenCommits(logs);
      return logs.areInPlace() && this.database.isAtItsPath() ? copied : undefined;
    } finally {
      logs.close();
    }
  }

  /** Only a page that is in the log can change in the database file, so it follows the log as it copies. */
  private alongLog(first: WriteAheadLog): Copied | undefined {
    let wal = first;
    let generations = 0;
    /** Pages of generations that have ended. The database file has them now, and may not have had them when copied. */
    const stale = new Set<number>();
    const keepUp = (): boolean => {
      wal.readOn();
      if (wal.isCurrent()) return true;
      const next = wal.successor();
      if (!next || ++generations > MAX_GENERATIONS) return false;
      for (const page of wal.pages.keys()) stale.add(page);
      wal = next;
      wal.readOn();
      return true;
    };

    if (!this.fetchAll(keepUp)) return undefined;
    do {
      for (const page of stale) {
        stale.delete(page);
        this.copy.fetch(this.database, (page - 1) * wal.pageSize, wal.pageSize);
        if (stale.size % PAGES_BETWEEN_LOOKS === 0 && !keepUp()) return undefined;
      }
      // If the log has no commit after this, nothing was being copied from it during this.
      const size = this.database.size();
      const overlay = wal.overlay();
      const copied = overlay ? this.apply(overlay) : { size, hasOverlay: false };
      if (wal.isCurrent()) return copied;
    } while (keepUp());
    return undefined;
  }

  /** A journal covers one transaction, so the whole copy has to be made within one, or between two. */
  private betweenCommits(logs: OpenLogs): Copied | undefined {
    const before = this.fs.fstat(this.descriptor);
    const wasSettled = isSettled(before);
    const isUnchanged = (): boolean => sameStamp(before, this.fs.fstat(this.descriptor));
    if (!this.fetchAll(logs.journal ? () => logs.areCurrent() : isUnchanged)) return undefined;
    const overlay = logs.rollback();
    if (overlay) {
      const copied = this.apply(overlay);
      return logs.areCurrent() ? copied : undefined;
    }
    // A write within one clock tick leaves the stamp as it was. Bytes that read the same twice were all there
    // together, at a moment when no log added to them.
    const isWhole = !this.hasOverlayNow() && (wasSettled || this.readsTheSame(before.size)) && isUnchanged();
    return isWhole ? { size: before.size, hasOverlay: false } : undefined;
  }

  private fetchAll(mayGoOn: () => boolean): boolean {
    const size = this.database.size();
    for (let position = 0; position < size; position += CHUNK_BYTES) {
      this.copy.fetch(this.database, position, Math.min(CHUNK_BYTES, size - position));
      if (!mayGoOn()) return false;
    }
    return true;
  }

  private apply({ log, pages, pageSize, size }: Overlay): Copied {
    for (const [page, offset] of size > this.maxSize ? [] : pages) {
      if (page * pageSize <= size) this.copy.write((page - 1) * pageSize, log.read(offset, pageSize));
    }
    return { size, hasOverlay: true };
  }

  private hasOverlayNow(): boolean {
    const logs = OpenLogs.of(this.fs, this.absolute);
    try {
      return logs.overlay() !== undefined;
    } finally {
      logs.close();
    }
  }

  private readsTheSame(size: number): boolean {
    for (let position = 0; position < size; position += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, size - position);
      if (!this.database.read(position, length).equals(this.copy.read(position, length))) return false;
    }
    return true;
  }
}
