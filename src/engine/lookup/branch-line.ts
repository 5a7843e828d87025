// Which checkpoints are one git branch's work. A folder has one line of time, in which the branches take turns.
import type { GitPosition } from "../../model/checkpoint";
import type { Stay, Stretch } from "../../store/catalog/branch-stays";
import type { CatalogQueries, Lineage } from "../../store/catalog/queries";

export type { Stretch };

const END = Number.MAX_SAFE_INTEGER;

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
  const begun = { from: END - 1, branch: now.branch, firstHead: now.head, lastHead: null, isApart };
  const ended = { ...last, lastHead: newest?.head ?? null };
  return [...new BranchLines([...stays.slice(0, -1), ended, begun]).at(END)];
}

/** Not knowing where git is, as when `.git` has been deleted, is no switch. */
export function isSwitch(from: GitPosition, to: GitPosition): boolean {
  return [from, to].every(({ branch, head }) => (branch ?? head) !== null) && from.branch !== to.branch;
}

/** For many questions about one lineage. */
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
      if (stay.lastHead !== null) atCommit.set(stay.lastHead, at);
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
