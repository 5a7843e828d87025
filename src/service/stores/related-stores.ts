// The other stores on this machine that may hold what a folder's history holds.
import { dirname, join } from "node:path";
import type { Engine } from "../../engine/engine";
import type { Activity } from "../../model/activity";
import { CheckpointError, systemCode } from "../../model/errors";
import { JOURNAL_START } from "../../store/journal/records";
import { Store } from "../../store/store";
import { readManifest } from "../../store/directory/store-directory";
import { identityOf, isCertain } from "../../workspace/folder-identity";
import { findRepository } from "../../workspace/git/repository";
import { realPathOf } from "./places";
import type { Registration } from "./registry";
import { isSetAsideFrom, type Place } from "./relink";

export interface Related {
  store: string;
  /** The path that it is registered under. */
  name: string;
  /** It is a history of this very folder, or of a side folder that has gone. */
  isOwn: boolean;
  /** It is that of another work tree of the repository. */
  isWorkTree?: boolean;
}

export async function relatedStores(place: Place, engine: Engine, activity: Activity): Promise<Related[]> {
  const { fs, registry, folder, onNotice } = place;
  const entries = (await engine.catalog.current(activity)).all();
  const identity = identityOf(fs, folder);
  const certain = (ids: (string | null)[]): Set<string | null> =>
    new Set(ids.filter((id) => id !== null && isCertain(id)));
  const savedHere = certain([identity, ...entries.flatMap((each) => (each.arrival ? [] : each.folderId))]);
  const copiedFrom = certain(entries.map(({ folderId }) => folderId));
  const sides = engine.store.history.threads.map(({ side }) => side?.folder);
  const checkout = checkoutOf(place, folder);
  const isOtherWorkTree = (name: string, link: Registration["link"]): boolean => {
    // One that has been removed still has the prompts of the turns that wrote in it.
    if (link && link.commonDirectory === checkout?.common && !fs.lstat(name)) return true;
    const other = checkout && checkoutOf(place, name);
    return other !== undefined && other.common === checkout?.common && other.workTree !== checkout.workTree;
  };

  const registered = registry.all(onNotice);
  const related = registered.flatMap(({ folder: name, store, folderId, earlierIds, link }): Related[] => {
    if (store === engine.store.path || !fs.lstat(store)) return [];
    const ids = [folderId, ...earlierIds, ...foldersSavedIn(place, store)];
    const isGone = !fs.lstat(name);
    const isOurs = isSetAsideFrom(name, folder) || ids.some((id) => savedHere.has(id));
    const isRelated =
      isOurs || sides.includes(name) || ids.some((id) => copiedFrom.has(id)) || isOtherWorkTree(name, link);
    return isRelated
      ? [{ store, name, isOwn: isOurs && isGone, isWorkTree: !isOurs && isOtherWorkTree(name, link) }]
      : [];
  });

  // A store that lost its registration, or that a move failed to remove.
  const taken = new Set([engine.store.path, ...registered.map(({ store }) => store)]);
  const parents = new Set([place.storeParent, registry.defaultStoreParent, dirname(engine.store.path)]);
  const strays = [...parents]
    .flatMap((parent) => (unlessUnusable(() => fs.readdir(parent)) ?? []).map((name) => join(parent, name)))
    .filter((store) => {
      const name = taken.has(store) ? undefined : unlessUnusable(() => readManifest(fs, store)?.folder);
      return name !== undefined && (name === folder || isSetAsideFrom(name, folder));
    });
  return [...related, ...strays.map((store) => ({ store, name: store, isOwn: true }))];
}

/** The git work tree that a folder is in, and the directory that it shares with the repository's other work trees. */
function checkoutOf({ fs }: Place, folder: string): { workTree: string; common: string } | undefined {
  return unlessUnusable(() => {
    const repository = findRepository(fs, folder);
    return (
      repository && { workTree: repository.workTree, common: realPathOf(fs, repository.commonDirectory) }
    );
  });
}

/** The identities of the folders in which its first checkpoint and its newest were saved. */
function foldersSavedIn({ fs, onNotice }: Place, path: string): (string | null)[] {
  const store = new Store({ fs, path, exists: true, onNotice });
  const ids: (string | null)[] = [];
  unlessUnusable(() => {
    for (const { record } of store.journal.after(JOURNAL_START)) {
      ids.push(
        ...record.events.flatMap((event) => ("checkpoint" in event ? [event.checkpoint.folderId] : [])),
      );
      if (ids.length > 0) break;
    }
    store.refresh();
    ids.push(...store.history.threads.map(({ head }) => head?.folderId ?? null));
  });
  return ids;
}

/** Another folder's broken store is no reason to stop. One that is known to be related is reported when it is opened. */
export function unlessUnusable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof CheckpointError || systemCode(error)) return undefined;
    throw error;
  }
}
