// Which checkpoints are one git branch's work. A folder has one line of time, in which the branches take turns.
import type { GitPosition } from "../../model/checkpoint";
import { BRANCHES } from "../../model/git-state";
import type { Stay, Stretch } from "../../store/catalog/branch-stays";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import { readStoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged } from "../../store/objects/object-reader";
import { hasLeftBehind } from "../../workspace/git/head-moves";
import type { Engine } from "../engine";
import { currentGit } from "./current-git";

export type { Stretch };

const END = Number.MAX_SAFE_INTEGER;
/** Where a stay begins that has no checkpoint yet. */
const UNSAVED = END - 1;

/**
 * The work that led to the checkpoint with the number `tip`, by default the lineage's newest: the stays on its branch,
 * and before those, the work of the branch that it was started from. Newest first. Without a switch it is everything.
 */
export function branchLine(catalog: CatalogQueries, lineage: Lineage, tip = END): Stretch[] {
  return [...new BranchLines(catalog.stays(lineage)).at(tip)];
}

/** The same for the branch that git is on `now`, which no checkpoint may have seen yet. `newest` is the lineage's. */
export function presentLine(
  stays: Stay[],
  newest: GitPosition | undefined,
  now: GitPosition,
  isApart = false,
): Stretch[] {
  const last = stays.at(-1);
  if (!last || !isSwitch({ branch: last.branch, head: last.firstHead }, now))
    return [...new BranchLines(stays).at(END)];
  const begun = { from: UNSAVED, branch: now.branch, firstHead: now.head, lastHead: null, isApart };
  const ended = { ...last, lastHead: newest?.head ?? null };
  return [...new BranchLines([...stays.slice(0, -1), ended, begun]).at(END)];
}

/** `presentLine` for this folder. */
export function currentLine(
  engine: Engine,
  catalog: CatalogQueries,
  newest: CheckpointRecord | null = engine.store.history.head,
): Stretch[] {
  const stays = catalog.stays(catalog.lineageOf(newest?.id));
  if (!newest || stays.length === 0) return [{ from: 0, before: END }];
  const now = currentGit(engine);
  return presentLine(stays, newest.git, now, isSwitchApart(engine, newest, now));
}

/** Whether git has switched since the checkpoint, to a branch that lacks some commits of the one that it left. */
export function isSwitchApart(
  { git, folder }: Engine,
  { git: left, arrival }: CheckpointRecord,
  now: GitPosition,
): boolean {
  if (arrival || !isSwitch(left, now) || now.head === null) return false;
  // The branch that was left may have had a commit since the checkpoint.
  const tips = [left.head, left.branch && BRANCHES + left.branch].filter((tip) => tip !== null);
  return hasLeftBehind(git, folder, tips, now.head);
}

/** The number up to which checkpoints are on the present branch's line. */
export function lastOnPresentBranch(engine: Engine, catalog: CatalogQueries): number {
  return (currentLine(engine, catalog).find(({ from }) => from < UNSAVED)?.before ?? END) - 1;
}

/** Not knowing where git is, as when `.git` has been deleted, is no switch. */
export function isSwitch(from: GitPosition, to: GitPosition): boolean {
  return [from, to].every(({ branch, head }) => (branch ?? head) !== null) && from.branch !== to.branch;
}

/** Whether git has gone to another branch since the newest checkpoint. */
export function hasUnsavedSwitch(engine: Engine): boolean {
  const { head } = engine.store.history;
  return head !== null && isSwitch(head.git, currentGit(engine));
}

/** A restore or an undo that went to another branch, and left the first as it was, takes back none of that one's work. */
export function isOnlySwitch({ store }: Engine, catalog: CatalogQueries, write: CatalogEntry): boolean {
  const { lineage, parent, gitState, git } = write;
  const left = lineage.rewinds && parent !== null ? catalog.byId(parent)?.git : undefined;
  if (!left?.branch || !isSwitch(left, git)) return false;
  const state =
    gitState &&
    store.objects.holds(gitState) &&
    unlessDamaged(() => readStoredGitState(store.objects, gitState));
  return !state || state.repository.refs[BRANCHES + left.branch] === left.head;
}

/** Answers `branchLine` for many checkpoints of one lineage. */
export class BranchLines {
  /** For each stay, the index of the one that it goes on from. */
  private readonly earlier: number[];

  constructor(private readonly stays: Stay[]) {
    // The last stay so far on each branch, and the last that ended at each commit.
    const [onBranch, atCommit] = [new Map<string | null, number>(), new Map<string | null, number>()];
    const startedFrom = new Map<string | null | undefined, string | null | undefined>();
    this.earlier = stays.map((stay, at) => {
      // A branch that does not go on from the one that was left is taken for its sibling.
      const trunk = startedFrom.get(stays[at - 1]?.branch);
      const earlier =
        earlierStay(stays, stay, onBranch.get(stay.branch), atCommit.get(stay.firstHead)) ??
        (stay.isApart ? (onBranch.get(trunk ?? null) ?? -1) : at - 1);
      if (!onBranch.has(stay.branch)) startedFrom.set(stay.branch, stays[earlier]?.branch);
      if (stay.branch !== null) onBranch.set(stay.branch, at);
      // If the next stay begins at this commit and yet lacks this one's work, that was committed after the last checkpoint.
      const next = stays[at + 1];
      const isOutdated = next?.isApart && next.firstHead === stay.lastHead;
      if (stay.lastHead !== null && !isOutdated) atCommit.set(stay.lastHead, at);
      return earlier;
    });
  }

  /** What came before the first stay counts as a part of it. */
  *at(tip: number): Generator<Stretch> {
    const { stays, earlier } = this;
    const last = stays.findLastIndex(({ from }) => from <= tip);
    for (let at = Math.max(0, last); at >= 0; at = earlier[at] ?? -1) {
      const before = stays[at + 1]?.from ?? END;
      while (at > 0 && earlier[at] === at - 1) at--;
      yield { from: at === 0 ? 0 : (stays[at]?.from ?? 0), before };
    }
  }
}

/** A branch that is now where another was left has been made from that one, or moved to it, whatever its name held before. */
function earlierStay(stays: Stay[], { firstHead }: Stay, own = -1, sameCommit = -1): number | undefined {
  const found = stays[own]?.lastHead === firstHead ? own : Math.max(own, sameCommit);
  return found < 0 ? undefined : found;
}

export function isOnLine(line: readonly Stretch[], { number }: { number: number }): boolean {
  return line.some(({ from, before }) => from <= number && number < before);
}
