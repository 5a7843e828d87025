// What a write will do to the folder, or has done, in words. The front ends only lay it out.
import { countChanges, isFailure, isMissed, type Change, type Skipped } from "../checkpoint";
import type { Outcome } from "../results";
import { continueFrom } from "../session-state";
import { sortedJson, stateChanges } from "./state-changes";
import { clip, describePhase, formatCount, plural } from ".";
import { WRITES } from "../writes";

export interface OutcomeSummary extends SortedSkips {
  /** "chk_4f9a1c (Before refactoring)" */
  source: string;
  /** "3 changed, 1 recreated, 2 removed" */
  counts: string;
  /** In the order of `counts`, after those that are only inferred to be an agent's, which a long list must not hide. */
  files: { change: Change; verb: string; notes: string[] }[];
  /** The ignored files that it changes only when asked to. */
  ignored: OutcomeSummary["files"];
  /** What changes besides the files, by name: Thread, Phase, Context, Unsaved text. */
  effects: Record<string, string>;
  /** Where the session stands afterwards. */
  phase: string | null;
  next: string | null;
  /** The paths that the write should have changed and did not. If there are any, it was done in part. */
  missed: Skipped[];
}

export interface SortedSkips {
  failed: Skipped[];
  /** What a revert leaves because git or someone else changed it. */
  others: Skipped[];
  /** They were never captured, and have gone. */
  lost: Skipped[];
  /** The notable ones come first. */
  byRule: Skipped[];
}

export const LOST_HEADING = "Gone, and cannot come back from this checkpoint, which did not capture them:";

export function summarizeOutcome(outcome: Outcome): OutcomeSummary {
  const { operation, source, changes, marked, skipped, stateAfter } = outcome;
  const { addedWord } = WRITES[operation];
  const verbs = {
    modified: ["change", "changed"],
    added: [addedWord === "added" ? "add" : "recreate", addedWord],
    deleted: ["remove", "removed"],
    renamed: ["rename", "renamed"],
  } as const;
  const totals = countChanges(changes);
  const kinds = (Object.keys(verbs) as Change["kind"][]).filter((kind) => totals[kind] > 0);
  const counts = kinds.map((kind) => `${formatCount(totals[kind])} ${verbs[kind][1]}`);
  const byKind = kinds.flatMap((kind) => changes.filter((change) => change.kind === kind));
  const withMarkers = new Set(marked);
  return {
    source: source.label === null ? source.shortId : `${source.shortId} (${clip(source.label, 120)})`,
    counts: counts.join(", ") || "no files changed",
    files: firstThose(byKind, isInferred).map((change) => ({
      change,
      verb: verbs[change.kind][0],
      notes: [
        ...(change.ignored ? ["ignored"] : []),
        ...(isInferred(change) ? ["inferred: no tool named it"] : []),
        ...(withMarkers.has(change.path) ? ["gets conflict markers"] : []),
      ],
    })),
    ignored: outcome.ignored.map((change) => ({ change, verb: verbs[change.kind][0], notes: [] })),
    effects: effectsOf(outcome),
    phase: describePhase(stateAfter.workflow),
    next: continueFrom(stateAfter),
    missed: skipped.filter(isMissed),
    ...sortSkips(skipped),
  };
}

export function changesFiles({ changes, unsaved }: Outcome): boolean {
  return changes.length > 0 || unsaved.length > 0;
}

export function changesContext({ stateBefore, stateAfter }: Outcome): boolean {
  return sortedJson(stateBefore) !== sortedJson(stateAfter);
}

export function sortSkips(skipped: readonly Skipped[]): SortedSkips {
  const isOthers = ({ reason }: Skipped): boolean => reason === "other-actor";
  const byRule = skipped.filter((each) => !isFailure(each) && !isOthers(each) && !each.lost);
  return {
    failed: skipped.filter((each) => isFailure(each) && !each.lost),
    lost: skipped.filter(({ lost }) => lost),
    others: skipped.filter(isOthers),
    byRule: firstThose(byRule, isNotable),
  };
}

/** False for what people expect to be left out, which would only be noise after each save. */
export function isNotable({ reason, detail, lost }: Skipped): boolean {
  return (
    detail !== undefined ||
    lost === true ||
    !["ignored", "dependency", "worktree", "version-control"].includes(reason)
  );
}

function effectsOf(outcome: Outcome): Record<string, string> {
  const { stateBefore, stateAfter, thread, leftThread, unsaved } = outcome;
  const [before, after] = [stateBefore, stateAfter].map(({ workflow }) => describePhase(workflow) ?? "none");
  // A rewind says in its own words that the conversation changes.
  const isRewind = outcome.operation === "rewind";
  const told = [
    ...(before === after ? [] : ["phase", "step"]),
    ...(isRewind ? ["agent", "session", "model", "prompt"] : []),
  ];
  const parts = stateChanges(stateBefore, stateAfter)
    .map(({ subject }) => subject.toLowerCase())
    .filter((subject) => !told.includes(subject));
  // Text that stays as it is over a written file is listed too.
  const returning = unsaved.filter(({ text, expected }) => text !== null && text !== expected).length;
  const replaced = unsaved.filter(({ text }) => text === null).length;
  const editors = [
    ...(returning > 0 ? [`comes back in ${plural(returning, "editor")}`] : []),
    ...(replaced > 0 ? [`replaced in ${plural(replaced, "editor")}; Undo brings it back`] : []),
  ];
  return {
    ...(leftThread !== undefined && { Thread: `${leftThread} → ${thread}` }),
    ...(before !== after && { Phase: `${before} → ${after}` }),
    ...(parts.length > 0
      ? { Context: `different ${parts.join(", ")}` }
      : before === after && !isRewind && changesContext(outcome) && { Context: "changes" }),
    ...(editors.length > 0 && { "Unsaved text": editors.join(", and ") }),
  };
}

function isInferred({ actor }: Change): boolean {
  return actor?.kind === "agent" && actor.inferred;
}

function firstThose<T>(items: readonly T[], goesFirst: (item: T) => boolean): T[] {
  return [...items.filter(goesFirst), ...items.filter((item) => !goesFirst(item))];
}
