import { nestedReply, type Dialect, type Happening, type HookCall } from "../dialect";
import {
  around,
  commandEnd,
  commandStart,
  lifecycle,
  numberIn,
  patchOf,
  serverCall,
  tasksOf,
  toolOf,
} from "../happenings";
import type { Payload } from "../payload";

// Only in the header, since the command's own output follows it.
const EXIT_CODE = /^(?:(?:Chunk ID|Wall time):.*\n)*(?:Exit code:|Process exited with code) (-?\d+)\n/;
const STILL_RUNS = /^(?:(?:Chunk ID|Wall time):.*\n)*Process running with session ID/;
const TAKES_CONTEXT = ["SessionStart", "UserPromptSubmit"];

export const codex: Dialect = {
  showsMessages: true,
  memory: ["AGENTS.override.md", "AGENTS.md", "~/.codex/AGENTS.override.md", "~/.codex/AGENTS.md"],
  notes: ["memories"],

  read(call) {
    const { event } = call;
    if (event === "PreToolUse") return beforeTool(call);
    if (event === "PostToolUse") return afterTool(call);
    const happening = lifecycle(call);
    if (happening?.kind !== "turn-end") return happening;
    const plan = proposedPlan(happening.message ?? "");
    return plan ? [{ kind: "plan-mode", isOn: true, plan }, happening] : happening;
  },

  contextReply: ({ event }) => (TAKES_CONTEXT.includes(event) ? nestedReply(event) : undefined),
};

function beforeTool(call: HookCall): Happening {
  const { name } = toolOf(call.payload);
  if (name === "Bash") return commandStart(call);
  return name === "apply_patch" ? around("tool-start", patchOf(call)) : serverCall("tool-start", call);
}

function afterTool(call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  if (name === "Bash")
    return commandEnd(
      call,
      exitCodeOf(call.payload),
      STILL_RUNS.test(call.payload.string("tool_response") ?? ""),
    );
  if (name === "apply_patch") return patchOf(call);
  return name === "update_plan" ? tasksOf(input.objects("plan"), "step") : serverCall("tool-end", call);
}

function exitCodeOf(payload: Payload): number | undefined {
  const output = payload.string("tool_response");
  return output === undefined
    ? payload.object("tool_response").number("exit_code")
    : numberIn(output, EXIT_CODE);
}

/** Codex has no tool for it: the plan is a block in the answer. */
function proposedPlan(message: string): string | undefined {
  const [plan, after] = message.split(/^<proposed_plan>$/m)[1]?.split("</proposed_plan>") ?? [];
  return after === undefined ? undefined : plan?.trim();
}
