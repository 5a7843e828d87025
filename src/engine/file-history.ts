import { lookUp } from "../history/tree-walk";
import type { Activity } from "../model/activity";
import type { ParsedInputOf } from "../model/operations";
import type { DeletedFile, FileVersionEntry } from "../model/travel";
import { isContent } from "../model/tree";
import type { CatalogQueries, Lineage, PathChange } from "../store/catalog/queries";
import { threadOf } from "../store/journal/ledger";
import { StoredTrees } from "../store/stored-trees";
import type { Engine } from "./engine";
import { presenter } from "./present";
import { changesIn } from "./show";

export async function fileHistory(
  engine: Engine,
  { path, limit }: ParsedInputOf<"fileHistory">,
  activity: Activity,
): Promise<FileVersionEntry[]> {
  const catalog = await engine.catalog.current(activity);
  const { ledger, objects } = engine.store;
  const present = presenter(engine, catalog);
  const versions: FileVersionEntry[] = [];
  for (const { entry, path: name, kind } of changesOfFile(
    catalog,
    catalog.lineageOf(threadOf(ledger).head?.id),
    path,
  )) {
    const change = entry.deleted
      ? undefined
      : changesIn(objects, entry).find((each) => each.path === name && each.kind === kind);
    if (change && versions.push({ checkpoint: present(entry), change }) === limit) break;
  }
  return versions;
}

/** Newest first. Where the file arrived by a rename, it goes on under its old name. */
export function* changesOfFile(
  catalog: CatalogQueries,
  lineage: Lineage,
  path: string,
): Generator<PathChange> {
  let change = catalog.lastChangeOf(path, lineage, Number.MAX_SAFE_INTEGER);
  while (change) {
    yield change;
    if (change.path === path) path = change.from ?? path;
    change = catalog.lastChangeOf(path, lineage, change.entry.number);
  }
}

export async function deletedFiles(
  engine: Engine,
  { limit }: ParsedInputOf<"deletedFiles">,
  activity: Activity,
): Promise<DeletedFile[]> {
  const catalog = await engine.catalog.current(activity);
  const { head } = threadOf(engine.store.ledger);
  const trees = new StoredTrees(engine.store.scratch());
  return catalog
    .deletions(catalog.lineageOf(head?.id))
    .filter(({ path }) => !isContent(lookUp(trees, head?.tree ?? undefined, path)))
    .slice(0, limit);
}
