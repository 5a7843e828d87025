import type { Activity } from "../model/activity";
import { CheckpointError } from "../model/errors";
import type { Warning } from "../model/results";
import { identityOf } from "../workspace/folder-identity";
import { adoptRenamed, findRenamed, listOrphans, type Place } from "./relink";

export interface StoreLocation {
  path: string;
  exists: boolean;
}

/** Where the folder's store is, or with `create` false, where it would be. */
export async function findStore(place: Place, create: boolean, activity: Activity): Promise<StoreLocation> {
  const { fs, folder, registry, storeParent, onNotice } = place;
  let registered = registry.find(folder);
  if (!registered && findRenamed(fs, registry.all(onNotice), folder))
    registered = await adoptRenamed(place, activity);
  if (registered) {
    const identity = create ? identityOf(fs, folder) : null;
    // A folder that was deleted and made again has to be recognised by its new identity when it moves.
    if (identity !== null && identity !== registered.folderId) {
      await registry.withLock(activity, () => {
        const current = registry.find(folder);
        if (current) registry.set(folder, current.store);
      });
    }
    return { path: registered.store, exists: true };
  }
  if (!fs.stat(folder)) {
    throw new CheckpointError(
      "FOLDER_MISSING",
      `The folder ${folder} does not exist, and has no history.`,
      "Check the path.",
    );
  }
  if (!create) return { path: registry.placeFor(folder, storeParent, () => true), exists: false };
  return { path: (await registry.register(folder, storeParent, activity)).store, exists: true };
}

export function movedWarnings(place: Place): Warning[] {
  return listOrphans(place)
    .filter(({ isLikely }) => isLikely)
    .map(({ folder }) => ({
      code: "FOLDER_MOVED",
      message: `If this folder was moved from ${folder}, run \`checkpoint relink\` with that path to get its history.`,
    }));
}
