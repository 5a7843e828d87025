// Marks the objects that the history needs, and adds up their size. Compaction drops the rest.
import type { Activity } from "../../model/activity";
import { joinPath } from "../../model/paths";
import type { Hash } from "../../model/tree";
import { ObjectReader } from "../objects/object-reader";
import type { Store } from "../store";
import type { Inventory } from "./inventory";
import { ERASED, referencesOf, type Reference } from "../encoding/references";
import { OBJECT_KINDS, walk, type Damage, type Verdict } from "../objects/walk";
import { checkpointShape, type CheckpointRecord } from "../journal/records";
import { referencesOfLedger } from "../journal/ledger";

export class Reachable {
  /** How many copies each should have. */
  readonly copies = new Map<Hash, 1 | 2>();
  /** What they take on disk, with the unneeded objects that their deltas rest on. */
  bytes = 0;
  /** Called for each version of a file when it is first marked, with the bytes that it adds. */
  onContent: ((path: string, hash: Hash, bytes: number) => void) | undefined;
  /** The versions that were left unmarked because they were in `without`, and the transcripts that were left out. */
  readonly lacked = new Set<Hash>();
  /** Objects that name others, and cannot be read. What is beneath them is not marked. */
  readonly unreadable = new Set<Hash>();
  /** The disk failed to give the table of a needed object, which may be a delta on any other. */
  isUncertain = false;
  /** The root trees that cannot be read, or have one beneath them that cannot. */
  private readonly brokenTrees = new Set<Hash>();
  private readonly counted = new Set<Hash>();
  private readonly walked = new Map<string, Damage[]>();
  /** Named, and not in the packs when they were looked for. A save may store them again. */
  private readonly absent = new Set<Hash>();
  /** It reports no damage, because the caller must first rule out that another compaction has moved the object. */
  private readonly reader: ObjectReader;
  private undoLog: (() => void)[] | undefined;

  constructor(
    private readonly store: Store,
    private readonly inventory: Inventory,
    private readonly activity: Activity,
    /** No checkpoint marks these, not even one that must stay. `contentsWithin` does. */
    private readonly transcriptsLeftOut: ReadonlySet<Hash> = new Set(),
  ) {
    this.reader = new ObjectReader(
      (hash) => store.packs.copiesOf(hash),
      undefined,
      store.withheld,
      store.packs.memory,
    );
  }

  /** Leaves the versions in `without` unmarked, unless another checkpoint needs them. */
  async checkpoint(record: CheckpointRecord, without?: ReadonlySet<Hash>): Promise<void> {
    const damage = await this.mark(referencesOf(checkpointShape, record), without);
    if (record.tree && damage.some(({ kind }) => kind === "tree")) this.brokenTrees.add(record.tree);
  }

  /** Marks what stays of a checkpoint that is removed. */
  async tombstone(record: CheckpointRecord): Promise<void> {
    const references = referencesOf(checkpointShape, record);
    await this.mark(references.filter(({ kind }) => OBJECT_KINDS[kind].outlivesCheckpoint));
  }

  /** Marks these alone, and not what they refer to. */
  objects(hashes: Iterable<Hash>): void {
    for (const hash of hashes) this.object(hash);
  }

  /** Adds all of these checkpoints if the total then stays within a limit, and otherwise none. */
  async allWithin(
    records: readonly CheckpointRecord[],
    limit: number,
    without?: ReadonlySet<Hash>,
  ): Promise<boolean> {
    const most = Math.max(limit, this.bytes);
    const settle = this.onTrial();
    for (const record of records) if (this.bytes <= most) await this.checkpoint(record, without);
    return settle(this.bytes <= most);
  }

  /** The same, for files' contents or transcripts. */
  contentsWithin(hashes: readonly Hash[], limit: number): boolean {
    const most = Math.max(limit, this.bytes);
    const settle = this.onTrial();
    for (const hash of hashes) if (this.bytes <= most) this.content(hash);
    return settle(this.bytes <= most);
  }

  /** What one file's contents would add. */
  costOf(hash: Hash): number {
    const { bytes } = this;
    const settle = this.onTrial();
    this.content(hash);
    const cost = this.bytes - bytes;
    settle(false);
    return cost;
  }

  get hasDamage(): boolean {
    return this.isUncertain || [...this.unreadable].some((hash) => this.copies.has(hash));
  }

