import { changesOf, withEditedRenames } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import { listSkipped } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { countChanges, type Change } from "../../model/checkpoint";
import type { ParsedInputOf } from "../../model/operations";
import { Scope } from "../../model/paths";
import type { CheckpointDetails } from "../../model/results";
import { actorsShape, changesShape, unsavedShape } from "../../store/encoding/stored-json";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { CheckpointRecord } from "../../store/journal/records";
import type { Store } from "../../store/store";
import type { Engine } from "../engine";
import { shownChannels } from "./graph-steps";
import { presenter } from "../lookup/present";
import { resolveRef } from "../lookup/refs";
import { withActors, type Actors } from "../lookup/attribution";
import { readingFrom } from "../lookup/known-damage";

export async function show(
  engine: Engine,
  { ref }: ParsedInputOf<"show">,
  activity: Activity,
): Promise<CheckpointDetails> {
  const { store } = engine;
  const catalog = await engine.catalog.current(activity);
  const record = resolveRef(engine, catalog, ref);
  const details = readingFrom(store, record.id, () => ({
    ...presenter(engine, catalog)(record),
    ...(record.graph && { channels: shownChannels(engine, catalog, record) }),
    changes: changesIn(store, record),
    skipped: listSkipped(new StoredTrees(store.scratch()), record.tree ?? undefined),
    unsaved: store.objects.getList(record.unsaved, unsavedShape).map(({ path }) => path),
  }));
  const changes = await withEditedRenames(
    details.changes,
    ({ entry }) => store.objects.get(entry.hash, entry.size),
    activity,
  );
  const isRegrouped = changes.length < details.changes.length;
  return isRegrouped ? { ...details, changes, counts: countChanges(changes) } : details;
}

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
