// The steps that every command that writes to the folder shares: plan, ask, apply, report.
import { Option } from "commander";
import { isMissed } from "../model/checkpoint";
import type { InputOf } from "../model/operations";
import type { Outcome } from "../model/results";
import { runWrite } from "../service/tasks/run-write";
import { confirmPlan } from "./confirmation";
import type { Invocation } from "./invocation";
import { EXIT, exitCodeAfterSkipping, type Report } from "./report";
import { includeLines } from "./text/coverage";
import { styled, type Line } from "./text/line";
import { planLines, resultLines, type WriteWording } from "./text/outcome";
import { warningLines } from "./text/session";

export interface WriteOptions {
  dryRun?: boolean;
}

export const DRY_RUN = new Option("--dry-run", "show the plan and change nothing");

const PLAN_CHANGED = "The folder changed in the meantime, and so did the plan.";

export interface FolderWrite {
  wording: WriteWording;
  /** It writes only to an empty directory, so there is nothing to ask. */
  isHarmless?: boolean;
  /** Shown under a plan: another command that may be the one that was meant. */
  alternative?(plan: Outcome): Promise<string | undefined>;
  /** `source` is the checkpoint that a preview showed: see `WriteCall`. */
  call(stage: InputOf<"undo">, source?: string): Promise<Outcome>;
}

export async function writeFolder(
  invocation: Invocation,
  { dryRun }: WriteOptions,
  write: FolderWrite,
): Promise<Report> {
  if (dryRun) return reportOn(invocation, await write.call({ stage: "preview" }), write);
  // --yes agrees to any plan in advance, so a preview would only cost time.
  if (invocation.options.yes || write.isHarmless)
    return reportOnResult(invocation, await write.call({ stage: "apply" }), write);

  let shown: Outcome | undefined;
  const outcome = await runWrite(
    (stage, _options, source) => write.call(stage, source),
    async (plan, hasChanged) => {
      if (hasChanged) await invocation.stderr.writeLines([styled("yellow", PLAN_CHANGED)]);
      await confirmPlan(invocation, { plan, text: await proposalLines(invocation, plan, write) });
      shown = plan;
    },
  );
  return reportOnResult(invocation, outcome, write, shown);
}

/** It does not repeat what the `shown` plan said. */
async function reportOnResult(
  invocation: Invocation,
  outcome: Outcome,
  write: FolderWrite,
  shown?: Outcome,
): Promise<Report> {
  if (outcome.conflicts.length > 0) return reportOn(invocation, outcome, write);
  const seen = new Set(shown?.warnings.map(({ message }) => message));
  const listed = new Set(shown?.skipped.map(({ path }) => path));
  const skipped = outcome.skipped.filter((each) => isMissed(each) || !listed.has(each.path));
  if (!invocation.options.json) {
    await invocation.stderr.writeLines(
      warningLines(outcome.warnings.filter(({ message }) => !seen.has(message))),
    );
  }
  return {
    json: outcome,
    text: [
      ...resultLines({ ...outcome, skipped }, write.wording, invocation.spell),
      ...includeLines(outcome.skipped, invocation.spell),
    ],
    exitCode: exitCodeAfterSkipping(outcome.skipped),
  };
}

/** For a plan that was not applied. It exits as applying it would. */
async function reportOn(invocation: Invocation, plan: Outcome, write: FolderWrite): Promise<Report> {
  const exitCode = plan.conflicts.length > 0 ? EXIT.decision : exitCodeAfterSkipping(plan.skipped);
  const text = await proposalLines(invocation, plan, write);
  return { json: plan, text: [...text, ...includeLines(plan.skipped, invocation.spell)], exitCode };
}

async function proposalLines({ spell }: Invocation, plan: Outcome, write: FolderWrite): Promise<Line[]> {
  const alternative = await write.alternative?.(plan);
  return [...planLines(plan, write.wording, spell), ...(alternative ? [alternative] : [])];
}
