// The worktree that the user means.
import { basename, isAbsolute } from "node:path";
import { CheckpointError } from "../../model/errors";
import { nameSome } from "../../model/wording";
import type { NamedWorktree } from "../../model/worktrees";

/**
 * By its path, or else by a branch or a folder's name that only one has. `path` is what was `typed` as a real path, which
 * only the caller can work out. A worktree that is there comes before a removed one with the same name.
 */
export function findWorktree<Each extends NamedWorktree>(
  all: readonly Each[],
  typed: string,
  path = typed,
): Each {
  const atPath = all.find(({ folder }) => folder === path);
  if (atPath) return atPath;
  const named = all.filter(({ folder, branch }) => branch === typed || basename(folder) === typed);
  const present = named.filter(({ exists }) => exists);
  const matches = present.length > 0 ? present : named;
  const folders = (some: readonly Each[]): string =>
    nameSome(
      some.map(({ folder }) => folder),
      10,
    );
  if (matches.length > 1)
    throw new CheckpointError(
      "AMBIGUOUS_REF",
      `"${typed}" names more than one worktree: ${folders(matches)}.`,
      "Give its path.",
    );
  if (matches[0]) return matches[0];
  throw new CheckpointError(
    "UNKNOWN_REF",
    isAbsolute(typed)
      ? `${typed} is not a worktree of this folder's repository.`
      : `No worktree of this folder's repository has the path, branch or name "${typed}".`,
    all.length > 0 ? `The worktrees are: ${folders(all)}.` : "This folder is not in a git repository.",
  );
}
