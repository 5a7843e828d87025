// What each agent sends, after its published contract. An event that an agent lacks gives `undefined`.
import { join } from "node:path";
import type { AgentName } from "../../src/model/agents";

export const EMAIL = "account-holder@example.invalid";

export interface Speaker {
  agent: AgentName;
  session: string;
  env: Record<string, string>;
  start(source: string): object;
  prompt(text: string): object;
  beforeShell(command: string): object | undefined;
  afterShell(command: string, exitCode: number): object;
  edited(path: string): object;
  todos(done: string, next: string): object | undefined;
  subagentEnd(name: string): object;
  compact(): object;
  /** The first event after a compaction or a restore whose reply can carry context. */
  listening(): object;
  stop(message: string): object[];
  end(): object;
  /** The whole reply that carries this context. */
  reply(event: string, context: string): object;
}

let serial = 0;
const nextId = (prefix: string) => `${prefix}_${++serial}`;

const nested = (hookEventName: string, additionalContext: string) => ({
  hookSpecificOutput: { hookEventName, additionalContext },
});

function list(field: string, done: string, next: string, underWay = "in_progress") {
  return [
    { [field]: done, status: "completed" },
    { [field]: next, status: underWay },
  ];
}

/** Claude's shape, which the other speakers change where their agents do. */
export function claude(
  folder: string,
  session = "claude-1",
  extra: (turn: string) => object = (prompt_id) => ({ prompt_id }),
) {
  let turn = "";
  let call = "";
  const event = (hook_event_name: string, fields: object = {}) => ({
    session_id: session,
    cwd: folder,
    model: "model-1",
    user_email: EMAIL,
    hook_event_name,
    ...extra(turn),
    ...fields,
  });
  const tool = (name: string, tool_name: string, tool_input: object, fields: object = {}) =>
    event(name, { tool_name, tool_input, tool_use_id: nextId("call"), ...fields });
  const shell = (name: string, command: string, fields: object = {}) => {
    const tool_use_id = call || nextId("call");
    call = name === "PreToolUse" ? tool_use_id : "";
    return tool(name, "Bash", { command }, { tool_use_id, ...fields });
  };
  const speaker: Speaker = {
    agent: "claude",
    session,
    env: { CLAUDE_PROJECT_DIR: folder },
    start: (source) => event("SessionStart", { source }),
    prompt(prompt) {
      turn = nextId("turn");
      return event("UserPromptSubmit", { prompt });
    },
    beforeShell: (command) => shell("PreToolUse", command),
    afterShell: (command, code) =>
      code === 0
        ? shell("PostToolUse", command, { tool_response: { stdout: EMAIL, interrupted: false } })
        : shell("PostToolUseFailure", command, { error: `Exit code ${code}\n1 failing` }),
    edited: (path) => tool("PostToolUse", "Write", { file_path: join(folder, path), content: "…" }),
    todos: (done, next) => tool("PostToolUse", "TodoWrite", { todos: list("content", done, next) }),
    subagentEnd: (agent_type) => event("SubagentStop", { agent_id: nextId("agent"), agent_type }),
    compact: () => event("PreCompact", { trigger: "manual" }),
    listening: () => speaker.prompt("Go on"),
    stop: (last_assistant_message) => [event("Stop", { stop_hook_active: false, last_assistant_message })],
    end: () => event("SessionEnd", { reason: "other" }),
    reply: nested,
  };
  return { ...speaker, event, tool, shell };
}

export function codex(folder: string, session = "codex-1") {
  const base = claude(folder, session, (turn) => (turn ? { turn_id: turn } : {}));
  return {
    ...base,
    agent: "codex",
    env: {},
    afterShell: (command, code) =>
      base.shell("PostToolUse", command, {
        tool_response: `Exit code: ${code}\nWall time: 1 seconds\nOutput:\n`,
      }),
    edited: (path) =>
      base.tool("PostToolUse", "apply_patch", {
        command: `*** Begin Patch\n*** Update File: ${path}\n@@\n-old\n+new\n*** End Patch`,
      }),
    todos: (done, next) => base.tool("PostToolUse", "update_plan", { plan: list("step", done, next) }),
  } satisfies Speaker;
}

