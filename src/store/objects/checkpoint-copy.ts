// Copies what checkpoints need from one store's objects into another's. Everything is decoded and hashed on the way.
import type { Activity } from "../../model/activity";
import { isContent, treeOf, type Hash, type Tree } from "../../model/tree";
import { partsOfStep } from "./graph-objects";
import type { CheckpointRecord, JournalEvent } from "../journal/records";
import { copyObject } from "./object-copy";
import { unlessDamaged, type ObjectReader } from "./object-reader";
import type { ObjectWriter } from "./object-writer";
import { frameOfState, wordsOfState } from "./state-objects";
import { decodeTree } from "../encoding/tree-codec";
import { forgottenEvents, withholdEvent } from "./withhold";

export class CheckpointCopier {
  private copied = 0;
  private readonly refused = new Set<Hash>();
  /** Only those that the copies name. A purge would not find the hash of any other. */
  private readonly pruned = new Map<Hash, readonly string[]>();

  constructor(
    private readonly from: ObjectReader,
    private readonly to: ObjectWriter,
    private readonly activity: Activity,
    /** A copy must not bring back what the destination has purged. */
    private readonly wasPurged: (hash: Hash) => boolean,
  ) {}

  /** `base` is a tree that the destination holds whole. What it shares with this one is not looked at. */
  async whole(record: CheckpointRecord, base: Hash | undefined): Promise<void> {
    this.tombstone(record);
    this.state(record.state);
    if (record.unsaved && !this.isForgotten(record.unsaved))
      this.to.redundant.put(this.from.get(record.unsaved));
    for (const part of record.graph ? partsOfStep(this.from, record.graph.step) : [])
      this.to.put(this.from.get(part));
    if (record.transcript) await this.content(record.transcript.hash, record.transcript.size, undefined);
    if (record.tree) await this.tree(record.tree, base);
  }

  /** What outlives a checkpoint's removal. */
  tombstone({ changes, actors }: CheckpointRecord): void {
    for (const list of [changes, actors]) if (list) this.to.put(this.from.get(list));
  }

  /** Commit these with the copies, or what the source withholds would read as damage. */
  withholdEvents(): JournalEvent[] {
    const [theirs, ours] = [this.from.withheld(), this.to.reader.withheld()];
    const news = [...theirs.replacements].filter(([hash]) => !ours.replacements.has(hash));
    for (const [, list] of news)
      if (list && !this.from.isWithheld(list)) this.to.redundant.put(this.from.get(list));
    if (news.length === 0) return [];
    return [withholdEvent(this.to, { ...theirs, replacements: new Map(news), pruned: undefined })];
  }

  state(hash: Hash): void {
    const words = wordsOfState(this.from, hash).flatMap(({ hashes }) => hashes);
    for (const part of [...frameOfState(this.from, hash), ...words.filter((each) => !this.isForgotten(each))])
      this.to.redundant.put(this.from.get(part));
  }

  /** Commit these with the copies too, after any from `withholdEvents` have been committed. */
  refusalEvents(): JournalEvent[] {
    return forgottenEvents(this.to, [...this.refused], this.pruned);
  }

  private isForgotten(hash: Hash): boolean {
    if (this.wasPurged(hash)) this.refused.add(hash);
    return this.refused.has(hash) || this.from.isWithheld(hash);
  }

  private async tree(hash: Hash, base: Hash | undefined): Promise<void> {
    if (hash === base) return;
    const bytes = this.from.get(hash);
    const old: Tree | undefined =
      base === undefined ? undefined : unlessDamaged(() => decodeTree(this.to.reader.get(base)));
    for (const [name, entry] of decodeTree(bytes)) {
      const was = old?.get(name);
      const oldHash = isContent(was) ? was.hash : undefined;
      if (entry.kind === "directory") await this.tree(entry.hash, treeOf(was));
      else if (isContent(entry) && entry.hash !== oldHash)
        await this.content(entry.hash, entry.size, oldHash);
    }
    this.to.redundant.put(bytes, base);
  }

  private async content(hash: Hash, size: number, base: Hash | undefined): Promise<void> {
    if (this.isForgotten(hash)) {
      const paths = this.from.withheld().pruned.get(hash);
      if (paths && !this.refused.has(hash)) this.pruned.set(hash, paths);
      return;
    }
    if (this.to.has(hash)) return;
    await copyObject(this.from, this.to, { hash, size, base }, async () => {
      if (this.activity.isDue()) await this.activity.pause({ stage: "reading", done: this.copied });
    });
    this.copied++;
  }
}
