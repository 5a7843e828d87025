// Checkpoints around a command, and the result of a test or a build on the checkpoint of that state.
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { isOn } from "../../model/config";
import type { CommandRun } from "../../model/command-run";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import type { SaveResult } from "../../model/results";
import { isContent } from "../../model/tree";
import { decidingCheck, type Check } from "../../model/workflow";
import { readConfig } from "../../store/directory/config-file";
import { unlessDamaged } from "../../store/objects/object-reader";
import { judgeRun, withCheck, type Ending } from "../../workflow/checks";
import { classifyCommand } from "../../workflow/commands/classify";
import { writtenSince } from "../../workspace/scan/written-since";
import type { Engine } from "../engine";
import { syncPlan } from "./plan-sync";
import { withRecorder, type Recorder } from "./recorder";
import type { CheckpointRecord } from "../../store/journal/records";
import { pathInFolder } from "../../workspace/folder-path";
import { isSettled } from "../lookup/folder-state";

export async function commandStarted(
  engine: Engine,
  input: ParsedInputOf<"commandStarted">,
  activity: Activity,
): Promise<{ run: CommandRun; saved: SaveResult } | { run: null }> {
  const { store } = engine;
  const config = readConfig(store);
  const { text, isRisky, check, unreliable } = classifyCommand(input.command, config, {
    isCheck: input.check,
  });
  const kind = input.check || isOn(config, "auto.checks") ? check : null;
  const directory = pathInFolder(engine.fs, engine.folder, input.directory);
  const { startedAt } = input;
  const isWanted = (isRisky && isOn(config, "auto.commands")) || kind !== null;
  if (startedAt !== undefined && (!isWanted || directory === undefined || !isSettled(store)))
    return { run: null };

  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    await syncPlan(recorder);
    // A command that is already running may have done its work before the scan, and the label must not hide that.
    const { tree } = await recorder.checkpoint({
      type: "step",
      label: `${startedAt === undefined ? "Before" : "While running"}: ${text}`,
    });
    const run = {
      text,
      kind,
      unreliable,
      directory: directory === undefined ? input.directory : directory || ".",
      tree,
      startedAt: startedAt ?? Date.now(),
    };
    return { run, saved: await recorder.result() };
  });
}

export function commandEnded(
  engine: Engine,
  input: ParsedInputOf<"commandEnded">,
  activity: Activity,
): Promise<OutputOf<"commandEnded">> {
  const { run, exitCode, endedAt } = input;
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    if (recorder.isPaused) return { ...(await recorder.result({ paused: true })), check: null };
    await syncPlan(recorder);
    const saved = await recorder.checkpoint({ type: "step", label: `After: ${run.text}` });
    const result = await recorder.result();
    const recorded = recordCheck(recorder, saved, run, { exitCode, endedAt });
    if (!recorded) return { ...result, check: null };
    const { checks, check } = recorded;
    return { ...result, checkpoint: { ...result.checkpoint, checks, check: decidingCheck(checks) }, check };
  });
}

/** `saved` is the checkpoint of the folder as the command left it. `undefined` if the command is no check. */
export function recordCheck(
  recorder: Recorder,
  saved: CheckpointRecord,
  run: CommandRun,
  ending: Omit<Ending, "changed">,
): { check: Check; checks: Check[] } | undefined {
  if (!run.kind) return undefined;
  const check = judgeRun(
    { ...run, kind: run.kind },
    { ...ending, changed: changedDuring(recorder, run, saved.tree) },
  );
  const checks = withCheck(saved.checks ?? [], check);
  recorder.record({ kind: "check", id: saved.id, checks });
  return { check, checks };
}

/** Times catch an edit that was undone again, and one made before a late first scan. Trees catch a deletion. */
function changedDuring(
  { engine, trees }: Recorder,
  run: CommandRun,
  tree: string | null,
): string[] | undefined {
  const diff = unlessDamaged(() => diffTrees(trees, run.tree ?? tree ?? undefined, tree ?? undefined));
  const edited = diff?.edits
    .filter(({ before, after }) => isContent(before) || isContent(after))
    .map(({ path }) => path);
  // File times are finer than the clock that `startedAt` came from.
  return edited && [...new Set([...edited, ...writtenSince(engine.scanner.lastScan, run.startedAt + 1)])];
}
