import { join } from "node:path";
import type { Activity } from "../model/activity";
import { CheckpointError, hasCode, isMissing, messageOf } from "../model/errors";
import { unlinkIfPresent, type FileSystem } from "../model/file-system";
import type { Hash } from "../model/tree";
import { DamageNotes } from "./directory/damage-notes";
import { missingManifest } from "./directory/essential-files";
import { hashOf } from "./encoding/hashing";
import { readAcknowledged, writeAcknowledged } from "./journal/acknowledged";
import { Journal } from "./journal/journal";
import { NO_WRITES, type FolderWrites } from "./journal/folder-writes";
import { Ledger, ledgerShape, type History } from "./journal/ledger";
import type { JournalEvent } from "./journal/records";
import { Transaction, type Replacement } from "./journal/transaction";
import { Lock } from "./disk/lock";
import { ObjectReader, unlessDamaged } from "./objects/object-reader";
import { ObjectWriter, ScratchObjects, type Stock } from "./objects/object-writer";
import { packPath } from "./packs/pack";
import { PackAppender } from "./packs/pack-appender";
import { PackSet } from "./packs/pack-set";
import { Fingerprints } from "./purge/fingerprints";
import { readManifest, STORE_FILES } from "./directory/store-directory";
import { parseStored } from "./encoding/stored-json";
import { readDisposable, writeDisposable } from "./disk/whole-files";
import { NOTHING_WITHHELD, withheldShape, type Withheld } from "./objects/withheld";

