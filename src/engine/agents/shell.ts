// An agent's shell commands: the boundaries around each, and the result of a test or a build.
import type { AgentEvent } from "../../model/agent-event";
import type { CommandRun } from "../../model/command-run";
import { isOn } from "../../model/config";
import { classifyCommand } from "../../workflow/commands/classify";
import { pathInFolder } from "../../workspace/folder-path";
import { recordCheck } from "../record/commands";
import type { HookCall } from "./hook-call";
import { endCall, keyOfCall, startCall } from "./tool-calls";

type What<Kind> = Extract<AgentEvent["what"], { kind: Kind }>;

const MAX_OPEN_RUNS = 8;

export async function commandStart(call: HookCall, what: What<"command-start">): Promise<void> {
  const { record } = call;
  const { brief, run } = describe(call, what);
  const saved = await startCall(call, {
    name: what.command,
    label: `Before: ${brief}`,
    isCheck: run.kind !== null,
  });
  if (!saved || !run.kind) return;
  const key = keyOfCall(call, what.command);
  const started = { key, run: { ...run, tree: saved.tree, startedAt: Date.now() } };
  record.runs = [...record.runs.filter((each) => each.key !== key), started].slice(-MAX_OPEN_RUNS);
}

export async function commandEnd(call: HookCall, what: What<"command-end">): Promise<void> {
  const { record, recorder } = call;
  const endedAt = Date.now();
  const { brief, leavesRunning, ranGit, run: described } = describe(call, what);
  const started = record.runs.find(({ key }) => key === keyOfCall(call, what.command));
  record.runs = record.runs.filter((each) => each !== started);
  // With no event at its start, it began after the session's last event at the earliest.
  const startedAt = Math.max(call.lastHeardAt, endedAt - (what.durationMs ?? Infinity));
  const run = started?.run ?? { ...described, tree: null, startedAt };
  const saved = await endCall(
    call,
    { name: what.command, label: `After: ${brief}`, isCheck: described.kind !== null },
    { durationMs: what.durationMs, isRunning: what.isRunning || leavesRunning, ranGit },
  );
  if (saved)
    recordCheck(recorder, saved, run, { exitCode: what.exitCode, endedAt, durationMs: what.durationMs });
}

function describe(
  { recorder }: HookCall,
  what: What<"command-start" | "command-end">,
): { brief: string; leavesRunning: boolean; ranGit: boolean; run: Omit<CommandRun, "tree" | "startedAt"> } {
  const { engine, config } = recorder;
  const { text, program, isRisky, leavesRunning, ranGit, check, unreliable } = classifyCommand(
    what.command,
    config,
    what,
  );
  const inside = pathInFolder(engine.fs, engine.folder, what.directory);
  const kind = inside !== undefined && isOn(config, "auto.checks") ? check : null;
  return {
    // Any other command's arguments may be the very text that it writes into a private file.
    brief: (isRisky && isOn(config, "auto.commands")) || kind ? text : program,
    leavesRunning,
    ranGit,
    run: { text, kind, unreliable, directory: inside || "." },
  };
}
