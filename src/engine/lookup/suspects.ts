// Which turns may be writing to the folder now. Each start and end of a tool call is a boundary, so the answer has
// been the same since the last one.
import type { TurnRef } from "../../model/agents";
import { liveSessions, type LiveSession } from "../../store/journal/heartbeats";
import type { Store } from "../../store/store";
import { isWorking, TURN_EXPIRY_MS } from "./turns";

export interface Suspect {
  turn: TurnRef;
  reason:
    | "call" // A tool call has started, and has not ended. It may never have been allowed to run.
    | "unannounced" // Its agent reports a command only when that has ended.
    | "background" // It has left a command running.
    | "whole-turn"; // Its agent reports no tool calls, so the open turn is all that is known.
  /** All that it can write. A command can write anything. */
  paths?: readonly string[];
}

/** Their events before a tool can block it by mistake, so we do not ask for those. */
const UNANNOUNCED = ["cursor", "copilot"];

export function announcesCommands({ agent }: { agent: string }): boolean {
  return !UNANNOUNCED.includes(agent);
}

/** Whether any session of this agent has reported a tool call in this folder. */
export function reportsTools({ history }: Store, agent: string): boolean {
  return history.agents.sessions.some((each) => each.agent === agent && each.reportsTools);
}

/** `speaking` is the turn whose own event this is, and which is therefore at work however long it was silent. */
export function suspectsIn(store: Store, speaking?: TurnRef): Suspect[] {
  return liveSessions(store).flatMap((session) => {
    const isSpeaking = session.turn === speaking?.id;
    if (!isSpeaking && Date.now() - session.workedAt >= TURN_EXPIRY_MS) return [];
    const suspect = (id: string, reason: Suspect["reason"], paths?: readonly string[]): Suspect => ({
      turn: { id, agent: session.agent, session: session.session },
      reason,
      paths,
    });
    const reason = reasonOfOpenTurn(store, session);
    const isOpen = isSpeaking ? session.isTurnOpen : isWorking(session);
    return [
      ...session.calls.map(({ turn, paths }) => suspect(turn, "call", paths)),
      ...(session.leftRunning ?? []).map((turn) => suspect(turn, "background")),
      ...(reason && isOpen && session.turn ? [suspect(session.turn, reason)] : []),
    ];
  });
}

function reasonOfOpenTurn(store: Store, session: LiveSession): Suspect["reason"] | undefined {
  if (!reportsTools(store, session.agent)) return "whole-turn";
  return announcesCommands(session) ? undefined : "unannounced";
}
