// What a turn changed, and what others changed in the same time.
import type { Change, Checkpoint } from "../../model/checkpoint";
import { samePathState } from "../../model/tree";

export interface Saved {
  checkpoint: Checkpoint;
  changes: readonly Change[];
}

/** The sum of a path's changes, with the first and the last checkpoint that holds one. */
export interface NetChange {
  change: Change;
  first: Checkpoint;
  last: Checkpoint;
}

export interface TurnFiles {
  own: NetChange[];
  others: NetChange[];
  /** The newest checkpoint that is the turn's or holds its work. */
  last: Checkpoint | undefined;
}

/** `span` is newest first. */
export function filesOfTurn(id: string, span: readonly Saved[]): TurnFiles {
  const isOwn = ({ actor }: Change): boolean => actor?.kind === "agent" && actor.turn === id;
  const at = span.findIndex(({ checkpoint, changes }) => checkpoint.turn?.id === id || changes.some(isOwn));
  const during = at < 0 ? [] : span.slice(at).reverse();
  return {
    own: sum(during, isOwn),
    others: sum(during, (change) => !isOwn(change)),
    last: span[at]?.checkpoint,
  };
}

function sum(oldestFirst: readonly Saved[], counts: (change: Change) => boolean): NetChange[] {
  const byPath = new Map<string, NetChange>();
  for (const { checkpoint, changes } of oldestFirst) {
    for (const change of changes.filter(counts)) {
      const source = change.from ?? change.path;
      const earlier = byPath.get(source);
      byPath.delete(source);
      const net = earlier ? merge(earlier.change, change) : change;
      if (net) byPath.set(net.path, { change: net, first: earlier?.first ?? checkpoint, last: checkpoint });
    }
  }
  return [...byPath.values()].sort((a, b) => (a.change.path < b.change.path ? -1 : 1));
}

/** Nothing when the later change takes the earlier one back. */
function merge(earlier: Change, later: Change): Change | undefined {
  const { before } = earlier;
  const { path, after } = later;
  const origin = earlier.from ?? earlier.path;
  const actor = earlier.actor?.kind === later.actor?.kind ? later.actor : ({ kind: "unknown" } as const);
  if (!after) return before && { path: origin, kind: "deleted", before, actor };
  if (!before) return { path, kind: "added", after, actor };
  if (origin !== path) return { path, kind: "renamed", from: origin, before, after, actor };
  return samePathState(before, after) ? undefined : { path, kind: "modified", before, after, actor };
}
