// Git's branches, in the words that every front end uses.
import type { GitPosition } from "../checkpoint";
import { clip, plural } from "./index";

/** "feat", or "detached HEAD". Nothing outside a repository. */
export function nameOfBranch({ branch, head }: GitPosition): string | undefined {
  if (branch !== null) return clip(branch, 100);
  return head === null ? undefined : "detached HEAD";
}

/** "Switched to feat", and with a count of what git changed for it, "Switched to feat (120 files)". */
export function describeSwitch({ branch, head }: GitPosition, count = 0): string {
  const files = count > 0 ? ` (${plural(count, "file")})` : "";
  return `Switched to ${branch === null ? `commit ${head?.slice(0, 7)}` : clip(branch, 100)}${files}`;
}

/** Whether a list of these should name the branch of each. */
export function spansBranches(checkpoints: readonly { git: GitPosition }[]): boolean {
  return new Set(checkpoints.flatMap(({ git }) => nameOfBranch(git) ?? [])).size > 1;
}
