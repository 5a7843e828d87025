// The lines at the top of a brief.
import type { Checkpoint } from "../../model/checkpoint";
import { continueFrom, type Task } from "../../model/session-state";
import { clip, describePhase, formatCount, formatDuration, titleOf } from "../../model/wording";
import { markdownCode as code } from "../../model/wording/markdown";
import type { Approval, BriefFacts } from "./facts";
import type { Goal } from "./goal";
import { ends, inBrackets, start } from "./layout";
import { ARRIVED } from "./prompts";

export const UNDONE_SINCE = "work that it covered has been undone since";

export function overviewOf(
  { state, checkpoint, planGoal, approval, check, closed, feature, branch }: BriefFacts,
  asked: Goal | undefined,
): string[] {
  const { workflow, agent, channels } = state;
  const goal = (typeof channels.goal === "string" && channels.goal) || planGoal;
  const next = continueFrom(state);
  const isHeld = closed?.holdsTasks === true && feature !== null;
  const fields = {
    Goal: goal ? ends(goal, 450) : asked && goalFrom(asked),
    Phase: start(describePhase(workflow) ?? "not set", 120),
    Gate: closed && `${start(closed.phase, 80)} needs the user's approval, which this work does not have`,
    "Continue with": !isHeld && next && start(next, 200),
    "Next task, once that is approved": isHeld && next && start(next, 200),
    // "Step 3 of 3" alone reads as if that step were still to do.
    Tasks: !next && agent.tasks.length > 0 && `${progressOf(agent.tasks)}, and no required one is left`,
    "Last check": describeCheck(check),
    Approval: approval && describeApproval(approval, feature),
    Agent: agent.name && start(agent.name, 60),
    Checkpoint: checkpoint && describeCheckpoint(checkpoint),
    Branch: branch && code(clip(branch, 60)),
  };
  return Object.entries(fields).flatMap(([name, value]) => (value ? `**${name}:** ${value}` : []));
}

export function progressOf(tasks: readonly Task[]): string {
  const done = tasks.filter(({ status }) => status === "completed");
  return `${formatCount(done.length)} of ${formatCount(tasks.length)} done`;
}

/** The list of prompts has more room for it. */
function goalFrom({ prompt: { text, fate, hasArrived, isGuessed }, next, isLate }: Goal): string {
  const words = next?.text && next.fate !== "undone" ? `${text}; then: ${next.text}` : text;
  return `${ends(words ?? "", 300)}${inBrackets([
    isLate && "the first prompt is not kept",
    (hasArrived || next?.hasArrived) && ARRIVED,
    isGuessed && "from the conversation that this one seems to continue",
    fate === "undone" && "the work of that turn was undone",
  ])}`;
}

function describeApproval(approval: Approval, now: string | null): string {
  const { text, note, feature } = approval;
  const other = inBrackets([
    feature && now !== null && feature !== now && `it was about ${code(clip(feature, 80))}`,
  ]);
  return `${outcomeOf(approval)}${other}: ${start(text, 150)}${note ? `; note: ${start(note, 250)}` : ""}`;
}

function outcomeOf({ status, isPermit, isUndone, waitingCount, ...gate }: Approval): string {
  const [phase, lapsed] = [gate.phase ?? "going ahead", gate.lapsed ?? ""].map((text) => start(text, 80));
  if (status === "pending")
    return `waiting for the user's answer${inBrackets([waitingCount > 1 && `with ${waitingCount - 1} more`])}`;
  if (status === "lapsed") return `lapsed unanswered when ${lapsed}, so going ahead needs a new request`;
  if (status === "rejected") return status;
  if (lapsed) return `approved, but that lapsed when ${lapsed}, so ${phase} needs a new request`;
  return `approved${inBrackets([isUndone && UNDONE_SINCE])}${isPermit ? `, which opens ${phase}` : ""}`;
}

/** A turn's checkpoints are named after a prompt, which may be a bare reply, or a file, which may be an ignored one. */
function describeCheckpoint(checkpoint: Checkpoint): string {
  const { shortId, turn, createdAt } = checkpoint;
  const inTurn = turn && (turn.role === "during" ? "during a turn" : `the ${turn.role} of a turn`);
  return `${shortId}, ${inTurn ?? start(titleOf(checkpoint), 80)}, ${createdAt}`;
}

function describeCheck(check: BriefFacts["check"]): string {
  if (check === null) return "none recorded";
  if (check === "abandoned") return "none on the work that stands";
  const { result, command, durationMs, checkpoint, isCurrent } = check;
  const since = isCurrent ? "" : "; files have changed since";
  return `${result}, ${code(clip(command, 100))} in ${formatDuration(durationMs)} at ${checkpoint}${since}`;
}
