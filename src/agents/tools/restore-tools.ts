import * as z from "zod";
import { CheckpointError } from "../../model/errors";
import { operations } from "../../model/operations";
import { summarizeOutcome } from "../../model/wording/outcome-summary";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import { clip, nameSome } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import { runWrite, type WriteCall } from "../../service/tasks/run-write";
import { cursor, paths, ref } from "./fields";
import { changeLine, field, pathText, positionLines, section, skippedLine, warningLines } from "./lines";
import { firstPage, page } from "./paging";
import { defineTool, type ToolOptions } from "./tool";

const previewing = {
  preview: z.boolean().default(false).describe("Only say what would change."),
  cursor,
};

const restoreInput = operations.restore.input.pick({ only: true }).extend({ ref, paths, ...previewing });

function restoring(client: FolderClient, input: z.output<typeof restoreInput>): WriteCall {
  const { only, paths } = input;
  return (stage, options, source = input.ref) =>
    client.call("restore", { ref: source, only, paths, ...stage, byAgent: true }, options);
}

function undoing(client: FolderClient): WriteCall {
  return (stage, options) => client.call("undo", { ...stage, byAgent: true }, options);
}

export const restore = defineTool({
  name: "checkpoint_restore",
  title: "Restore a checkpoint",
  operation: "restore",
  advice:
    "It overwrites and removes files, so preview it first. A safety checkpoint is saved, and checkpoint_undo reverses it. The conversation is not rewound.",
  input: restoreInput,
  stage: (client, input) => (input.preview ? null : restoring(client, input)),
  run: (client, input, options) => write(restoring(client, input), input, options),
});

export const undo = defineTool({
  name: "checkpoint_undo",
  title: "Undo the last restore",
  operation: "undo",
  advice: "It does not undo edits: for that, use checkpoint_restore.",
  input: z.strictObject(previewing),
  stage: (client, input) => (input.preview ? null : undoing(client)),
  run: (client, input, options) => write(undoing(client), input, options),
});

/** Throws unless an agent may carry out this plan, or has. */
export function requireHarmless({ warnings, conflicts, source, otherBranch }: Outcome): void {
  if (otherBranch && !otherBranch.isPartial) {
    const moved = warnings.find(({ code }) => code === "GIT_MOVED");
    throw new CheckpointError(
      "CONFIRMATION_REQUIRED",
      `Nothing was written. ${moved?.cause ?? moved?.message}`,
      advise`${moved?.advice ?? "Tell the user."} You can restore single files from it by their paths.`,
    );
  }
  if (warnings.some(({ code }) => code === "FOLDER_REPLACED")) {
    throw new CheckpointError(
      "CONFIRMATION_REQUIRED",
      "The folder now looks like a different project from the checkpoint's, so nothing was written.",
      "Tell the user. Only they can restore over another project.",
    );
  }
  if (conflicts.length === 0) return;
  throw new CheckpointError(
    "CONFLICT",
    `Nothing was written, because later changes are in the way: ${nameSome(conflicts.map(({ path }) => pathText(path)))}.`,
    advise`A preview lists them. To replace them, use ${{ kind: "restore", ref: source.shortId }}: they are saved in a safety checkpoint first.`,
  );
}

async function write(
  call: WriteCall,
  input: { ref?: string; preview: boolean; cursor?: string },
  { carryOut, ...options }: ToolOptions,
): Promise<string> {
  if (input.preview) {
    const plan = await call({ stage: "preview" }, options);
    const moves = input.ref?.startsWith("@")
      ? [`What a time means can change. To restore this, give ref ${plan.source.shortId}.`]
      : [];
    return page([...moves, ...outcomeLines(plan)], input.cursor);
  }
  if (input.cursor !== undefined) {
    throw new CheckpointError(
      "INVALID_INPUT",
      "Only a preview has pages, so nothing was written.",
      "Set preview, or leave the cursor out.",
    );
  }
  const outcome = await (carryOut?.(call) ??
    runWrite((stage, _, source) => call(stage, options, source), requireHarmless));
  requireHarmless(outcome);
  return firstPage(outcomeLines(outcome), `checkpoint_show for ${outcome.checkpoint?.shortId ?? "latest"}`);
}

function outcomeLines(outcome: Outcome): string[] {
  const { applied, conflicts, unsaved } = outcome;
  const { source, counts, effects, files, missed, lost } = summarizeOutcome(outcome);
  const lead = applied ? "Brought back" : "Preview only. It would bring back";
  return [
    `${lead} ${source}${missed.length > 0 ? " in part" : ""}: ${counts}.`,
    ...warningLines(outcome.warnings),
    ...positionLines(outcome.stateAfter),
    ...(applied ? [`Safety checkpoint: ${outcome.safety}. Read files again before you edit them.`] : []),
    ...section(
      "Conflicts, which stop it",
      conflicts.map(({ path, detail }) => `  ${pathText(path)} (${clip(detail, 300)})`),
    ),
    ...section("Not restored", missed.map(skippedLine)),
    ...section("Gone, and not captured by that checkpoint", lost.map(skippedLine)),
    ...section(
      "Ignored files that differ, which it restores only by their own paths",
      outcome.ignored.map(changeLine),
    ),
    ...section(
      "Besides the files",
      Object.entries(effects).flatMap(([name, effect]) => field(`  ${name}`, effect)),
    ),
    ...section(
      "Changes",
      files.map(({ change }) => changeLine(change)),
    ),
    ...section(
      "Editors whose unsaved text changes",
      unsaved.map(({ path }) => `  ${pathText(path)}`),
    ),
  ];
}
