// What each agent sends. Claude Code, Codex, Gemini CLI and Copilot CLI speak in recorded payloads. Cursor and Copilot
// in VS Code cannot run in the live suite, so theirs follow the makers' documents and source.
// An event that an agent lacks gives `undefined`.
import { join } from "node:path";
import type { AgentName } from "../../src/model/agents";
import { replay } from "./recorded-payloads";

export const EMAIL = "account-holder@example.invalid";
const MODEL = "model-1";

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
  /** Its start, if the agent reports that, and its end. */
  subagent(name: string): object[];
  compact(): object;
  /** The first event after a compaction or a restore whose reply can carry context. */
  listening(): object;
  stop(message: string): object[];
  end(): object | undefined;
  /** The whole reply that carries this context. */
  reply(event: string, context: string): object;
}

let serial = 0;
const nextId = (prefix: string) => `${prefix}_${++serial}`;
/** Each event has a time of its own. */
const nextTime = () => new Date(Date.now() + ++serial).toISOString();

const nested = (hookEventName: string, additionalContext: string) => ({
  hookSpecificOutput: { hookEventName, additionalContext },
});

function list(field: string, done: string, next: string, underWay = "in_progress") {
  return [
    { [field]: done, status: "completed" },
    { [field]: next, status: underWay },
  ];
}

/** Gives the end of a command the id of its start. */
function callIds() {
  let started = "";
  return (isStart: boolean) => {
    const id = started || nextId("call");
    started = isStart ? id : "";
    return id;
  };
}

export function claude(folder: string, session = "claude-1", extra: () => object = () => ({})) {
  const { sample } = replay("claude", folder, session);
  const callId = callIds();
  let prompt_id = nextId("turn");
  const recorded = (kind: string, changes: object = {}) => ({
    ...sample(kind, { prompt_id, model: MODEL, tool_use_id: nextId("call"), ...changes }),
    ...extra(),
  });
  /** For a case that the scenario does not have: the fields of every event, and any others. */
  const event = (hook_event_name: string, fields: object = {}) => {
    const { session_id, transcript_path, cwd } = recorded("Stop");
    return { session_id, transcript_path, cwd, hook_event_name, ...fields };
  };
  const tool = (name: string, tool_name: string, tool_input: object, fields: object = {}) =>
    event(name, { tool_name, tool_input, tool_use_id: nextId("call"), ...fields });
  const shell = (event: string, command: string, changes: object = {}) =>
    recorded(`${event} Bash`, {
      tool_input: { command },
      tool_use_id: callId(event === "PreToolUse"),
      ...changes,
    });
  const speaker: Speaker = {
    agent: "claude",
    session,
    env: { CLAUDE_PROJECT_DIR: folder },
    start: (source) => recorded("SessionStart startup", { source }),
    prompt(prompt) {
      prompt_id = nextId("turn");
      return recorded("UserPromptSubmit", { prompt });
    },
    beforeShell: (command) => shell("PreToolUse", command),
    afterShell: (command, code) =>
      code === 0
        ? shell("PostToolUse", command, { tool_response: { stdout: EMAIL } })
        : shell("PostToolUseFailure", command, { error: `Exit code ${code}\n1 failing` }),
    edited: (path) => recorded("PostToolUse Write", { tool_input: { file_path: join(folder, path) } }),
    // Earlier versions have this tool in place of the task tools.
    todos: (done, next) => tool("PostToolUse", "TodoWrite", { todos: list("content", done, next) }),
    subagent: (agent_type) => subagentOf(recorded, "SubagentStart", { agent_type }),
    compact: () => recorded("PreCompact"),
    listening: () => speaker.prompt("Go on"),
    stop: (last_assistant_message) => [recorded("Stop", { last_assistant_message })],
    end: () => recorded("SessionEnd"),
    reply: nested,
  };
  return { ...speaker, recorded, event, tool };
}

function subagentOf(recorded: (kind: string, changes: object) => object, start: string, names: object) {
  const agent_id = nextId("agent");
  return [start, "SubagentStop"].map((event) => recorded(`${event} in a subagent`, { agent_id, ...names }));
}

