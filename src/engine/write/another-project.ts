import { diffTrees } from "../../history/tree-diff";
import { isContent, type Trees } from "../../model/tree";
import type { CheckpointRecord } from "../../store/journal/records";
import type { Snapshot } from "../snapshot";

/**
 * Whether the path now holds something else than what the checkpoint was taken of. A new directory is
 * suspected sooner than the same one refilled, but a fresh clone of the same project is not suspected at all.
 */
export function looksLikeAnotherProject(
  trees: Trees,
  saved: Partial<CheckpointRecord>,
  current: Pick<Snapshot, "tree" | "folderId">,
): boolean {
  const smaller = Math.min(saved.fileCount ?? 0, current.tree.fileCount);
  if (!saved.tree || smaller === 0) return false;
  const { edits } = diffTrees(trees, saved.tree, current.tree.hash);
  const arrived = new Set(edits.flatMap(({ after }) => (isContent(after) ? [after.hash] : [])));
  const gone = edits.filter(({ before }) => isContent(before) && !arrived.has(before.hash));
  const sameFiles = (saved.fileCount ?? 0) - gone.length;
  if (saved.folderId !== current.folderId) return sameFiles < smaller / 2;
  // Unrelated projects do share a few files, such as a licence.
  const samePaths = sameFiles + gone.filter(({ after }) => isContent(after)).length;
  return sameFiles < smaller / 4 && samePaths < smaller / 2;
}
