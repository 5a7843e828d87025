// While a bisect runs, the folder is its alone.
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import { CheckpointError, warning } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Warning, WriteSummary } from "../../model/results";
import type { Hash, Trees } from "../../model/tree";
import type { FolderWrites } from "../../store/journal/folder-writes";
import type { Lease } from "../../store/journal/records";
import { isOwnerRunning } from "../../store/disk/lock-owner";

export function isBisecting({ lease }: FolderWrites): boolean {
  return lease !== null && isOwnerRunning(lease.owner);
}

export function requireNoBisect(writes: FolderWrites): void {
  if (!isBisecting(writes)) return;
  throw new CheckpointError(
    "FOLDER_BUSY",
    "A bisect is using the folder.",
    "Wait for it or cancel it. It puts the folder back either way.",
  );
}

/** For what only makes sense on a folder that someone worked in. */
export function requireSettled(writes: FolderWrites): void {
  requireNoBisect(writes);
  if (!writes.intent && !writes.lease) return;
  throw new CheckpointError(
    "FOLDER_BUSY",
    `The last ${writes.lease ? "bisect" : "write to the folder"} did not finish.`,
    advise`Run ${{ kind: "undo" }} or ${{ kind: "finishWrite" }} first.`,
  );
}

export function interruptionWarning({ kind }: WriteSummary): Warning {
  const reverse = kind === "undo" ? "redo" : "undo";
  return warning(
    "INTERRUPTED",
    `The last ${kind} did not finish, and automatic checkpoints are paused.`,
    advise`Finish it with ${{ kind: "finishWrite" }}, or reverse it with ${{ kind: reverse }}.`,
  );
}

/** Whether the folder holds anything that the last probe did not put there. What is merely skipped now is safe. */
export function differsFromProbe(trees: Trees, lease: Lease, tree: Hash): boolean {
  const { edits, unknown } = diffTrees(trees, lease.tree, tree);
  return edits.length > 0 || unknown.some(({ path }) => lookUp(trees, tree, path)?.kind !== "skipped");
}