export function codex(folder: string, session = "codex-1") {
  const { sample, log } = replay("codex", folder, session);
  const callId = callIds();
  let turn_id = nextId("turn");
  const recorded = (kind: string, changes: object = {}) =>
    sample(kind, { turn_id, model: MODEL, tool_use_id: nextId("call"), ...changes });
  const logged = (kind: string, changes: object) => log(kind, { payload: { turn_id, ...changes } });
  const prompt = (text: string) => {
    turn_id = nextId("turn");
    return recorded("UserPromptSubmit", { prompt: text });
  };
  const speaker: Speaker = {
    agent: "codex",
    session,
    env: {},
    start: (source) => recorded("SessionStart startup", { source }),
    prompt,
    beforeShell: (command) =>
      recorded("PreToolUse Bash", { tool_input: { command }, tool_use_id: callId(true) }),
    afterShell(command, exit_code) {
      const id = callId(false);
      logged("command", { item: { id, exit_code } });
      return recorded("PostToolUse Bash", { tool_input: { command }, tool_use_id: id });
    },
    edited: (path) =>
      recorded("PostToolUse apply_patch", {
        tool_input: { command: `*** Begin Patch\n*** Update File: ${path}\n@@\n-old\n+new\n*** End Patch` },
      }),
    todos: (done, next) =>
      recorded("PostToolUse update_plan", { tool_input: { plan: list("step", done, next) } }),
    subagent: (agent_type) => subagentOf(recorded, "SubagentStart", { agent_type }),
    compact: () => recorded("PreCompact"),
    listening: () => prompt("Go on"),
    stop: (last_assistant_message) => [recorded("Stop", { last_assistant_message })],
    end: () => recorded("SessionEnd"),
    reply: nested,
  };
  return { ...speaker, recorded, logged };
}

export function gemini(folder: string, session = "gemini-1") {
  const { sample, log, logPath } = replay("gemini", folder, session);
  const recorded = (kind: string, changes: object = {}) =>
    sample(kind, { timestamp: nextTime(), ...changes });
  const prompt = (text: string) => recorded("BeforeAgent", { prompt: text });
  const speaker: Speaker = {
    agent: "gemini",
    session,
    env: { GEMINI_PROJECT_DIR: folder, CLAUDE_PROJECT_DIR: folder },
    start: (source) => recorded("SessionStart startup", { source }),
    prompt,
    beforeShell: (command) => recorded("BeforeTool run_shell_command", { tool_input: { command } }),
    afterShell(command, code) {
      const failed: string = sample("AfterTool run_shell_command").tool_response.llmContent;
      const llmContent = failed.replace(/\nExit Code: \d+/, code ? `\nExit Code: ${code}` : "");
      return recorded("AfterTool run_shell_command", {
        tool_input: { command },
        tool_response: { llmContent },
      });
    },
    edited: (file_path) => recorded("AfterTool write_file", { tool_input: { file_path } }),
    todos: (done, next) =>
      recorded("AfterTool write_todos", { tool_input: { todos: list("description", done, next) } }),
    subagent: (agent_name) =>
      ["BeforeTool", "AfterTool"].map((event) =>
        recorded(`${event} invoke_agent`, { tool_input: { agent_name } }),
      ),
    compact: () => recorded("PreCompress"),
    listening: () => prompt("Go on"),
    stop(content) {
      log("reply", { content, model: MODEL });
      return [recorded("AfterAgent", { prompt_response: content })];
    },
    end: () => recorded("SessionEnd"),
    reply: nested,
  };
  return { ...speaker, recorded, logPath };
}

