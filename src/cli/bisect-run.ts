// Runs a bisect's commands on this terminal, and lets no signal come between it and putting the folder back.
import { CheckpointError } from "../model/errors";
import type { BisectResult } from "../model/travel";
import { plural } from "../model/wording";
import { bisect } from "../service/tasks/bisect";
import type { Invocation } from "./invocation";
import { ENDING_SIGNALS, runChild, SHELL_CODES, type Ending } from "./terminal/child-command";
import { styled, type Line } from "./text/line";
import { titleOfWork } from "./text/session";

const VERDICT_STYLES = { good: "green", bad: "red", skip: "yellow" } as const;

export interface BisectCommands {
  good: string;
  bad: string | undefined;
  program: string;
  args: string[];
  setup: string | undefined;
}

export async function runBisect(
  invocation: Invocation,
  { good, bad, program, args, setup }: BisectCommands,
): Promise<BisectResult> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const signal = AbortSignal.any([stopping.signal, invocation.signal]);
  const say = (line: Line): Promise<void> => invocation.stderr.writeLines([line]);
  let probed = "";

  async function run(command: { program: string; args: string[]; shell?: true }): Promise<Ending> {
    const ending = await runChild({
      ...command,
      directory: invocation.folder,
      keepStdoutClear: invocation.options.json,
      stop: signal,
    });
    // A terminal's Ctrl-C may reach the command first. That is no verdict.
    if (ending.signal === "SIGINT") stop();
    return ending;
  }

  async function test(): Promise<number> {
    const { exitCode, problem } = await run({ program, args });
    if (problem === undefined) return exitCode;
    throw new CheckpointError(
      "BISECT_FAILED",
      `${problem} The bisect stopped at ${probed}.`,
      "No shell is used: name one with sh -c '...'. Keep a script that old states lack outside the folder.",
    );
  }

  async function setUp(line: string): Promise<number> {
    await say(styled("dim", `A lockfile changed, so running: ${line}`));
    const { exitCode } = await run({ program: line, args: [], shell: true });
    if (exitCode !== SHELL_CODES.notFound && exitCode !== SHELL_CODES.notRunnable) return exitCode;
    throw new CheckpointError(
      "BISECT_FAILED",
      `The setup command could not be started (exit ${exitCode}).`,
      "Check the command after --setup.",
    );
  }

  for (const name of ENDING_SIGNALS) process.on(name, stop);
  try {
    return await bisect({
      good,
      bad,
      signal,
      call: (name, input) => invocation.callAcrossRestarts(name, input, { isCancellable: false }),
      test,
      setup: setup === undefined ? undefined : () => setUp(setup),
      onProbe(checkpoint, runsLeft) {
        probed = checkpoint.shortId;
        const left = runsLeft > 0 ? `about ${plural(runsLeft, "run")} left` : "checking an end";
        return say(["Trying ", styled("cyan", probed), `  ${titleOfWork(checkpoint)} (${left})`]);
      },
      onVerdict: ({ shortId }, verdict) => say([`${shortId}: `, styled(VERDICT_STYLES[verdict], verdict)]),
    });
  } finally {
    for (const name of ENDING_SIGNALS) process.off(name, stop);
  }
}
