import { countVersions, diffVersions } from "../../history/file-diff";
import type { Activity } from "../../model/activity";
import type { FileDiff, LineCounts } from "../../model/diff-results";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { openSide } from "./side-reader";

export async function diffFile(
  engine: Engine,
  input: ParsedInputOf<"diffFile">,
  activity: Activity,
): Promise<FileDiff> {
  const { path, oldPath = path, unsaved } = input;
  const before = (await openSide(engine, input.from, activity, !!unsaved)).open(oldPath, unsaved);
  const after = (await openSide(engine, input.to, activity, !!unsaved)).open(path, unsaved);
  if (!before && !after) {
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `Neither side of the comparison has a file "${path}".`,
      "Compare again to see which files differ now.",
    );
  }
  return diffVersions(before, after, input);
}

/** One result for each file, in the order given. A folder has no lines. */
export async function countLines(
  engine: Engine,
  input: ParsedInputOf<"countLines">,
  activity: Activity,
): Promise<LineCounts[]> {
  const withUnsaved = input.files.some(({ unsaved }) => unsaved);
  const before = await openSide(engine, input.from, activity, withUnsaved);
  const after = await openSide(engine, input.to, activity, withUnsaved);
  const counts: LineCounts[] = [];
  for (const { path, from, unsaved } of input.files) {
    if (activity.isDue()) {
      await activity.pause({ stage: "reading", done: counts.length, total: input.files.length });
    }
    counts.push({ path, ...countVersions(before.open(from ?? path, unsaved), after.open(path, unsaved)) });
  }
  return counts;
}
