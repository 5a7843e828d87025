// A file's past as steps from one stored version to the next. Each step is looked up once, however often it is reached.
import { LRUCache } from "lru-cache";
import { decodeUnlessBinary } from "../../history/file-diff";
import { diffBeyondLayout, keyOfLine } from "../../history/formatting";
import { splitLines } from "../../history/line-diff";
import type { Activity } from "../../model/activity";
import { MAX_DIFF_BYTES, type LineEdit } from "../../model/diff-results";
import type { Hash } from "../../model/tree";
import type { CatalogQueries, Lineage, PathChange } from "../../store/catalog/queries";
import type { Engine } from "../engine";
import { BranchLines } from "../lookup/branch-line";
import { lastChangeOf } from "./file-history";

const REMEMBERED_VERSIONS = 4;

/** A file's name, at a point in a line of checkpoints. */
export interface Place {
  path: string;
  lineage: Lineage;
  beforeNumber: number;
}

export interface Step {
  key: string;
  /** Newest first. There are several where the versions between them have been removed. */
  changes: [PathChange, ...PathChange[]];
  after: Hash | null;
  /** `undefined` if the changes do not lead back to a stored version. */
  before: Hash | null | undefined;
  earlier: Place;
}

/** What a step took out. `keys` are of `keyOfLine`. */
export interface Removal {
  edits: LineEdit[];
  keys: Set<string>;
}

export class FileSteps {
  private readonly byChange = new Map<string, Step>();
  private readonly byPlace = new WeakMap<Place, Step | undefined>();
  private readonly removed = new Map<Step, Removal>();
  private readonly branchLines = new WeakMap<Lineage, BranchLines>();
  private readonly versions = new LRUCache<Hash, string[]>({ max: REMEMBERED_VERSIONS });

  constructor(
    private readonly engine: Engine,
    public catalog: CatalogQueries,
    private readonly activity: Activity,
  ) {}

  /** The step that gave the newest version that is still stored. */
  async at(place: Place): Promise<Step | undefined> {
    if (!this.byPlace.has(place)) this.byPlace.set(place, await this.find(place));
    await this.pauseIfDue();
    return this.byPlace.get(place);
  }

  /**
   * The same, on the git branch of the checkpoint with the number `tip`. `resumedAt` is the number of the checkpoint at
   * which the folder last came back to that branch, or 0.
   */
  async onBranch(place: Place, tip: number): Promise<{ step: Step | undefined; resumedAt: number }> {
    const lines = this.branchLines.get(place.lineage) ?? new BranchLines(this.catalog.stays(place.lineage));
    this.branchLines.set(place.lineage, lines);
    let [step, resumedAt] = [await this.at(place), -1];
    for (const { from, before } of lines.at(tip)) {
      if (resumedAt < 0) resumedAt = from;
      if (step && numberOf(step) >= before) step = await this.at({ ...place, beforeNumber: before });
      if (!step || numberOf(step) >= from) break;
    }
    return { step, resumedAt };
  }

  /** What is not text has no lines. */
  lines(hash: Hash | null): string[] {
    if (hash === null) return [];
    const lines = this.versions.get(hash) ?? this.read(hash);
    this.versions.set(hash, lines);
    return lines;
  }

  removedBy(step: Step): Removal {
    let removed = this.removed.get(step);
    if (!removed) {
      const [after, before] = [this.lines(step.after), this.lines(step.before ?? null)];
      const edits = diffBeyondLayout(before, after).filter(({ origins }) => !origins);
      const lines = edits.flatMap(({ beforeStart: start, beforeCount }) =>
        before.slice(start, start + beforeCount),
      );
      removed = { edits, keys: new Set(lines.map((line) => keyOfLine(line))) };
      this.removed.set(step, removed);
    }
    return removed;
  }

  private read(hash: Hash): string[] {
    const bytes = this.engine.store.objects.range(hash, 0, MAX_DIFF_BYTES + 1);
    return linesOf((bytes.length <= MAX_DIFF_BYTES && decodeUnlessBinary(bytes)?.text) || "");
  }

  private async find(place: Place): Promise<Step | undefined> {
    const isStored = (hash: Hash | null): boolean => hash === null || this.engine.store.objects.holds(hash);
    let last = await this.changeAt(place);
    while (last && !isStored(last.after)) last = await this.changeAt(last.earlier);
    if (!last) return undefined;
    const { change, after, key } = last;
    const known = this.byChange.get(key);
    if (known) return known;

    const step: Step = { key, changes: [change], after, before: change.oldHash, earlier: last.earlier };
    while (step.before && !isStored(step.before)) {
      const previous = await this.changeAt(step.earlier);
      if (previous?.after !== step.before) step.before = undefined;
      else {
        step.changes.push(previous.change);
        [step.before, step.earlier] = [previous.change.oldHash, previous.earlier];
      }
    }
    this.byChange.set(key, step);
    return step;
  }

  private async changeAt({
    path,
    ...among
  }: Place): Promise<{ change: PathChange; key: string; after: Hash | null; earlier: Place } | undefined> {
    await this.pauseIfDue();
    const change = lastChangeOf(this.engine, this.catalog, path, among);
    if (!change) return undefined;
    const { number } = change.entry;
    // A file that was renamed away is as one that was deleted.
    const [after, formerPath] = change.path === path ? [change.hash, change.from ?? path] : [null, path];
    return {
      change,
      key: `${change.entry.id} ${path}`,
      after,
      earlier: { ...among, path: formerPath, beforeNumber: number },
    };
  }

  async pauseIfDue(): Promise<void> {
    if (!this.activity.isDue()) return;
    await this.activity.pause({ stage: "reading", done: this.byChange.size });
    this.catalog = await this.engine.catalog.current(this.activity);
  }
}

export function numberOf({ changes: [{ entry }] }: Step): number {
  return entry.number;
}

/** Without endings, so that converting those, or adding a last one, rewrites no line. */
export function linesOf(text: string): string[] {
  return splitLines(text).map((line) => line.replace(/\r?\n$/, ""));
}
