// What is said of a worktree that has been removed.
import { warning } from "../errors";
import { advise } from "../remedy";
import type { Outcome, Warning } from "../results";
import type { RemovedWork } from "../storage";
import { formatAge, formatMoment, nameSome, plural } from ".";

/** The label of the checkpoint. The command's own text may hold a secret. */
export const BEFORE_REMOVAL = "Before a command that may remove the worktree";

/** Whole sentences. */
export function describeRemovedWork({ uncommitted, drafts = [], ignored, commits }: RemovedWork): string {
  const some = (paths: string[], noun: string): string[] =>
    paths.length > 0 ? [`${plural(paths.length, noun)} (${nameSome(paths)})`] : [];
  const files = [...some(uncommitted ?? [], "changed file"), ...some(ignored, "ignored file")];
  const sentences = [
    ...(uncommitted === null
      ? [
          "Git no longer has its last commit, or cannot be asked, so this history may be the only copy of its work.",
        ]
      : []),
    ...(files.length > 0 ? [`In no commit: ${files.join(" and ")}.`] : []),
    ...some(drafts, "file").map(
      (named) => `Probably only an older draft of what its branch committed later: ${named}.`,
    ),
    ...(commits === null && uncommitted !== null ? ["Git no longer has its last commit."] : []),
    ...(commits ? [`On no branch: ${plural(commits, "commit")}.`] : []),
  ];
  return sentences.join(" ") || "All of its saved work is on a branch.";
}

/** A sentence for a recovery, and none for any other write. */
export function describeRecoveredState({ savedAt }: Outcome): string[] {
  if (savedAt === undefined) return [];
  const when = `${formatMoment(new Date(savedAt))} (${formatAge(savedAt)})`;
  return [`This is the worktree as it was last saved, at ${when}. Later edits are not in it.`];
}

export function describeUnsavedWorktree(folder: string): string {
  return `The worktree ${folder} was removed before it could be saved. What it had in no commit and no earlier checkpoint cannot be brought back.`;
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
