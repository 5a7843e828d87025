import { lookUp } from "../history/tree-walk";
import type { Activity } from "../model/activity";
import type { ParsedInputOf } from "../model/operations";
import type { DeletedFile, FileVersionEntry } from "../model/travel";
import { isContent } from "../model/tree";
import type { CatalogQueries, Filter, Lineage, PathChange } from "../store/catalog/queries";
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
  const { ledger } = engine.store;
  const present = presenter(engine, catalog);
  const versions: FileVersionEntry[] = [];
  for (const { entry, path: name, kind } of changesOfFile(
    engine,
    catalog,
    catalog.lineageOf(threadOf(ledger).head?.id),
    path,
  )) {
    const change = entry.deleted
      ? undefined
      : changesIn(engine.store, entry, name).find((each) => each.path === name && each.kind === kind);
    if (change && versions.push({ checkpoint: present(entry), change }) === limit) break;
  }
  return versions;
}

/** Newest first. Where the file arrived by a rename, it goes on under its old name. */
function* changesOfFile(
  engine: Engine,
  catalog: CatalogQueries,
  lineage: Lineage,
  path: string,
): Generator<PathChange> {
  let change = lastChangeOf(engine, catalog, path, { lineage, beforeNumber: Number.MAX_SAFE_INTEGER });
  while (change) {
    yield change;
    if (change.path === path) path = change.from ?? path;
    change = lastChangeOf(engine, catalog, path, { lineage, beforeNumber: change.entry.number });
  }
}

export function lastChangeOf(
  engine: Engine,
  catalog: CatalogQueries,
  path: string,
  among: { lineage: Lineage; beforeNumber: number },
): PathChange | undefined {
  return (
    catalog.lastChangeOf(path, among.lineage, among.beforeNumber) ??
    firstHolding(engine, catalog, among, path).find(({ hash }) => hash !== null)
  );
}

/** The large first checkpoints that added a path. The catalog has no rows for their files. */
export function firstHolding(
  { store }: Engine,
  catalog: CatalogQueries,
  among: Filter,
  path: string,
): PathChange[] {
  const trees = new StoredTrees(store.scratch());
  return catalog.find({ ...among, addsAll: true }).flatMap((entry) => {
    const there = lookUp(trees, entry.tree ?? undefined, path);
    if (!there || there.kind === "skipped") return [];
    return [
      {
        entry,
        kind: "added" as const,
        path,
        from: null,
        hash: isContent(there) ? there.hash : null,
        oldHash: null,
      },
    ];
  });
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
