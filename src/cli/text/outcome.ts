// A write to the folder as text: its plan, its conflicts or its result.
import { isDeepStrictEqual } from "node:util";
import { countChanges, DEFAULT_THREAD, isMissed, type Change } from "../../model/checkpoint";
import type { Outcome } from "../../model/results";
import { describePhase, describeWrite } from "../../model/wording";
import { WRITES, type WriteKind } from "../../model/writes";
import { conflictLines, type Retry } from "./conflicts";
import { fields, section, type Fields } from "./layout";
import { styled, type Line, type Span } from "./line";
import { describeChange, isNotable, skippedLines } from "./paths";
import { idPrefix, positionFields, warningLines } from "./session";
import type { Spell } from "../../model/remedy-commands";

/** How one command speaks of its write. */
export interface WriteWording {
  /** The write that was asked for, which gives the verb. */
  kind: WriteKind;
  /** Follows the verb: "chk_4f9a1c", given the name of the write's source. */
  subject(source: string): string;
  /** What to do next. */
  next?: Fields;
  /** It always names the thread. */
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
          styled(
            "bold",
            `Would ${WRITES[wording.kind].verb.toLowerCase()} ${wording.subject(name)}: ${describeCounts(plan)}`,
          ),
          ...fields({ ...threadField(plan, wording), ...stateChange(plan) }),
          ...section("Files:", changes, (change) => describePlanned(change, plan)),
        ]),
    ...skippedLines(plan.skipped.filter(isNotable)),
  ];
}

export function resultLines(outcome: Outcome, wording: WriteWording, spell: Spell): Line[] {
  const { source, changes, skipped } = outcome;
  const partial = skipped.some(isMissed);
  const summary = `${WRITES[wording.kind].done} ${wording.subject(source.shortId)}${partial ? " in part" : ""}: ${describeCounts(outcome)}`;
  return [
    changes.length > 0 ? `${summary}; contents verified` : summary,
    ...fields({
      ...threadField(outcome, wording),
      ...positionFields(outcome.stateAfter),
      ...wording.next,
      ...wayBack(outcome, spell),
    }),
    ...skippedLines(skipped.filter(isNotable)),
  ];
}

function wayBack({ operation, safety }: Outcome, spell: Spell): Fields {
  if (safety === null) return {};
  const { reversedBy } = WRITES[operation];
  return reversedBy
    ? { [WRITES[reversedBy].verb]: spell(reversedBy) }
    : { "Changes kept in": idPrefix(safety) };
}

function describeCounts({ operation, changes }: Outcome): string {
  return describeWrite(countChanges(changes), WRITES[operation].addedWord);
}

function describePlanned(change: Change, { operation, marked }: Outcome): Span[] {
  const word =
    change.kind === "added" && WRITES[operation].addedWord === "added" ? "add" : PLANNED[change.kind];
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
