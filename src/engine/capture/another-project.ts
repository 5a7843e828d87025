import { diffTrees } from "../../history/tree-diff";
import { warning } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import { isContent, type Trees } from "../../model/tree";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Snapshot } from "./snapshot";

/**
 * Whether the path now holds something else than what the checkpoint was taken of. A new directory is
 * suspected sooner than the same one refilled, but a fresh clone of the same project is not suspected at all.
 */
export function looksLikeAnotherProject(
  trees: Trees,
  saved: Partial<CheckpointRecord>,
  current: Pick<Snapshot, "tree" | "folderId">,
): boolean {
  const smaller = Math.min(saved.stats?.fileCount ?? 0, current.tree.fileCount);
  const larger = Math.max(saved.stats?.fileCount ?? 0, current.tree.fileCount);
  if (!saved.tree || smaller === 0) return false;
  const { edits } = diffTrees(trees, saved.tree, current.tree.hash);
  const arrived = new Set(edits.flatMap(({ after }) => (isContent(after) ? [after.hash] : [])));
  const gone = edits.filter(({ before }) => isContent(before) && !arrived.has(before.hash));
  const sameFiles = (saved.stats?.fileCount ?? 0) - gone.length;
  // Against the larger count, because two projects from one template share all of the template.
  if (saved.folderId !== current.folderId) return sameFiles < larger / 2;
  // Unrelated projects do share a few files, such as a licence.
  const samePaths = sameFiles + gone.filter(({ after }) => isContent(after)).length;
  return sameFiles < smaller / 4 && samePaths < smaller / 2;
}

/** For a status or a save: the history so far is not of the directory that is here now. */
export function replacementWarnings(
  trees: Trees,
  head: CheckpointRecord | null,
  current: Pick<Snapshot, "tree" | "folderId">,
): Warning[] {
  if (
    !head ||
    head.arrival?.sentAs ||
    head.folderId === current.folderId ||
    !unlessDamaged(() => looksLikeAnotherProject(trees, head, current))
  )
    return [];
  const cause = "This history seems to be of another project that was at this path.";
  return [warning("FOLDER_REPLACED", cause, advise`${{ kind: "newHistory" }} starts an empty one.`)];
}
