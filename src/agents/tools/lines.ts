// What the tools say, one fact to a line. No stored text can begin a line of its own.
import {
  countOwnChanges,
  partChanges,
  type Change,
  type Checkpoint,
  type GitPosition,
  type Skipped,
} from "../../model/checkpoint";
import { explain } from "../../model/errors";
import type { Warning } from "../../model/results";
import type { SessionState } from "../../model/session-state";
import {
  clip,
  describeBranchChange,
  describePhase,
  describeSwitch,
  formatCount,
  plural,
  titleOf,
  whySkipped,
} from "../../model/wording";
import type { Gate } from "../../model/workflow";
import { forAgent } from "./remedies";

const MAX_TEXT = 1500;

export function field(name: string, value: string | null | undefined): string[] {
  return value ? [`${name}: ${clip(value, MAX_TEXT)}`] : [];
}

export function section(heading: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [`${heading} (${formatCount(items.length)}):`, ...items];
}

export function pathText(path: string): string {
  return /[\p{Cc}\u2028\u2029"]|^\s|\s$/u.test(path) ? JSON.stringify(path) : path;
}

export function checkpointLine(checkpoint: Checkpoint): string {
  const { shortId, createdAt, type, workflow, check, turn, label, switched } = checkpoint;
  const phase = describePhase(workflow);
  return [
    shortId,
    createdAt.replace(/\.\d+/, ""),
    type,
    clip(titleOf(switched ? { type, label } : checkpoint), 120),
    switched && describeBranchChange(checkpoint, switched.changeCount),
    plural(countOwnChanges(checkpoint), "change"),
    phase && clip(phase, 60),
    turn && clip(turn.agent, 30),
    check && `${check.kind} ${check.result}`,
  ]
    .filter(Boolean)
    .join(" | ");
}

/** Under a heading, with one line for all that a switch of branch changed. */
export function changeSection(
  heading: string,
  changes: Change[],
  switched: GitPosition | undefined,
): string[] {
  const { own, ofSwitch } = partChanges({ changes, switched });
  return [
    ...field("Git", switched && describeSwitch(switched, ofSwitch.length)),
    ...section(heading, own.map(changeLine)),
  ];
}

export function changeLine({ kind, path, from, ignored }: Change): string {
  return `  ${kind} ${from === undefined ? "" : `${pathText(from)} -> `}${pathText(path)}${ignored ? " (ignored)" : ""}`;
}

export function skippedLine(skipped: Skipped): string {
  const { path, detail, kept } = skipped;
  const why =
    kept && detail ? `${detail}; it is ignored, so its text is withheld` : (detail ?? whySkipped(skipped));
  return `  ${pathText(path)} (${clip(why, 300)})`;
}

export function warningLines(warnings: readonly Warning[]): string[] {
  return warnings.flatMap((each) =>
    field(
      `Warning ${each.code}`,
      each.advice ? `${each.cause} ${forAgent(each.advice)}` : forAgent(explain(each)),
    ),
  );
}

export function positionLines({ workflow }: SessionState): string[] {
  return [...field("Phase", describePhase(workflow) ?? "not set"), ...field("Step", workflow.step?.title)];
}

export function contextLines({ workflow, agent, channels }: SessionState): string[] {
  const item = (text: string): string => `  ${clip(text, MAX_TEXT)}`;
  return [
    ...field("Agent", agent.name),
    ...field("Prompt", agent.prompt),
    ...section(
      "Tasks",
      agent.tasks.map(({ title, status }) => item(`[${status}] ${title}`)),
    ),
    ...section(
      "Decisions",
      workflow.decisions.map(({ text }) => item(text)),
    ),
    ...section(
      "Channels",
      Object.entries(channels).map(([name, value]) => item(`${name} = ${JSON.stringify(value)}`)),
    ),
  ];
}

export function gateLines({ id, status, text, phase, note, lapsed }: Gate): string[] {
  return [
    `Approval ${id}: ${status}`,
    ...field("  Request", text),
    ...field("  Opens the phase", phase),
    ...field("  The user's note", note),
    ...field("  Lapsed", lapsed && `when ${lapsed}. Going ahead needs a new request.`),
  ];
}
