// Who changed git's state since the last boundary. Only a command can, so an edit tool is no suspect.
import { gitDifferences } from "../../history/git-differences";
import { replayGitSteps } from "../../history/git-replay";
import { actorOfTurn, turnsOfActor, type Actor } from "../../model/agents";
import type { Hash } from "../../model/tree";
import { readStoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import type { Store } from "../../store/store";
import { maybe, type Evidence } from "./attribution";
import { suspectsIn } from "./suspects";

/** `undefined` if no agent was at work, or if nothing has changed that an undo would take back. */
export function actorOfGitChange(
  store: Store,
  objects: ObjectReader,
  { before, after }: Record<"before" | "after", Hash | null | undefined>,
  { speaking, claim }: Evidence = {},
): Actor | undefined {
  if (before === after || before === undefined || after === undefined) return undefined;
  const claimed = turnsOfActor(claim?.actor);
  // When one of a turn's calls ends, no unannounced one of that turn is running.
  const suspects = suspectsIn(store, speaking).filter(
    ({ turn, reason, paths }) =>
      !paths && reason !== "background" && (reason === "call" || turn.id !== claimed[0]?.id),
  );
  const command = claim?.paths ? [] : claimed;
  const turns = [...command, ...suspects.map(({ turn }) => turn)];
  const [sole] = turns;
  if (!sole || !unlessDamaged(() => isOwnChange(objects, [before, after]))) return undefined;
  const isSure = command.length > 0 || suspects.some(({ reason }) => reason === "whole-turn");
  return isSure && turns.every(({ id }) => id === sole.id)
    ? actorOfTurn(sole, command.length === 0)
    : maybe(turns);
}

/** A push is none, and nor is what another worktree did. */
function isOwnChange(objects: ObjectReader, states: (Hash | null)[]): boolean {
  const [to = null, from = null] = states.map((hash) =>
    hash ? readStoredGitState(objects, hash).repository : null,
  );
  const { state, left } = replayGitSteps(from, [{ from, to }]);
  return gitDifferences(from, state).length > 0 || left.some(({ reason }) => reason !== "worktree");
}
