import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { nestedReply, type Dialect, type Happening, type HookCall } from "../dialect";
import {
  around,
  commandEnd,
  commandStart,
  editOf,
  lifecycle,
  numberIn,
  serverCall,
  tasksOf,
  toolOf,
} from "../happenings";
import type { Payload } from "../payload";

const MAX_PLAN_BYTES = 200_000;
const EDITS = ["write_file", "replace"];
const TAKES_CONTEXT = ["SessionStart", "BeforeAgent", "AfterTool"];
/** The lines that follow a finished command's own output. */
const SHELL_TRAILER =
  /(?:\n(?:Error|Exit Code|Signal|Background PIDs): .*){0,4}\nProcess Group PGID: .*(?:\n<\/\w+>)?\s*$/;

export const gemini: Dialect = {
  showsMessages: true,
  projectVariable: "GEMINI_PROJECT_DIR",
  memory: ["GEMINI.md", "~/.gemini/GEMINI.md"],
  notes: ["tmp"],

  read(call) {
    const { event, payload } = call;
    switch (event) {
      case "BeforeAgent":
        return { kind: "prompt", prompt: payload.text("prompt") };
      case "AfterAgent":
        return { kind: "turn-end", message: payload.text("prompt_response") };
      case "BeforeTool":
        return beforeTool(call);
      case "AfterTool":
        return afterTool(call);
      case "PreCompress":
        // `auto` is sent before the threshold is checked, so mostly when nothing is compressed.
        return payload.string("trigger") === "manual" ? { kind: "compact" } : undefined;
      default:
        return lifecycle(call);
    }
  },

  contextReply: ({ event }) => (TAKES_CONTEXT.includes(event) ? nestedReply(event) : undefined),
};

function beforeTool(call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  if (name === "run_shell_command") return commandStart(call);
  if (name === "invoke_agent") return { kind: "subagent-start", name: input.line("agent_name") };
  return EDITS.includes(name) ? around("tool-start", editOf(call, input)) : serverCall("tool-start", call);
}

function afterTool(call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  const response = call.payload.object("tool_response");
  const isInBackground = input.isTrue("is_background");
  if (name === "run_shell_command")
    return commandEnd(call, isInBackground ? undefined : exitCodeOf(response), isInBackground);
  if (name === "invoke_agent") return { kind: "subagent-end", name: input.line("agent_name") };
  if (EDITS.includes(name))
    return response.has("error") ? around("tool-end", editOf(call, input)) : editOf(call, input);
  if (response.has("error")) return serverCall("tool-end", call);
  switch (name) {
    case "write_todos":
      return tasksOf(input.objects("todos"), "description");
    case "enter_plan_mode":
      return { kind: "plan-mode", isOn: true };
    case "exit_plan_mode": {
      // A rejected plan returns a result too.
      const isApproved = /^Plan approved/m.test(response.string("llmContent", "returnDisplay") ?? "");
      return { kind: "plan-mode", isOn: !isApproved, plan: readPlan(input, call.environment) };
    }
    default:
      return serverCall("tool-end", call);
  }
}

/** Gemini leaves the code out when it is 0. */
function exitCodeOf(response: Payload): number | undefined {
  const trailer = SHELL_TRAILER.exec(response.string("llmContent")?.slice(-2000) ?? "")?.[0];
  if (trailer === undefined) return undefined;
  const hasFailed = response.has("error") || /^(Error|Exit Code|Signal): /m.test(trailer);
  return numberIn(trailer, /^Exit Code: (-?\d+)$/m) ?? (hasFailed ? undefined : 0);
}

/** The model chooses the name, so nothing outside Gemini's folder of plans is read. */
function readPlan(input: Payload, { GEMINI_PLANS_DIR: plans }: NodeJS.ProcessEnv): string | undefined {
  const name = input.string("plan_filename", "plan_path");
  if (!plans || name === undefined) return undefined;
  const path = join(plans, basename(name));
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_PLAN_BYTES ? readFileSync(path, "utf8") : undefined;
}
