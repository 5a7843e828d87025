// Git's branches, in the words that every front end uses.
import type { GitPosition } from "../checkpoint";
import { clip } from "./index";

/** "feat", or "detached HEAD". Nothing outside a repository. */
export function nameOfBranch({ branch, head }: GitPosition): string | undefined {
  if (branch !== null) return clip(branch, 100);
  return head === null ? undefined : "detached HEAD";
}

/** Whether a list of these should name the branch of each. */
export function spansBranches(checkpoints: readonly { git: GitPosition }[]): boolean {
  return new Set(checkpoints.flatMap(({ git }) => nameOfBranch(git) ?? [])).size > 1;
}
