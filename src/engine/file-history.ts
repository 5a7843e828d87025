import { Lookalikes, type PlacedFile } from "../history/merge/lookalikes";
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
  const change = catalog.lastChangeOf(path, among.lineage, among.beforeNumber);
  if (!change) return firstHolding(engine, catalog, among, path).find(({ hash }) => hash !== null);
  const former = formerFileOf(engine, change);
  return former ? { ...change, from: former.path, oldHash: former.entry.hash } : change;
}

/** A checkpoint records a file that was both moved and edited as one deleted and one added. */
function formerFileOf({ store }: Engine, { entry, kind, path }: PathChange): PlacedFile | undefined {
  if (kind !== "added" || entry.deleted || entry.counts.deleted === 0) return undefined;
  const { objects } = store;
  const changes = changesIn(store, entry);
  const filesOf = (wanted: PathChange["kind"]): PlacedFile[] =>
    changes.flatMap(({ kind, path, before, after }) => {
      const state = before ?? after;
      return kind === wanted && state?.kind === "file" ? [{ path, entry: state }] : [];
    });
  const added = filesOf("added").find((file) => file.path === path);
  const lookalikes = new Lookalikes(({ entry: { hash, size } }) =>
    objects.holds(hash) ? objects.get(hash, size) : Buffer.alloc(0),
  );
  return added && lookalikes.find(added, filesOf("deleted"));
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
