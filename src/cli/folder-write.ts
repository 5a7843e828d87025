// The steps that every command that writes to the folder shares: plan, ask, apply, report.
import { Option } from "commander";
import { isMissed } from "../model/checkpoint";
import { hasCode } from "../model/errors";
import type { Outcome } from "../model/results";
import { confirmPlan } from "./confirmation";
import type { Report } from "./report";
import { EXIT, exitCodeAfterSkipping } from "./exit-codes";
import type { Invocation } from "./invocation";
import { includeLines } from "./text/coverage";
import { styled, type Line } from "./text/line";
import { planLines, resultLines, type WriteWording } from "./text/outcome";
import { warningLines } from "./text/session";

export interface WriteOptions {
  dryRun?: boolean;
}

export const DRY_RUN = new Option("--dry-run", "show the plan and change nothing");

export interface FolderWrite {
  wording: WriteWording;
  /** Such a plan is applied without a question. */
  isHarmless?(plan: Outcome): boolean;
  /** Shown under a plan: another command that may be the one that was meant. */
  alternative?(plan: Outcome): Promise<string | undefined>;
  /** Once a plan has been shown, its source is the checkpoint meant, even if `latest` moves while the question waits. */
  call(stage: { stage: "preview" | "apply"; approved?: string[] }, shownSource?: string): Promise<Outcome>;
}

export async function writeFolder(
  invocation: Invocation,
  { dryRun }: WriteOptions,
  write: FolderWrite,
): Promise<Report> {
  if (dryRun) return reportOn(invocation, await write.call({ stage: "preview" }), write);
  if (invocation.options.yes) return apply(invocation, write);

  for (let shownSource: string | undefined; ;) {
    const plan = await write.call({ stage: "preview" }, shownSource);
    shownSource = plan.source.id;
    if (plan.conflicts.length > 0) return reportOn(invocation, plan, write);
    if (!write.isHarmless?.(plan))
      await confirmPlan(invocation, { plan, text: await proposalLines(invocation, plan, write) });
    try {
      return await apply(invocation, write, plan);
    } catch (error) {
      if (!hasCode(error, "PLAN_CHANGED")) throw error;
      await invocation.stderr.writeLines([
        styled("yellow", "The folder changed in the meantime, and so did the plan."),
      ]);
    }
  }
}

async function apply(invocation: Invocation, write: FolderWrite, approved?: Outcome): Promise<Report> {
  const outcome = await write.call({ stage: "apply", approved: approved?.approval }, approved?.source.id);
  if (outcome.conflicts.length > 0) return reportOn(invocation, outcome, write);
  const shown = approved && !write.isHarmless?.(approved) ? approved : undefined;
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
