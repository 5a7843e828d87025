// The unsaved versions of one file, among its saved ones.
import { LRUCache } from "lru-cache";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { Change, UnsavedText } from "../../model/checkpoint";
import type { Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { unsavedShape } from "../../store/encoding/stored-json";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { entryOf, findUnsaved } from "./unsaved-changes";

interface Version {
  entry: CatalogEntry;
  change: Change;
}

/** The view asks again after every checkpoint, and most lists have nothing of its file. */
const pathsByList = new LRUCache<Hash, string[]>({ max: 50_000 });

/** Newest first, as `saved` is. Each text is listed at the first checkpoint that holds it. */
export async function* withUnsavedVersions(
  { store }: Engine,
  catalog: CatalogQueries,
  path: string,
  saved: Iterable<Version>,
  activity: Activity,
): AsyncGenerator<Version> {
  const trees = new StoredTrees(store.scratch());
  const names = new Set([path]);
  const textsOf = (entry: CatalogEntry | undefined): UnsavedText[] => {
    const list = entry?.unsaved;
    if (!list || pathsByList.get(list)?.some((name) => names.has(name)) === false) return [];
    const texts = unlessDamaged(() => store.objects.getList(list, unsavedShape));
    if (texts)
      pathsByList.set(
        list,
        texts.map((text) => text.path),
      );
    return texts ?? [];
  };
  const holders = catalog.withNewUnsaved(catalog.lineageOf(store.history.head?.id));
  const total = holders.length;

  async function* downTo(number: number): AsyncGenerator<Version> {
    for (let entry = holders.at(-1); entry && entry.number >= number; entry = holders.at(-1)) {
      if (activity.isDue()) await activity.pause({ stage: "reading", done: total - holders.length, total });
      holders.pop();
      const texts = textsOf(entry);
      const earlier = texts.length > 0 ? textsOf(holders.at(-1)) : [];
      for (const name of names) {
        const text = findUnsaved(texts, name, "file");
        if (!text || text.text === findUnsaved(earlier, name, "file")?.text) continue;
        const after = entryOf(
          text,
          unlessDamaged(() => lookUp(trees, entry.tree ?? undefined, name)),
        );
        yield { entry, change: { path: name, kind: "modified", hash: after.hash, after, unsaved: "file" } };
      }
    }
  }

  for (const version of saved) {
    yield* downTo(version.entry.number);
    yield version;
    const { path: renamed, from } = version.change;
    if (from !== undefined && names.has(renamed)) names.add(from);
  }
  yield* downTo(0);
}
