// Tells a stash, a pop and a renamed branch from git's state before and after, so that a checkpoint can be named for it.
import type { Change, GitEvent } from "../../model/checkpoint";
import type { RepositoryState } from "../../model/git-state";
import type { Hash } from "../../model/tree";
import { readStoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { headMoves } from "../../workspace/git/head-moves";
import type { Engine } from "../engine";

export function gitEventBetween(
  { git, folder }: Engine,
  objects: ObjectReader,
  states: [before: Hash | null | undefined, after: Hash | null | undefined],
  changes: readonly Change[],
): GitEvent | undefined {
  if (states[0] === states[1]) return undefined;
  const [before, after] = states.map(
    (hash) =>
      hash && objects.holds(hash) && unlessDamaged(() => readStoredGitState(objects, hash).repository),
  );
  if (!before || !after) return undefined;
  if (before.head.ref !== after.head.ref) return isRename(before, after) ? "rename" : undefined;

  const changed = new Set(changes.map(({ path }) => path));
  // A stash that was dropped, or made in another worktree, changes none of its files here.
  const hasOwnStash = (state: RepositoryState, other: RepositoryState): boolean => {
    const only = state.stashes.filter(({ id }) => !other.stashes.some((stash) => stash.id === id));
    const pairs = changed.size > 0 ? only.map(({ id }): [string, string] => [`${id}^`, id]) : [];
    return headMoves(git, folder, pairs).some((moves) => moves.some(({ path }) => changed.has(path)));
  };
  if (hasOwnStash(after, before)) return "stash";
  return hasOwnStash(before, after) ? "pop" : undefined;
}

function isRename(before: RepositoryState, after: RepositoryState): boolean {
  const [from, to] = [before.head.ref, after.head.ref];
  if (from === null || to === null || before.head.id !== after.head.id) return false;
  return !(from in after.refs) && !(to in before.refs);
}
