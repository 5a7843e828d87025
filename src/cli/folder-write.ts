// The steps that every command that writes to the folder shares: plan, ask, apply, report.
import { Option } from "commander";
import { hasCode } from "../model/errors";
import type { Outcome } from "../model/results";
import { confirmPlan } from "./confirmation";
import type { Report } from "./report";
import { EXIT, exitCodeAfterSkipping } from "./exit-codes";
import type { Invocation } from "./invocation";
import { includeLines } from "./text/coverage";
import { styled } from "./text/line";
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
  call(stage: { stage: "preview" | "apply"; approved?: string[] }): Promise<Outcome>;
}

export async function writeFolder(
  invocation: Invocation,
  { dryRun }: WriteOptions,
  write: FolderWrite,
): Promise<Report> {
  if (dryRun) return reportOn(invocation, await write.call({ stage: "preview" }), write);
  if (invocation.options.yes) return apply(invocation, write);

  for (;;) {
    const plan = await write.call({ stage: "preview" });
    if (plan.conflicts.length > 0) return reportOn(invocation, plan, write);
    if (!write.isHarmless?.(plan))
      await confirmPlan(invocation, { plan, text: planLines(plan, write.wording) });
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
  const outcome = await write.call({ stage: "apply", approved: approved?.approval });
  if (outcome.conflicts.length > 0) return reportOn(invocation, outcome, write);
  const shown = approved && !write.isHarmless?.(approved) ? approved.warnings : [];
  const seen = new Set(shown.map(({ message }) => message));
  if (!invocation.options.json) {
    await invocation.stderr.writeLines(
      warningLines(outcome.warnings.filter(({ message }) => !seen.has(message))),
    );
  }
  return {
    json: outcome,
    text: [...resultLines(outcome, write.wording), ...includeLines(outcome.skipped, invocation.spell)],
    exitCode: exitCodeAfterSkipping(outcome.skipped),
  };
}

/** For a plan that was not applied. It exits as applying it would. */
function reportOn({ spell }: Invocation, plan: Outcome, { wording }: FolderWrite): Report {
  const exitCode = plan.conflicts.length > 0 ? EXIT.decision : exitCodeAfterSkipping(plan.skipped);
  return { json: plan, text: [...planLines(plan, wording), ...includeLines(plan.skipped, spell)], exitCode };
}
