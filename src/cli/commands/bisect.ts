import { Option } from "commander";
import type { Checkpoint } from "../../model/checkpoint";
import type { BisectResult } from "../../model/travel";
import { hasCode } from "../../model/errors";
import { runBisect } from "../bisect-run";
import type { CommandDefinition } from "../command";
import { ask, canAsk, confirmPlan } from "../confirmation";
import { usageError } from "../failure";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import { EXIT, type Report } from "../report";
import { bisectPlanLines, firstBadLines } from "../text/bisect";
import type { Fields } from "../text/layout";
import { isTurnsWork, warningLines } from "../text/session";
import { revertWrite } from "./revert";

const EXAMPLE = "checkpoint bisect --good passing -- npm test";

interface BisectOptions extends WriteOptions {
  good: string;
  bad?: string;
  setup?: string;
}

export const bisect: CommandDefinition<string[], BisectOptions> = {
  name: "bisect",
  operands: "[COMMAND...]",
  usage: "--good REF [options] -- COMMAND...",
  summary: "find the first checkpoint at which a command fails",
  json: "{firstBad, untested, runs, warnings}; for --dry-run, {states, expectedRuns}",
  details: `The command runs in the folder, with no shell. Exit 0 is good, 125 skips a state,\nand any other is bad. The folder is put back afterwards, also after Ctrl-C.\n\nExample:\n  ${EXAMPLE}`,
  options: [
    new Option("--good <REF>", "a checkpoint at which the command passes").makeOptionMandatory(),
    new Option("--bad <REF>", "one at which it fails (default: the folder as it is)"),
    new Option("--setup <COMMAND>", "a shell command to run whenever a lockfile changes, such as npm ci"),
    DRY_RUN,
  ],
  async run(invocation, operands, { good, bad, setup, dryRun }) {
    const { program, args } = invocation.childCommand(operands, EXAMPLE);
    if (setup?.trim() === "")
      throw usageError("The command after --setup is empty.", "Give one, or leave --setup out.");

    const states = await invocation.call("bisectStates", { good, bad });
    const plan = { states, expectedRuns: Math.max(2, Math.ceil(Math.log2(states.length - 1))) };
    const text = bisectPlanLines(plan, { command: [program, ...args], setup, folder: invocation.folder });
    if (dryRun) return { json: plan, text };
    if (!invocation.options.yes) await confirmPlan(invocation, { plan, text });

    // The ends that were shown are the ones meant, even if `latest` moved while the question waited.
    const ends = { good: states[0]?.checkpoint?.id ?? good, bad: bad && states.at(-1)?.checkpoint?.id };
    const result = await runBisect(invocation, { ...ends, program, args, setup });
    const isBack = !result.warnings.some(({ code }) => code === "NOT_RESTORED");
    const found = { json: result, text: [], exitCode: isBack ? EXIT.done : EXIT.partial };
    if (invocation.options.json) return found;
    await invocation.stderr.writeLines(warningLines(result.warnings));
    await invocation.stdout.writeLines(firstBadLines(result, nextSteps(invocation, result)));
    const isCertain = isBack && !result.isGits && result.untested.length === 0;
    return (isCertain ? await offerRevert(invocation, result.firstBad) : undefined) ?? found;
  },
};

function nextSteps(invocation: Invocation, { firstBad, lastGood, isGits }: BisectResult): Fields {
  const { shortId } = firstBad;
  return {
    Review: invocation.spell("diff", firstBad.switched ? lastGood.shortId : `${shortId}~1`, shortId),
    Revert: isGits ? null : invocation.spell("revert", shortId),
    "Revert its turn": isTurnsWork(firstBad) ? invocation.spell("revert", "--turn", shortId) : null,
  };
}

/** `undefined` when nothing was reverted. `--yes` agrees to the search, never to a revert. */
async function offerRevert(invocation: Invocation, firstBad: Checkpoint): Promise<Report | undefined> {
  const { stderr, options, signal } = invocation;
  if (options.yes || !canAsk(stderr) || signal.aborted) return undefined;
  const inTurn = isTurnsWork(firstBad);
  const question = inTurn ? "Revert it (y), or its whole turn (t)? [y/t/N]" : "Revert it? [y/N]";
  const answer = await ask(question, stderr, signal);
  const isTurn = inTurn && /^t(urn)?$/i.test(answer);
  if (!isTurn && !/^y(es)?$/i.test(answer)) return undefined;
  const what = { kind: isTurn ? "turn" : "checkpoint", ref: firstBad.id } as const;
  const write = revertWrite(invocation, what, { markers: false, keep: [], take: [], paths: [] });
  return writeFolder(invocation, {}, write).catch((error: unknown) => {
    if (hasCode(error, "CONFIRMATION_REQUIRED")) return undefined;
    throw error;
  });
}