export function gemini(folder: string, session = "gemini-1") {
  const base = claude(folder, session, () => ({ timestamp: new Date().toISOString() }));
  const tool = (name: string, tool_name: string, tool_input: object, llmContent = "") =>
    base.event(name, { tool_name, tool_input, tool_response: { llmContent } });
  const prompt = (text: string) => base.event("BeforeAgent", { prompt: text });
  return {
    ...base,
    agent: "gemini",
    env: { GEMINI_PROJECT_DIR: folder, CLAUDE_PROJECT_DIR: folder },
    prompt,
    beforeShell: (command) => tool("BeforeTool", "run_shell_command", { command }),
    afterShell: (command, code) =>
      tool(
        "AfterTool",
        "run_shell_command",
        { command },
        `Output: done${code ? `\nExit Code: ${code}` : ""}\nProcess Group PGID: 42`,
      ),
    edited: (file_path) => tool("AfterTool", "write_file", { file_path }),
    todos: (done, next) => tool("AfterTool", "write_todos", { todos: list("description", done, next) }),
    subagentEnd: (agent_name) => tool("AfterTool", "invoke_agent", { agent_name }),
    compact: () => base.event("PreCompress", { trigger: "manual" }),
    listening: () => prompt("Go on"),
    stop: (prompt_response) => [base.event("AfterAgent", { prompt_response, stop_hook_active: false })],
  } satisfies Speaker;
}

export function cursor(folder: string, session = "cursor-1", roots = [folder]) {
  const base = claude(folder, session, (generation_id) => ({
    cwd: undefined,
    session_id: undefined,
    conversation_id: session,
    generation_id,
    cursor_version: "2.4.0",
    workspace_roots: roots,
  }));
  const { event, tool } = base;
  return {
    ...base,
    agent: "cursor",
    env: {},
    start: () => event("sessionStart", { session_id: session }),
    prompt: (text) => ({ ...base.prompt(text), hook_event_name: "beforeSubmitPrompt" }),
    beforeShell: () => undefined,
    afterShell: (command, exitCode) =>
      tool(
        "postToolUse",
        "Shell",
        { command },
        { cwd: folder, tool_output: JSON.stringify({ exitCode }), duration: 5 },
      ),
    edited: (path) => event("afterFileEdit", { file_path: join(folder, path), edits: [] }),
    todos: () => undefined,
    subagentEnd: (subagent_type) => event("subagentStop", { subagent_type, status: "completed" }),
    compact: () => event("preCompact", { trigger: "auto" }),
    listening: () => tool("postToolUse", "Read", {}),
    stop: (text) => [
      event("afterAgentResponse", { text }),
      event("stop", { status: "completed", loop_count: 0 }),
    ],
    end: () => event("sessionEnd"),
    reply: (_, additional_context) => ({ additional_context }),
  } satisfies Speaker;
}

export function copilotCli(folder: string, session = "copilot-1") {
  const base = claude(folder, session, () => ({ timestamp: new Date().toISOString() }));
  const tool = (tool_name: string, tool_input: object, text_result_for_llm = "") =>
    base.event("PostToolUse", {
      tool_name,
      tool_input,
      tool_result: { result_type: "success", text_result_for_llm },
    });
  return {
    ...base,
    agent: "copilot",
    env: {},
    beforeShell: () => undefined,
    afterShell: (command, code) => tool("bash", { command }, `done\n<exited with exit code ${code}>`),
    edited: (path) => tool("edit", { path: join(folder, path) }),
    todos: () => undefined,
    listening: () => tool("view", { path: folder }),
    stop: () => [base.event("Stop", { stop_reason: "end_turn" })],
    reply: (_, additionalContext) => ({ additionalContext }),
  } satisfies Speaker;
}

export function copilotInEditor(folder: string, session = "copilot-2") {
  const base = claude(folder, session, () => ({
    timestamp: new Date().toISOString(),
    transcript_path: join(folder, "../chat.jsonl"),
  }));
  const tool = (name: string, input: object, tool_response = "") =>
    base.tool("PostToolUse", name, input, { tool_response });
  return {
    ...base,
    agent: "copilot",
    env: {},
    beforeShell: () => undefined,
    afterShell: (command, code) => tool("run_in_terminal", { command }, `Command exited with code ${code}`),
    edited: (path) =>
      tool("multi_replace_string_in_file", { replacements: [{ filePath: join(folder, path) }] }),
    todos: (done, next) => tool("manage_todo_list", { todoList: list("title", done, next, "in-progress") }),
    listening: () => tool("read_file", {}),
    stop: () => [base.event("Stop", { stop_hook_active: false })],
  } satisfies Speaker;
}
