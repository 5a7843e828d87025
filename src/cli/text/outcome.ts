// A write to the folder as text: its plan, its conflicts or its result.
import { isDeepStrictEqual } from "node:util";
import { countChanges, DEFAULT_THREAD, isMissed, type Change } from "../../model/checkpoint";
import type { Outcome } from "../../model/results";
import { describePhase, describeWrite } from "../../model/wording";
import { conflictLines, type Retry } from "./conflicts";
import { fields, section, type Fields } from "./layout";
import { styled, type Line, type Span } from "./line";
import { describeChange, isNotable, skippedLines } from "./paths";
import { idPrefix, positionFields, warningLines } from "./session";
import type { Spell } from "../../model/remedy-commands";

/** How one command speaks of its write. */
export interface WriteWording {
  /** Follows "Would": "restore chk_4f9a1c". */
  action(source: string): string;
  /** "Restored chk_4f9a1c" */
  done(source: string): string;
  /** `redo` takes it back, in place of `undo`. */
  isUndo?: boolean;
  /** What to do next. */
  next?: Fields;
  /** It always names the thread, and its files are new rather than back. */
  isBetweenThreads?: boolean;
  /** For a write whose conflicts can be settled. */
  retry?: Retry;
}

const PLANNED: Record<Change["kind"], string> = {
  added: "recreate",
  modified: "change",
  deleted: "remove",
  renamed: "rename",
};

export function planLines(plan: Outcome, wording: WriteWording, spell: Spell): Line[] {
  const { source, changes } = plan;
  const name = source.label === null ? source.shortId : `${source.shortId} (${source.label})`;
  return [
    ...warningLines(plan.warnings),
    ...(plan.conflicts.length > 0
      ? conflictLines(plan, spell, wording.retry)
      : [
          styled("bold", `Would ${wording.action(name)}: ${describeCounts(plan, wording)}`),
          ...fields({ ...threadField(plan, wording), ...stateChange(plan) }),
          ...section("Files:", changes, (change) => describePlanned(change, plan, wording)),
        ]),
    ...skippedLines(plan.skipped.filter(isNotable)),
  ];
}

export function resultLines(outcome: Outcome, wording: WriteWording, spell: Spell): Line[] {
  const { source, changes, skipped } = outcome;
  const partial = skipped.some(isMissed);
  const summary = `${wording.done(source.shortId)}${partial ? " in part" : ""}: ${describeCounts(outcome, wording)}`;
  return [
    changes.length > 0 ? `${summary}; contents verified` : summary,
    ...fields({
      ...threadField(outcome, wording),
      ...positionFields(outcome.stateAfter),
      ...wording.next,
      ...wayBack(outcome, wording, spell),
    }),
    ...skippedLines(skipped.filter(isNotable)),
  ];
}

/** Putting the folder back after a bisect is on neither the undo nor the redo stack. */
function wayBack({ safety, warnings }: Outcome, { isUndo }: WriteWording, spell: Spell): Fields {
  if (safety === null) return {};
  if (warnings.some(({ code }) => code === "BISECTING")) return { "Changes kept in": idPrefix(safety) };
  return isUndo ? { Redo: spell("redo") } : { Undo: spell("undo") };
}

function describeCounts({ changes }: Outcome, { isBetweenThreads }: WriteWording): string {
  return describeWrite(countChanges(changes), isBetweenThreads ? "added" : "recreated");
}

function describePlanned(change: Change, { marked }: Outcome, { isBetweenThreads }: WriteWording): Span[] {
  const word = isBetweenThreads && change.kind === "added" ? "add" : PLANNED[change.kind];
  const notes = [
    change.actor?.kind === "agent" && change.actor.inferred && "inferred: no tool named it",
    marked.includes(change.path) && "gets conflict markers",
  ].filter(Boolean);
  return [...describeChange(change, word), ...(notes.length > 0 ? [styled("yellow", notes.join("; "))] : [])];
}

function threadField({ thread, leftThread }: Outcome, { isBetweenThreads }: WriteWording): Fields {
  if (leftThread !== undefined) return { Thread: `${leftThread} → ${thread}` };
  return { Thread: isBetweenThreads || thread !== DEFAULT_THREAD ? thread : null };
}

function stateChange({ stateBefore: before, stateAfter: after }: Outcome): Fields {
  const [oldPhase, newPhase] = [before, after].map(({ workflow }) => describePhase(workflow) ?? "none");
  const parts = {
    "the step's title": [before.workflow.step?.title ?? null, after.workflow.step?.title ?? null],
    decisions: [before.workflow.decisions, after.workflow.decisions],
    "agent context": [before.agent, after.agent],
    channels: [before.channels, after.channels],
  };
  const changed = Object.entries(parts).filter(([, [old, now]]) => !isDeepStrictEqual(old, now));
  return {
    Phase: oldPhase === newPhase ? null : `${oldPhase} → ${newPhase}`,
    Context: changed.length === 0 ? null : `replaces ${changed.map(([name]) => name).join(", ")}`,
  };
}
