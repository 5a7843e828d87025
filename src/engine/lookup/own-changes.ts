// What one checkpoint changed, and who did.
import { changesOf, renameCandidates } from "../../history/changes";
import { findRenames, type PlacedFile } from "../../history/renames";
import { diffTrees } from "../../history/tree-diff";
import type { Change } from "../../model/checkpoint";
import { Scope } from "../../model/paths";
import type { CatalogEntry } from "../../store/catalog/queries";
import { actorsShape, changesShape } from "../../store/encoding/stored-json";
import type { CheckpointRecord } from "../../store/journal/records";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Store } from "../../store/store";
import { withActors, type Actors } from "./attribution";

/** With who made each. `only` is the one path that is wanted, where that saves work. */
export function changesIn(store: Store, record: CheckpointRecord, only?: string): Change[] {
  const { changes, stats, tree } = record;
  const list = stats.addsAll
    ? changesOf(
        diffTrees(
          new StoredTrees(store.scratch()),
          undefined,
          tree ?? undefined,
          new Scope(only ? [only] : []),
        ).edits,
      )
    : store.objects.getList(changes, changesShape);
  return withActors(list, actorsIn(store, record));
}

/** A checkpoint records a file that was both moved and edited as one deleted and one added. By their new paths. */
export function editedRenamesIn(store: Store, entry: CatalogEntry): Map<string, PlacedFile> {
  if (entry.deleted || entry.stats.counts.deleted === 0) return new Map();
  const changes = changesIn(store, entry);
  const renames = findRenames(...renameCandidates(changes), (file) =>
    store.objects.get(file.entry.hash, file.entry.size),
  );
  return new Map(renames.map(({ from, to }) => [to.path, from]));
}

/** The user of a checkpoint that was sent here need not be this one. */
export function actorsIn({ objects }: Store, { actors, arrival }: CheckpointRecord): Actors {
  return objects
    .getList(actors ?? null, actorsShape)
    .map((each) =>
      arrival?.sentAs && each.actor.kind === "user"
        ? { ...each, actor: { kind: "user", elsewhere: true } }
        : each,
    );
}
