// All of the user's stores together.
import { join } from "node:path";
import type { Activity } from "../model/activity";
import { CheckpointError } from "../model/errors";
import type { StoreUse } from "../model/storage";
import { sizeOnDisk } from "../store/disk-use";
import { Lock } from "../store/lock";
import { removeStore as removeFiles } from "../store/store-copy";
import { readManifest, STORE_FILES } from "../store/store-directory";
import type { Registration } from "./registry";
import type { Place } from "./relink";

export function listStores(place: Place): StoreUse[] {
  const stores = place.registry.all(place.onNotice).map((each) => useOf(place, each));
  return stores.sort((a, b) => b.sizeBytes - a.sizeBytes);
}

export function removeStore(place: Place, folder: string, activity: Activity): Promise<StoreUse> {
  const { fs, registry } = place;
  return registry.withLock(activity, async () => {
    const registration = registry.find(folder);
    if (!registration)
      throw new CheckpointError(
        "UNKNOWN_PATH",
        `No history is registered for ${folder}.`,
        "`checkpoint stores` lists them.",
      );
    const use = useOf(place, registration);
    if (!use.isOrphan)
      throw new CheckpointError(
        "FOLDER_REFUSED",
        `${folder} still exists, so its history stays.`,
        "Use `checkpoint prune` or `checkpoint delete` there.",
      );
    // Only what is certainly a store, and this folder's, is deleted.
    if (readManifest(fs, use.store)?.folder === folder) {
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

function useOf({ fs }: Place, { folder, store }: Registration): StoreUse {
  const savedAt = fs.lstat(join(store, STORE_FILES.journal))?.mtimeMs;
  const lastSavedAt = savedAt === undefined ? null : new Date(savedAt).toISOString();
  return { folder, store, sizeBytes: sizeOnDisk(fs, store), isOrphan: !fs.lstat(folder), lastSavedAt };
}
