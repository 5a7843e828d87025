// Whether a write has taken back what a turn did to git. As with files, later work neither makes an undo nor ends one.
import { gitDifferences } from "../../history/git-differences";
import { replayGitSteps, type GitStep } from "../../history/git-replay";
import { turnsOfActor, type TurnRef } from "../../model/agents";
import type { RepositoryState } from "../../model/git-state";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../store/catalog/queries";
import { readStoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { afterWrite, verdictFrom, type Verdict } from "./undone";

export function isGitUndone(
  objects: ObjectReader,
  catalog: CatalogQueries,
  line: Lineage,
  turn: TurnRef,
): boolean {
  if (!catalog.turns.changesGit(turn.id)) return false;
  const own = catalog.turns
    .changingGitSince(catalog.turns.firstOf(turn.id)?.number ?? 0)
    .filter(({ gitActivity }) => turnsOfActor(gitActivity.actor).some(({ id }) => id === turn.id));
  const writes = own[0] ? catalog.turns.writesAfter(own[0].number, line) : [];
  if (writes.length === 0) return false;
  const reversalOf = (entry: CatalogEntry): GitStep[] => {
    const [from, to] = [entry.gitState, catalog.previous(entry)?.gitState];
    if (entry.deleted || from === undefined || to === undefined || from === to) return [];
    const read = (hash: typeof from): RepositoryState | null =>
      hash ? readStoredGitState(objects, hash).repository : null;
    return unlessDamaged(() => [{ from: read(from), to: read(to) }]) ?? [];
  };
  const back = own.flatMap(reversalOf);
  const forth = back.map(({ from, to }) => ({ from: to, to: from })).reverse();
  const verdictOf = (state: RepositoryState | null): Verdict =>
    verdictFrom(isOutcomeOf(back, state), isOutcomeOf(forth, state));
  return writes
    .flatMap(reversalOf)
    .reduce((isBack, { from, to }) => afterWrite(isBack, verdictOf(to), verdictOf(from), undefined), false);
}

/** Whether the steps would find nothing left to do. */
function isOutcomeOf(steps: readonly GitStep[], now: RepositoryState | null): boolean {
  const { state, left } = replayGitSteps(now, steps);
  return gitDifferences(now, state).length === 0 && left.every(({ reason }) => reason === "worktree");
}
