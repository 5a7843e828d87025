import { changesOf } from "../history/changes";
import { diffTrees } from "../history/tree-diff";
import { listSkipped } from "../history/tree-walk";
import type { Activity } from "../model/activity";
import type { Change } from "../model/checkpoint";
import type { ParsedInputOf } from "../model/operations";
import { Scope } from "../model/paths";
import type { CheckpointDetails } from "../model/results";
import { actorsShape, changesShape, unsavedShape } from "../store/stored-json";
import { StoredTrees } from "../store/stored-trees";
import type { CheckpointRecord } from "../store/journal/records";
import type { Store } from "../store/store";
import type { Engine } from "./engine";
import { shownChannels } from "./graph/read";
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
    ...(record.graph && { channels: shownChannels(engine, catalog, record) }),
    changes: changesIn(store, record),
    skipped: listSkipped(new StoredTrees(store.scratch()), record.tree ?? undefined),
    unsaved: store.objects.getList(record.unsaved, unsavedShape).map(({ path }) => path),
  }));
}

/** With who made each. `only` is the one path that is wanted, where that saves work. */
export function changesIn(
  store: Store,
  { changes, actors, addsAll, tree }: CheckpointRecord,
  only?: string,
): Change[] {
  const { objects } = store;
  const list = addsAll
    ? changesOf(
        diffTrees(
          new StoredTrees(store.scratch()),
          undefined,
          tree ?? undefined,
          new Scope(only ? [only] : []),
        ).edits,
      )
    : objects.getList(changes, changesShape);
  return withActors(list, objects.getList(actors ?? null, actorsShape));
}
