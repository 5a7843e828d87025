// Picks one sample of each kind of payload and log entry from a run, for the fast tests in test/agents.
import { readFileSync } from "node:fs";
import type { Recording } from "../agents/recorded-payloads";
import type { Scratch } from "../support/scratch";

const MAX_TEXT = 300;
/** Below this depth are only the details of how a tool's result is displayed. */
const MAX_DEPTH = 4;
/** What an agent tells its model about a plan is its maker's text. Only the words that a dialect looks for are kept. */
const INSTRUCTIONS = /(?<=^Plan approved[.!]|^\[\[PLAN\]\] [^.]*\.)[^]*?(?=\n\nMy request: |$)/;

export function record(payloads, logEntries: Record<string, RegExp>, scratch: Scratch): Recording {
  const { session_id: session, transcript_path: log } = payloads.findLast(
    (each) => "stop_hook_active" in each,
  );
  const lines = readFileSync(log, "utf8").split("\n");
  const first = Object.fromEntries(payloads.toReversed().map((payload) => [kindOf(payload), payload]));
  const entries = Object.entries(logEntries).map(([name, pattern]) => [
    name,
    JSON.parse(lines.find((line) => pattern.test(line)) ?? "null"),
  ]);
  const text = JSON.stringify({
    payloads: Object.fromEntries(Object.entries(first).sort()),
    log: Object.fromEntries(entries),
  })
    .replaceAll(scratch.folder, "{project}")
    // Claude Code names a directory after the folder.
    .replaceAll(scratch.folder.replace(/[^a-z0-9]/gi, "-"), "-project")
    .replaceAll(scratch.env.HOME, "{home}")
    .replaceAll(scratch.root, "{scratch}")
    .replaceAll(session, "{session}");
  return shortened(JSON.parse(text), -2);
}

/** "PostToolUse Bash", "SessionStart resume", "Stop in a subagent" */
function kindOf({ hook_event_name = "(no name)", tool_name, source, prompt, agent_id, agent_type }) {
  const isPrompt = /^(UserPromptSubmit|BeforeAgent)$/.test(hook_event_name);
  const marker = isPrompt && /^(<[\w-]+>|\[\[\w+\]\])/.exec(prompt)?.[0];
  const speaker = agent_id && (agent_type ? "in a subagent" : "in a chore");
  return [hook_event_name, tool_name, source, marker, speaker].filter(Boolean).join(" ");
}

function shortened(value, depth: number) {
  if (typeof value === "string") {
    const text = value.replace(INSTRUCTIONS, " …");
    return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT / 2)}…${text.slice(-MAX_TEXT / 2)}` : text;
  }
  if (typeof value !== "object" || value === null) return value;
  const entries = depth < MAX_DEPTH ? Object.entries(value) : [];
  if (Array.isArray(value)) return entries.slice(0, 2).map(([, each]) => shortened(each, depth + 1));
  return Object.fromEntries(entries.map(([key, each]) => [key, shortened(each, depth + 1)]));
}

/** The fields and their types, without the values that differ from run to run. */
export function shapeOf(value) {
  if (Array.isArray(value)) return value.slice(0, 1).map(shapeOf);
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, shapeOf(each)]));
}
