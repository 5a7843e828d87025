import { join } from "node:path";
import type { Activity } from "../model/activity";
import { CheckpointError, hasCode, isMissing, messageOf } from "../model/errors";
import { unlinkIfPresent, type FileSystem } from "../model/file-system";
import type { Hash } from "../model/tree";
import { DamageNotes } from "./directory/damage-notes";
import { missingManifest } from "./directory/essential-files";
import { hashOf } from "./encoding/hashing";
import { CommitLog } from "./journal/commit-log";
import type { FolderWrites } from "./journal/folder-writes";
import type { Journal } from "./journal/journal";
import type { History } from "./journal/ledger";
import { Transaction } from "./journal/transaction";
import { Lock } from "./disk/lock";
import { ObjectReader, unlessDamaged } from "./objects/object-reader";
import { ScratchObjects, type Stock } from "./objects/object-writer";
import { packPath } from "./packs/pack";
import { PackAppender } from "./packs/pack-appender";
import { PackSet } from "./packs/pack-set";
import { Fingerprints } from "./purge/fingerprints";
import { readManifest, STORE_FILES } from "./directory/store-directory";
import { NOTHING_WITHHELD, withheldFrom, withheldShape, type Withheld } from "./objects/withheld";

export interface StoreOptions {
  fs: FileSystem;
  path: string;
  /** False before the first save: the store reads as empty, and nothing is written. */
  exists: boolean;
  /** Without it, forgotten contents are not recognised. */
  keyPath?: string;
  /** Told of failures that cost speed or space and no data, which therefore do not fail an operation. */
  onNotice: (message: string) => void;
}

export function removedMeanwhile(): CheckpointError {
  return new CheckpointError(
    "CONTENT_REMOVED",
    "A clean-up removed part of the history while it was being read.",
    "Try again.",
  );
}

/** One folder's history on disk. Any process may open it; writers take the lock and catch up first. */
export class Store {
  readonly fs: FileSystem;
  readonly path: string;
  readonly exists: boolean;
  readonly journal: Pick<Journal, "path" | "after" | "holds" | "sync">;
  readonly packs: PackSet;
  readonly objects: ObjectReader;
  readonly fingerprints: Fingerprints;
  readonly damage: DamageNotes = new DamageNotes(this);
  private readonly log: CommitLog;
  private knownWithheld: (Withheld & { hash: Hash }) | undefined;
  private readonly readings = new Set<{ droppedPacks: number }>();
  private locksHeld = 0;
  private isCompacting = false;

  constructor(private readonly options: StoreOptions) {
    ({ fs: this.fs, path: this.path, exists: this.exists } = options);
    this.log = new CommitLog(this);
    this.journal = this.log.journal;
    this.packs = new PackSet(this.fs, this.pathOf("packs"), this.damage.markSuspect, () => this.refresh());
    this.objects = new ObjectReader(this.stock.copiesOf, this.noteMissing, this.withheld, this.packs.memory);
    this.fingerprints = new Fingerprints(
      this.fs,
      this.pathOf("forgotten"),
      options.keyPath,
      () => this.history.purgedAt,
    );
  }

  /** As of the last refresh or commit. */
  get history(): History {
    return this.log.ledger;
  }

  /** The folder's undo and redo stacks, open write and lease. Read it again after a commit: it is a value. */
  get writes(): FolderWrites {
    return this.log.ledger.writes;
  }

  get hasForgotten(): boolean {
    const { replacements, bySender } = this.withheld();
    return replacements.size > bySender.size || !this.fingerprints.isEmpty;
  }

  /** Whether the user asked to forget these contents, so that a save must not store them again. */
  readonly isForgotten = (hash: Hash): boolean =>
    this.objects.isForgotten(hash) ||
    (this.fingerprints.has(hash) && (this.isPurgePending || !this.objects.holds(hash)));

  private get isPurgePending(): boolean {
    return this.fs.lstat(this.pathOf("purgePending")) !== undefined;
  }

  readonly withheld = (): Withheld => {
    const hash = this.history.withheld;
    if (hash === null) return NOTHING_WITHHELD;
    if (this.knownWithheld?.hash !== hash) {
      // During a compaction an unreadable list is damage. The usual reader would blame the compaction, and throw.
      const objects = this.isCompacting ? this.quietObjects : this.objects;
      const list = unlessDamaged(() => objects.getJson(hash, withheldShape));
      if (!list) return NOTHING_WITHHELD;
      this.knownWithheld = { hash, ...withheldFrom(list) };
    }
    return this.knownWithheld;
  };

  private readonly stock: Stock = { copiesOf: (hash) => this.packs.copiesOf(hash), withheld: this.withheld };

  /** A reader that does not report a missing object as damage. A pruned checkpoint's state, say, may be gone. */
  get quietObjects(): ObjectReader {
    return new ObjectReader(this.stock.copiesOf, undefined, this.withheld);
  }

  /** Reports a missing object as damage, unless a compaction has run since the read began. */
  private readonly noteMissing = (): void => {
    const isStale = ({ droppedPacks }: { droppedPacks: number }): boolean =>
      droppedPacks !== this.history.droppedPacks;
    if (this.locksHeld === 0) this.refresh();
    // Our own compaction counts too, because this process answers other requests while it holds the lock.
    if ((this.locksHeld === 0 || this.isCompacting) && [...this.readings].some(isStale))
      throw removedMeanwhile();
    this.damage.markSuspect();
  };

  pathOf(file: keyof typeof STORE_FILES): string {
    return join(this.path, STORE_FILES[file]);
  }

