import { countVersions, diffVersions } from "../../history/file-diff";
import type { Activity } from "../../model/activity";
import type { FileDiff, LineCounts } from "../../model/diff-results";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { pendingFor } from "./pending/pending";
import { openSide } from "./side-reader";

export async function diffFile(
  engine: Engine,
  input: ParsedInputOf<"diffFile">,
  activity: Activity,
): Promise<FileDiff> {
  const { path, oldPath = path, unsaved } = input;
  const before = (await openSide(engine, input.from, activity, !!unsaved, path)).open(oldPath, unsaved);
  const after = (await openSide(engine, input.to, activity, !!unsaved, path)).open(path, unsaved);
  if (!before && !after) {
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `Neither side of the comparison has a file "${path}".`,
      "Compare again to see which files differ now.",
    );
  }
  const diff = diffVersions(before, after, input);
  const isReview = input.from.kind === "reviewed" && input.to.kind === "folder";
  if (!isReview || diff.content !== "text" || input.ignoreWhitespace || unsaved) return diff;
  // Where lines repeat, a diff of the two versions may place a change elsewhere than its hunk does.
  const { files } = await pendingFor(engine, path, activity);
  const waiting = files.find((file) => file.waiting?.path === path)?.waiting;
  return waiting && waiting.added !== null
    ? { ...diff, edits: waiting.hunks.flatMap(({ edits }) => edits) }
    : diff;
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
