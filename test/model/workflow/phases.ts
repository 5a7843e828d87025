// Which phases the work may be in, once the files have changed.
import { DEFAULT_PHASES } from "../../../src/model/session-state";
import type { Reading } from "./spec-files";

export type Phase = string | null;

export interface Position {
  phase: Phase;
  /** Who set it. With `other`, an agent did, or it is not known: then only the gates are sure. */
  by: "person" | "files" | "other";
  /** What the files said when they were last followed. */
  read: Reading | null;
  /** The feature that was last followed, which may have gone since. */
  feature?: string;
  /** An edit has taken the files past a gate, and the work has not followed. */
  isWaiting: boolean;
}

export const rankOf = (phase: Phase) => DEFAULT_PHASES.findIndex((each) => each === phase);

export function isSameStage(a: Reading | null, b: Reading | null) {
  return a?.feature === b?.feature && a?.phase === b?.phase;
}

/** The gated phases that files lead through. A project that had no phase passes none but the one that it is found in. */
export function gatesBetween(gated: string[], from: Phase, to: Phase) {
  const start = from === null ? rankOf(to) : rankOf(from) + 1;
  return gated.filter((phase) => rankOf(phase) >= start && rankOf(phase) <= rankOf(to));
}

/** Whether the files' phase is the one to go to. `undefined` when either is right. */
export function filesLead(
  { phase, by, read, isWaiting }: Position,
  now: Reading | null,
  cause: "edit" | "write",
) {
  if (!now) return false;
  if (by === "files") return true;
  if (isSameStage(read, now) && !isWaiting) return false;
  if (by === "other") return undefined;
  if (cause === "write") return isWaiting ? undefined : false;
  if (rankOf(now.phase) > rankOf(phase)) return true;
  if (read?.feature === now.feature) return false;
  // Files that come back may be of the last feature or of another.
  return read ? now.phase !== "Implementation" : undefined;
}

/** Where following the files may end when no approval is at hand. */
export function phasesAfter(
  gated: string[],
  from: Position,
  now: Reading | null,
  cause: "edit" | "write",
): Phase[] {
  if (!now) {
    if (cause === "edit" || from.by === "person") return [from.phase];
    return from.by === "files" && from.read ? [null] : [from.phase, null];
  }
  const leads = filesLead(from, now, cause);
  const reached = gatesBetween(gated, from.phase, now.phase).length > 0 ? from.phase : now.phase;
  return leads === undefined ? [from.phase, reached] : [leads ? reached : from.phase];
}

/** The position once the work is seen to be in `phase`, which must be one of `phasesAfter`. */
export function followed(
  from: Position,
  now: Reading | null,
  cause: "edit" | "write",
  phase: Phase,
): Position {
  const leads = filesLead(from, now, cause);
  const isAhead = now !== null && rankOf(now.phase) > rankOf(phase);
  const isUnsure = leads === undefined && from.by === "person" && isAhead;
  const by = phase !== from.phase ? "files" : isUnsure ? "other" : from.by;
  return {
    phase,
    by,
    read: now,
    feature: now?.feature ?? from.feature,
    isWaiting: isAhead && leads !== false,
  };
}
