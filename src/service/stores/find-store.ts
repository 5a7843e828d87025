import type { Activity } from "../../model/activity";
import { CheckpointError, warning } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import { createStore, readManifest } from "../../store/directory/store-directory";
import { identityOf } from "../../workspace/folder-identity";
import { findRepository } from "../../workspace/git/repository";
import { inheritSettings, portableSettings } from "./inherited-settings";
import { requireOutside } from "./places";
import { findRenamed, type Registration } from "./registry";
import { adoptRenamed, listOrphans, type Place } from "./relink";
import { setAsideIfReplaced, worktreesOf } from "./worktrees";

const MAX_EARLIER_IDS = 10;

export interface StoreLocation {
  path: string;
  exists: boolean;
}

/** Where the folder's store is, or with `create` false, where it would be. */
export async function findStore(place: Place, create: boolean, activity: Activity): Promise<StoreLocation> {
  const { fs, folder, registry, storeParent, onNotice } = place;
  let registered = registry.find(folder);
  const isAnotherDirectory = registered !== undefined && registered.folderId !== identityOf(fs, folder);
  if (isAnotherDirectory) {
    // Another process may have been first.
    await setAsideIfReplaced(place, create, activity);
    registered = registry.find(folder);
  }
  if (!registered && findRenamed(fs, registry.all(onNotice), folder))
    registered = await adoptRenamed(place, activity);
  if (registered) {
    const identity = create ? identityOf(fs, folder) : null;
    // A folder that was deleted and made again has to be recognised by its new identity when it moves.
    if (identity !== null && identity !== registered.folderId) {
      await registry.withLock(activity, () => {
        const current = registry.find(folder);
        if (!current || current.folderId === identity) return;
        const earlierIds = [...current.earlierIds, ...(current.folderId === null ? [] : [current.folderId])];
        registry.set(folder, current.store, earlierIds.slice(-MAX_EARLIER_IDS));
      });
    }
    return { path: registered.store, exists: true };
  }
  // The command line's own place is tried from the editor too.
  const strayParent = [storeParent, registry.defaultStoreParent].find((parent) =>
    readManifest(fs, registry.storeFor(folder, parent)),
  );
  if (strayParent === undefined && !fs.stat(folder)) {
    throw new CheckpointError(
      "FOLDER_MISSING",
      `The folder ${folder} does not exist, and has no history.`,
      "Check the path.",
    );
  }
  if (strayParent === undefined && !create)
    return { path: registry.storeFor(folder, storeParent), exists: false };
  return {
    path: (await register(place, strayParent ?? storeParent, activity)).store,
    exists: true,
  };
}

export function movedWarnings(place: Place): Warning[] {
  const { fs, folder, registry } = place;
  if (registry.find(folder)?.folderId === identityOf(fs, folder)) return [];
  return listOrphans(place)
    .filter(({ isLikely }) => isLikely)
    .map(({ folder }) =>
      warning(
        "FOLDER_MOVED",
        `This folder may have been moved from ${folder}.`,
        advise`If so, run ${{ kind: "relink", from: folder }} to get its history.`,
      ),
    );
}

/** Gives the folder's store, which is created in `storeParent` unless another process was first. */
async function register(place: Place, storeParent: string, activity: Activity): Promise<Registration> {
  const { fs, registry, folder } = place;
  requireOutside(fs, registry.home, folder);
  requireOutside(fs, storeParent, folder);
  // An agent that is connected in one work tree is connected in all, so a new one follows the main one's settings.
  const related = findRepository(fs, folder)?.isLinkedWorktree
    ? worktreesOf(place).find(({ exists, store }) => exists && store !== undefined)?.store
    : undefined;
  const settings = related ? await portableSettings(fs, related, activity) : {};
  return registry.withLock(activity, () => {
    const existing = registry.find(folder);
    if (existing) return existing;
    const store = registry.storeFor(folder, storeParent);
    if (readManifest(fs, store)) fs.syncDirectory(store);
    else {
      inheritSettings(fs, store, settings);
      createStore(fs, store, folder);
    }
    return registry.set(folder, store);
  });
}
