// The steps that every command that writes to the folder shares: plan, ask, apply, report.
import { Option } from "commander";
import { CheckpointError, hasCode } from "../model/errors";
import type { Outcome } from "../model/results";
import type { Report } from "./report";
import { EXIT, exitCodeAfterSkipping } from "./exit-codes";
import type { Invocation } from "./invocation";
import { askYesOrNo, canAsk } from "./terminal/question";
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
    await confirm(invocation, plan, write);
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

async function confirm(
  { stderr, options, signal }: Invocation,
  plan: Outcome,
  write: FolderWrite,
): Promise<void> {
  const asking = canAsk(stderr);
  if (asking || !options.json) await stderr.writeLines(planLines(plan, write.wording));
  if (asking && (await askYesOrNo("Go ahead?", stderr, signal))) return;
  const [message, hint] = asking
    ? [
        "The plan was not approved, so nothing was changed.",
        "Run the command again and answer y to apply it.",
      ]
    : [
        "This writes to the folder and there is no terminal to ask on, so nothing was changed.",
        "Add --yes to apply the plan.",
      ];
  throw new CheckpointError("CONFIRMATION_REQUIRED", message, hint, { plan });
}

async function apply(invocation: Invocation, write: FolderWrite, approved?: Outcome): Promise<Report> {
  const outcome = await write.call({ stage: "apply", approved: approved?.approval });
  if (outcome.conflicts.length > 0) return reportOn(invocation, outcome, write);
  const seen = new Set(approved?.warnings.map(({ message }) => message));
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
