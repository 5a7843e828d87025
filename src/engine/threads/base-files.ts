// The files that a merge starts from. A base that lacks any shared work would bring it back after it was taken out.
import { editsSince, mergeEditSets } from "../../history/merge/tree-merge";
import { diffTrees } from "../../history/tree-diff";
import { editTree, type Replacement } from "../../history/tree-edit";
import { isContent, type Hash, type Trees } from "../../model/tree";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../store/catalog/queries";
import type { History } from "../../store/journal/ledger";
import type { CheckpointRecord } from "../../store/journal/records";
import type { ObjectSink } from "../../store/objects/object-writer";
import { changesShape } from "../../store/encoding/stored-json";
import { mergeBasesOf } from "../lookup/ancestry";

interface Ground {
  catalog: CatalogQueries;
  trees: Trees;
  objects: ObjectSink;
}

export function baseFiles(
  ground: Ground,
  ours: CheckpointRecord,
  theirs: CheckpointRecord,
  { fills }: Pick<History, "fills">,
): Hash | undefined {
  const { catalog, trees, objects } = ground;
  const lineage = catalog.lineageOf(theirs.id);
  const mayBeFilled = fills > 0 && mergeBasesOf(catalog, ours, theirs).some(({ arrival }) => arrival?.sentAs);
  /** A base gains a file when a fuller copy arrives, or a pruned version is saved again. They may never have had it. */
  const cameLate = (path: string, hash: Hash): boolean =>
    (mayBeFilled || objects.reader.withheld().pruned.has(hash)) && !wasDeleted(catalog, lineage, path);
  const shared = sharedFiles(ground, ours, theirs);
  // With no text to merge from, a file that they have changed since is as one that both sides added.
  const lost = diffTrees(trees, shared, theirs.tree ?? shared).edits.flatMap(
    ({ path, before, after }): [string, null][] =>
      isContent(before) &&
      (after ? isContent(after) && !objects.reader.holds(before.hash) : cameLate(path, before.hash))
        ? [[path, null]]
        : [],
  );
  return lost.length > 0 ? editTree(trees, shared, lost).root.hash : shared;
}

function wasDeleted(catalog: CatalogQueries, lineage: Lineage, path: string): boolean {
  const last = catalog.lastChangeOf(path, lineage, Number.MAX_SAFE_INTEGER);
  return last !== undefined && (last.path !== path || last.hash === null);
}

/** Threads that each merged a third have several bases, and share what all of those have. */
function sharedFiles(ground: Ground, a: CheckpointRecord, b: CheckpointRecord): Hash | undefined {
  const { catalog, trees, objects } = ground;
  const [newest, ...others] = mergeBasesOf(catalog, a, b);
  if (!newest) return undefined;
  const files = filesOf(ground, newest);
  if (files === undefined || others.length === 0) return files;
  const steps = others.map((other) => {
    const start = sharedFiles(ground, newest, other);
    return {
      edits: diffTrees(trees, start, filesOf(ground, other)).edits,
      editsHere: editsSince(trees, start),
    };
  });
  // Where the bases clash, the markers make a later edit of those lines a conflict.
  return mergeEditSets(trees, files, steps, {
    read: ({ entry: { hash, size } }) =>
      objects.reader.holds(hash) ? objects.reader.get(hash, size) : Buffer.from(hash),
    put: (bytes, base) => objects.put(bytes, base),
    names: { ours: "one base", theirs: "another base" },
    markers: true,
    keep: [],
    take: [],
  }).tree;
}

/** One that went with its thread is worked out from the changes that the tombstones list. */
function filesOf({ catalog, trees, objects }: Ground, base: CatalogEntry): Hash | undefined {
  const states = new Map<string, Replacement>();
  let entry: CatalogEntry | undefined = base;
  for (; entry?.deleted; entry = entry.parent === null ? undefined : catalog.byId(entry.parent)) {
    const changes = objects.reader.getList(entry.changes, changesShape).filter(({ ignored }) => !ignored);
    for (const { path, after } of changes) if (after && !states.has(path)) states.set(path, after);
    for (const { path, from = path } of changes) if (!states.has(from)) states.set(from, null);
  }
  const tree = entry?.tree ?? undefined;
  return states.size > 0 ? editTree(trees, tree, states).root.hash : tree;
}