  /** Of a checkpoint that has been marked. */
  hasBrokenTree({ tree }: CheckpointRecord): boolean {
    return tree !== null && this.brokenTrees.has(tree);
  }

  /** Whether anything refers to it. Where there is damage, anything may. */
  isNamed(hash: Hash): boolean {
    return this.hasDamage || this.copies.has(hash) || this.absent.has(hash) || this.lacked.has(hash);
  }

  /** Starts a trial. The function that it returns keeps what was marked since, or unmarks it. */
  private onTrial(): (isKept: boolean) => boolean {
    const { bytes } = this;
    const undoLog: (() => void)[] = (this.undoLog = []);
    return (isKept) => {
      this.undoLog = undefined;
      if (isKept) return true;
      for (const undo of undoLog.reverse()) undo();
      this.bytes = bytes;
      return false;
    };
  }

  async ledger(): Promise<void> {
    const objects = this.reader;
    await this.mark(referencesOfLedger(this.store));
    for (const hash of [...this.absent].filter((each) => objects.holds(each))) {
      this.absent.delete(hash);
      for (const each of [hash, ...objects.piecesOf(hash)]) this.object(each);
    }
  }

  private mark(references: Reference[], without?: ReadonlySet<Hash>): Promise<Damage[]> {
    const { walked, activity } = this;
    return walk(this.reader, references, {
      // A tree that was marked without some versions must be walked again for a checkpoint that needs them.
      seen: {
        get: (key) => walked.get(key) ?? (without && walked.get(`part of ${key}`)),
        set: (key, damage) => {
          const entry = without ? `part of ${key}` : key;
          walked.set(entry, damage);
          this.undoLog?.push(() => walked.delete(entry));
        },
      },
      visit: (reference, directory) => this.visit(reference, directory, without),
      onUnreadable: ({ hash }) => {
        this.unreadable.add(hash);
        this.object(hash, 2);
      },
      pauseIfDue: async () => {
        if (activity.isDue()) await activity.pause({ stage: "measuring", done: this.copies.size });
      },
    });
  }

  private visit({ kind, hash, name }: Reference, directory: string, without?: ReadonlySet<Hash>): Verdict {
    if (kind === "file" && this.copies.has(hash)) return "skip";
    if (kind === "file" ? without?.has(hash) : kind === "transcript" && this.transcriptsLeftOut.has(hash)) {
      if (!this.lacked.has(hash)) this.undoLog?.push(() => this.lacked.delete(hash));
      this.lacked.add(hash);
      return "skip";
    }
    const { bytes } = this;
    const { copies, mayBeWithheld } = OBJECT_KINDS[kind];
    if (mayBeWithheld) this.content(hash, copies);
    else this.object(hash, copies);
    if (kind === "file" && name) this.onContent?.(joinPath(directory, name), hash, this.bytes - bytes);
    return "follow";
  }

  /** Marks content, unless it is withheld. The same bytes still stay if they are also a list, a state's part or a piece. */
  private content(hash: Hash, wanted: 1 | 2 = 1): void {
    if (this.reader.isWithheld(hash)) this.absent.add(hash);
    else this.object(hash, wanted);
  }

  private object(hash: Hash, wanted: 1 | 2 = 1): void {
    const old = this.copies.get(hash);
    if (old !== undefined && old >= wanted) return;
    this.copies.set(hash, wanted);
    this.undoLog?.push(() => (old ? this.copies.set(hash, old) : this.copies.delete(hash)));
    const newest = this.inventory.newestCopies.get(hash);
    if (wanted === 2) this.bytes += newest?.older?.bytes ?? 0;
    for (let at: Hash | undefined = hash; at !== undefined && !this.counted.has(at);) {
      const counted: Hash = at;
      this.counted.add(counted);
      this.undoLog?.push(() => this.counted.delete(counted));
      const copy = this.inventory.newestCopies.get(counted);
      this.isUncertain ||= !copy && this.inventory.isPartial && counted !== ERASED;
      this.bytes += copy?.bytes ?? 0;
      at = copy?.base;
    }
    // Asked of the packs when the inventory is behind them.
    if (newest && !newest.isPieceList) return;
    const list = this.reader.pieceList(hash);
    if (newest && !list) this.unreadable.add(hash);
    if (!newest) this.absent.add(hash);
    for (const piece of list?.pieces ?? []) this.object(piece);
  }
}