  /** Catches up with what other processes have committed. */
  refresh(): void {
    if (!this.exists) return;
    if (!readManifest(this.fs, this.path)) throw missingManifest(this);
    this.log.catchUp();
  }

  /** Runs work that reads without the lock. If a compaction removes what it needs, it gets CONTENT_REMOVED. */
  async reading<T>(work: () => Promise<T> | T): Promise<T> {
    const reading = { droppedPacks: this.history.droppedPacks };
    this.readings.add(reading);
    try {
      return await work();
    } finally {
      this.readings.delete(reading);
    }
  }

  /** For a long read that changes nothing: it starts again if a compaction got in its way. */
  async rereading<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      const { droppedPacks } = this.history;
      try {
        return await this.reading(work);
      } catch (error) {
        if (!hasCode(error, "CONTENT_REMOVED") && !isMissing(error)) throw error;
        this.refresh();
        if (this.history.droppedPacks === droppedPacks) throw error;
      }
    }
  }

  /** The caller holds the lock, and has committed the drop. */
  deletePack(number: number): void {
    for (const extension of ["index", "pack"])
      unlinkIfPresent(this.fs, packPath(this.packs.directory, number, extension));
    this.fs.syncDirectory(this.packs.directory);
    this.packs.follow(this.history.packs);
  }

  /** Acknowledged records that are missing from the end of the journal. The next commit makes them a gap. */
  get lostAtEnd(): number {
    return this.log.lostAtEnd;
  }

  /** How many records were lost since the last repair, as far as is known without reading the whole journal. */
  get lostRecords(): number {
    return this.history.lostRecords + this.lostAtEnd;
  }

  scratch(memory = this.packs.memory): ScratchObjects {
    return new ScratchObjects({ ...this.stock, memory }, this.noteMissing);
  }

  /** `onFailure` runs before the lock is released. */
  async withLock<T>(
    activity: Activity,
    work: (lock: Lock) => Promise<T> | T,
    onFailure?: (error: unknown) => void,
  ): Promise<T> {
    const lock = await Lock.acquire(this.fs, this.pathOf("locks"), activity);
    this.locksHeld++;
    try {
      this.refresh();
      return await work(lock);
    } catch (error) {
      onFailure?.(error);
      throw error;
    } finally {
      this.locksHeld--;
      this.attempt("release the lock", () => lock.release());
    }
  }

  /**
   * Runs work that adds to the store, under the lock. A compaction passes `retiring`: the pack being deleted is then
   * ignored, so that its objects are written again, to a pack numbered above `sealed`.
   */
  transact<T>(
    activity: Activity,
    work: (transaction: Transaction) => Promise<T> | T,
    {
      retiring,
      onFailure,
    }: { retiring?: { pack: number; sealed: number }; onFailure?: (error: unknown) => void } = {},
  ): Promise<T> {
    const run = async (lock: Lock): Promise<T> => {
      this.damage.catchUp();
      // Whoever replaced the journal may have died before syncing its name. A power cut would then undo our commit.
      if (this.history.replacedAt >= Math.max(1, this.history.position.seq)) this.fs.syncDirectory(this.path);
      const appender = new PackAppender(this.fs, this.packs, this.history.packs, {
        mayCut: this.lostRecords === 0,
        sealed: retiring?.sealed,
      });
      if (appender.foundLoss) this.damage.markSuspect();
      const stock = retiring
        ? { ...this.stock, copiesOf: (hash: Hash) => this.packs.copiesOf(hash, retiring.pack) }
        : { ...this.stock, memory: this.packs.memory };
      this.isCompacting = retiring !== undefined;
      try {
        return await work(new Transaction(lock, this.log, appender, stock, this.damage.markSuspect));
      } finally {
        this.isCompacting = false;
        this.attempt("tidy the store", () => {
          lock.assertHeld();
          if (appender.discardUnsynced()) this.packs.follow(this.history.packs);
          this.packs.noteOwnWrites();
          this.saveSummaries();
        });
      }
    };
    return this.withLock(activity, run, onFailure);
  }

  /** Runs work that can be skipped, such as saving a cache, if the lock is free now. False if it was not. */
  whenFree(what: string, work: () => void): boolean {
    let tried = true;
    this.attempt(what, () => {
      const lock = this.exists ? Lock.tryAcquire(this.fs, this.pathOf("locks")) : undefined;
      tried = lock !== undefined;
      try {
        if (lock) work();
      } finally {
        lock?.release();
      }
    });
    return tried;
  }

  /**
   * Changes notes: the small files about failures, damage and upkeep. That needs the lock, which the caller may hold
   * already. False, with nothing done, if another process has it.
   */
  amendNotes(what: string, work: () => void): boolean {
    if (this.locksHeld === 0) return this.whenFree(what, work);
    this.attempt(what, work);
    return true;
  }

  /** Runs work that the operation's result does not depend on. */
  attempt(what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.options.onNotice(`Could not ${what}: ${messageOf(error)}`);
    }
  }

  /** Throws away the ledger and the indexes, and makes them again. The caller holds the lock. */
  rebuildSummaries(): void {
    for (const { number } of this.packs.all)
      unlinkIfPresent(this.fs, packPath(this.packs.directory, number, "index"));
    this.packs.forget();
    this.log.rebuildLedger();
    for (const pack of this.packs.all) pack.blocksFor(hashOf(""));
    this.saveSummaries();
  }

  private saveSummaries(): void {
    for (const pack of this.packs.all)
      if (pack.length === this.history.packs[pack.number]) pack.saveIndexIfDue();
    this.log.saveLedgerIfDue();
  }
}
