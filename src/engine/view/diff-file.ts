import { diffVersions } from "../../history/file-diff";
import type { Activity } from "../../model/activity";
import type { FileDiff } from "../../model/diff-results";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { openSide } from "./side-reader";

export async function diffFile(
  engine: Engine,
  input: ParsedInputOf<"diffFile">,
  activity: Activity,
): Promise<FileDiff> {
  const before = (await openSide(engine, input.from, activity)).open(input.oldPath ?? input.path);
  const after = (await openSide(engine, input.to, activity)).open(input.path);
  if (!before && !after) {
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `Neither side of the comparison has a file "${input.path}".`,
      "Compare again to see which files differ now.",
    );
  }
  return diffVersions(before, after, input);
}
