// What one checkpoint changed, and who did.
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import type { Change } from "../../model/checkpoint";
import { Scope } from "../../model/paths";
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
