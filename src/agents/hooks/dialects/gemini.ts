import { basename, dirname, join } from "node:path";
import { isInside } from "../../../service/stores/places";
import { latestEntry } from "../agent-log";
import { nestedReply, type Dialect, type Facts, type Happening, type HookCall } from "../dialect";
import {
  around,
  commandEnd,
  commandStart,
  editOf,
  lifecycle,
  logOf,
  numberIn,
  serverCall,
  tasksOf,
  toolOf,
} from "../happenings";
import { namesIn } from "../memory";
import { shortenText, type Payload } from "../payload";
import { readPlan } from "../plan-file";

const EDITS = ["write_file", "replace"];
/** Not `SessionStart`: a resumed conversation drops that context, and a run with no terminal puts it in the prompt. */
const TAKES_CONTEXT = ["BeforeAgent", "AfterTool"];
/** What Gemini adds to the user's words: other hooks' context before them, and the files named with `@` after them. */
const ADDED_TO_PROMPT =
  /^<hook_context>[^]*?<\/hook_context>\n\n|\n--- Content from referenced files ---[^]*/g;
const NO_REPLY = "[no response text]";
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
        return {
          kind: "prompt",
          prompt: shortenText(payload.string("prompt")?.replace(ADDED_TO_PROMPT, "")),
        };
      case "AfterAgent":
        return { kind: "turn-end", message: closingMessage(payload) };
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

  facts(call): Facts {
    const { event, payload } = call;
    const transcript = mainLog(payload);
    const model = event === "AfterAgent" ? lastReply(payload)?.line("model") : undefined;
    return { transcript, model, planMode: planModeShownBy(call) };
  },

  contextReply: ({ event }) => (TAKES_CONTEXT.includes(event) ? nestedReply(event) : undefined),
};

/**
 * On resume Gemini starts a second log for the session, and names that until it has loaded the first. The names
 * differ only in the time, so the first sorts first. They end in the start of the id, which is unique only if the
 * user did not choose it.
 */
function mainLog(payload: Payload): string | undefined {
  const named = logOf(payload);
  const ending = /-[\da-f]{8}\.jsonl$/.exec(named ?? "")?.[0];
  if (named === undefined || ending === undefined) return named;
  const first = namesIn(dirname(named)).find((name) => name.startsWith("session-") && name.endsWith(ending));
  return first === undefined ? named : join(dirname(named), first);
}

function lastReply(payload: Payload): Payload | undefined {
  return latestEntry(mainLog(payload), '"gemini"', (entry) => entry.string("type") === "gemini");
}

/** The payload joins all that the model said during the turn. */
function closingMessage(payload: Payload): string | undefined {
  const whole = payload.string("prompt_response");
  const last = lastReply(payload)?.string("content");
  if (whole === NO_REPLY) return undefined;
  return shortenText(last !== undefined && whole?.trimEnd().endsWith(last.trimEnd()) ? last : whole);
}

/** Neither a hook nor the log says when the user changes the mode. But plan mode writes plans, and nothing else. */
function planModeShownBy({ event, payload, environment }: HookCall): boolean | undefined {
  const { name } = toolOf(payload);
  const { GEMINI_PLANS_DIR: plans } = environment;
  const written = payload.object("tool_response").object("returnDisplay").string("filePath");
  if (event !== "AfterTool" || !EDITS.includes(name) || !plans || written === undefined) return undefined;
  return isInside(written, plans);
}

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
      return { kind: "plan-mode", isOn: !isApproved, plan: readPlan(planPath(input, call.environment)) };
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
function planPath(input: Payload, { GEMINI_PLANS_DIR: plans }: NodeJS.ProcessEnv): string | undefined {
  const name = input.string("plan_filename", "plan_path");
  return plans && name !== undefined ? join(plans, basename(name)) : undefined;
}
