import type { Activity } from "../../model/activity";
import type { FileSystem } from "../../model/file-system";
import { migrateIfOlder } from "../../store/directory/migration";
import { Store } from "../../store/store";
import { copyStore, removeStore } from "../../store/directory/store-copy";
import { readManifest } from "../../store/directory/store-directory";
import { isInside, realPathOf, requireOutside } from "./places";
import type { Registry } from "./registry";

export interface MoveOptions {
  fs: FileSystem;
  registry: Registry;
  folder: string;
  storeParent: string;
  activity: Activity;
  onNotice: (message: string) => void;
}

/** Copies, switches the registry, then removes the original: at every moment one whole store is registered. */
export async function moveStore({
  fs,
  registry,
  folder,
  storeParent,
  activity,
  onNotice,
}: MoveOptions): Promise<void> {
  const from = registry.find(folder)?.store;
  if (from === undefined || isInside(realPathOf(fs, from), realPathOf(fs, storeParent))) return;
  requireOutside(fs, storeParent, folder);
  await migrateIfOlder(fs, from, activity);
  const store = new Store({ fs, path: from, exists: true, onNotice });
  store.refresh();
  await store.withLock(activity, async () => {
    const to = registry.placeFor(folder, storeParent, (path) => !readManifest(fs, path));
    await copyStore(fs, from, to, activity);
    await registry.withLock(activity.uncancellable(), () => registry.set(folder, to));
    store.attempt(`remove the old store at ${from}`, () => removeStore(fs, from));
  });
}
