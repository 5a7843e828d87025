// The parts of payloads that several agents spell alike.
import { resolve } from "node:path";
import type { Task } from "../../model/session-state";
import type { Happening, HookCall } from "./dialect";
import type { Payload } from "./payload";

const MAX_PATHS = 200;
const MAX_PATH_LENGTH = 4096;
const MAX_TASKS = 500;
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const PATH_FIELDS = ["file_path", "filePath", "notebook_path", "path"];

const STATUSES = new Map<string, Task["status"]>([
  ["pending", "pending"],
  ["not-started", "pending"],
  ["blocked", "pending"],
  ["in_progress", "in_progress"],
  ["in-progress", "in_progress"],
  ["completed", "completed"],
  ["cancelled", "cancelled"],
]);

export const ACTIVITY: Happening = { kind: "activity" };

/** The events that Claude Code named, and that the others took over. */
export function lifecycle({ event, payload }: HookCall): Happening | undefined {
  switch (event) {
    case "SessionStart":
      return { kind: "session-start", source: sourceOf(payload) };
    case "SessionEnd":
      return { kind: "session-end" };
    case "UserPromptSubmit":
      return { kind: "prompt", prompt: payload.text("prompt") };
    case "Stop":
    case "StopFailure":
    case "Interrupt":
      return { kind: "turn-end", message: payload.text("last_assistant_message") };
    case "SubagentStart":
    case "SubagentStop":
      return {
        kind: event === "SubagentStart" ? "subagent-start" : "subagent-end",
        name: payload.line("agent_type", "subagent_type", "agent_name"),
      };
    case "PreCompact":
      return { kind: "compact" };
    default:
      return undefined;
  }
}

function sourceOf(payload: Payload): "new" | "resume" | "compact" {
  const source = payload.string("source");
  if (source === "compact") return source;
  return source === "resume" || source === "fork" ? "resume" : "new";
}

export function toolOf(payload: Payload): { name: string; input: Payload } {
  return { name: payload.string("tool_name") ?? "", input: payload.object("tool_input") };
}

export function commandStart(call: HookCall): Happening {
  const shell = shellOf(call);
  return shell ? { kind: "command-start", ...shell } : ACTIVITY;
}

/** An exit code that cannot be known is left out: a guess would record a false pass. */
export function commandEnd(call: HookCall, exitCode: number | undefined): Happening {
  const shell = shellOf(call);
  if (!shell) return ACTIVITY;
  const duration = call.payload.number("duration_ms", "duration");
  return {
    kind: "command-end",
    ...shell,
    exitCode: exitCode !== undefined && Number.isSafeInteger(exitCode) ? exitCode : null,
    durationMs: duration !== undefined && duration >= 0 ? duration : undefined,
  };
}

export function numberIn(text: string | undefined, pattern: RegExp): number | undefined {
  const digits = pattern.exec(text ?? "")?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function shellOf({ payload, directory }: HookCall): { command: string; directory: string } | undefined {
  const { input } = toolOf(payload);
  const command = input.text("command");
  if (command === undefined) return undefined;
  return {
    command,
    directory: resolve(directory, input.string("working_directory", "workdir", "dir_path") ?? "."),
  };
}

/** The files that an edit tool's input names. */
export function editOf({ directory }: HookCall, ...inputs: Payload[]): Happening {
  return edit(
    directory,
    inputs.flatMap((input) => input.string(...PATH_FIELDS) ?? []),
  );
}

export function patchOf({ payload, directory }: HookCall): Happening {
  const patch = toolOf(payload).input.string("command", "input", "patch") ?? payload.string("tool_input");
  return edit(
    directory,
    Array.from(patch?.matchAll(PATCHED_FILE) ?? [], ([, path = ""]) => path.trim()),
  );
}

function edit(directory: string, named: string[]): Happening {
  const paths = [...new Set(named.map((path) => resolve(directory, path)))]
    .filter((path) => path.length <= MAX_PATH_LENGTH && !path.includes("\0"))
    .slice(0, MAX_PATHS);
  return paths.length > 0 ? { kind: "edit", paths } : ACTIVITY;
}

export function statusOf(task: Payload): Task["status"] | undefined {
  return STATUSES.get(task.string("status") ?? "");
}

/** A whole todo list. One that is absent must not pass for an empty one. */
export function tasksOf(list: Payload[] | undefined, titleField: string): Happening {
  if (!list) return ACTIVITY;
  const tasks = list.slice(0, MAX_TASKS).flatMap((task) => {
    const title = task.line(titleField);
    return title === undefined ? [] : { id: task.line("id"), title, status: statusOf(task) ?? "pending" };
  });
  return { kind: "tasks", tasks };
}
