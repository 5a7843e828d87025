// The folders that share one git directory, with those that were removed and still have a history.
import { join, relative, resolve } from "node:path";
import type { WorktreeLink } from "../../engine/write/worktree-checkout";
import type { Activity } from "../../model/activity";
import type { GitPosition } from "../../model/checkpoint";
import { isLinkedWorktree } from "../../model/git-state";
import { migrateIfOlder } from "../../store/directory/migration";
import { readStoredGitState } from "../../store/objects/git-objects";
import { Store } from "../../store/store";
import { identityOf } from "../../workspace/folder-identity";
import type { Git } from "../../workspace/git/git";
import { readGitState } from "../../workspace/git/position";
import { findRepository, listedWorkTrees, repositoryAt, workTreesOf } from "../../workspace/git/repository";
import { realPathOf } from "./places";
import { findRenamed, type Registration } from "./registry";
import { unlessUnusable } from "./related-stores";
import { renameInManifest, type Place } from "./relink";

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;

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
  const present = workTreesOf(fs, repository).flatMap(
    ({ workTree, isLinkedWorktree: isLinked }): WorktreePlace[] => {
      const there = realPathOf(fs, join(workTree, part));
      const store = registry.find(there)?.store;
      return fs.stat(there) ? [{ folder: there, exists: true, isMain: !isLinked, store }] : [];
    },
  );
  const removed = registry
    .all(onNotice)
    .filter((each) => removedLinkOf(place, each)?.commonDirectory === common)
    .map(({ folder, store }): WorktreePlace => ({ folder, exists: false, isMain: false, store }));
  return [...present, ...removed.sort((a, b) => a.folder.localeCompare(b.folder))];
}

/** Known even if its store is damaged, as long as it is there. */
export function positionOf(
  home: Omit<Asker, "folder">,
  git: Git,
  { folder, exists, store }: WorktreePlace,
): GitPosition {
  const saved = (): GitPosition | undefined =>
    store === undefined ? undefined : readingStore(home, store, ({ history }) => history.head?.git);
  const { branch = null, head = null } =
    (exists ? unlessUnusable(() => readGitState(git, folder)) : saved()) ?? {};
  return { branch, head };
}

/** Where a linked worktree and its repository were when it was last saved. `undefined` for any other folder. */
export function lastLinkOf(
  home: Omit<Asker, "folder">,
  { folder, store: path }: { folder: string; store: string },
): WorktreeLink | undefined {
  const saved = readingStore(home, path, (store) => {
    const hash = store.history.head?.gitState;
    const state = hash ? readStoredGitState(store.objects, hash).repository : undefined;
    return state?.link && isLinkedWorktree(state) ? { ...state.link, workTree: state.workTree } : undefined;
  });
  // The newest checkpoint may be from after its `.git` was deleted, or from before the repository was moved.
  const links = [saved, home.registry.find(folder)?.link].filter((each) => each !== undefined);
  const link = links.find(({ commonDirectory }) => home.fs.lstat(commonDirectory)) ?? links[0];
  return (
    link && {
      workTree: resolve(folder, link.workTree),
      commonDirectory: realPathOf(home.fs, link.commonDirectory),
    }
  );
}

/** The same, only for a worktree that has been removed. */
export function removedLinkOf(
  home: Omit<Asker, "folder">,
  registration: Registration,
): WorktreeLink | undefined {
  return home.fs.lstat(registration.folder) || movedTo(home, registration)
    ? undefined
    : lastLinkOf(home, registration);
}

/** Where `git worktree move` has put it. It stays registered under its old path until it is next opened. */
export function movedTo({ fs }: Pick<Asker, "fs">, registration: Registration): string | undefined {
  const { folder, link } = registration;
  if (!link || fs.lstat(folder)) return undefined;
  const part = relative(resolve(folder, link.workTree), folder);
  return listedWorkTrees(fs, link.commonDirectory)
    .map(({ workTree }) => join(workTree, part))
    .find((there) => findRenamed(fs, [registration], there));
}

/** The history of a removed worktree whose path another directory has taken. */
export interface Replaced {
  registration: Registration;
  /** The name that it gets beside that path, such as `w.earlier-1`. */
  folder: string;
  link: WorktreeLink;
}

/**
 * Agents use one path for one worktree after another, and each gets a history of its own. A new directory that is no
 * worktree counts only when it is about to be saved.
 */
export function findReplaced(place: Asker, isSaving: boolean): Replaced | undefined {
  const { fs, registry, folder } = place;
  const registration = registry.find(folder);
  const identity = identityOf(fs, folder);
  if (!registration || identity === null || identity === registration.folderId) return undefined;
  const { store } = registration;
  const link = lastLinkOf(place, registration);
  if (!link) return undefined;
  const now = repositoryAt(fs, link.workTree);
  // Git writes `commondir` once, when it adds the worktree. One without an index may be a recovery that has only begun.
  const madeAt = now?.isLinkedWorktree
    ? fs.lstat(join(now.gitDirectory, "index")) && fs.stat(join(now.gitDirectory, "commondir"))?.mtimeMs
    : isSaving && fs.stat(folder)?.birthtimeMs;
  const isReplaced = readingStore(
    place,
    store,
    ({ history: { head }, writes }) =>
      !!head &&
      !!madeAt &&
      head.folderId !== identity &&
      writes.intent?.operation !== "recover" &&
      madeAt > Date.parse(head.createdAt) - CLOCK_SLACK_MS,
  );
  if (!isReplaced) return undefined;
  for (let copy = 1; ; copy++) {
    const workTree = `${link.workTree}.earlier-${copy}`;
    const name = join(workTree, relative(link.workTree, folder));
    if (!fs.lstat(name) && (registry.find(name)?.store ?? store) === store)
      return { registration, folder: name, link: { ...link, workTree } };
  }
}

/** Registers such a history under its new name. */
export async function setAsideIfReplaced(place: Asker, isSaving: boolean, activity: Activity): Promise<void> {
  const { fs, registry } = place;
  if (!findReplaced(place, isSaving)) return;
  await registry.withLock(activity, async () => {
    const found = findReplaced(place, isSaving);
    if (!found) return;
    const { registration, folder, link } = found;
    const { store } = registration;
    await endTurns(place, store, activity);
    // In this order, the history is registered under some path at every moment.
    registry.put({ ...registration, folder, link: { ...link, workTree: relative(folder, link.workTree) } });
    renameInManifest(fs, store, folder);
    registry.remove(place.folder);
  });
}

/** No hook will find the store under its new name. */
async function endTurns({ fs, onNotice }: Asker, path: string, activity: Activity): Promise<void> {
  await migrateIfOlder(fs, path, activity);
  const store = new Store({ fs, path, exists: true, onNotice });
  try {
    await store.transact(activity, ({ commit }) => {
      const open = store.history.agents.sessions.filter(({ isTurnOpen }) => isTurnOpen);
      if (open.length > 0)
        commit(open.map((each) => ({ kind: "session", session: { ...each, isTurnOpen: false } })));
    });
  } finally {
    store.packs.rest();
  }
}

export function readingStore<T>(
  { fs, onNotice }: Omit<Asker, "folder">,
  path: string,
  read: (store: Store) => T,
): T | undefined {
  const store = new Store({ fs, path, exists: true, onNotice });
  try {
    return unlessUnusable(() => {
      store.refresh();
      return read(store);
    });
  } finally {
    store.packs.rest();
  }
}
