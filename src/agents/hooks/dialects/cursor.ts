import type { Dialect, Happening, HookCall } from "../dialect";
import {
  ACTIVITY,
  commandEnd,
  commandStart,
  editOf,
  lifecycle,
  serverCall,
  tasksOf,
  toolOf,
} from "../happenings";

const TAKES_CONTEXT = ["SessionStart", "PostToolUse"];

export const cursor: Dialect = {
  reportsLate: true,
  projectVariable: "CURSOR_PROJECT_DIR",
  roots: (payload) => payload.strings("workspace_roots").map(withoutDriveSlash),
  memory: ["AGENTS.md", "CLAUDE.md", ".cursorrules", ".cursor/rules/*.mdc", ".cursor/rules/*.md"],
  notes: ["plans", "projects"],

  read(call) {
    const { payload } = call;
    const event = capitalised(call.event);
    const isShell = toolOf(payload).name === "Shell";
    switch (event) {
      case "BeforeSubmitPrompt":
        return { kind: "prompt", prompt: payload.text("prompt") };
      case "AfterAgentResponse": {
        const message = payload.text("text");
        return message === undefined ? ACTIVITY : { kind: "response", message };
      }
      case "AfterFileEdit":
        return editOf(call, payload);
      // It comes only through Claude's configuration.
      case "PreToolUse":
        return isShell ? commandStart(call) : ACTIVITY;
      case "PostToolUse":
        return isShell
          ? commandEnd(call, payload.object("tool_output").number("exitCode", "exit_code"))
          : afterTool(call);
      case "PostToolUseFailure":
        return isShell ? commandEnd(call, undefined) : ACTIVITY;
      default:
        return lifecycle({ ...call, event });
    }
  },

  contextReply: ({ event }) =>
    TAKES_CONTEXT.includes(capitalised(event)) ? (context) => ({ additional_context: context }) : undefined,
};

/** On Windows, Cursor gives the path of a URI: `/c:/project`. */
function withoutDriveSlash(path: string): string {
  return process.platform === "win32" ? path.replace(/^\/(?=[a-z]:)/i, "") : path;
}

/** Through Claude's configuration, an event may come under Claude's name for it. */
function capitalised(event: string): string {
  return event.charAt(0).toUpperCase() + event.slice(1);
}

function afterTool(call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  if (name === "Write" || name === "Delete") return editOf(call, input);
  // With `merge`, the list holds only the items that changed.
  const isWholeList = name === "TodoWrite" && !input.isTrue("merge");
  return isWholeList ? tasksOf(input.objects("todos"), "content") : serverCall("tool-end", call);
}
