// Checkpoints around a command, and the result of a test or a build on the checkpoint of that state.
import { isAbsolute, relative, sep } from "node:path";
import { diffTrees } from "../history/tree-diff";
import type { Activity } from "../model/activity";
import { isOn } from "../model/config";
import type { CommandRun, OutputOf, ParsedInputOf } from "../model/operations";
import type { SaveResult } from "../model/results";
import { isContent } from "../model/tree";
import { decidingCheck } from "../model/workflow";
import { readConfig } from "../store/config-file";
import { unlessDamaged } from "../store/object-reader";
import { judgeRun, withCheck } from "../workflow/checks";
import { classifyCommand } from "../workflow/commands/classify";
import { writtenSince } from "../workspace/scan/written-since";
import type { Engine } from "./engine";
import { syncPlan } from "./session/plan-sync";
import { inSession, type Session } from "./session/session";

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
  const directory = directoryIn(engine, input.directory);
  const { startedAt } = input;
  const isWanted = (isRisky && isOn(config, "auto.commands")) || kind !== null;
  if (startedAt !== undefined && (!isWanted || directory === undefined || store.ledger.intent))
    return { run: null };

  return inSession(engine, activity, { saves: true }, async (session) => {
    await syncPlan(session);
    // A command that is already running may have done its work before the scan, and the label must not hide that.
    const { tree } = await session.checkpoint({
      type: "step",
      label: `${startedAt === undefined ? "Before" : "While running"}: ${text}`,
    });
    const run = {
      text,
      kind,
      unreliable,
      directory: directory ?? input.directory,
      tree,
      startedAt: startedAt ?? Date.now(),
    };
    return { run, saved: await session.result() };
  });
}

export function commandEnded(
  engine: Engine,
  input: ParsedInputOf<"commandEnded">,
  activity: Activity,
): Promise<OutputOf<"commandEnded">> {
  const { run, exitCode, endedAt } = input;
  return inSession(engine, activity, { saves: true }, async (session) => {
    if (session.isPaused) return { ...(await session.result({ paused: true })), check: null };
    await syncPlan(session);
    const { id, checks = [], tree } = await session.checkpoint({ type: "step", label: `After: ${run.text}` });
    const result = { ...(await session.result()), check: null };
    if (run.kind) {
      const check = judgeRun(
        { ...run, kind: run.kind },
        { exitCode, endedAt, changed: changedDuring(session, run, tree) },
      );
      const all = withCheck(checks, check);
      session.record({ kind: "check", id, checks: all });
      return {
        ...result,
        checkpoint: { ...result.checkpoint, checks: all, check: decidingCheck(all) },
        check,
      };
    }
    return result;
  });
}

/** Times catch an edit that was undone again, and one made before a late first scan. Trees catch a deletion. */
function changedDuring(
  { engine, trees }: Session,
  run: CommandRun,
  tree: string | null,
): string[] | undefined {
  const diff = unlessDamaged(() => diffTrees(trees, run.tree ?? undefined, tree ?? undefined));
  const edited = diff?.edits
    .filter(({ before, after }) => isContent(before) || isContent(after))
    .map(({ path }) => path);
  // File times are finer than the clock that `startedAt` came from.
  return edited && [...new Set([...edited, ...writtenSince(engine.scanner.lastScan, run.startedAt + 1)])];
}

/** `undefined` outside the folder. */
function directoryIn({ fs, folder }: Engine, directory: string): string | undefined {
  const way = relative(folder, fs.stat(directory) ? fs.realpath(directory) : directory);
  return way.split(sep)[0] === ".." || isAbsolute(way) ? undefined : way.split(sep).join("/") || ".";
}
