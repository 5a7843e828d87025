// Format 1 did not record that a folder was a linked worktree. Once it is removed, only its branch and commit can tell.
import { join, relative, resolve, sep } from "node:path";
import type { WorktreeLink } from "../../engine/write/worktree-checkout";
import type { Git } from "../../workspace/git/git";
import { idsOf } from "../../workspace/git/objects";
import { readGitState } from "../../workspace/git/position";
import { findRepository } from "../../workspace/git/repository";
import { isInside, realPathOf } from "./places";
import type { Registration } from "./registry";
import { unlessUnusable } from "./related-stores";
import type { Place } from "./relink";
import { readingStore } from "./worktrees";

/**
 * A registered repository that has the last commit of a folder that has gone, and is itself on another branch. A deleted
 * clone can look the same. To keep its history is the lesser mistake.
 */
export function likelyLinkOf(
  home: Pick<Place, "fs" | "registry" | "onNotice">,
  git: Git,
  { folder, store, link }: Registration,
): WorktreeLink | undefined {
  const { fs, registry, onNotice } = home;
  if (link || fs.lstat(folder)) return undefined;
  const last = readingStore(home, store, ({ history }) => history.head);
  if (!last?.git.head || last.gitState !== undefined) return undefined;
  const { branch, head } = last.git;
  for (const { folder: other } of registry.all(onNotice)) {
    const repository = fs.stat(other) && unlessUnusable(() => findRepository(fs, other));
    if (!repository) continue;
    const part = relative(repository.workTree, other);
    const workTree = resolve(folder, relative(other, repository.workTree));
    if (join(workTree, part) !== folder || fs.lstat(workTree)) continue;
    // A directory that the commit has was a part of that checkout itself.
    const inside = isInside(workTree, repository.workTree) && relative(repository.workTree, workTree);
    const fits = git.attempt(
      () =>
        idsOf(git, other, [head], "commit")[0] &&
        !(inside && idsOf(git, other, [`${head}:${inside.replaceAll(sep, "/")}`], "tree")[0]) &&
        (branch === null || readGitState(git, other).branch !== branch),
    );
    if (fits) return { workTree, commonDirectory: realPathOf(fs, repository.commonDirectory) };
  }
  return undefined;
}
