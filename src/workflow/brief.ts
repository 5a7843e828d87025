// A summary for a fresh conversation with any agent. Each part has a budget, and together they stay under 8,000.
import type { Change, Checkpoint } from "../model/checkpoint";
import { markdownCode as code, markdownText } from "../model/wording/markdown";
import { continueFrom, type SessionState } from "../model/session-state";
import { clip, describePhase, formatCount, formatDuration, titleOf } from "../model/wording";
import type { Check, Gate } from "../model/workflow";

export interface BriefFacts {
  state: SessionState;
  checkpoint: Checkpoint | null;
  planGoal: string | null;
  gate: Gate | null;
  /** Newest first. A path may come more than once. */
  changes: Pick<Change, "path" | "kind">[];
  check: (Check & { checkpoint: string; isCurrent: boolean }) | null;
}

const BUDGETS = { overview: 2200, decisions: 1900, tasks: 1600, memory: 500, files: 1400 };

export function writeBrief(facts: BriefFacts): string {
  const { workflow, agent } = facts.state;
  const open = agent.tasks.filter(({ status }) => status === "pending" || status === "in_progress");
  const done = agent.tasks.filter(({ status }) => status === "completed").length;
  const kinds = new Map(facts.changes.toReversed().map(({ path, kind }) => [path, kind]));
  const paths = [...new Set(facts.changes.map(({ path }) => path))];
  const sections = [
    section("# Session brief", BUDGETS.overview, overviewOf(facts), (line) => line),
    section("## Decisions, newest first", BUDGETS.decisions, workflow.decisions.toReversed(), (each) =>
      text(each.text, 500),
    ),
    section(
      `## Open tasks (${formatCount(done)} of ${formatCount(agent.tasks.length)} done)`,
      BUDGETS.tasks,
      open,
      ({ title, status }) => `[ ] ${text(title, 250)}${status === "in_progress" ? " (in progress)" : ""}`,
    ),
    section("## Memory and instructions", BUDGETS.memory, agent.memory, (path) => code(clip(path, 150))),
    section(
      "## Files changed, most recent first",
      BUDGETS.files,
      paths,
      (path) => `${code(clip(path, 150))} (${kinds.get(path)})`,
    ),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function overviewOf({ state, checkpoint, planGoal, gate, check }: BriefFacts): string[] {
  const { workflow, agent, channels } = state;
  const goal = (typeof channels.goal === "string" && channels.goal) || planGoal || agent.prompt;
  const next = continueFrom(state);
  const verdict =
    check && `${check.result}, ${code(clip(check.command, 100))} in ${formatDuration(check.durationMs)}`;
  const fields = {
    Goal: goal && text(goal, 450),
    Phase: text(describePhase(workflow) ?? "not set", 120),
    "Continue with": next && text(next, 200),
    "Last check": verdict
      ? `${verdict} at ${check.checkpoint}${check.isCurrent ? "" : "; files have changed since"}`
      : "none recorded",
    Approval:
      gate && `${gate.status}: ${text(gate.text, 150)}${gate.note ? `; note: ${text(gate.note, 250)}` : ""}`,
    Agent: agent.name && text(agent.name, 60),
    Checkpoint:
      checkpoint && `${checkpoint.shortId}, ${text(titleOf(checkpoint), 80)}, ${checkpoint.createdAt}`,
    Branch: checkpoint?.git.branch && code(clip(checkpoint.git.branch, 60)),
    "Last request": agent.prompt !== goal && agent.prompt && text(agent.prompt, 300),
  };
  return Object.entries(fields).flatMap(([name, value]) => (value ? `**${name}:** ${value}` : []));
}

/** Escaping adds characters, so the cut comes after it, and never between a backslash and what it escapes. */
function text(plain: string, most: number): string {
  const escaped = markdownText(clip(plain, most));
  return escaped.length <= most ? escaped : clip(escaped, most).replace(/\\+…$/, "…");
}

function section<T>(
  heading: string,
  budget: number,
  items: readonly T[],
  lineOf: (item: T) => string,
): string {
  if (items.length === 0) return "";
  let body = `${heading}\n`;
  for (const [shown, item] of items.entries()) {
    const longer = `${body}\n- ${lineOf(item)}`;
    if (longer.length > budget) return `${body}\n- and ${formatCount(items.length - shown)} more`;
    body = longer;
  }
  return body;
}
