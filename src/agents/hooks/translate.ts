// From a payload to neutral events. Only the fields named here and in the dialects are ever passed on.
import { isAbsolute } from "node:path";
import type { AgentEventInput } from "../../model/agent-event";
import type { AgentName } from "../../model/agents";
import type { ContextReply, Happening } from "./dialect";
import { DIALECTS } from "./dialects";
import { ACTIVITY } from "./happenings";
import { eventNameOf, type Payload } from "./payload";

const NO_SESSION = "(no id)";
const TURN_IDS = ["prompt_id", "turn_id", "generation_id"];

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
  // A subagent reports under its parent's session, with a prompt, a todo list, a mode and a model of its own.
  const isSubagent = payload.has("agent_id");
  const happenings = [DIALECTS[agent].read(call) ?? []]
    .flat()
    .map((what) => (isSubagent && (what.kind === "prompt" || what.kind === "tasks") ? ACTIVITY : what));
  // It would also keep to itself what the main conversation is owed.
  const contextReply = isSubagent ? undefined : DIALECTS[agent].contextReply(call);
  const transcript = payload.string("transcript_path");
  // A change of mode can come with the old one.
  const isModeStale = isSubagent || happenings.some(({ kind }) => kind === "plan-mode");
  const mode = isModeStale ? undefined : payload.string("permission_mode");
  const events = happenings.map((what) => ({
    agent,
    session: payload.line("conversation_id", "session_id", "sessionId") ?? NO_SESSION,
    what,
    id: idOf(what, payload),
    subagent: payload.line("agent_id"),
    model: isSubagent ? undefined : payload.line("model"),
    planMode: mode === undefined ? undefined : mode === "plan",
    transcript: transcript !== undefined && isAbsolute(transcript) ? transcript : undefined,
    takesContext: contextReply !== undefined,
  }));
  return { events, contextReply };
}

function idOf({ kind }: Happening, payload: Payload): string | undefined {
  if (kind === "prompt") return payload.line(...TURN_IDS);
  if (kind === "subagent-start" || kind === "subagent-end") return payload.line("agent_id", "subagent_id");
  if (kind !== "turn-end") return payload.line("tool_use_id");
  // Another hook can make the agent go on, and then the same turn ends again.
  const isEndingAgain = payload.isTrue("stop_hook_active") || Boolean(payload.number("loop_count"));
  return isEndingAgain ? undefined : payload.line(...TURN_IDS);
}
