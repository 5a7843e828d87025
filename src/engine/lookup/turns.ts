import { titleOfAgent, type AgentPresence, type TurnRef } from "../../model/agents";
import type { Warning } from "../../model/results";
import type { HookSession } from "../../store/journal/agent-ledger";
import { liveSessions } from "../../store/journal/heartbeats";
import type { Store } from "../../store/store";

/** An interrupted turn sends no closing event. Any later work of its session brings it back to life. */
export const TURN_EXPIRY_MS = 15 * 60_000;

export function isWorking({ isTurnOpen, workedAt }: HookSession, at = Date.now()): boolean {
  return isTurnOpen && at - workedAt < TURN_EXPIRY_MS;
}

export function turnsOpenAt(store: Store, at = Date.now()): TurnRef[] {
  return liveSessions(store).flatMap((each) =>
    each.turn && isWorking(each, at) ? [{ id: each.turn, agent: each.agent, session: each.session }] : [],
  );
}

export function presenceOf(store: Store): AgentPresence[] {
  return liveSessions(store).map((each) => ({
    agent: each.agent,
    session: each.session,
    lastHeard: new Date(each.heardAt).toISOString(),
    isWorking: isWorking(each),
  }));
}

export function openTurnWarnings(store: Store): Warning[] {
  const names = [...new Set(turnsOpenAt(store).map(({ agent }) => titleOfAgent(agent)))];
  if (names.length === 0) return [];
  const subject = `${names.join(" and ")} ${names.length === 1 ? "is" : "are"}`;
  return [
    {
      code: "TURN_OPEN",
      message: `${subject} in the middle of a turn, and may write again.`,
    },
  ];
}
