// The parts of payloads that several agents spell alike.
import { isAbsolute, resolve } from "node:path";
import type { Replacement } from "../../model/agents";
import type { Task } from "../../model/session-state";
import type { Happening, HookCall } from "./dialect";
import { readPatch } from "./patch-text";
import type { Payload } from "./payload";

const MAX_PATHS = 200;
const MAX_PATH_LENGTH = 4096;
const MAX_REPLACED = 1_000_000;
const MAX_TASKS = 500;
const PATH_FIELDS = ["file_path", "filePath", "notebook_path", "path"];
const OLD_TEXT_FIELDS = ["old_string", "oldString", "old_str"];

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
export const CONTINUE: Happening = { kind: "continue" };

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
      return {
        kind: "turn-end",
        message: payload.text("last_assistant_message"),
        isIdle: payload.objects("background_tasks")?.length === 0 || undefined,
      };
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

/** The agent's own log of the conversation. */
export function logOf(payload: Payload): string | undefined {
  const path = payload.string("transcript_path");
  return path !== undefined && isAbsolute(path) && !path.includes("\0") ? path : undefined;
}

export function toolOf(payload: Payload): { name: string; input: Payload } {
  return { name: payload.string("tool_name") ?? "", input: payload.object("tool_input") };
}

export function commandStart(call: HookCall): Happening {
  const shell = shellOf(call);
  return shell ? { kind: "command-start", ...shell } : ACTIVITY;
}

/** An exit code that cannot be known is left out: a guess would record a false pass. */
export function commandEnd(call: HookCall, exitCode: number | undefined, isRunning = false): Happening {
  const shell = shellOf(call);
  if (!shell) return ACTIVITY;
  const duration = call.payload.number("duration_ms", "duration");
  return {
    kind: "command-end",
    ...shell,
    exitCode: exitCode !== undefined && Number.isSafeInteger(exitCode) ? exitCode : null,
    durationMs: duration !== undefined && duration >= 0 ? duration : undefined,
    isRunning: isRunning || undefined,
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

/** The files that an edit tool's input names, and what it replaced if there is only one. */
export function editOf({ directory }: HookCall, ...inputs: Payload[]): Happening {
  const named = edit(
    directory,
    inputs.flatMap((input) => input.string(...PATH_FIELDS) ?? []),
  );
  if (named.kind !== "edit" || named.paths.length > 1) return named;
  const replacements = inputs
    .flatMap((input) => input.objects("edits") ?? input)
    .filter((each) => each.has(...OLD_TEXT_FIELDS))
    .map((each) => ({
      old: each.string(...OLD_TEXT_FIELDS) ?? "",
      new: each.string("new_string", "newString", "new_str") ?? "",
      all: each.isTrue("replace_all") || each.isTrue("allow_multiple") || undefined,
    }));
  return withReplacements(named, replacements);
}

function withReplacements(named: Happening, replacements: Replacement[]): Happening {
  const size = replacements.reduce((sum, each) => sum + each.old.length + each.new.length, 0);
  const isUsable = size > 0 && size <= MAX_REPLACED && replacements.length <= MAX_PATHS;
  return isUsable && named.kind === "edit" ? { ...named, replacements } : named;
}

/** The start of the edit, or its end without a write. */
export function around(kind: "tool-start" | "tool-end", edit: Happening): Happening {
  return edit.kind === "edit" ? { kind, paths: edit.paths } : ACTIVITY;
}

/** Another server's tool can write anywhere. Ours record their own writes, and one of them waits for the user. */
export function serverCall(kind: "tool-start" | "tool-end", { payload }: HookCall): Happening {
  const { name } = toolOf(payload);
  return /^mcp[_:]/i.test(name) && !/^mcp[_:]+checkpoint_/i.test(name) ? { kind } : ACTIVITY;
}

export function patchOf({ payload, directory }: HookCall): Happening {
  const patch = toolOf(payload).input.string("command", "input", "patch") ?? payload.string("tool_input");
  const { paths, replacements } = readPatch(patch ?? "");
  return withReplacements(
    edit(directory, paths),
    replacements.map(({ path = "", ...texts }) => ({ path: resolve(directory, path), ...texts })),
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
