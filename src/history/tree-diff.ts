import type { Skipped } from "../model/checkpoint";
import { joinPath, Scope } from "../model/paths";
import { pathStateOf, samePathState, treeOf, type Edit, type Hash, type Trees } from "../model/tree";
import { pairUp } from "./tree-walk";

export interface TreeDiff {
  /** Parents come before their children. */
  edits: Edit[];
  /** Held by one side and skipped by the other: neither added nor deleted, but unknown. */
  unknown: Skipped[];
}

export function diffTrees(
  trees: Trees,
  from: Hash | undefined,
  to: Hash | undefined,
  scope = new Scope(),
): TreeDiff {
  const diff: TreeDiff = { edits: [], unknown: [] };

  function visit(directory: string, fromTree: Hash | undefined, toTree: Hash | undefined): void {
    if (fromTree === toTree) return;
    for (const [name, old, now] of pairUp(trees.read(fromTree), trees.read(toTree))) {
      const path = joinPath(directory, name);
      if (!scope.reaches(path)) continue;
      if (old?.kind === "skipped") {
        if (now && now.kind !== "skipped") diff.unknown.push({ path, reason: old.reason });
      } else if (now?.kind === "skipped") {
        if (old) diff.unknown.push({ path, reason: now.reason });
      } else {
        const [before, after] = [pathStateOf(old), pathStateOf(now)];
        if (!samePathState(before, after) && scope.contains(path)) diff.edits.push({ path, before, after });
        visit(path, treeOf(old), treeOf(now));
      }
    }
  }

  visit("", from, to);
  return diff;
}
