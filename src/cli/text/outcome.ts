// A write to the folder as text: its plan, its conflicts or its result.
import { isDeepStrictEqual } from "node:util";
import { countChanges, isMissed, type Change } from "../../model/checkpoint";
import type { Outcome } from "../../model/results";
import { describePhase, describeWrite, plural } from "../../model/wording";
import { fields, section, type Fields } from "./layout";
import { styled, type Line } from "./line";
import { describeChange, isNotable, skippedLines } from "./paths";
import { positionFields, warningLines } from "./session";

/** How one command speaks of its write. */
export interface WriteWording {
  /** Follows "Would": "restore chk_4f9a1c". */
  action(source: string): string;
  /** "Restored chk_4f9a1c" */
  done(source: string): string;
  /** The command that takes it back. */
  reverse: Fields;
}

const PLANNED: Record<Change["kind"], string> = {
  added: "recreate",
  modified: "change",
  deleted: "remove",
  renamed: "rename",
};

export function planLines(plan: Outcome, wording: WriteWording): Line[] {
  const { source, changes } = plan;
  const name = source.label === null ? source.shortId : `${source.shortId} (${source.label})`;
  return [
    ...warningLines(plan.warnings),
    ...(plan.conflicts.length > 0
      ? conflictLines(plan)
      : [
          styled("bold", `Would ${wording.action(name)}: ${describeWrite(countChanges(changes))}`),
          ...fields(stateChange(plan)),
          ...section("Files:", changes, (change) => describeChange(change, PLANNED[change.kind])),
        ]),
    ...skippedLines(plan.skipped.filter(isNotable)),
  ];
}

export function resultLines(outcome: Outcome, wording: WriteWording): Line[] {
  const { source, changes, skipped } = outcome;
  const partial = skipped.some(isMissed);
  const summary = `${wording.done(source.shortId)}${partial ? " in part" : ""}: ${describeWrite(countChanges(changes))}`;
  return [
    changes.length > 0 ? `${summary}; contents verified` : summary,
    ...fields({ ...positionFields(outcome.stateAfter), ...(outcome.safety !== null && wording.reverse) }),
    ...skippedLines(skipped.filter(isNotable)),
  ];
}

function conflictLines({ conflicts, source }: Outcome): Line[] {
  const heading = styled("red", `Nothing was changed, because of ${plural(conflicts.length, "conflict")}:`);
  return [
    ...section(heading, conflicts, ({ path, detail }) => [path, detail], Infinity),
    `To go back all the same, with these changes saved first: checkpoint restore ${source.shortId}`,
  ];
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