/** Opening a store replays at most about this many records. */
const LEDGER_INTERVAL = 32;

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
  readonly journal: Journal;
  readonly packs: PackSet;
  readonly objects: ObjectReader;
  readonly fingerprints: Fingerprints;
  readonly damage: DamageNotes = new DamageNotes(this);
  private ledger = new Ledger();
  private ledgerSavedAt = 0;
  private acknowledged = 0;
  private knownWithheld: (Withheld & { hash: Hash }) | undefined;
  private readonly readings = new Set<{ droppedPacks: number }>();
  private locksHeld = 0;
  private isCompacting = false;

  constructor(private readonly options: StoreOptions) {
    ({ fs: this.fs, path: this.path, exists: this.exists } = options);
    this.journal = new Journal(this.fs, this.pathOf("journal"));
    this.packs = new PackSet(this.fs, this.pathOf("packs"), this.damage.markSuspect, () => this.refresh());
    this.objects = new ObjectReader(this.stock.copiesOf, this.noteMissing, this.withheld, this.packs.memory);
    this.fingerprints = new Fingerprints(
      this.fs,
      this.pathOf("forgotten"),
      options.keyPath,
      () => this.ledger.purgedAt,
    );
  }

  /** As of the last refresh or commit. */
  get history(): History {
    return this.ledger;
  }

  /** The folder's undo and redo stacks, open write and lease. Read it again after a commit: it is a value. */
  get writes(): FolderWrites {
    return this.ledger.writes;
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
    const hash = this.ledger.withheld;
    if (hash === null) return NOTHING_WITHHELD;
    if (this.knownWithheld?.hash !== hash) {
      // During a compaction an unreadable list is damage. The usual reader would blame the compaction, and throw.
      const objects = this.isCompacting ? this.quietObjects : this.objects;
      const list = unlessDamaged(() => objects.getJson(hash, withheldShape));
      if (!list) return NOTHING_WITHHELD;
      this.knownWithheld = {
        hash,
        replacements: new Map(list.objects),
        paths: list.paths,
        bySender: new Set(list.leftOut),
        sessions: list.sessions ?? [],
        pruned: new Map(list.pruned),
      };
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
      droppedPacks !== this.ledger.droppedPacks;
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
  refresh(mayRetry = true): void {
    if (!this.exists) return;
    if (!readManifest(this.fs, this.path)) throw missingManifest(this);
    // If the journal's end was missing, we dropped the undo stacks. It may be back now, so load them again.
    const wasCut = this.lostAtEnd > 0;
    // A writer extends the journal before this file, so reading in the other order never shows a false loss.
    this.acknowledged = readAcknowledged(this.fs, this.pathOf("acknowledged"));
    const isHeld = this.journal.holds(this.ledger.position);
    if (!isHeld) this.packs.forget();
    if (!isHeld || wasCut || this.ledger.position.seq === 0) {
      this.ledger = this.loadLedger();
      this.ledgerSavedAt = this.ledger.position.seq;
    }
    const start = this.ledger.position;
    // Read on while a pack is missing: a compaction may have dropped it since we read the journal.
    for (let seq = -1; seq !== this.ledger.position.seq;) {
      ({ seq } = this.ledger.position);
      for (const entry of this.journal.after(this.ledger.position)) this.ledger.advance(entry);
      if (this.packs.follow(this.ledger.packs)) break;
    }
    // A purge or a compaction may have replaced the journal while it was being read.
    const hasMoved = this.ledger.position !== start || this.lostAtEnd > 0;
    if (hasMoved && !(this.journal.holds(start) && this.journal.holds(this.ledger.position)) && mayRetry) {
      this.ledger = new Ledger();
      return this.refresh(false);
    }
    // A lost record may have begun, ended or reversed a write.
    if (this.lostAtEnd > 0) this.ledger.writes = NO_WRITES;
  }

  /** Runs work that reads without the lock. If a compaction removes what it needs, it gets CONTENT_REMOVED. */
  async reading<T>(work: () => Promise<T> | T): Promise<T> {
    const reading = { droppedPacks: this.ledger.droppedPacks };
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
      const { droppedPacks } = this.ledger;
      try {
        return await this.reading(work);
      } catch (error) {
        if (!hasCode(error, "CONTENT_REMOVED") && !isMissing(error)) throw error;
        this.refresh();
        if (this.ledger.droppedPacks === droppedPacks) throw error;
      }
    }
  }

  /** The caller holds the lock, and has committed the drop. */
  deletePack(number: number): void {
    for (const extension of ["index", "pack"])
      unlinkIfPresent(this.fs, packPath(this.packs.directory, number, extension));
    this.fs.syncDirectory(this.packs.directory);
    this.packs.follow(this.ledger.packs);
  }

  /** Acknowledged records that are missing from the end of the journal. The next commit makes them a gap. */
  get lostAtEnd(): number {
    return Math.max(0, this.acknowledged - this.ledger.position.seq);
  }

  /** How many records were lost since the last repair, as far as is known without reading the whole journal. */
  get lostRecords(): number {
    return this.ledger.lostRecords + this.lostAtEnd;
  }

  scratch(): ScratchObjects {
    return new ScratchObjects({ ...this.stock, memory: this.packs.memory }, this.noteMissing);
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
      if (this.ledger.replacedAt >= Math.max(1, this.ledger.position.seq)) this.fs.syncDirectory(this.path);
      const appender = new PackAppender(this.fs, this.packs, this.ledger.packs, {
        mayCut: this.lostRecords === 0,
        sealed: retiring?.sealed,
      });
      if (appender.foundLoss) this.damage.markSuspect();
      const appendBlock = (block: Buffer): void => {
        lock.assertHeld();
        appender.append(block);
      };
      const objects = new ObjectWriter(
        retiring
          ? { ...this.stock, copiesOf: (hash) => this.packs.copiesOf(hash, retiring.pack) }
          : { ...this.stock, memory: this.packs.memory },
        appendBlock,
        this.damage.markSuspect,
      );
      const append = (events: JournalEvent[]): void => {
        objects.flush();
        const grown = appender.sync();
        // A repair states every pack's length again, since the lost records may have been the only ones to give it.
        const packs = events.some(({ kind }) => kind === "repair")
          ? { ...this.ledger.packs, ...grown }
          : grown;
        const record = { seq: this.ledger.position.seq + this.lostAtEnd + 1, packs, events };
        lock.assertHeld();
        this.ledger.advance({ record, position: this.journal.append(record) });
        this.acknowledge(record.seq);
      };
      const replaceJournal = (build: Replacement, beforeReplacing: () => void): void =>
        this.replaceJournal(build, beforeReplacing, lock);
      this.isCompacting = retiring !== undefined;
      try {
        return await work(new Transaction(objects, lock, { append, appendBlock, replaceJournal }));
      } finally {
        this.isCompacting = false;
        this.attempt("tidy the store", () => {
          lock.assertHeld();
          if (appender.discardUnsynced()) this.packs.follow(this.ledger.packs);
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
    unlinkIfPresent(this.fs, this.pathOf("ledger"));
    this.packs.forget();
    this.ledger = new Ledger();
    this.refresh();
    for (const pack of this.packs.all) pack.blocksFor(hashOf(""));
    this.saveSummaries();
  }

  /** The only way to replace the journal. The rename is the commit, and the old journal is whole until then. */
  private replaceJournal(build: Replacement, beforeReplacing: () => void, lock: Lock): void {
    const records = build(this.ledger, this.journal);
    const seq = records.at(-1)?.seq ?? 0;
    lock.assertHeld();
    beforeReplacing();
    unlinkIfPresent(this.fs, this.pathOf("ledger"));
    // If the rest fails, the ledger in memory may describe the old journal. This stops it from being saved.
    this.ledgerSavedAt = seq;
    lock.assertHeld();
    this.journal.replace(records);
    this.acknowledge(seq);
    this.refresh();
    this.ledgerSavedAt = 0;
  }

  private acknowledge(seq: number): void {
    this.attempt("note the commit", () => writeAcknowledged(this.fs, this.pathOf("acknowledged"), seq));
  }

  private loadLedger(): Ledger {
    const bytes = readDisposable(this.fs, this.pathOf("ledger"));
    const saved = bytes && parseStored(bytes, ledgerShape);
    return saved && this.journal.holds(saved.position) ? Object.assign(new Ledger(), saved) : new Ledger();
  }

  private saveSummaries(): void {
    for (const pack of this.packs.all)
      if (pack.length === this.ledger.packs[pack.number]) pack.saveIndexIfDue();
    if (this.lostAtEnd > 0 || this.ledger.position.seq - this.ledgerSavedAt < LEDGER_INTERVAL) return;
    writeDisposable(this.fs, this.pathOf("ledger"), Buffer.from(JSON.stringify(this.ledger)));
    this.ledgerSavedAt = this.ledger.position.seq;
  }
}
