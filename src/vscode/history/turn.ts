// What the checkpoints of one turn say about it.
import type { AgentPresence, TurnRef } from "../../model/agents";
import { totalChanges, type Checkpoint } from "../../model/checkpoint";
import type { Check } from "../../model/workflow";
import type { Checkpoints } from "./clusters";

export interface Turn extends TurnRef {
  checkpoints: Checkpoints;
  start: Checkpoint | undefined;
  end: Checkpoint | undefined;
  /** The newest of its checkpoints that holds its own session's prompt, model and message. */
  speaker: Checkpoint | undefined;
  /** Every checkpoint that may hold its work, newest first. Any save can catch it, even another turn's. */
  span: Checkpoint[];
  isWorking: boolean;
}

export function turnOf(
  ref: TurnRef,
  checkpoints: Checkpoints,
  history: readonly Checkpoint[],
  sessions: readonly AgentPresence[],
): Turn {
  const { id, agent, session } = ref;
  const isOwnSession = (other: Omit<TurnRef, "id"> | null): boolean =>
    other?.agent === agent && other.session === session;
  const [start, end] = ["start", "end"].map((role) => checkpoints.find(({ turn }) => turn?.role === role));
  const newest = history.indexOf(checkpoints[0]);
  const oldest = history.indexOf(checkpoints.at(-1) ?? checkpoints[0]);
  // An interrupted turn has no end, and its last edits are saved as late as the session's next prompt.
  const next = history.findLastIndex(({ turn }, at) => at < newest && isOwnSession(turn));
  return {
    id,
    agent,
    session,
    checkpoints,
    start,
    end,
    speaker: checkpoints.find((each) => each.agent.name === agent && each.agent.session === session),
    span: history.slice(end ? newest : Math.max(next, 0), oldest + 1).filter((each) => each !== start),
    isWorking: !end && next < 0 && sessions.some((each) => isOwnSession(each) && each.isWorking),
  };
}

/** The turn's last test or build. It is stale if files changed after it, and then says nothing of the result. */
export function lastCheck(turn: Turn): { check: Check; isStale: boolean } | undefined {
  const { span, checkpoints, start } = turn;
  const until = span.slice(Math.max(span.indexOf(checkpoints[0]), 0));
  let isStale = false;
  for (const { check, counts } of checkpoints[0] === start ? [] : until) {
    if (check) return { check, isStale };
    isStale ||= totalChanges(counts) > 0;
  }
  return undefined;
}
