// What is said of a worktree that has been removed.
import { warning } from "../errors";
import { advise } from "../remedy";
import type { Warning } from "../results";

export function describeUnsavedWorktree(folder: string): string {
  return `The worktree ${folder} was removed before it could be saved, so its work that was in no commit cannot be brought back.`;
}

/** For a write that goes back past the removal. */
export function removedWorktreeWarning(folder: string, wasSaved: boolean): Warning {
  if (!wasSaved) return { code: "WORKTREE_REMOVED", message: describeUnsavedWorktree(folder) };
  return warning(
    "WORKTREE_REMOVED",
    `The worktree ${folder} was removed, and does not come back with this folder's files.`,
    advise`To bring it back, run ${{ kind: "recoverWorktree", folder }}.`,
  );
}
