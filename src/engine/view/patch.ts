import { gitPatchOf } from "../../history/patch/git-patch";
import type { Activity } from "../../model/activity";
import type { Patch } from "../../model/diff-results";
import type { ParsedInputOf } from "../../model/operations";
import { openComparison } from "./comparison";
import type { Engine } from "../engine";

export async function patch(
  engine: Engine,
  input: ParsedInputOf<"patch">,
  activity: Activity,
): Promise<Patch> {
  const comparison = await openComparison(engine, input, activity);
  const { changes, skipped } = comparison;
  const sections: Buffer[][] = [];
  for (const [done, change] of changes.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: changes.length });
    sections.push(gitPatchOf(change, (side, path, entry) => comparison.read(side, path, entry)));
  }
  return { changes, skipped, bytes: Buffer.concat(sections.flat()) };
}
