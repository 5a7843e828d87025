// From a payload to neutral events. Only the fields named here and in the dialects are ever passed on.
import type { AgentEventInput } from "../../model/agent-event";
import type { AgentName } from "../../model/agents";
import type { ContextReply, Facts, Happening } from "./dialect";
import { DIALECTS } from "./dialects";
import { ACTIVITY, logOf } from "./happenings";
import { eventNameOf, type Payload } from "./payload";

const NO_SESSION = "(no id)";
/** A message that is sent during a turn has been seen to repeat these. */
const AGENT_TURN_IDS = ["prompt_id", "turn_id"];
const TURN_IDS = [...AGENT_TURN_IDS, "generation_id"];
/** A subagent has a prompt, a todo list, a mode and an end of its own. None of them is the session's. */
const OF_MAIN_CONVERSATION: readonly Happening["kind"][] = [
  "session-start",
  "session-end",
  "prompt",
  "continue",
  "turn-end",
  "tasks",
  "plan-mode",
  "compact",
];

export interface Translation {
  events: AgentEventInput[];
  contextReply: ContextReply | undefined;
}

export function translate(
  agent: AgentName,
  payload: Payload,
  directory: string,
  environment: NodeJS.ProcessEnv,
): Translation {
  const call = { event: eventNameOf(payload), payload, directory, environment };
  const dialect = DIALECTS[agent];
  const isSubagent = payload.has("agent_id");
  const happenings = [dialect.read(call) ?? []]
    .flat()
    .map((what) => (isSubagent && OF_MAIN_CONVERSATION.includes(what.kind) ? ACTIVITY : what));
  // A subagent would keep to itself what the main conversation is owed.
  const contextReply = isSubagent ? undefined : dialect.contextReply(call);
  const { session = NO_SESSION, planMode, ...facts } = { ...usualFacts(payload), ...dialect.facts?.(call) };
  // A change of mode can come with the old one.
  const isModeStale = happenings.some(({ kind }) => kind === "plan-mode");
  const events = happenings.map((what) => ({
    agent,
    session,
    what,
    id: idOf(what, payload),
    agentTurn: isSubagent ? undefined : payload.line(...AGENT_TURN_IDS),
    sentAt: payload.line("timestamp"),
    subagent: payload.line("agent_id"),
    // Its model and its log are its own too.
    ...(!isSubagent && { ...facts, planMode: isModeStale ? undefined : planMode }),
    takesContext: contextReply !== undefined,
  }));
  return { events, contextReply };
}

function usualFacts(payload: Payload): Facts {
  const mode = payload.string("permission_mode");
  return {
    session: payload.line("conversation_id", "session_id", "sessionId"),
    model: payload.line("model"),
    planMode: mode === undefined ? undefined : mode === "plan",
    transcript: logOf(payload),
  };
}

function idOf({ kind }: Happening, payload: Payload): string | undefined {
  if (kind === "prompt" || kind === "continue") return payload.line(...TURN_IDS);
  if (kind === "subagent-start" || kind === "subagent-end") return payload.line("agent_id", "subagent_id");
  if (kind !== "turn-end") return payload.line("tool_use_id");
  // Another hook can make the agent go on, and then the same turn ends again.
  const isEndingAgain = payload.isTrue("stop_hook_active") || Boolean(payload.number("loop_count"));
  return isEndingAgain ? undefined : payload.line(...TURN_IDS);
}
