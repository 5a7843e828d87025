// The two sides that show what waits, or what a checkpoint, a turn or another row of the history changed.
import { isFolded, type HistoryRow } from "../../model/history-rows";
import type { Side } from "../../model/operations";

export interface Sides {
  from: Side;
  to: Side;
}

/** What waits for review. */
export const PENDING_SIDES: Sides = { from: { kind: "reviewed" }, to: { kind: "folder" } };

export function sidesOfCheckpoint(ref: string): Sides {
  return { from: { kind: "parent", ref }, to: { kind: "checkpoint", ref } };
}

export function sidesOfTurn(ref: string): Sides {
  return { from: { kind: "beforeTurn", ref }, to: { kind: "afterTurn", ref } };
}

export function sidesOfRow(row: HistoryRow): Sides {
  const { turn, first, last } = row;
  if (turn) return sidesOfTurn(last.id);
  return {
    from: { kind: "parent", ref: isFolded(row) ? first.id : last.id },
    to: { kind: "checkpoint", ref: last.id },
  };
}

export function isPending({ from }: Sides): boolean {
  return from.kind === "reviewed";
}

export function isLive({ from, to }: Sides): boolean {
  return from.kind === "folder" || to.kind === "folder";
}
