// What the tree and the quick pick say about a checkpoint.
import { titleOfAgent } from "../../model/agents";
import { countOwnChanges, type Checkpoint, type CheckpointType } from "../../model/checkpoint";
import { continueFrom } from "../../model/session-state";
import {
  checkHeadline,
  clip,
  describeBranchChange,
  describePhase,
  formatAge,
  formatBytes,
  formatCount,
  plural,
  titleOf,
} from "../../model/wording";
import { quote } from "../ui/plain-text";
import { CHECK_LOOKS, describeCheck } from "./check-text";

const TYPES: Record<CheckpointType, { icon: string; color?: string; cause: string }> = {
  user: { icon: "bookmark", color: "charts.blue", cause: "Saved on request" },
  phase: { icon: "milestone", color: "charts.purple", cause: "Saved when the phase changed" },
  step: { icon: "circle", cause: "Saved around a step" },
  auto: { icon: "clockface", cause: "Saved automatically" },
  safety: { icon: "shield", cause: "Saved before the folder was written to" },
  restore: { icon: "history", color: "charts.green", cause: "The result of a restore" },
};

export const WAITING = {
  icon: "debug-pause",
  color: "charts.yellow",
  word: "waiting",
  detail: "The graph was interrupted, and waits to be resumed.",
};

export function iconOf({ type, pinned, check, graph, turn, isEditorSave }: Checkpoint): string {
  if (graph?.isWaiting) return WAITING.icon;
  if (pinned) return "pinned";
  if (check) return CHECK_LOOKS[check.result].icon;
  if (isEditorSave) return "save";
  return turn?.role === "end" ? "comment" : TYPES[type].icon;
}

export function colorOf({ type, check, graph }: Checkpoint): string | undefined {
  if (graph?.isWaiting) return WAITING.color;
  return (check ? CHECK_LOOKS[check.result] : TYPES[type]).color;
}

/** For a question or a report: a label such as "Before: npm test" says little without its result. */
export function quoteWithCheck(checkpoint: Checkpoint): string {
  const { check } = checkpoint;
  return `${quote(titleOf(checkpoint))}${check ? ` (${checkHeadline(check).toLowerCase()})` : ""}`;
}

/** "now" or "5 min": a sidebar has little room after the label. */
export function shortAge(time: string): string {
  return formatAge(time).replace(/^just | ago$/, "");
}

/** "passed · 5 min · 3 changes" */
export function summarize(checkpoint: Checkpoint): string {
  const { createdAt, check, graph, parent, fileCount, arrivedAt } = checkpoint;
  const changes = countOwnChanges(checkpoint);
  return [
    graph?.isWaiting && WAITING.word,
    check && CHECK_LOOKS[check.result].word,
    arrivedAt && "imported",
    shortAge(createdAt),
    changes > 0 && (parent === null ? plural(fileCount, "file") : plural(changes, "change")),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Plain text, never Markdown: labels and prompts can hold anything. */
export function tooltipOf(checkpoint: Checkpoint): string {
  const { workflow, agent, git, counts, skippedCount, graph } = checkpoint;
  const files =
    graph?.hasFiles === false ? "the graph's state, without files" : plural(checkpoint.fileCount, "file");
  const facts = {
    Phase: describePhase(workflow),
    Next: continueFrom(checkpoint),
    Agent: [agent.name && titleOfAgent(agent.name), agent.model].filter(Boolean).join(", "),
    Prompt: agent.prompt,
    Changes: (["added", "modified", "deleted", "renamed"] as const)
      .filter((kind) => counts[kind] > 0)
      .map((kind) => `${formatCount(counts[kind])} ${kind}`)
      .join(", "),
    Holds: `${files} (${formatBytes(checkpoint.sizeBytes)} added to the store)`,
    Skipped: skippedCount > 0 ? plural(skippedCount, "path") : null,
    Git: [git.branch, git.head?.slice(0, 8)].filter(Boolean).join(" at "),
    Switch: checkpoint.switched && describeBranchChange(checkpoint, checkpoint.switched.changeCount),
    Imported: checkpoint.arrivedAt && new Date(checkpoint.arrivedAt).toLocaleString(),
    Id: checkpoint.shortId,
  };
  return [
    `${titleOf(checkpoint)}${checkpoint.pinned ? " (pinned)" : ""}`,
    `${graph ? "A step of a graph" : TYPES[checkpoint.type].cause}, ${new Date(checkpoint.createdAt).toLocaleString()}`,
    ...(graph?.isWaiting ? [WAITING.detail] : []),
    "",
    ...checkpoint.checks.flatMap((check) => [describeCheck(check), ""]),
    ...Object.entries(facts).flatMap(([name, value]) => (value ? [`${name}: ${clip(value, 200)}`] : [])),
  ].join("\n");
}
