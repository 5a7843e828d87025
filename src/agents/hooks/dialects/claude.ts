import type { FollowUp } from "../../../model/agent-event";
import { nestedReply, type Dialect, type Happening, type HookCall } from "../dialect";
import {
  ACTIVITY,
  around,
  commandEnd,
  commandStart,
  CONTINUE,
  editOf,
  lifecycle,
  numberIn,
  serverCall,
  statusOf,
  tasksOf,
  toolOf,
} from "../happenings";
import type { Payload } from "../payload";
import { droppedSpan, queuedMessages, typedText } from "./claude-log";

const SHELLS = ["Bash", "PowerShell"];
const EDITS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
/** The most that an event may hold, and well short of where a payload's strings are cut. */
const MAX_ORIGINAL = 1_000_000;
const NOTIFICATION = /^<task-notification>\s*<[^]*<\/task-notification>/;
const TAKES_CONTEXT = ["SessionStart", "UserPromptSubmit", "PostToolUse"];

export const claude: Dialect = {
  showsMessages: true,
  projectVariable: "CLAUDE_PROJECT_DIR",
  memory: ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md", "~/.claude/CLAUDE.md"],
  notes: ["plans", "projects", "agent-memory", "tasks", "todos"],

  read(call) {
    const { event, payload } = call;
    const isShell = SHELLS.includes(toolOf(payload).name);
    switch (event) {
      case "UserPromptSubmit":
        return isFromSystem(payload)
          ? CONTINUE
          : { kind: "prompt", prompt: typedText(payload.string("prompt")) };
      case "PreToolUse":
        return isShell ? commandStart(call) : otherTool("tool-start", call);
      case "PostToolUse":
        return isShell
          ? commandEnd(call, hasSucceeded(payload) ? 0 : undefined, isInBackground(payload))
          : afterTool(call);
      case "PostToolUseFailure":
        return isShell ? commandEnd(call, failureCode(payload)) : otherTool("tool-end", call);
      default: {
        const happening = lifecycle(call);
        return happening?.kind === "turn-end"
          ? { ...happening, followUps: queuedByUser(call), dropped: droppedSpan(payload) }
          : happening;
      }
    }
  },

  contextReply: ({ event }) => (TAKES_CONTEXT.includes(event) ? nestedReply(event) : undefined),
};

/** The end of a background task, a subagent's or a command's, arrives as if the user had typed it. */
function isFromSystem(payload: Payload): boolean {
  const source = payload.string("source");
  return source === undefined ? NOTIFICATION.test(payload.string("prompt") ?? "") : source === "system";
}

function queuedByUser({ event, payload }: HookCall): FollowUp[] | undefined {
  // Claude Code waits for the hooks of a turn's end, but not for those of an interruption.
  const held = event === "Interrupt" ? "started" : "waiting";
  return queuedMessages(payload)
    ?.filter(({ text }) => !NOTIFICATION.test(text))
    .map(({ text, fate }) => ({ text, fate: fate === "waiting" ? held : fate }));
}

/** A failing command fires another event, but this one also comes for commands that have not finished. */
function hasSucceeded(payload: Payload): boolean {
  const response = payload.object("tool_response");
  return !(
    isInBackground(payload) ||
    response.isTrue("interrupted") ||
    response.has("returnCodeInterpretation")
  );
}

function isInBackground(payload: Payload): boolean {
  return (
    toolOf(payload).input.isTrue("run_in_background") ||
    payload.object("tool_response").has("backgroundTaskId")
  );
}

function otherTool(kind: "tool-start" | "tool-end", call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  if (kind === "tool-start" && name.startsWith("mcp__checkpoint__"))
    return { kind: "activity", isOwnTool: true };
  if (name === "ExitWorktree") return { kind };
  return EDITS.includes(name) ? around(kind, editOf(call, input)) : serverCall(kind, call);
}

function failureCode(payload: Payload): number | undefined {
  return payload.isTrue("is_interrupt") ? undefined : numberIn(payload.string("error"), /^Exit code (\d+)/);
}

function afterTool(call: HookCall): Happening {
  const { payload } = call;
  const { name, input } = toolOf(payload);
  const response = payload.object("tool_response");
  if (EDITS.includes(name)) return withOriginal(editOf(call, input), response);
  switch (name) {
    case "TodoWrite":
      return tasksOf(input.objects("todos"), "content");
    case "TaskList":
      return tasksOf(response.objects("tasks"), "subject");
    case "TaskCreate":
      return task(response.object("task").line("id"), input);
    case "TaskUpdate":
      return response.isFalse("success") ? ACTIVITY : task(input.line("taskId"), input);
    case "EnterPlanMode":
      return { kind: "plan-mode", isOn: true };
    case "ExitPlanMode":
      return { kind: "plan-mode", isOn: false, plan: response.text("plan") ?? input.text("plan") };
    default:
      return otherTool("tool-end", call);
  }
}

/** It serves where no hook ran before the edit, as with those of the first release. */
function withOriginal(edit: Happening, response: Payload): Happening {
  if (edit.kind !== "edit") return edit;
  if (response.string("type") === "create") return { ...edit, original: null };
  const original = response.string("originalFile", "original_file");
  return original !== undefined && original.length <= MAX_ORIGINAL ? { ...edit, original } : edit;
}

function task(id: string | undefined, input: Payload): Happening {
  if (id === undefined) return ACTIVITY;
  const status = input.string("status") === "deleted" ? "deleted" : statusOf(input);
  return { kind: "task", id, title: input.line("subject"), status };
}
