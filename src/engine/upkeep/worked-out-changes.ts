import { changesBetween } from "../../history/ignored-files";
import type { Change } from "../../model/checkpoint";
import type { CatalogEntry } from "../../store/catalog/queries";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Store } from "../../store/store";

/** For a checkpoint whose list of changes is damaged. The function gives `undefined` if the trees cannot tell either. */
export function changesFromTrees(
  store: Store,
  entries: readonly CatalogEntry[],
): (entry: CatalogEntry) => Change[] | undefined {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  return (entry) => {
    const { parent } = entry;
    if (parent !== null && !byId.has(parent)) return undefined;
    const trees = new StoredTrees(store.scratch());
    return unlessDamaged(() => changesBetween(trees, treesOf(byId.get(parent ?? "")), treesOf(entry)));
  };
}
