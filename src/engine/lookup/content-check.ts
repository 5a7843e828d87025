import type { ZodType } from "zod";
import type { Activity } from "../../model/activity";
import { joinPath } from "../../model/paths";
import { isContent, type Hash } from "../../model/tree";
import { partsOfStep, readStoredWrites, type StoredWrite } from "../../store/objects/graph-objects";
import type { CheckpointRecord, WriteRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { partsOfState, readState } from "../../store/objects/state-objects";
import type { Store } from "../../store/store";
import {
  actorsShape,
  changesShape,
  editsShape,
  pathsShape,
  unsavedShape,
} from "../../store/encoding/stored-json";
import { decodeTree } from "../../store/encoding/tree-codec";

/** Enough to say what is wrong. Each damaged tree keeps its own list. */
const MAX_PATHS_KEPT = 20;
const NONE: readonly string[] = [];

/** Reads and hashes what checkpoints need, each object once however many share it. */
export class ContentCheck {
  private readonly objects = new Map<Hash, boolean>();
  private readonly trees = new Map<Hash, readonly string[]>();
  private readonly states = new Map<Hash, boolean>();
  private readonly keptTwice = new Set<Hash>();
  bytes = 0;

  constructor(
    private readonly store: Store,
    private readonly activity: Activity,
  ) {}

  get objectCount(): number {
    return this.objects.size + this.trees.size + this.states.size;
  }

  /** Of the objects that were met, those that are kept twice. */
  doubled(): Hash[] {
    const { objects, history } = this.store;
    const states = [...this.states.keys(), ...history.threads.flatMap(({ state }) => state ?? [])];
    const parts = states.flatMap((state) => unlessDamaged(() => partsOfState(objects, state)) ?? []);
    return [...this.trees.keys(), ...this.keptTwice, ...parts];
  }

  /** What cannot be read, in words and paths. Empty when the checkpoint is whole. */
  async damageIn({ tree, state, changes, unsaved, actors, transcript }: CheckpointRecord): Promise<string[]> {
    for (const list of [unsaved, actors]) if (list) this.keptTwice.add(list);
    const paths = tree === null ? NONE : await this.damagedPaths(tree);
    return [
      ...paths.map((path) => path || "its list of files"),
      ...(this.isStateIntact(state) ? [] : ["its session state"]),
      ...((await this.isList(changes, changesShape)) ? [] : ["its list of changes"]),
      ...((await this.isList(unsaved, unsavedShape)) ? [] : ["its unsaved text"]),
      ...((await this.isList(actors ?? null, actorsShape)) ? [] : ["who made its changes"]),
      ...(!transcript || (await this.isIntact(transcript.hash)) ? [] : ["its transcript"]),
    ];
  }

  /** The contents that it names belong to its checkpoints, and are checked with them. */
  async isReplayable({ edits, unwritten, state, unsaved }: WriteRecord): Promise<boolean> {
    for (const hash of [unsaved.before, unsaved.after])
      if (!(await this.isList(hash, unsavedShape))) return false;
    const hasLists = (await this.isList(unwritten, pathsShape)) && (await this.isList(edits, editsShape));
    return hasLists && this.isStateIntact(state.before) && this.isStateIntact(state.after);
  }

  /** Of writes to one place, only the one that counts is kept, as the catalog has it. */
  async isGraphIntact(
    step: Hash,
    batches: readonly { task: string; writes: StoredWrite[] | Hash }[],
  ): Promise<boolean> {
    const { objects } = this.store;
    const hashes = unlessDamaged(() => {
      const counted = new Map<string, Hash>();
      for (const { task, writes } of batches) {
        const isSuperseded = typeof writes === "string" && counted.has(`0 ${task}`) && !objects.holds(writes);
        for (const { index, value } of isSuperseded ? [] : readStoredWrites(objects, writes))
          if (index < 0 || !counted.has(`${index} ${task}`)) counted.set(`${index} ${task}`, value.hash);
      }
      return [...partsOfStep(objects, step), ...counted.values()];
    });
    for (const hash of hashes ?? []) if (!(await this.isIntact(hash))) return false;
    return hashes !== undefined;
  }

  async isList<T>(hash: Hash | null, shape: ZodType<T[]>): Promise<boolean> {
    if (hash === null) return true;
    return (
      (await this.isIntact(hash)) &&
      unlessDamaged(() => this.store.objects.getList(hash, shape)) !== undefined
    );
  }

  async isIntact(hash: Hash, size?: number): Promise<boolean> {
    const known = this.objects.get(hash);
    if (known !== undefined) return known;
    if (this.store.objects.isWithheld(hash)) return true;
    const pieces = this.store.objects.stream(hash, size);
    let step;
    do {
      if (this.activity.isDue()) await this.activity.pause({ stage: "verifying", done: this.objectCount });
      step = unlessDamaged(() => pieces.next());
      if (step && !step.done) this.bytes += step.value.length;
    } while (step && !step.done);
    this.objects.set(hash, step !== undefined);
    return step !== undefined;
  }

  private isStateIntact(hash: Hash): boolean {
    const isIntact =
      this.states.get(hash) ?? unlessDamaged(() => readState(this.store.objects, hash)) !== undefined;
    this.states.set(hash, isIntact);
    return isIntact;
  }

  /** Relative to the tree; "" is the tree itself. */
  private async damagedPaths(hash: Hash): Promise<readonly string[]> {
    const known = this.trees.get(hash);
    if (known) return known;
    const tree = unlessDamaged(() => decodeTree(this.store.objects.get(hash)));
    const paths = tree ? [] : [""];
    for (const [name, entry] of tree ?? []) {
      if (isContent(entry) && !(await this.isIntact(entry.hash, entry.size))) paths.push(name);
      if (entry.kind !== "directory") continue;
      for (const path of await this.damagedPaths(entry.hash))
        paths.push(path ? joinPath(name, path) : `${name}/`);
    }
    const kept = paths.length === 0 ? NONE : paths.slice(0, MAX_PATHS_KEPT);
    this.trees.set(hash, kept);
    return kept;
  }
}
