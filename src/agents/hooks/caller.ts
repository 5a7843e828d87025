// Cursor and Copilot also run Claude's hooks, and Codex can import them, so the payload outranks the command line.
import { AGENTS, type AgentName } from "../../model/agents";
import { eventNameOf, type Payload } from "./payload";

const GEMINI_EVENT = /^((Before|After)(Agent|Tool)|PreCompress)$/;
const CODEX_TRANSCRIPT = /[\\/]rollout-[^\\/]*$/;

export function agentNamed(word: string | undefined): AgentName | undefined {
  return AGENTS.find((name) => name === word?.toLowerCase());
}

export function identifyCaller(payload: Payload, named: AgentName | undefined): AgentName | undefined {
  if (payload.has("cursor_version", "workspace_roots")) return "cursor";
  if (named === "gemini" || GEMINI_EVENT.test(eventNameOf(payload))) return "gemini";
  if (payload.has("turn_id") || CODEX_TRANSCRIPT.test(payload.string("transcript_path") ?? ""))
    return "codex";
  if (named === "claude" && payload.has("timestamp", "sessionId")) return "copilot";
  return named;
}
