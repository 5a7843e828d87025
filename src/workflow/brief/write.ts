// A summary for a fresh conversation with any agent. It states facts, and stays under 8,000 characters.
import type { Checkpoint } from "../../model/checkpoint";
import { markdownCode as code } from "../../model/wording/markdown";
import { continueFrom } from "../../model/session-state";
import { clip, describePhase, formatCount, formatDuration, titleOf } from "../../model/wording";
import type { BriefFacts, Prompt } from "./facts";
import { goalAmong } from "./goal";
import { ends, inBrackets, list, share, start, type Section } from "./layout";
import { ARRIVED, promptsSection, undoneSection } from "./prompts";

/** The rest is for the empty lines between the sections. */
const ROOM = 7950;
/** These gain little from more, even when there is room. */
const MOST = { overview: 2200, message: 1500, plan: 1500, memory: 500, files: 1400 };

export function writeBrief(facts: BriefFacts): string {
  const { workflow, agent } = facts.state;
  const { closing, plan, undone, changes } = facts;
  const open = agent.tasks.filter(({ status }) => status === "pending" || status === "in_progress");
  const done = agent.tasks.filter(({ status }) => status === "completed").length;
  const goal = goalAmong(facts.prompts);
  const first = goal ?? facts.prompts.find(({ text }) => text !== null);
  const overview = list("# Session brief", MOST.overview, overviewOf(facts, goal), (line) => line);
  const turn =
    closing && `after prompt ${closing.after.ordinal}${closing.after.hasArrived ? `, ${ARRIVED}` : ""}`;
  const sections = share(ROOM - overview.length, [
    section(32, (room) => promptsSection(facts, first, room)),
    // What remains is usually said last.
    section(
      12,
      (room) => quote(`## The agent's closing message, ${turn}`, closing?.text, room, 0.25),
      MOST.message,
    ),
    section(15, (room) => undoneSection(undone, first, room)),
    section(16, (room) =>
      list("## Decisions, newest first", room, workflow.decisions.toReversed(), ({ text }) =>
        start(text, 500),
      ),
    ),
    section(10, (room) =>
      list(
        `## Open tasks (${formatCount(done)} of ${formatCount(agent.tasks.length)} done)`,
        room,
        open,
        ({ title, status }) => `[ ] ${start(title, 250)}${status === "in_progress" ? " (in progress)" : ""}`,
      ),
    ),
    section(5, (room) => quote("## The plan that the agent proposed", plan, room, 0.7), MOST.plan),
    section(
      3,
      (room) => list("## Memory and instructions", room, agent.memory, (path) => code(clip(path, 150))),
      MOST.memory,
    ),
    section(
      7,
      (room) =>
        list(
          "## Files changed, most recent first",
          room,
          changes,
          ({ path, kind }) => `${code(clip(path, 150))} (${kind})`,
        ),
      MOST.files,
    ),
  ]);
  return `${[overview, ...sections].filter(Boolean).join("\n\n")}\n`;
}

function section(weight: number, write: Section["write"], most = ROOM): Section {
  return { weight, write: (room) => write(Math.min(room, most)) };
}

function quote(heading: string, text: string | null | undefined, room: number, head: number): string {
  return text?.trim() ? `${heading}\n\n${ends(text, room - heading.length - 2, head)}` : "";
}

function overviewOf(
  { state, checkpoint, planGoal, gate, check }: BriefFacts,
  asked: Prompt | undefined,
): string[] {
  const { workflow, agent, channels } = state;
  const goal = (typeof channels.goal === "string" && channels.goal) || planGoal;
  const next = continueFrom(state);
  const fields = {
    Goal: goal ? ends(goal, 450) : asked && goalFrom(asked),
    Phase: start(describePhase(workflow) ?? "not set", 120),
    "Continue with": next && start(next, 200),
    "Last check": describeCheck(check),
    Approval:
      gate &&
      `${gate.status}: ${start(gate.text, 150)}${gate.note ? `; note: ${start(gate.note, 250)}` : ""}`,
    Agent: agent.name && start(agent.name, 60),
    Checkpoint: checkpoint && describeCheckpoint(checkpoint),
    Branch: checkpoint?.git.branch && code(clip(checkpoint.git.branch, 60)),
  };
  return Object.entries(fields).flatMap(([name, value]) => (value ? `**${name}:** ${value}` : []));
}

/** The list of prompts has more room for it. */
function goalFrom({ text, fate, hasArrived, isGuessed }: Prompt): string {
  return `${ends(text ?? "", 300)}${inBrackets([
    hasArrived && ARRIVED,
    isGuessed && "from the conversation that this one seems to continue",
    fate === "undone" && "the work of that turn was undone",
  ])}`;
}

/** A turn's start and end are named after its prompt, which may be a bare reply or another conversation's. */
function describeCheckpoint(checkpoint: Checkpoint): string {
  const { shortId, turn, createdAt } = checkpoint;
  const title =
    turn && turn.role !== "during" ? `the ${turn.role} of a turn` : start(titleOf(checkpoint), 80);
  return `${shortId}, ${title}, ${createdAt}`;
}

function describeCheck(check: BriefFacts["check"]): string {
  if (check === null) return "none recorded";
  if (check === "abandoned") return "none on the work that stands";
  const { result, command, durationMs, checkpoint, isCurrent } = check;
  const since = isCurrent ? "" : "; files have changed since";
  return `${result}, ${code(clip(command, 100))} in ${formatDuration(durationMs)} at ${checkpoint}${since}`;
}
