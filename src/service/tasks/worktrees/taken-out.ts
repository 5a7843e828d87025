// What has become of an earlier pick's changes. What git took out of either folder counts as never picked.
import type { Engine } from "../../../engine/engine";
import { attribute, type Actors } from "../../../engine/lookup/attribution";
import { actorsIn } from "../../../engine/lookup/own-changes";
import { changesOf } from "../../../history/changes";
import { marksOf } from "../../../history/edit-marks";
import { diffTrees } from "../../../history/tree-diff";
import { lookUp } from "../../../history/tree-walk";
import type { Activity } from "../../../model/activity";
import type { Actor } from "../../../model/agents";
import { MAX_DIFF_BYTES } from "../../../model/diff-results";
import { Scope } from "../../../model/paths";
import {
  isContent,
  samePathState,
  type Edit,
  type Entry,
  type Hash,
  type PathState,
} from "../../../model/tree";
import type { CheckpointRecord } from "../../../store/journal/records";
import type { Sides } from "./earlier-pick";

/** One of the two folders, from the earlier pick until now. */
export interface SincePick {
  engine: Engine;
  /** The id of its checkpoint at the pick. */
  from: string;
  last: CheckpointRecord | null;
  /** Its files now, which may be ahead of `last`. */
  tree: Hash;
}

export interface TakenOut {
  /** The files from which git took some of the picked changes, as a reset, a stash or a switch does. */
  byGit: string[];
  /** The files from which someone else took all of them. */
  onPurpose: string[];
}

/** One change to a file since the pick. */
interface Step {
  oldHash: Hash | null;
  hash: Hash | null;
  actor: () => Actor["kind"];
}

/** Only what the `other` folder still has counts, and nothing that the two now have in a common commit. */
export async function takenOutOf(
  folder: SincePick,
  other: SincePick,
  sides: Sides,
  activity: Activity,
): Promise<TakenOut> {
  const { trees, picked, oldBase, newBase } = sides;
  const edits = diffTrees(trees, oldBase, picked).edits.filter(
    ({ before, after }) => isContent(before) || isContent(after),
  );
  const stepsOf = await stepReader(folder, sides, edits, activity);
  const [byGit, onPurpose, deleted] = [new Array<string>(), new Array<string>(), new Array<string>()];
  for (const [done, edit] of edits.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: edits.length });
    const now = lookUp(trees, folder.tree, edit.path);
    if (hashOf(now) === hashOf(edit.after)) {
      // A change of mode leaves no mark in the text.
      const isModeBack = isContent(now) && samePathState(now, edit.before);
      if (isModeBack && stepsOf(edit.path)?.at(-1)?.actor() === "git") byGit.push(edit.path);
      continue;
    }
    const change = new PickedChange(edit, sides, folder.engine);
    const missing = change.missingIn(folder.tree);
    if (missing.size === 0) continue;
    const [uncommitted, dropped] = [change.missingIn(newBase), change.missingIn(other.tree)];
    const lost = [...missing].filter((mark) => uncommitted.has(mark) && !dropped.has(mark));
    const steps = lost.length > 0 && stepsOf(edit.path);
    if (!steps) continue;
    const takers = change.takersOf(lost, steps);
    // `git restore` leaves no trace, but little else puts back the very bytes that a file had before.
    const earlier = [hashOf(edit.before), steps[0]?.oldHash];
    const isByGit = ({ hash, actor }: Step): boolean =>
      actor() === "git" || (actor() === "unknown" && hash !== null && earlier.includes(hash));
    if (takers.some(isByGit)) byGit.push(edit.path);
    else if (takers.some(({ hash, actor }) => hash === null && actor() === "unknown"))
      deleted.push(edit.path);
    else if (missing.size === change.marks.size) onPurpose.push(edit.path);
  }
  // Nor does `git clean`. It is the likely cause if git took other files too, or if several went and none is left.
  const wasCleaned = byGit.length > 0 || (deleted.length > 1 && deleted.length === edits.length);
  return wasCleaned
    ? { byGit: [...byGit, ...deleted], onPurpose }
    : { byGit, onPurpose: [...onPurpose, ...deleted] };
}

function hashOf(state: Entry | PathState | null | undefined): Hash | null {
  return isContent(state) ? state.hash : null;
}

/** What the pick did to one file, known by the lines that it added and removed. */
class PickedChange {
  readonly marks: ReadonlySet<string>;

  constructor(
    private readonly edit: Edit,
    private readonly sides: Sides,
    private readonly engine: Engine,
  ) {
    const all = [...this.marksAt(hashOf(edit.after), edit.after)];
    // The mark of the whole version goes with any other edit of the file, so it counts only where no line does.
    this.marks = new Set(all.length > 1 ? all.slice(1) : all);
  }

  /** Nothing is known to be missing from a file that is not captured. */
  missingIn(root: Hash): Set<string> {
    const now = lookUp(this.sides.trees, root, this.edit.path);
    const shown = now?.kind === "skipped" ? this.marks : this.marksAt(hashOf(now), now);
    return new Set([...this.marks].filter((mark) => !shown.has(mark)));
  }

  /** For each of these marks, the last step that took it out. */
  takersOf(marks: string[], steps: Step[]): Step[] {
    const unexplained = new Set(marks);
    return steps
      .toReversed()
      .filter(
        ({ oldHash }) =>
          unexplained.size > 0 &&
          [...this.marksAt(oldHash)].filter((mark) => unexplained.delete(mark)).length > 0,
      );
  }

  private marksAt(version: Hash | null, state?: Entry | PathState | null): Set<string> {
    const { path, before } = this.edit;
    return marksOf(hashOf(before), version, (hash) => {
      const entry = [before, state].filter(isContent).find((each) => each.hash === hash);
      if (entry) return entry.size <= MAX_DIFF_BYTES ? this.sides.read({ path, entry }) : undefined;
      const { objects } = this.engine.store;
      return objects.holds(hash) ? objects.range(hash, 0, MAX_DIFF_BYTES + 1) : undefined;
    });
  }
}

/** Gives a function that lists a file's steps, oldest first. It gives `undefined` for a file that has another name now. */
async function stepReader(
  { engine, from, last, tree }: SincePick,
  { trees }: Sides,
  edits: Edit[],
  activity: Activity,
): Promise<(path: string) => Step[] | undefined> {
  const catalog = await engine.catalog.current(activity);
  const [lineage, start] = [catalog.lineageOf(last?.id), catalog.byId(from)?.number ?? 0];
  const scope = new Scope(edits.map(({ path }) => path));
  const unsaved = new Map(
    diffTrees(trees, last?.tree ?? undefined, tree, scope).edits.map((each) => [each.path, each]),
  );
  let credits: Actors | undefined;
  return (path) => {
    const kindIn = (actors: Actors): Actor["kind"] =>
      actors.find(({ paths }) => paths.includes(path))?.actor.kind ?? "unknown";
    const saved = catalog.turns.versionsOf(path, lineage).filter(({ number }) => number > start);
    const since = unsaved.get(path);
    if (!since && saved.at(-1)?.movedTo !== undefined) return undefined;
    const steps = saved.map(({ number, isWrite, oldHash, hash }): Step => {
      const entry = isWrite ? undefined : catalog.byNumber(number);
      return { oldHash, hash, actor: () => (entry ? kindIn(actorsIn(engine.store, entry)) : "user") };
    });
    if (!since) return steps;
    const actors = (credits ??= attribute(engine, last, changesOf([...unsaved.values()])).actors);
    return [
      ...steps,
      { oldHash: hashOf(since.before), hash: hashOf(since.after), actor: () => kindIn(actors) },
    ];
  };
}
