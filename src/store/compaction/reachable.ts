// The objects that the history needs. Whatever can name an object must be listed here, or compaction would drop it.
import type { Activity } from "../../model/activity";
import { joinPath } from "../../model/paths";
import { isContent, treeOf, type Hash } from "../../model/tree";
import { partsOfStep } from "../objects/graph-objects";
import type { CheckpointRecord } from "../journal/records";
import { ObjectReader, unlessDamaged } from "../objects/object-reader";
import { frameOfState, wordsOfState } from "../objects/state-objects";
import type { Store } from "../store";
import { editsShape } from "../encoding/stored-json";
import { decodeTree } from "../encoding/tree-codec";
import { ERASED } from "../objects/withheld";
import type { Inventory } from "./inventory";

export class Reachable {
  /** How many copies each should have. */
  readonly copies = new Map<Hash, 1 | 2>();
  /** What they take on disk, with the unneeded objects that their deltas rest on. */
  bytes = 0;
  /** Told of each file's content that is new here, with what it adds. */
  onContent: ((path: string, bytes: number) => void) | undefined;
  /** Contents that a checkpoint names, and was marked without. */
  readonly lacked = new Set<Hash>();
  /** Objects that name others, and cannot be read. What is beneath them is not marked. */
  readonly unreadable = new Set<Hash>();
  /** The disk failed to give the table of a needed object, which may be a delta on any other. */
  isUncertain = false;
  /** The trees that cannot be read, or have one beneath them that cannot. */
  private readonly brokenTrees = new Set<Hash>();
  private readonly counted = new Set<Hash>();
  /** A file may have the very bytes of a tree or a state, so being listed does not mean being walked. */
  private readonly walked = new Set<string>();
  /** Named, and not in the packs when they were looked for. A save may store them again. */
  private readonly absent = new Set<Hash>();
  /** It reports nothing: the caller tells damage from another compaction. */
  private readonly reader: ObjectReader;
  private undoLog: (() => void)[] | undefined;

  constructor(
    private readonly store: Store,
    private readonly inventory: Inventory,
    private readonly activity: Activity,
  ) {
    this.reader = new ObjectReader(
      (hash) => store.packs.copiesOf(hash),
      undefined,
      store.withheld,
      store.packs.memory,
    );
  }

  /** `without` are files' contents that this one can do without. Another that needs them still gets them. */
  async checkpoint(record: CheckpointRecord, without?: ReadonlySet<Hash>): Promise<void> {
    this.tombstone(record);
    this.state(record.state);
    this.content(record.unsaved, 2);
    this.content(record.transcript?.hash);
    const step = record.graph?.step;
    if (step) this.objects(this.read(step, () => partsOfStep(this.reader, step)) ?? []);
    if (record.tree) await this.tree(record.tree, "", without);
  }

  objects(hashes: Iterable<Hash>): void {
    for (const hash of hashes) this.object(hash);
  }

  tombstone({ changes, actors }: CheckpointRecord): void {
    this.object(changes);
    this.object(actors, 2);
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

  /** The same, for one file's contents. */
  contentWithin(hash: Hash, limit: number): boolean {
    const most = Math.max(limit, this.bytes);
    const settle = this.onTrial();
    this.content(hash);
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

  /** It may be, where there is damage. */
  isNamed(hash: Hash): boolean {
    return this.hasDamage || this.copies.has(hash) || this.absent.has(hash) || this.lacked.has(hash);
  }

  /** What is marked from now on is kept or taken back by the function that this gives. */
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
    const { history, writes: folder, withheld } = this.store;
    const objects = this.reader;
    for (const { head, state, seen } of history.threads) {
      if (head) await this.checkpoint(head);
      this.state(state);
      this.object(seen?.plan);
    }
    for (const { edits, unwritten, state, unsaved } of [
      ...folder.undo,
      ...folder.redo,
      ...(folder.intent ? [folder.intent] : []),
    ]) {
      for (const list of [edits, unwritten]) this.object(list);
      for (const texts of [unsaved.before, unsaved.after]) this.content(texts);
      for (const each of [state.before, state.after]) this.state(each);
    }
    const planned = folder.intent?.edits;
    for (const { after } of (planned && this.read(planned, () => objects.getList(planned, editsShape))) || [])
      if (isContent(after)) this.content(after.hash);
    for (const { writes, transcript, stateBeforeWrite } of history.agents.sessions) {
      for (const edits of writes) this.object(edits);
      this.content(transcript?.hash);
      this.state(stateBeforeWrite);
    }
    for (const list of [history.heldBack, history.withheld, ...withheld().replacements.values()])
      this.object(list, 2);
    // A save takes the recent tree on trust, even when its checkpoint was deleted.
    for (const tree of [history.recentTree, folder.lease?.tree]) if (tree) await this.tree(tree, "");
    for (const hash of [...this.absent].filter((each) => objects.holds(each))) {
      this.absent.delete(hash);
      for (const each of [hash, ...objects.piecesOf(hash)]) this.object(each);
    }
  }

  private state(hash: Hash | null): void {
    if (hash === null || !this.enter(`state ${hash}`)) return;
    const objects = this.reader;
    for (const part of this.read(hash, () => frameOfState(objects, hash)) ?? []) this.object(part, 2);
    for (const { hashes } of this.read(hash, () => wordsOfState(objects, hash)) ?? [])
      for (const words of hashes) this.content(words, 2);
  }

  private async tree(hash: Hash, path: string, without?: ReadonlySet<Hash>): Promise<void> {
    if (this.walked.has(hash) || !this.enter(without ? `part of ${hash}` : hash)) return;
    if (this.activity.isDue()) await this.activity.pause({ stage: "measuring", done: this.copies.size });
    const tree = this.read(hash, () => decodeTree(this.reader.get(hash)));
    if (!tree) return void this.brokenTrees.add(hash);
    this.object(hash, 2);
    for (const [name, entry] of tree) {
      const child = treeOf(entry);
      if (child !== undefined && !this.walked.has(child))
        await this.tree(child, joinPath(path, name), without);
      if (child !== undefined && this.brokenTrees.has(child)) this.brokenTrees.add(hash);
      if (!isContent(entry) || this.copies.has(entry.hash)) continue;
      if (without?.has(entry.hash)) {
        if (this.lacked.size < this.lacked.add(entry.hash).size)
          this.undoLog?.push(() => this.lacked.delete(entry.hash));
        continue;
      }
      const { bytes } = this;
      this.content(entry.hash);
      this.onContent?.(joinPath(path, name), this.bytes - bytes);
    }
  }

  /** What its readers can do without. The same bytes stay if they are also a list, a state's part or a piece. */
  private content(hash: Hash | null | undefined, wanted: 1 | 2 = 1): void {
    if (!hash) return;
    if (this.reader.isWithheld(hash)) this.absent.add(hash);
    else this.object(hash, wanted);
  }

  private object(hash: Hash | null | undefined, wanted: 1 | 2 = 1): void {
    if (!hash) return;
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

  private read<T>(hash: Hash, read: () => T): T | undefined {
    const value = hash === ERASED ? undefined : unlessDamaged(read);
    if (value !== undefined) return value;
    this.unreadable.add(hash);
    this.object(hash, 2);
    return undefined;
  }

  private enter(key: string): boolean {
    if (this.walked.has(key)) return false;
    this.walked.add(key);
    this.undoLog?.push(() => this.walked.delete(key));
    return true;
  }
}
