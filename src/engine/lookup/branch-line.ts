// Which checkpoints are one git branch's work. A folder has one line of time, in which the branches take turns.
import type { Stay } from "../../store/catalog/branch-stays";
import type { CatalogQueries, Lineage } from "../../store/catalog/queries";

/** Checkpoint numbers. `before` is not in it. */
export interface Stretch {
  from: number;
  before: number;
}

const END = Number.MAX_SAFE_INTEGER;

/**
 * The work that led to the checkpoint with the number `tip`, by default the lineage's newest: the stays on its branch,
 * and before those, the work of the branch that it was started from. Newest first. Without a switch it is everything.
 */
export function branchLine(catalog: CatalogQueries, lineage: Lineage, tip = END): Stretch[] {
  return [...new BranchLines(catalog, lineage).at(tip)];
}

/** For many questions about one lineage. */
export class BranchLines {
  private readonly stays: Stay[];
  /** For each stay, the index of the one that it goes on from. */
  private readonly earlier: number[];

  constructor(catalog: CatalogQueries, lineage: Lineage) {
    const stays = (this.stays = catalog.stays(lineage));
    // The last stay so far on each branch, and the last that ended at each commit.
    const [onBranch, atCommit] = [new Map<string | null, number>(), new Map<string | null, number>()];
    this.earlier = stays.map((stay, at) => {
      const earlier = earlierStay(stays, stay, onBranch.get(stay.branch), atCommit.get(stay.firstHead));
      if (stay.branch !== null) onBranch.set(stay.branch, at);
      if (stay.lastHead !== null) atCommit.set(stay.lastHead, at);
      return earlier ?? at - 1;
    });
  }

  /** What came before the first stay counts as a part of it. */
  *at(tip: number): Generator<Stretch> {
    const { stays, earlier } = this;
    for (
      let at = Math.max(
        0,
        stays.findLastIndex(({ from }) => from <= tip),
      );
      at >= 0;
      at = earlier[at] ?? -1
    ) {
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
