// A checkpoint's tree follows from its neighbour's and the changes between them. An object is named by its bytes, so
// a tree that comes out the same heals the damaged one, and any other is waste.
import { editTree, type Replacement } from "../../history/tree-edit";
import type { Change } from "../../model/checkpoint";
import type { Hash } from "../../model/tree";
import type { CatalogEntry } from "../../store/catalog/queries";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { ObjectWriter } from "../../store/objects/object-writer";
import { changesShape } from "../../store/encoding/stored-json";
import { StoredTrees } from "../../store/objects/stored-trees";

/** Both lists are oldest first. */
export function rebuildTrees(
  objects: ObjectWriter,
  damaged: readonly CatalogEntry[],
  entries: readonly CatalogEntry[],
): void {
  const trees = new StoredTrees(objects.redundant, { asStored: true });
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const childOf = new Map(entries.toReversed().map((entry) => [entry.parent, entry]));
  const apply = (entry: CatalogEntry | undefined, list: Hash | null, side: "before" | "after"): void => {
    const { project, full } = treesOf(entry);
    const changes = unlessDamaged(() => objects.reader.getList(list, changesShape)) ?? [];
    const ofProject = changes.filter(({ ignored }) => !ignored);
    unlessDamaged(() => editTree(trees, project, statesOf(ofProject, side)));
    unlessDamaged(() => editTree(trees, full, statesOf(changes, side)));
  };
  for (const { parent, changes } of damaged) apply(byId.get(parent ?? ""), changes, "after");
  for (const child of damaged.toReversed().flatMap(({ id }) => childOf.get(id) ?? []))
    apply(child, child.changes, "before");
}

function statesOf(changes: readonly Change[], side: "before" | "after"): [string, Replacement][] {
  const placed = changes.map(({ path, from = path, before, after }) =>
    side === "after" ? { at: path, state: after, away: from } : { at: from, state: before, away: path },
  );
  return [
    ...placed.map(({ away }): [string, Replacement] => [away, null]),
    ...placed.flatMap(({ at, state }): [string, Replacement][] => (state ? [[at, state]] : [])),
  ];
}
