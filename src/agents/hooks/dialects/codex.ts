import { latestEntry } from "../agent-log";
import { nestedReply, type Dialect, type Happening, type HookCall } from "../dialect";
import {
  around,
  commandEnd,
  commandStart,
  lifecycle,
  logOf,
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
    const plan = proposedPlan(call.payload);
    return plan ? [{ kind: "plan-mode", isOn: true, plan }, happening] : happening;
  },

  // Its `permission_mode` stays the same in plan mode. The mode can change only between turns.
  facts: ({ event, payload }) => ({
    planMode: event === "UserPromptSubmit" ? isPlanning(payload) : undefined,
  }),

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

/** The latest record in the log that mentions `id` and is wanted. */
function logged(
  payload: Payload,
  id: string | undefined,
  isWanted: (record: Payload) => boolean,
): Payload | undefined {
  if (id === undefined) return undefined;
  return latestEntry(logOf(payload), id, (entry) => isWanted(entry.object("payload")))?.object("payload");
}

/** Only earlier versions put it in the tool's response, which is now the command's bare output. */
function exitCodeOf(payload: Payload): number | undefined {
  const id = payload.string("tool_use_id");
  const run = logged(payload, id, (record) => record.object("item").string("id") === id)?.object("item");
  if (run) return run.number("exit_code");
  const output = payload.string("tool_response");
  return output === undefined
    ? payload.object("tool_response").number("exit_code")
    : numberIn(output, EXIT_CODE);
}

function isPlanning(payload: Payload): boolean | undefined {
  const start = logged(
    payload,
    payload.string("turn_id"),
    (record) => record.string("type") === "task_started",
  );
  return start && start.string("collaboration_mode_kind") === "plan";
}

/** The plan is a block in the model's answer, which Codex takes out of the closing message. */
function proposedPlan(payload: Payload): string | undefined {
  const isPlan = (record: Payload): boolean => record.object("item").string("type") === "Plan";
  return logged(payload, payload.string("turn_id"), isPlan)?.object("item").text("text")?.trim();
}
