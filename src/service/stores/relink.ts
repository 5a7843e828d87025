// Which history belongs to a folder that was moved, copied or replaced.
import { basename, isAbsolute, join, relative } from "node:path";
import { refuseIfBusy } from "../../engine/lookup/folder-state";
import type { Activity } from "../../model/activity";
import type { Config } from "../../model/config";
import { CheckpointError, hasCode, messageOf, systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import type { Orphan, Relinked } from "../../model/health";
import { advise } from "../../model/remedy";
import { migrateIfOlder } from "../../store/directory/migration";
import { createStore, readManifest, STORE_FILES, writeManifest } from "../../store/directory/store-directory";
import { Store } from "../../store/store";
import { identityOf } from "../../workspace/folder-identity";
import { inheritSettings, portableSettings } from "./inherited-settings";
import { isInside, realPathOf, requireOutside } from "./places";
import { findRenamed, type Registration, type Registry } from "./registry";

export interface Place {
  fs: FileSystem;
  registry: Registry;
  folder: string;
  storeParent: string;
  onNotice: (message: string) => void;
}

export function listOrphans({ fs, registry, folder, onNotice }: Place): Orphan[] {
  const identity = identityOf(fs, folder);
  const orphans = registry
    .all(onNotice)
    .flatMap(({ folder: old, store, folderId, earlierIds, link }): Orphan[] => {
      const isSameDirectory = identity !== null && [folderId, ...earlierIds].includes(identity);
      if (old === folder || (fs.lstat(old) && !isSameDirectory) || !fs.lstat(store)) return [];
      if (link && !isSameDirectory) return [{ folder: old, store, isLikely: false, isWorktree: true }];
      return [{ folder: old, store, isLikely: isSameDirectory || basename(old) === basename(folder) }];
    });
  return orphans.sort((a, b) => Number(b.isLikely) - Number(a.isLikely) || a.folder.localeCompare(b.folder));
}

/** Takes over a renamed folder's history, unless another process has registered the folder meanwhile. */
export function adoptRenamed(place: Place, activity: Activity): Promise<Registration | undefined> {
  const { fs, registry, folder, onNotice } = place;
  return registry.withLock(activity, () => {
    const renamed = registry.find(folder) ? undefined : findRenamed(fs, registry.all(onNotice), folder);
    if (renamed) link(place, folder, renamed.store, renamed.folder);
    return registry.find(folder);
  });
}

/** Each step leaves every history registered under some path, so stopping anywhere loses none. */
export async function relink(place: Place, from: string | null, activity: Activity): Promise<Relinked> {
  const { fs, registry, folder, storeParent, onNotice } = place;
  if (!fs.stat(folder))
    throw new CheckpointError("FOLDER_MISSING", `The folder ${folder} does not exist.`, "Check the path.");
  requireOutside(fs, registry.home, folder);
  if (from !== null) await migrateIfOlder(fs, findSource(place, from).store, activity);
  const settings = await settingsToKeep(place, from === null, activity);
  return registry.withLock(activity, () => {
    const source = from === null ? undefined : findSource(place, from);
    const own = registry.find(folder);
    if (own) requireNotBisecting(place, own.store);
    const path =
      source?.store ??
      registry.placeFor(folder, storeParent, (each) => each !== own?.store && !fs.lstat(each));
    requireOutside(fs, path, folder);
    inheritSettings(fs, path, settings);
    if (!source) createStore(fs, path, folder);
    const store = new Store({ fs, path, exists: true, onNotice });
    store.refresh();

    let displacedTo: string | null = null;
    if (own && own.store !== path) {
      store.attempt("carry over what was forgotten, so a save may store it again", () =>
        store.fingerprints.inherit(join(own.store, STORE_FILES.forgotten)),
      );
      for (let copy = 1; displacedTo === null || registry.find(displacedTo); copy++)
        displacedTo = `${folder}.earlier-${copy}`;
      registry.set(displacedTo, own.store);
    }
    link(place, folder, path, source?.folder);
    if (own && displacedTo)
      store.attempt("mark the earlier store", () => renameInManifest(fs, own.store, displacedTo));
    return { folder, store: path, checkpointCount: store.history.checkpointCount, displacedTo };
  });
}

/** A history that already exists keeps its own limits, since lower ones would remove some of it. */
async function settingsToKeep(
  { fs, registry, folder, onNotice }: Place,
  isNew: boolean,
  activity: Activity,
): Promise<Partial<Config>> {
  const own = registry.find(folder);
  try {
    const settings = Object.entries(own ? await portableSettings(fs, own.store, activity) : {});
    return Object.fromEntries(settings.filter(([key]) => isNew || key.startsWith("agents.")));
  } catch (error) {
    // Relinking is the way out of a store that cannot be read.
    if (hasCode(error, "CANCELLED") || !(error instanceof CheckpointError || systemCode(error))) throw error;
    onNotice(`The folder's settings were not carried over, so check them. ${messageOf(error)}`);
    return {};
  }
}

/** Whether a history is registered under the name that a relink of this folder gave it. */
export function isSetAsideFrom(name: string, folder: string): boolean {
  return name.startsWith(folder) && /^\.earlier-\d+$/.test(name.slice(folder.length));
}

/** Only the history that a bisect began in can put the folder back. */
function requireNotBisecting({ fs, onNotice }: Place, path: string): void {
  const store = new Store({ fs, path, exists: true, onNotice });
  try {
    store.refresh();
  } catch (error) {
    // No bisect runs on a store that cannot be read, and relinking is the way out of one.
    if (error instanceof CheckpointError || systemCode(error)) return;
    throw error;
  }
  refuseIfBusy(store, "bisecting");
}

function findSource({ fs, registry, folder }: Place, from: string): Registration {
  if (!isAbsolute(from))
    throw new CheckpointError(
      "INVALID_INPUT",
      `"${from}" is not an absolute path.`,
      "Give the folder's full old path.",
    );
  // The old path may now be a link to the new one.
  const source = registry.find(from) ?? registry.find(realPathOf(fs, from));
  if (source && source.folder !== folder) return source;
  const message = source ? `${from} is this folder.` : `No history is registered for ${from}.`;
  throw new CheckpointError(
    "UNKNOWN_PATH",
    message,
    advise`Run ${{ kind: "relink" }} to list the histories whose folders have gone.`,
  );
}

function link(place: Place, folder: string, store: string, oldFolder: string | undefined): void {
  const { fs, registry } = place;
  requireOutside(fs, store, folder);
  renameInManifest(fs, store, folder);
  if (oldFolder !== undefined && !fs.lstat(oldFolder)) moveWorktrees(place, oldFolder, folder);
  registry.set(folder, store);
  if (oldFolder !== undefined) registry.remove(oldFolder);
}

/** When a main folder moves, its worktrees' repository has moved, and so have those that were inside it. */
function moveWorktrees({ fs, registry, onNotice }: Place, from: string, to: string): void {
  const moved = (path: string): string => (isInside(path, from) ? join(to, relative(from, path)) : path);
  for (const each of registry.all(onNotice)) {
    if (!each.link || !isInside(each.link.commonDirectory, from)) continue;
    const commonDirectory = moved(each.link.commonDirectory);
    if (!fs.lstat(commonDirectory)) continue;
    const folder = registry.find(moved(each.folder)) ? each.folder : moved(each.folder);
    registry.put({ ...each, folder, link: { ...each.link, commonDirectory } });
    if (folder === each.folder) continue;
    renameInManifest(fs, each.store, folder);
    registry.remove(each.folder);
  }
}

/** Otherwise a new folder at the old path would take the store up again as its own. */
export function renameInManifest(fs: FileSystem, store: string, folder: string): void {
  const manifest = readManifest(fs, store);
  if (manifest) writeManifest(fs, store, { ...manifest, folder });
}
