import { countVersions } from "../../history/file-diff";
import type { Activity } from "../../model/activity";
import type { LineCounts } from "../../model/diff-results";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { openSide } from "./side-reader";

/** One result for each file, in the order given. A folder has no lines. */
export async function countLines(
  engine: Engine,
  input: ParsedInputOf<"countLines">,
  activity: Activity,
): Promise<LineCounts[]> {
  const before = await openSide(engine, input.from, activity);
  const after = await openSide(engine, input.to, activity);
  const counts: LineCounts[] = [];
  for (const { path, from } of input.files) {
    if (activity.isDue()) {
      await activity.pause({ stage: "reading", done: counts.length, total: input.files.length });
    }
    counts.push({ path, ...countVersions(before.open(from ?? path), after.open(path)) });
  }
  return counts;
}
