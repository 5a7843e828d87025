import { listSkipped } from "../history/tree-walk";
import type { Activity } from "../model/activity";
import type { Change } from "../model/checkpoint";
import type { ParsedInputOf } from "../model/operations";
import type { CheckpointDetails } from "../model/results";
import { actorsShape, changesShape, unsavedShape } from "../store/stored-json";
import { StoredTrees } from "../store/stored-trees";
import type { CheckpointRecord } from "../store/journal/records";
import type { ObjectReader } from "../store/object-reader";
import type { Engine } from "./engine";
import { presenter } from "./present";
import { resolveRef } from "./refs";
import { withActors } from "./agents/attribution";
import { readingFrom } from "./verify/known-damage";

export async function show(
  engine: Engine,
  { ref }: ParsedInputOf<"show">,
  activity: Activity,
): Promise<CheckpointDetails> {
  const { store } = engine;
  const catalog = await engine.catalog.current(activity);
  const record = resolveRef(engine, catalog, ref);
  return readingFrom(store, record.id, () => ({
    ...presenter(engine, catalog)(record),
    changes: changesIn(store.objects, record),
    skipped: listSkipped(new StoredTrees(store.scratch()), record.tree ?? undefined),
    unsaved: store.objects.getList(record.unsaved, unsavedShape).map(({ path }) => path),
  }));
}

/** With who made each. */
export function changesIn(objects: ObjectReader, { changes, actors }: CheckpointRecord): Change[] {
  return withActors(objects.getList(changes, changesShape), objects.getList(actors ?? null, actorsShape));
}