export function copilotCli(folder: string, session = "copilot-1") {
  const { sample, log, logPath } = replay("copilot", folder, session);
  const recorded = (kind: string, changes: object = {}) =>
    sample(kind, { timestamp: nextTime(), ...changes });
  const prompt = (text: string) => recorded("UserPromptSubmit", { prompt: text });
  const speaker: Speaker = {
    agent: "copilot",
    session,
    env: { COPILOT_PROJECT_DIR: folder },
    start: (source) => recorded("SessionStart new", { source }),
    prompt,
    beforeShell: () => undefined,
    afterShell(command, code) {
      const failed: string = sample("PostToolUse Bash").tool_result.text_result_for_llm;
      const tool_result = { text_result_for_llm: failed.replace(/\d+>$/, `${code}>`) };
      return recorded("PostToolUse Bash", { tool_input: { command }, tool_result });
    },
    edited: (path) => recorded("PostToolUse Write", { tool_input: { path: join(folder, path) } }),
    todos: () => undefined,
    subagent: (agent_type) => subagentOf(recorded, "(no name)", { agent_type }),
    compact: () => recorded("PreCompact"),
    listening: () => prompt("Go on"),
    stop(content) {
      const stop = recorded("Stop");
      log("reply", { data: { content, model: MODEL } });
      log("stop", { data: { input: { timestamp: Date.parse(stop.timestamp) } } });
      return [stop];
    },
    end: () => recorded("SessionEnd"),
    reply: (_, additionalContext) => ({ additionalContext }),
  };
  return { ...speaker, recorded, log, logPath };
}

/** Builds the payloads of an agent that is known only from documents. */
function documented(common: () => object) {
  const event = (hook_event_name: string, fields: object = {}) => ({
    hook_event_name,
    model: MODEL,
    ...common(),
    ...fields,
  });
  const tool = (name: string, tool_name: string, tool_input: object, fields: object = {}) =>
    event(name, { tool_name, tool_input, tool_use_id: nextId("call"), ...fields });
  return { event, tool };
}

export function cursor(folder: string, session = "cursor-1", roots = [folder]) {
  let generation_id = "";
  const { event, tool } = documented(() => ({
    conversation_id: session,
    generation_id,
    cursor_version: "2.4.0",
    workspace_roots: roots,
    user_email: EMAIL,
  }));
  const speaker: Speaker = {
    session,
    agent: "cursor",
    env: {},
    start: () => event("sessionStart", { session_id: session }),
    prompt(prompt) {
      generation_id = nextId("turn");
      return event("beforeSubmitPrompt", { prompt });
    },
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
    subagent: (subagent_type) => [event("subagentStop", { subagent_type, status: "completed" })],
    compact: () => event("preCompact", { trigger: "auto" }),
    listening: () => tool("postToolUse", "Read", {}),
    stop: (text) => [
      event("afterAgentResponse", { text }),
      event("stop", { status: "completed", loop_count: 0 }),
    ],
    end: () => event("sessionEnd"),
    reply: (_, additional_context) => ({ additional_context }),
  };
  return { ...speaker, event };
}

/** `folder` is the window's first. */
export function copilotInEditor(folder: string, session = "copilot-2") {
  const storage = join(folder, "../workspaceStorage/window");
  const { event, tool } = documented(() => ({
    session_id: session,
    cwd: folder,
    timestamp: nextTime(),
    transcript_path: join(storage, "GitHub.copilot-chat/transcripts", `${session}.jsonl`),
  }));
  const after = (name: string, input: object, tool_response = "") =>
    tool("PostToolUse", name, input, { tool_response });
  const speaker: Speaker = {
    agent: "copilot",
    session,
    env: {},
    start: () => event("SessionStart", { source: "new" }),
    prompt: (prompt) => event("UserPromptSubmit", { prompt }),
    beforeShell: () => undefined,
    afterShell: (command, code) => after("run_in_terminal", { command }, `Command exited with code ${code}`),
    edited: (path) =>
      after("multi_replace_string_in_file", { replacements: [{ filePath: join(folder, path) }] }),
    todos: (done, next) => after("manage_todo_list", { todoList: list("title", done, next, "in-progress") }),
    subagent(agent_type) {
      const agent_id = nextId("agent");
      return ["SubagentStart", "SubagentStop"].map((name) => event(name, { agent_id, agent_type }));
    },
    compact: () => event("PreCompact", { trigger: "auto" }),
    listening: () => after("read_file", {}),
    stop: () => [event("Stop", { stop_hook_active: false })],
    end: () => undefined,
    reply: nested,
  };
  return { ...speaker, storage };
}
