// What a restore says of the ignored files: those that differ and stay, and those that are gone for good.
import { changesOf } from "../../history/changes";
import { isIgnoredEntry, markKept, onlyIgnored } from "../../history/ignored-files";
import { planWrite, type Plan } from "../../history/plan";
import { lookUp } from "../../history/tree-walk";
import type { Change, Skipped } from "../../model/checkpoint";
import { Scope } from "../../model/paths";
import type { Hash, Trees } from "../../model/tree";

/** `plan` is what will be written. The hashes are full trees. */
export function compareIgnored(
  trees: Trees,
  plan: Plan,
  { now, wanted, scope }: { now: Hash; wanted: Hash; scope: Scope },
): { ignored: Change[]; skipped: Skipped[] } {
  const whole = planWrite(trees, now, wanted, scope);
  const unknown = new Set(whole.skipped.map(({ path }) => path));
  const listed = new Set(plan.skipped.map(({ path }) => path));
  const ignored = changesOf(onlyIgnored(whole.edits, plan.edits));
  const differing = new Scope(ignored.map(({ path }) => path));
  const left = plan.skipped.flatMap((each): Skipped[] => {
    const { path, reason, notRestored } = each;
    if (!isIgnoredEntry(each) || unknown.has(path)) return [each];
    if (!lookUp(trees, now, path)) return [];
    const isMissed = notRestored && ignored.length > 0 && differing.reaches(path);
    return [
      { path, reason, kept: true, ...(isMissed && { notRestored, detail: "it was not ignored then" }) },
    ];
  });
  return {
    ignored,
    skipped: [...left, ...whole.skipped.filter(({ path, lost }) => lost && !listed.has(path))],
  };
}

/** Leaves out the paths that pass for lost, but that this full tree holds. */
export function withoutKept(trees: Trees, full: Hash | undefined, skipped: Skipped[]): Skipped[] {
  return skipped.filter((each) => !each.lost || !markKept(trees, full, [each])[0]?.kept);
}
