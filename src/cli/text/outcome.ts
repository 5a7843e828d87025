// A write to the folder as text: its plan, its conflicts or its result.
import { DEFAULT_THREAD } from "../../model/checkpoint";
import { summarizeGit } from "../../model/wording/git-outcome";
import { isNotable, summarizeOutcome } from "../../model/wording/outcome-summary";
import { describeRecoveredState } from "../../model/wording/removed-worktrees";
import type { Outcome } from "../../model/results";
import { WRITES, type WriteKind } from "../../model/writes";
import { conflictLines, type Retry } from "./conflicts";
import { fields, section, type Fields } from "./layout";
import { styled, type Line } from "./line";
import { describeChange, skippedLines } from "./paths";
import { idPrefix, positionFields, warningLines } from "./session";
import type { Spell } from "../../model/wording/remedy-commands";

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
  /** The command that does the same with these flags added. */
  again?(plan: Outcome, ...flags: string[]): string;
}

export function planLines(plan: Outcome, wording: WriteWording, spell: Spell): Line[] {
  const { source, counts, effects, files } = summarizeOutcome(plan);
  const action = `${WRITES[wording.kind].verb.toLowerCase()} ${wording.subject(source)}`;
  return [
    ...warningLines(plan.warnings),
    ...(plan.conflicts.length > 0
      ? conflictLines(plan, spell, wording.retry)
      : [
          styled("bold", `Would ${action}: ${counts}`),
          ...describeRecoveredState(plan),
          ...fields({ Thread: threadOf(plan, wording), ...effects }),
          ...section("Files:", files, ({ change, verb, notes }) => [
            ...describeChange(change, verb),
            ...(notes.length > 0 ? [styled("yellow", notes.join("; "))] : []),
          ]),
        ]),
    ...ignoredLines(plan, wording),
    ...gitLines(plan, wording),
    ...skippedLines(plan.skipped.filter(isNotable)),
  ];
}

export function resultLines(outcome: Outcome, wording: WriteWording, spell: Spell): Line[] {
  const { counts, effects, files, missed } = summarizeOutcome(outcome);
  const done = `${WRITES[wording.kind].done} ${wording.subject(outcome.source.shortId)}`;
  return [
    `${done}${missed.length > 0 ? " in part" : ""}: ${counts}${files.length > 0 ? "; contents verified" : ""}`,
    ...describeRecoveredState(outcome),
    ...fields({
      Thread: effects.Thread ?? threadOf(outcome, wording),
      ...positionFields(outcome.stateAfter),
      ...wording.next,
      ...wayBack(outcome, spell),
    }),
    ...ignoredLines(outcome, wording),
    ...gitLines(outcome, wording),
    ...skippedLines(outcome.skipped.filter(isNotable)),
  ];
}

function ignoredLines(outcome: Outcome, wording: WriteWording): Line[] {
  const { ignored } = summarizeOutcome(outcome);
  const command = ignored.length > 0 && wording.again?.(outcome, "--ignored");
  return [
    ...section("Ignored files that differ, and stay as they are:", ignored, ({ change, verb }) =>
      describeChange(change, `would ${verb}`),
    ),
    ...(command ? [`To put those back too: ${command}`] : []),
  ];
}

function gitLines(outcome: Outcome, wording: WriteWording): Line[] {
  const { git, applied, skipped } = outcome;
  const { changes, left, notes } = summarizeGit(git);
  // A write that git stopped is finished like any other, which its warning says.
  const isOffered = changes.length > 0 && !git?.isIncluded && !skipped.some(({ path }) => path === ".git");
  const command = isOffered && wording.again?.(outcome, "--git");
  return [
    ...(git?.isIncluded
      ? section(applied ? "Done in git:" : "In git:", changes, (change) => [change])
      : section("Git differs, and stays as it is:", changes, (change) => [`would ${change}`])),
    ...(command ? [`To put that back too: ${command}`] : []),
    ...section("Left as it is in git:", left, (each) => [`will not ${each}`]),
    ...notes.map((note) => styled("yellow", note)),
  ];
}

function wayBack({ operation, safety }: Outcome, spell: Spell): Fields {
  if (safety === null || operation === "recover") return {};
  const { reversedBy } = WRITES[operation];
  return reversedBy
    ? { [WRITES[reversedBy].verb]: spell(reversedBy) }
    : { "Changes kept in": idPrefix(safety) };
}

function threadOf({ thread }: Outcome, { isBetweenThreads }: WriteWording): string | null {
  return isBetweenThreads || thread !== DEFAULT_THREAD ? thread : null;
}
