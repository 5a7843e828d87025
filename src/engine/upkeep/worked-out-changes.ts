import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import type { Change } from "../../model/checkpoint";
import type { CatalogEntry } from "../../store/catalog/queries";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Store } from "../../store/store";

/** For a checkpoint whose list of changes is damaged. The function gives `undefined` if the trees cannot tell either. */
export function changesFromTrees(
  store: Store,
  entries: readonly CatalogEntry[],
): (entry: CatalogEntry) => Change[] | undefined {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  return ({ parent, tree }) => {
    if (parent !== null && !byId.has(parent)) return undefined;
    const trees = new StoredTrees(store.scratch());
    const from = byId.get(parent ?? "")?.tree ?? undefined;
    return unlessDamaged(() => changesOf(diffTrees(trees, from, tree ?? undefined).edits));
  };
}
