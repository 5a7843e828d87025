// The files that have left the folder, and that some checkpoint holds or says why it does not.
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { ParsedInputOf } from "../../model/operations";
import { comparePaths, Scope } from "../../model/paths";
import type { DeletedFile } from "../../model/travel";
import { isContent, type Hash, type Trees } from "../../model/tree";
import type { CatalogQueries, Deletion, Lineage } from "../../store/catalog/queries";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import { captureFolder } from "../capture/capture";
import type { Engine } from "../engine";

export async function deletedFiles(
  engine: Engine,
  { limit }: ParsedInputOf<"deletedFiles">,
  activity: Activity,
): Promise<DeletedFile[]> {
  const { store } = engine;
  if (!store.history.head) return [];
  const trees = new StoredTrees(store.scratch());
  const { full: now } = await engine.inTurn(activity, () =>
    captureFolder(engine, { trees, mayBeMissing: true, withIgnored: true, activity }),
  );
  const catalog = await engine.catalog.current(activity);
  const { head } = store.history;
  const lineage = catalog.lineageOf(head?.id);
  const recorded = catalog.deletions(lineage);
  const latest = new Map(recorded.map((deletion) => [deletion.path, deletion]));

  // The folder has not yet had the files of a checkpoint that arrived from elsewhere.
  const saved = head?.arrival?.sentAs === undefined ? treesOf(head).full : undefined;
  const noticed = { checkpoint: null, at: new Date().toISOString(), number: Number.MAX_SAFE_INTEGER };
  const found: (DeletedFile & { number: number })[] = (
    unlessDamaged(() => goneBetween(trees, saved, now, now)) ?? []
  ).map((path) => ({ path, ...noticed }));
  const compared = new Set<number>();
  for (const entry of catalog.afterGaps(lineage)) {
    const previous = catalog.previous(entry);
    const paths = unlessDamaged(() => goneBetween(trees, treesOf(previous).full, treesOf(entry).full, now));
    if (paths) compared.add(entry.number);
    for (const path of paths ?? []) {
      const deletion = latest.get(path);
      const isThisOne =
        deletion && deletion.number <= entry.number && deletion.number > (previous?.number ?? 0);
      found.push({
        path,
        checkpoint: entry.id,
        number: entry.number,
        at: isThisOne ? deletion.at : entry.createdAt,
      });
    }
    if (activity.isDue()) await activity.pause({ stage: "measuring", done: compared.size });
  }
  for (const deletion of recorded) {
    const gone = store.objects.whyAbsent(deletion.hash);
    if (gone && hasOlderVersion(catalog, store.objects, lineage, deletion)) found.push(deletion);
    else if (!deletion.isTombstone && (gone || !compared.has(deletion.number)))
      found.push({ ...deletion, gone });
  }

  const newestFirst = found.sort((a, b) => b.number - a.number || comparePaths(a.path, b.path));
  const listed = new Set<string>();
  return newestFirst
    .filter(({ path }) => listed.size < listed.add(path).size && !isContent(lookUp(trees, now, path)))
    .slice(0, limit)
    .map(({ path, checkpoint, at, gone }) => ({ path, checkpoint, at, ...(gone && { gone }) }));
}

/** With those that were skipped from then on, and have since gone unrecorded. */
function goneBetween(
  trees: Trees,
  from: Hash | undefined,
  to: Hash | undefined,
  now: Hash | undefined,
): string[] {
  if (from === undefined) return [];
  const { edits, unknown } = diffTrees(trees, from, to);
  const skipped = unknown.map(({ path }) => path).filter((path) => !lookUp(trees, now, path));
  const unrecorded = skipped.length > 0 ? diffTrees(trees, from, undefined, new Scope(skipped)).edits : [];
  return changesOf([...edits, ...unrecorded]).flatMap(({ kind, path, before }) =>
    kind === "deleted" && isContent(before) ? path : [],
  );
}

function hasOlderVersion(
  catalog: CatalogQueries,
  objects: ObjectReader,
  lineage: Lineage,
  { path, number }: Deletion,
): boolean {
  for (let change; (change = catalog.lastChangeOf(path, lineage, number)); number = change.entry.number)
    if (change.oldHash !== null && objects.holds(change.oldHash)) return true;
  return false;
}
