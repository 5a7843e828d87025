// Whether to offer a merge or a restore of what has arrived. A restore is offered only if it takes no work away.
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { ArrivedThread } from "../../model/sharing";
import { isContent, type Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { sparingPrivate, type PrivateFiles } from "../lookup/private-files";
import { mergeBaseOf } from "../lookup/ancestry";

/** How many of a thread's oldest checkpoints are searched for the folder's files. */
const MAX_SEARCHED = 200;

export function nextStepFor(
  engine: Engine,
  catalog: CatalogQueries,
  newest: CatalogEntry,
  privateFiles: PrivateFiles,
): ArrivedThread["next"] {
  const { history } = engine.store;
  const { head, name } = history.thread();
  if (!head || newest.thread === name) return "restore";
  if (mergeBaseOf(catalog, head, newest)) return "merge";
  if (history.recentTree === null || !head.tree || !newest.tree) return "restore";
  const line = catalog.find({ thread: newest.thread });
  const isOurs = (id: string | null): boolean => {
    const entry = id === null ? undefined : catalog.byId(id);
    return entry !== undefined && !entry.arrival?.sentAs;
  };
  // A line that took our work and shares no base with it has undone that, and has not moved on from it.
  const hasUndoneOurs = line.some(({ parent, lineage }) => isOurs(parent) || isOurs(lineage.source));
  const earlier = hasUndoneOurs ? [] : line.slice(-MAX_SEARCHED).flatMap(({ tree }) => tree ?? []);
  const trees = { ours: head.tree, theirs: newest.tree, earlier };
  return (unlessDamaged(() => losesWork(engine, privateFiles, head, trees)) ?? true) ? "merge" : "restore";
}

/** A version that the other line once had is no work of this folder's: that line has moved on from it. */
function losesWork(
  engine: Engine,
  privateFiles: PrivateFiles,
  head: CheckpointRecord,
  { ours, theirs, earlier }: { ours: Hash; theirs: Hash; earlier: Hash[] },
): boolean {
  const trees = new StoredTrees(engine.store.scratch());
  // The copy that a folder started from, such as a fresh clone. Newer versions of its files are what was sent for.
  const isBaseline = head.type === "auto" && head.parent === null;
  const target = sparingPrivate(privateFiles, trees, ours, theirs);
  return diffTrees(trees, ours, target).edits.some(({ path, before, after }) => {
    if (!isContent(before) || (isContent(after) && (isBaseline || after.hash === before.hash))) return false;
    return !earlier.some((tree) => {
      const had = lookUp(trees, tree, path);
      return isContent(had) && had.hash === before.hash;
    });
  });
}
