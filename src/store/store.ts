import { join } from "node:path";
import type { Activity } from "../model/activity";
import { CheckpointError, hasCode, isMissing, messageOf } from "../model/errors";
import { unlinkIfPresent, type FileSystem } from "../model/file-system";
import type { Hash } from "../model/tree";
import { missingManifest } from "./directory/essential-files";
import { hashOf } from "./encoding/hashing";
import { readAcknowledged, writeAcknowledged } from "./journal/acknowledged";
import { Journal } from "./journal/journal";
import { advance, emptyLedger, forgetWrites, type Ledger } from "./journal/ledger";
import { JOURNAL_START, type JournalEvent } from "./journal/records";
import { ledgerShape } from "./journal/shapes";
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

export interface Transaction {
  objects: ObjectWriter;
  /** Syncs the objects, then appends one record. When it returns, the events are durable. */
  commit: (events: JournalEvent[]) => void;
  /** Syncs the objects, then replaces the journal with one whose events are mapped. Only a purge does this. */
  rewriteJournal: (rewrite: JournalRewrite) => void;
  /** Adds a block as it is. */
  appendBlock: (block: Buffer) => void;
  /** Throws if the lock has been lost. */
  assertLocked: () => void;
  lockName: string;
}

interface JournalRewrite {
  map: (event: JournalEvent) => JournalEvent;
  /** They go in the record of the purge. */
  last: JournalEvent[];
  beforeReplacing: () => void;
}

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
  ledger: Ledger = emptyLedger();
  private ledgerSavedAt = 0;
  private acknowledged = 0;
  /** Damage was seen, and could not be noted on disk. */
  private sawDamage = false;
  private knownWithheld: (Withheld & { hash: Hash }) | undefined;
  private readonly readings = new Set<{ droppedPacks: number }>();
  /** Of the damage notes, as of the last transaction. */
  private damageStamp = "";
  private locksHeld = 0;
  private isCompacting = false;

  constructor(private readonly options: StoreOptions) {
    ({ fs: this.fs, path: this.path, exists: this.exists } = options);
    this.journal = new Journal(this.fs, this.pathOf("journal"));
    this.packs = new PackSet(this.fs, this.pathOf("packs"), this.markSuspect, () => this.refresh());
    this.objects = new ObjectReader(this.stock.copiesOf, this.noteMissing, this.withheld, this.packs.memory);
    this.fingerprints = new Fingerprints(
      this.fs,
      this.pathOf("forgotten"),
      options.keyPath,
      () => this.ledger.purgedAt,
    );
  }

  get hasForgotten(): boolean {
    const { replacements, bySender } = this.withheld();
    return replacements.size > bySender.size || !this.fingerprints.isEmpty;
  }

  /** These contents must not be stored again unasked. */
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
      // A compaction must get past a damaged list, which is not one that it has just removed.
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

  /** For what may rightly be gone, such as a removed checkpoint's state. */
  get quietObjects(): ObjectReader {
    return new ObjectReader(this.stock.copiesOf, undefined, this.withheld);
  }

  /** A reader holds no lock, so a compaction may take what it was about to read. That is no damage. */
  private readonly noteMissing = (): void => {
    const isStale = ({ droppedPacks }: { droppedPacks: number }): boolean =>
      droppedPacks !== this.ledger.droppedPacks;
    if (this.locksHeld === 0) this.refresh();
    // This process's other requests go on while its own compaction holds the lock.
    if ((this.locksHeld === 0 || this.isCompacting) && [...this.readings].some(isStale))
      throw removedMeanwhile();
    this.markSuspect();
  };

  pathOf(file: keyof typeof STORE_FILES): string {
    return join(this.path, STORE_FILES[file]);
  }

  /** Catches up with what other processes have committed. */
  refresh(mayRetry = true): void {
    if (!this.exists) return;
    if (!readManifest(this.fs, this.path)) throw missingManifest(this);
    // The end of the journal may have been put back, and with it what the ledger had to forget.
    const wasCut = this.lostAtEnd > 0;
    // Read before the journal, which a writer extends first.
    this.acknowledged = readAcknowledged(this.fs, this.pathOf("acknowledged"));
    const isHeld = this.journal.holds(this.ledger.position);
    if (!isHeld) this.packs.forget();
    if (!isHeld || wasCut || this.ledger.position.seq === 0) {
      this.ledger = this.loadLedger();
      this.ledgerSavedAt = this.ledger.position.seq;
    }
    const start = this.ledger.position;
    // A pack that is missing may have been dropped since the journal was read.
    for (let seq = -1; seq !== this.ledger.position.seq;) {
      ({ seq } = this.ledger.position);
      for (const entry of this.journal.after(this.ledger.position)) advance(this.ledger, entry);
      if (this.packs.follow(this.ledger.packs)) break;
    }
    // A purge may have replaced the journal while it was being read.
    const hasMoved = this.ledger.position !== start || this.lostAtEnd > 0;
    if (hasMoved && !(this.journal.holds(start) && this.journal.holds(this.ledger.position)) && mayRetry) {
      this.ledger = emptyLedger();
      return this.refresh(false);
    }
    if (this.lostAtEnd > 0) forgetWrites(this.ledger);
  }

  /** Runs work that reads without the lock, and tells a compaction meanwhile from damage. */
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

  /** Since the last repair, as far as is known without reading the whole journal. */
  get lostRecords(): number {
    return this.ledger.lostRecords + this.lostAtEnd;
  }

  /** Tells a write that is under way from one that was interrupted. */
  get isWriteRunning(): boolean {
    const { intent, intentLock } = this.ledger;
    return (
      intent !== null && intentLock !== null && Lock.isStillHeld(this.fs, this.pathOf("locks"), intentLock)
    );
  }

  scratch(): ScratchObjects {
    return new ScratchObjects({ ...this.stock, memory: this.packs.memory }, this.noteMissing);
  }

  async withLock<T>(activity: Activity, work: (lock: Lock) => Promise<T> | T): Promise<T> {
    const lock = await Lock.acquire(this.fs, this.pathOf("locks"), activity);
    this.locksHeld++;
    try {
      this.refresh();
      return await work(lock);
    } finally {
      this.locksHeld--;
      this.attempt("release the lock", () => lock.release());
    }
  }

  /** With `retiring`, its objects do not see that pack, and go into one after `sealed`. */
  transact<T>(
    activity: Activity,
    work: (transaction: Transaction) => Promise<T> | T,
    { retiring }: { retiring?: { pack: number; sealed: number } } = {},
  ): Promise<T> {
    return this.withLock(activity, async (lock) => {
      this.noteTouchedPacks();
      this.dropCachesAfterDamage();
      // A purge may have died before syncing the name of its new journal.
      if (this.ledger.purgedAt > 0 && this.isPurgePending) this.fs.syncDirectory(this.path);
      const appender = new PackAppender(this.fs, this.packs, this.ledger.packs, {
        mayCut: this.lostRecords === 0,
        sealed: retiring?.sealed,
      });
      if (appender.foundLoss) this.markSuspect();
      const appendBlock = (block: Buffer): void => {
        lock.assertHeld();
        appender.append(block);
      };
      const objects = new ObjectWriter(
        retiring
          ? { ...this.stock, copiesOf: (hash) => this.packs.copiesOf(hash, retiring.pack) }
          : { ...this.stock, memory: this.packs.memory },
        appendBlock,
        this.markSuspect,
      );
      const commit = (events: JournalEvent[]): void => {
        objects.flush();
        const grown = appender.sync();
        // Lost records may have been the only ones to say how long a pack is.
        const packs = events.some(({ kind }) => kind === "repair")
          ? { ...this.ledger.packs, ...grown }
          : grown;
        const record = { seq: this.ledger.position.seq + this.lostAtEnd + 1, packs, events };
        lock.assertHeld();
        advance(this.ledger, { record, position: this.journal.append(record) });
        this.attempt("note the commit", () =>
          writeAcknowledged(this.fs, this.pathOf("acknowledged"), record.seq),
        );
      };
      const rewriteJournal = (rewrite: JournalRewrite): void => {
        commit([]);
        this.replaceJournal(rewrite, lock);
      };
      this.isCompacting = retiring !== undefined;
      try {
        return await work({
          objects,
          commit,
          rewriteJournal,
          appendBlock,
          assertLocked: () => lock.assertHeld(),
          lockName: lock.name,
        });
      } finally {
        this.isCompacting = false;
        this.attempt("tidy the store", () => {
          lock.assertHeld();
          if (appender.discardUnsynced()) this.packs.follow(this.ledger.packs);
          this.packs.noteOwnWrites();
          this.saveSummaries();
        });
      }
    });
  }

  /** Writes something disposable, if the lock is free just now. True if it was tried. */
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

  /** Runs work that the operation's result does not depend on. */
  attempt(what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.options.onNotice(`Could not ${what}: ${messageOf(error)}`);
    }
  }

  /** True from the moment damage is seen until a save has read back everything that it relies on. */
  get isSuspect(): boolean {
    return this.hasUnexplainedDamage || (this.exists && this.fs.lstat(this.pathOf("unproven")) !== undefined);
  }

  get hasUnexplainedDamage(): boolean {
    return this.sawDamage || (this.exists && this.fs.lstat(this.pathOf("suspect")) !== undefined);
  }

  /** True from the moment damage is seen until the whole store has been read, to learn what it costs. */
  get hasUnexaminedDamage(): boolean {
    return this.sawDamage || (this.exists && this.fs.lstat(this.pathOf("unexamined")) !== undefined);
  }

  /** When a writer last found that a pack had changed without a commit, or 0. */
  get touchedAt(): number {
    return this.fs.lstat(this.pathOf("touched"))?.mtimeMs ?? 0;
  }

  readonly markSuspect = (): void => {
    this.packs.memory.clear();
    if (this.sawDamage || !this.exists) return;
    this.sawDamage = true;
    this.attempt("note the damage", () => {
      for (const note of ["suspect", "unexamined"] as const)
        if (!this.fs.lstat(this.pathOf(note)))
          this.fs.close(this.fs.open(this.pathOf(note), "create", 0o600));
      this.sawDamage = false;
    });
  };

  clearSuspicion(): void {
    this.sawDamage = false;
    this.attempt("clear the damage note", () => {
      for (const note of ["suspect", "unproven"] as const) unlinkIfPresent(this.fs, this.pathOf(note));
    });
  }

  /** No checkpoint is damaged, but the tree that the next save would build on may be. The caller holds the lock. */
  lowerSuspicion(): void {
    this.attempt("update the damage note", () => {
      this.distrustRecentTree();
      unlinkIfPresent(this.fs, this.pathOf("suspect"));
      this.sawDamage = false;
    });
  }

  /** Makes the next save look at every file's stored content. The caller holds the lock. */
  distrustRecentTree(): void {
    writeDisposable(this.fs, this.pathOf("unproven"), Buffer.alloc(0));
  }

  /** Throws away the ledger and the indexes, and makes them again. The caller holds the lock. */
  rebuildSummaries(): void {
    for (const { number } of this.packs.all)
      unlinkIfPresent(this.fs, packPath(this.packs.directory, number, "index"));
    unlinkIfPresent(this.fs, this.pathOf("ledger"));
    this.packs.forget();
    this.ledger = emptyLedger();
    this.refresh();
    for (const pack of this.packs.all) pack.blocksFor(hashOf(""));
    this.saveSummaries();
  }

  /** A commit writes the journal last. A pack that is newer was written by a save that gave up, or by another program. */
  private noteTouchedPacks(): void {
    this.attempt("note that a pack has changed", () => {
      const { modifiedAt } = this.packs;
      if (modifiedAt > (this.fs.stat(this.pathOf("journal"))?.mtimeMs ?? 0) && modifiedAt > this.touchedAt)
        writeDisposable(this.fs, this.pathOf("touched"), Buffer.alloc(0));
    });
  }

  /** Another process may have found that an object is lost, which this one still has in memory and takes as stored. */
  private dropCachesAfterDamage(): void {
    const notes = ["unexamined", "examined"] as const;
    const stamp = notes.map((note) => this.fs.lstat(this.pathOf(note))?.ctimeMs ?? "").join("");
    if (stamp !== this.damageStamp) this.packs.dropCaches();
    this.damageStamp = stamp;
  }

  private replaceJournal({ map, last, beforeReplacing }: JournalRewrite, lock: Lock): void {
    const seq = this.ledger.position.seq + 1;
    const records = [...this.journal.after(JOURNAL_START)].map(({ record }) => ({
      ...record,
      events: record.events.map(map),
      rewrittenAt: seq,
    }));
    lock.assertHeld();
    beforeReplacing();
    for (const cache of ["ledger", "statCache"] as const) unlinkIfPresent(this.fs, this.pathOf(cache));
    this.distrustRecentTree();
    // If the rest fails, the ledger in memory must not be saved.
    this.ledgerSavedAt = seq;
    lock.assertHeld();
    this.journal.replace([...records, { seq, packs: {}, events: [...last, { kind: "purged" }] }]);
    this.attempt("note the commit", () => writeAcknowledged(this.fs, this.pathOf("acknowledged"), seq));
    this.refresh();
    this.ledgerSavedAt = 0;
  }

  private loadLedger(): Ledger {
    const bytes = readDisposable(this.fs, this.pathOf("ledger"));
    const saved = bytes && parseStored(bytes, ledgerShape);
    return saved && this.journal.holds(saved.position) ? saved : emptyLedger();
  }

  private saveSummaries(): void {
    for (const pack of this.packs.all)
      if (pack.length === this.ledger.packs[pack.number]) pack.saveIndexIfDue();
    if (this.lostAtEnd > 0 || this.ledger.position.seq - this.ledgerSavedAt < LEDGER_INTERVAL) return;
    writeDisposable(this.fs, this.pathOf("ledger"), Buffer.from(JSON.stringify(this.ledger)));
    this.ledgerSavedAt = this.ledger.position.seq;
  }
}
