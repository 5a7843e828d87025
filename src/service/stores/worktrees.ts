// The folders that share one git directory, with those that were removed and still have a history.
import { join, relative, resolve } from "node:path";
import { readStoredGitState } from "../../store/objects/git-objects";
import { Store } from "../../store/store";
import { findRepository, workTreesOf } from "../../workspace/git/repository";
import { realPathOf } from "./places";
import { unlessUnusable } from "./related-stores";
import type { Place } from "./relink";

export interface WorktreePlace {
  /** A real path. If the asking folder is only a part of its work tree, this is the same part of the other. */
  folder: string;
  exists: boolean;
  isMain: boolean;
  /** Undefined if nothing was ever saved there. */
  store: string | undefined;
}

type Asker = Pick<Place, "fs" | "registry" | "folder" | "onNotice">;

/** The main one comes first, and the removed ones last. The folder itself is among them, unless it is in no repository. */
export function worktreesOf(place: Asker): WorktreePlace[] {
  const { fs, registry, folder, onNotice } = place;
  const repository = findRepository(fs, folder);
  if (!repository) return [];
  const common = realPathOf(fs, repository.commonDirectory);
  const part = relative(repository.workTree, folder);
  const present = workTreesOf(fs, repository).flatMap(({ workTree, isLinkedWorktree }): WorktreePlace[] => {
    const there = realPathOf(fs, join(workTree, part));
    const store = registry.find(there)?.store;
    return fs.stat(there) ? [{ folder: there, exists: true, isMain: !isLinkedWorktree, store }] : [];
  });
  const removed = registry
    .all(onNotice)
    .filter((each) => !fs.lstat(each.folder) && lastLinkOf(place, each)?.commonDirectory === common)
    .map(({ folder, store }): WorktreePlace => ({ folder, exists: false, isMain: false, store }));
  return [...present, ...removed.sort((a, b) => a.folder.localeCompare(b.folder))];
}

/** Where a linked worktree and its repository were at its newest checkpoint. `undefined` for any other folder. */
export function lastLinkOf(
  { fs, onNotice }: Omit<Asker, "folder">,
  { folder, store: path }: { folder: string; store: string },
): { workTree: string; commonDirectory: string } | undefined {
  const store = new Store({ fs, path, exists: true, onNotice });
  try {
    return unlessUnusable(() => {
      store.refresh();
      const hash = store.history.head?.gitState;
      const state = hash ? readStoredGitState(store.objects, hash).repository : undefined;
      if (!state?.link || state.link.gitDirectory === state.link.commonDirectory) return undefined;
      const commonDirectory = realPathOf(fs, state.link.commonDirectory);
      return { workTree: resolve(folder, state.workTree), commonDirectory };
    });
  } finally {
    store.packs.rest();
  }
}
