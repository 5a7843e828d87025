// Lists the objects that checkpoints of a trusted store need, each object once.
import type { Activity } from "../../model/activity";
import { isContent, treeOf, type Hash } from "../../model/tree";
import { decodeTree } from "../../store/encoding/tree-codec";
import type { CheckpointRecord } from "../../store/journal/records";
import { partsOfStep } from "../../store/objects/graph-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { frameOfState, wordsOfState } from "../../store/objects/state-objects";
import type { Cargo } from "./admit";

export class CargoList {
  private cargo: Cargo[] = [];
  /** The tree that the destination will hold whole by then. What the next one shares with it is not listed. */
  private base: { objects: ObjectReader; tree: Hash } | undefined;

  constructor(
    private readonly source: ObjectReader,
    private readonly activity: Activity,
  ) {}

  follow(objects: ObjectReader, tree: Hash | null | undefined): void {
    this.base = tree ? { objects, tree } : undefined;
  }

  async checkpoint(record: CheckpointRecord): Promise<Cargo[]> {
    const { source } = this;
    const cargo = (this.cargo = [...(await this.tombstone(record)), ...(await this.state(record.state))]);
    if (record.unsaved) cargo.push({ hash: record.unsaved, isMetadata: true, isOptional: true });
    for (const hash of record.graph ? partsOfStep(source, record.graph.step) : []) cargo.push({ hash });
    if (record.transcript) cargo.push({ ...record.transcript, isOptional: true });
    if (record.tree) {
      await this.tree(record.tree, this.base?.tree);
      this.follow(source, record.tree);
    }
    return cargo;
  }

  tombstone({ changes, actors }: CheckpointRecord): Promise<Cargo[]> {
    return Promise.resolve([changes, actors].flatMap((hash) => (hash ? { hash } : [])));
  }

  state(state: Hash): Promise<Cargo[]> {
    const words = wordsOfState(this.source, state).flatMap(({ hashes }) => hashes);
    return Promise.resolve([
      ...frameOfState(this.source, state).map((hash): Cargo => ({ hash, isMetadata: true })),
      ...words.map((hash): Cargo => ({ hash, isMetadata: true, isOptional: true })),
    ]);
  }

  private async tree(hash: Hash, base: Hash | undefined): Promise<void> {
    if (hash === base) return;
    if (this.activity.isDue()) await this.activity.pause({ stage: "reading", done: this.cargo.length });
    const objects = this.base?.objects;
    const old = objects && base ? unlessDamaged(() => decodeTree(objects.get(base))) : undefined;
    for (const [name, entry] of decodeTree(this.source.get(hash))) {
      const was = old?.get(name);
      const oldHash = isContent(was) ? was.hash : undefined;
      if (entry.kind === "directory") await this.tree(entry.hash, treeOf(was));
      else if (isContent(entry) && entry.hash !== oldHash)
        this.cargo.push({ hash: entry.hash, size: entry.size, base: oldHash, isOptional: true });
    }
    this.cargo.push({ hash, base, isMetadata: true });
  }
}
