// Reads and hashes what records refer to, each object once however many share it.
import type { Activity } from "../../model/activity";
import type { Hash } from "../../model/tree";
import { referencesOf, type Reference } from "../../store/encoding/references";
import { checkpointShape, type CheckpointRecord } from "../../store/journal/records";
import { readStoredWrites, storedWritesShape, type StoredWrite } from "../../store/objects/graph-objects";
import { unlessDamaged, type StartsRead } from "../../store/objects/object-reader";
import { lacksWords } from "../../store/objects/state-objects";
import { OBJECT_KINDS, readJson, walk, type Damage, type Verdict } from "../../store/objects/walk";
import type { Store } from "../../store/store";

export class ContentCheck {
  /** Of the objects that were met, those that the store keeps two copies of. */
  readonly doubled = new Set<Hash>();
  bytes = 0;
  private readonly intact = new Map<Hash, boolean>();
  private readonly parsed = new Map<string, boolean>();
  private readonly seen = new Map<string, Damage[]>();
  private readonly logStarts: StartsRead = new Map();

  constructor(
    private readonly store: Store,
    private readonly activity: Activity,
  ) {}

  get objectCount(): number {
    return this.intact.size + this.seen.size;
  }

  /** What cannot be read, in words and paths. Empty when the checkpoint is whole. */
  async damageIn(record: CheckpointRecord, graphWrites: readonly GraphWrites[] = []): Promise<string[]> {
    const writes = unlessDamaged(() => this.writesThatCount(graphWrites));
    const damage = await this.walk([...referencesOf(checkpointShape, record), ...(writes ?? [])]);
    const names = damage.map(({ kind, path }) =>
      path === "" ? OBJECT_KINDS[kind].title : kind === "tree" ? `${path}/` : path,
    );
    return [...new Set(writes ? names : [...names, OBJECT_KINDS.graphWrites.title])];
  }

  async isWhole(references: Reference[]): Promise<boolean> {
    return (await this.walk(references)).length === 0;
  }

  /** Of a task's writes to one place, the store keeps only the one that the catalog has. */
  private writesThatCount(batches: readonly GraphWrites[]): Reference[] {
    const { objects } = this.store;
    const counted = new Map<string, StoredWrite>();
    for (const { task, writes } of batches) {
      const isSuperseded = typeof writes === "string" && counted.has(`0 ${task}`) && !objects.holds(writes);
      for (const write of isSuperseded ? [] : readStoredWrites(objects, writes))
        if (write.index < 0 || !counted.has(`${write.index} ${task}`))
          counted.set(`${write.index} ${task}`, write);
    }
    return referencesOf(storedWritesShape, [...counted.values()]);
  }

  private walk(references: Reference[]): Promise<Damage[]> {
    return walk(this.store.objects, references, {
      seen: this.seen,
      visit: (reference) =>
        reference.kind === "file" && this.intact.get(reference.hash) ? "skip" : this.visit(reference),
      pauseIfDue: () => this.pauseIfDue(),
    });
  }

  private async visit(reference: Reference): Promise<Verdict> {
    const { objects } = this.store;
    const { kind, hash } = reference;
    const { copies, shape, hasChildren } = OBJECT_KINDS[kind];
    if (copies === 2 && !objects.isWithheld(hash)) this.doubled.add(hash);
    // The walk reads these itself.
    if (hasChildren) return "follow";
    if (!(await this.isIntact(reference))) return "damaged";
    if (!shape) return "follow";
    const key = `${kind} ${hash}`;
    const parse = (): unknown =>
      (kind === "words" && lacksWords(objects, hash)) || readJson(objects, reference);
    if (!this.parsed.has(key)) this.parsed.set(key, unlessDamaged(parse) !== undefined);
    return this.parsed.get(key) ? "follow" : "damaged";
  }

  private async isIntact({ kind, hash, size }: Reference): Promise<boolean> {
    const known = this.intact.get(hash);
    if (known !== undefined) return known;
    if (this.store.objects.isWithheld(hash)) return true;
    const pieces = this.store.objects.stream(hash, size, kind === "transcript" ? this.logStarts : undefined);
    let step;
    do {
      await this.pauseIfDue();
      step = unlessDamaged(() => pieces.next());
      if (step && !step.done) this.bytes += step.value.length;
    } while (step && !step.done);
    this.intact.set(hash, step !== undefined);
    return step !== undefined;
  }

  private async pauseIfDue(): Promise<void> {
    if (this.activity.isDue()) await this.activity.pause({ stage: "verifying", done: this.objectCount });
  }
}

interface GraphWrites {
  task: string;
  writes: StoredWrite[] | Hash;
}
