// Two programs speak for Copilot: VS Code's own agent and Copilot CLI. Their tools and replies differ.
import { join } from "node:path";
import { agentHome } from "../../connect/agent-home";
import {
  nestedReply,
  type ContextReply,
  type Dialect,
  type Facts,
  type Happening,
  type HookCall,
} from "../dialect";
import { foldersOfWindow } from "../editor-window";
import {
  ACTIVITY,
  commandEnd,
  commandStart,
  CONTINUE,
  editOf,
  lifecycle,
  logOf,
  numberIn,
  patchOf,
  serverCall,
  tasksOf,
  toolOf,
} from "../happenings";
import { shortenText, type Payload } from "../payload";
import { readPlan } from "../plan-file";
import { closingReply, steeringMessages, waitForLog } from "./copilot-log";

const SHELLS = ["bash", "powershell", "run_in_terminal"];
const EDITS = [
  "create",
  "edit",
  "write",
  "str_replace_editor",
  "create_file",
  "replace_string_in_file",
  "multi_replace_string_in_file",
  "insert_edit_into_file",
  "edit_notebook_file",
];
const EXIT_CODE = /(?:with exit code|Command exited with code) (-?\d+)>?\s*$/;
const STILL_RUNS =
  /<command (?:with shellId: .* is still running|started in (?:detached )?background)[^>]*>\s*$/;
/** The CLI names a server's tool `SERVER-TOOL`. None of its own has a dash. */
const SERVER_TOOL = /^(?!checkpoint-)[^-]+-/;
/** What the CLI puts before the user's words in plan mode. */
const PLAN_PREFIX = /^\[\[PLAN\]\] (?:I want to create an implementation plan\.[^]*?\n\nMy request: )?/;
/** The prompts that the CLI sends itself: in autopilot, and when background work has ended. */
const OWN_PROMPT =
  /^(?:You have not yet marked the task as complete using the task_complete tool\.|<system_notification>[^]*<\/system_notification>)/;

const cliReply: ContextReply = (additionalContext) => ({ additionalContext });

export const copilot: Dialect = {
  reportsLate: true,
  projectVariable: "COPILOT_PROJECT_DIR",
  roots: foldersOfWindow,
  memory: [".github/copilot-instructions.md", ".github/instructions/*.instructions.md", "AGENTS.md"],
  notes: ["session-state"],

  read(call) {
    const { event, payload } = call;
    const isShell = SHELLS.includes(toolOf(payload).name.toLowerCase());
    switch (event) {
      // The CLI sends the start of a subagent without the event's name.
      case "":
        return payload.has("agentName") ? lifecycle({ ...call, event: "SubagentStart" }) : undefined;
      case "UserPromptSubmit":
        return promptOf(payload);
      case "Stop":
        return turnEnd(payload);
      // It comes only through Claude's configuration.
      case "PreToolUse":
        return isShell ? commandStart(call) : ACTIVITY;
      case "PostToolUse":
        return isShell
          ? commandEnd(call, numberIn(endOfOutput(payload), EXIT_CODE), isInBackground(payload))
          : afterTool(call);
      case "PostToolUseFailure":
        return isShell ? commandEnd(call, undefined) : ACTIVITY;
      default:
        return lifecycle(call);
    }
  },

  facts(call): Facts {
    const { event, payload } = call;
    // In the CLI a subagent has a session id of its own.
    if (payload.has("parent_agent_id")) return { session: payload.line("parent_agent_id") };
    if (event === "Stop")
      return { model: payload.line("model") ?? closingReply(logOf(payload))?.line("model") };
    if (event !== "UserPromptSubmit" || payload.has("transcript_path")) return {};
    const prompt = payload.string("prompt") ?? "";
    return {
      transcript: sessionFile(call, "events.jsonl"),
      planMode: OWN_PROMPT.test(prompt) ? undefined : PLAN_PREFIX.test(prompt),
    };
  },

  // Not `SessionStart`: the CLI puts that context above the whole conversation, before the work that it speaks of.
  contextReply({ event, payload }) {
    // Both read this form at a prompt.
    if (event === "UserPromptSubmit") return cliReply;
    if (event !== "PostToolUse") return undefined;
    if (payload.has("tool_result")) return cliReply;
    return payload.has("tool_response") ? nestedReply(event) : undefined;
  },
};

function promptOf(payload: Payload): Happening {
  const prompt = payload.string("prompt") ?? "";
  return OWN_PROMPT.test(prompt)
    ? CONTINUE
    : { kind: "prompt", prompt: shortenText(prompt.replace(PLAN_PREFIX, "")) };
}

function turnEnd(payload: Payload): Happening {
  if (payload.has("agent_id")) return ACTIVITY;
  const log = logOf(payload);
  waitForLog(log, Date.parse(payload.string("timestamp") ?? ""));
  return { kind: "turn-end", message: closingReply(log)?.text("content"), followUps: steeringMessages(log) };
}

/** The CLI names its log only when a turn ends, and its plan never. */
function sessionFile({ payload, environment }: HookCall, name: string): string | undefined {
  const session = payload.string("session_id") ?? "";
  if (!/^\w[\w-]*$/.test(session)) return undefined;
  return join(agentHome("copilot", environment), "session-state", session, name);
}

function outputOf(payload: Payload): string {
  return payload.object("tool_result").string("text_result_for_llm") ?? payload.string("tool_response") ?? "";
}

/** Where Copilot says how a command ended. */
function endOfOutput(payload: Payload): string {
  return outputOf(payload).slice(-500);
}

function isInBackground(payload: Payload): boolean {
  return toolOf(payload).input.isTrue("isBackground") || STILL_RUNS.test(endOfOutput(payload));
}

function afterTool(call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  const result = call.payload.object("tool_result").string("result_type") ?? "success";
  if (result !== "success" || input.string("command") === "view") return ACTIVITY;
  if (name === "apply_patch") return patchOf(call);
  if (name === "manage_todo_list") return tasksOf(input.objects("todoList"), "title");
  if (name === "TodoWrite") return tasksOf(input.objects("todos"), "content");
  if (name === "exit_plan_mode") {
    // A rejected plan returns a result too.
    const isApproved = /^Plan approved/.test(outputOf(call.payload));
    return {
      kind: "plan-mode",
      isOn: !isApproved,
      plan: readPlan(sessionFile(call, "plan.md")) ?? input.text("summary"),
    };
  }
  if (SERVER_TOOL.test(name)) return { kind: "tool-end" };
  if (!EDITS.includes(name.toLowerCase())) return serverCall("tool-end", call);
  const edit = editOf(call, input, ...(input.objects("replacements") ?? []));
  // Copilot CLI can report a patch under Claude's name for an edit.
  return edit.kind === "edit" ? edit : patchOf(call);
}
