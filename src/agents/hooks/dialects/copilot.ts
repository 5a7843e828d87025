// Two programs speak for Copilot: VS Code's own agent and Copilot CLI. Their tools and replies differ.
import { nestedReply, type ContextReply, type Dialect, type Happening, type HookCall } from "../dialect";
import {
  ACTIVITY,
  commandEnd,
  commandStart,
  editOf,
  lifecycle,
  numberIn,
  patchOf,
  serverCall,
  tasksOf,
  toolOf,
} from "../happenings";
import type { Payload } from "../payload";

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

const cliReply: ContextReply = (additionalContext) => ({ additionalContext });

export const copilot: Dialect = {
  memory: [".github/copilot-instructions.md", ".github/instructions/*.instructions.md", "AGENTS.md"],
  notes: ["session-state"],

  read(call) {
    const { event, payload } = call;
    const isShell = SHELLS.includes(toolOf(payload).name.toLowerCase());
    switch (event) {
      // It comes only through Claude's configuration.
      case "PreToolUse":
        return isShell ? commandStart(call) : ACTIVITY;
      case "PostToolUse":
        return isShell
          ? commandEnd(call, exitCodeOf(payload), toolOf(payload).input.isTrue("isBackground"))
          : afterTool(call);
      case "PostToolUseFailure":
        return isShell ? commandEnd(call, undefined) : ACTIVITY;
      default:
        return lifecycle(call);
    }
  },

  // When it is not clear which of the two is asking, the context waits for a later event.
  contextReply({ event, payload }) {
    if (event === "PostToolUse") {
      if (payload.has("tool_result")) return cliReply;
      return payload.has("tool_response") ? nestedReply(event) : undefined;
    }
    if (event !== "SessionStart") return undefined;
    if (payload.has("transcript_path")) return nestedReply(event);
    return ["startup", "resume"].includes(payload.string("source") ?? "") ? cliReply : undefined;
  },
};

function exitCodeOf(payload: Payload): number | undefined {
  const output =
    payload.object("tool_result").string("text_result_for_llm") ?? payload.string("tool_response");
  return numberIn(output?.slice(-200), EXIT_CODE);
}

function afterTool(call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  const result = call.payload.object("tool_result").string("result_type") ?? "success";
  if (result !== "success" || input.string("command") === "view") return ACTIVITY;
  if (name === "apply_patch") return patchOf(call);
  if (name === "manage_todo_list") return tasksOf(input.objects("todoList"), "title");
  if (name === "TodoWrite") return tasksOf(input.objects("todos"), "content");
  if (!EDITS.includes(name.toLowerCase())) return serverCall("tool-end", call);
  const edit = editOf(call, input, ...(input.objects("replacements") ?? []));
  // Copilot CLI can report a patch under Claude's name for an edit.
  return edit.kind === "edit" ? edit : patchOf(call);
}
