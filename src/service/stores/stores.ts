// All of the user's stores together.
import { join } from "node:path";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { advise } from "../../model/remedy";
import type { StoreUse } from "../../model/storage";
import { sizeOnDisk } from "../../store/disk/disk-use";
import { Lock } from "../../store/disk/lock";
import { removeStore as removeFiles } from "../../store/directory/store-copy";
import { readManifest, STORE_FILES } from "../../store/directory/store-directory";
import { makeDirectories } from "../../store/disk/whole-files";
import type { Git } from "../../workspace/git/git";
import type { Registration } from "./registry";
import type { Place } from "./relink";
import { removedWorkIn } from "./removed-worktrees";
import { movedTo } from "./worktrees";

export type Home = Pick<Place, "fs" | "registry" | "onNotice">;

export async function listStores(home: Home, git: Git, activity: Activity): Promise<StoreUse[]> {
  const stores: StoreUse[] = [];
  for (const each of home.registry.all(home.onNotice))
    stores.push(await useWithWork(home, git, each, activity));
  return stores.sort((a, b) => b.sizeBytes - a.sizeBytes);
}

export async function useWithWork(
  home: Home,
  git: Git,
  registration: Registration,
  activity: Activity,
): Promise<StoreUse> {
  const worktree = await removedWorkIn(home, git, registration, activity);
  return { ...useOf(home, registration), ...(worktree && { worktree }) };
}

export function removeStore(home: Home, folder: string, activity: Activity): Promise<StoreUse> {
  const { fs, registry } = home;
  return registry.withLock(activity, async () => {
    const use = useOf(home, findRemovable(home, folder));
    // Only what is certainly a store, and this folder's, is deleted.
    const manifest = readManifest(fs, use.store);
    if (manifest ? manifest.folder === folder : isHalfRemoved(fs, use.store)) {
      makeDirectories(fs, join(use.store, STORE_FILES.locks));
      const lock = await Lock.acquire(fs, join(use.store, STORE_FILES.locks), activity);
      try {
        removeFiles(fs, use.store);
      } finally {
        lock.release();
      }
    }
    registry.remove(folder);
    return use;
  });
}

export function findRemovable(home: Home, folder: string): Registration {
  const registration = home.registry.find(folder);
  if (!registration)
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `No history is registered for ${folder}.`,
      advise`${{ kind: "listStores" }} lists them.`,
    );
  const present = home.fs.lstat(folder) ? folder : movedTo(home, registration);
  if (present !== undefined)
    throw new CheckpointError(
      "FOLDER_REFUSED",
      `${present} still exists, so its history stays.`,
      advise`Run ${{ kind: "prune", isElsewhere: true }} there, or delete its checkpoints.`,
    );
  return registration;
}

/** The manifest goes first, so a removal that was cut short leaves a store's other files and nothing else. */
function isHalfRemoved(fs: FileSystem, path: string): boolean {
  const names = fs.stat(path) ? fs.readdir(path) : [];
  const isOurs = (name: string): boolean =>
    Object.values(STORE_FILES).some((file) => name === file || name.startsWith(`${file}.`));
  return names.length > 0 && names.every(isOurs);
}

function useOf({ fs }: Home, registration: Registration): StoreUse {
  const { store } = registration;
  const folder = movedTo({ fs }, registration) ?? registration.folder;
  const savedAt = fs.lstat(join(store, STORE_FILES.journal))?.mtimeMs;
  const lastSavedAt = savedAt === undefined ? null : new Date(savedAt).toISOString();
  return { folder, store, sizeBytes: sizeOnDisk(fs, store), isOrphan: !fs.lstat(folder), lastSavedAt };
}
