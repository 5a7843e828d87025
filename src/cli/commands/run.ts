import { resolve } from "node:path";
import { Option } from "commander";
import { Activity } from "../../model/activity";
import { isFailure } from "../../model/checkpoint";
import { toCheckpointError, warning } from "../../model/errors";
import type { CommandRun } from "../../model/command-run";
import type { SaveResult } from "../../model/results";
import type { CommandDefinition } from "../command";
import { failureReport, usageError } from "../failure";
import type { Invocation } from "../invocation";
import { runChild } from "../terminal/child-command";
import { describeCheck } from "../text/check";
import { fields } from "../text/layout";
import type { Line } from "../text/line";
import { skippedLines } from "../text/paths";
import { saveHeadline, warningLines } from "../text/session";

const NO_SHELL =
  "No shell is used. For pipes, variables or shell commands, name one: checkpoint run -- sh -c '...'";

export const run: CommandDefinition<string[], { check?: boolean }> = {
  name: "run",
  operands: "[COMMAND...]",
  usage: "[--check] -- COMMAND...",
  summary: "run a command between two checkpoints, and exit as it did",
  json: "{exitCode, signal, before, after, check, warnings}",
  details: `${NO_SHELL}\n\nExample:\n  checkpoint run --check -- npm test`,
  options: [new Option("--check", "record pass or fail, even if it does not look like a test or a build")],
  async run(invocation, operands, { check }) {
    const { program, args } = invocation.childCommand(operands, "checkpoint run -- npm test");
    const command = [program, ...args];
    const directory = resolve(invocation.options.C ?? ".");

    const started = await invocation.call("commandStarted", { command, directory, check });
    if (!started.run) throw new Error("the engine took no checkpoint before the command");
    const before = started.saved;
    await invocation.stderr.writeLines([
      ...(before.created ? savedLines(before) : []),
      ...warningLines(before.warnings),
    ]);
    new Activity({ signal: invocation.signal }).throwIfCancelled();

    invocation.ignoreCancellation();
    const { problem, ...ending } = await runChild({
      program,
      args,
      directory,
      keepStdoutClear: invocation.options.json,
    });
    const after = await saveAfter(invocation, started.run, ending.exitCode, before);
    const notStarted = problem ? failureReport(usageError(problem, NO_SHELL)).text : [];
    await invocation.stderr.writeLines([...notStarted, ...after.text]);
    return {
      json: { ...ending, before: before.checkpoint, ...after.json },
      text: [],
      exitCode: ending.exitCode,
    };
  },
};

/** The command has run by now, so a failure here must not take the place of its result. */
async function saveAfter(
  invocation: Invocation,
  commandRun: CommandRun,
  exitCode: number,
  before: SaveResult,
): Promise<{ json: object; text: Line[] }> {
  try {
    const saved = await invocation.callAcrossRestarts("commandEnded", {
      run: commandRun,
      exitCode,
      endedAt: Date.now(),
    });
    await invocation.startUpkeep();
    const { checkpoint, check } = saved;
    const fresh = saved.warnings.filter(
      ({ message }) => !before.warnings.some((old) => old.message === message),
    );
    const wayBack =
      checkpoint.id === before.checkpoint.id ? null : invocation.spell("restore", before.checkpoint.shortId);
    return {
      json: { after: checkpoint, check, warnings: [...before.warnings, ...fresh] },
      text: [
        ...savedLines(saved),
        ...fields({ Check: check && describeCheck(check), Restore: wayBack }),
        ...warningLines(fresh),
      ],
    };
  } catch (error) {
    const { message, advice } = toCheckpointError(error);
    const failed = warning("SAVE_FAILED", `Nothing was saved after the command. ${message}`, advice);
    return {
      json: { after: null, check: null, warnings: [...before.warnings, failed] },
      text: warningLines([failed]),
    };
  }
}

function savedLines(saved: SaveResult): Line[] {
  return [saveHeadline(saved), ...skippedLines(saved.skipped.filter(isFailure))];
}
