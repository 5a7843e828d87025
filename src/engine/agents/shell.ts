// An agent's shell commands: a checkpoint before a risky one, and the result of a test or a build.
import type { AgentEvent } from "../../model/agent-event";
import type { CommandRun } from "../../model/command-run";
import { isOn } from "../../model/config";
import { hashOf } from "../../store/encoding/hashing";
import { classifyCommand } from "../../workflow/commands/classify";
import { pathInFolder } from "../../workspace/folder-path";
import { recordCheck } from "../record/commands";
import type { HookCall } from "./hook-call";

type What<Kind> = Extract<AgentEvent["what"], { kind: Kind }>;

const MAX_OPEN_RUNS = 8;

export async function commandStart(call: HookCall, what: What<"command-start">): Promise<void> {
  const { record } = call;
  const { isRisky, run } = describe(call, what);
  if (!isRisky && !run.kind) return;
  call.update();
  const saved = await call.checkpoint({ label: `Before: ${run.text}` });
  if (!saved || !run.kind) return;
  const key = keyOf(call, what);
  const started = { key, run: { ...run, tree: saved.tree, startedAt: Date.now() } };
  record.runs = [...record.runs.filter((each) => each.key !== key), started].slice(-MAX_OPEN_RUNS);
}

export async function commandEnd(call: HookCall, what: What<"command-end">): Promise<void> {
  const { record, recorder } = call;
  const endedAt = Date.now();
  const { run: described } = describe(call, what);
  if (!described.kind) return;
  const started = record.runs.find(({ key }) => key === keyOf(call, what));
  record.runs = record.runs.filter((each) => each !== started);
  // With no event at its start, it began after the session's last event at the earliest.
  const startedAt = Math.max(call.lastHeardAt, endedAt - (what.durationMs ?? Infinity));
  const run = started?.run ?? { ...described, tree: null, startedAt };
  call.update();
  const saved = await call.checkpoint({ label: `After: ${run.text}` });
  if (saved)
    recordCheck(recorder, saved, run, { exitCode: what.exitCode, endedAt, durationMs: what.durationMs });
}

function describe(
  { recorder }: HookCall,
  what: What<"command-start" | "command-end">,
): { isRisky: boolean; run: Omit<CommandRun, "tree" | "startedAt"> } {
  const { engine, config } = recorder;
  const { text, isRisky, check, unreliable } = classifyCommand(what.command, config);
  const inside = pathInFolder(engine.fs, engine.folder, what.directory);
  const kind = inside !== undefined && isOn(config, "auto.checks") ? check : null;
  return {
    isRisky: isRisky && isOn(config, "auto.commands"),
    run: { text, kind, unreliable, directory: inside || "." },
  };
}

function keyOf({ event }: HookCall, { command }: { command: string }): string {
  return hashOf(event.id ?? command).slice(0, 12);
}
