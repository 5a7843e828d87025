import { withEditedRenames } from "../../history/changes";
import { markKept } from "../../history/ignored-files";
import { listSkipped } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { countChanges, partChanges } from "../../model/checkpoint";
import type { ParsedInputOf } from "../../model/operations";
import type { CheckpointDetails } from "../../model/results";
import { unsavedShape } from "../../store/encoding/stored-json";
import { treesOf } from "../../store/journal/records";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { shownChannels } from "./graph-steps";
import { presenter } from "../lookup/present";
import { resolveRef } from "../lookup/refs";
import { changesIn } from "../lookup/own-changes";
import { readingFrom } from "../lookup/known-damage";
import { outsideOfTurn } from "../lookup/outside-edits";

export async function show(
  engine: Engine,
  { ref }: ParsedInputOf<"show">,
  activity: Activity,
): Promise<CheckpointDetails> {
  const { store } = engine;
  const catalog = await engine.catalog.current(activity);
  const record = resolveRef(engine, catalog, ref);
  const trees = new StoredTrees(store.scratch());
  const { project, full } = treesOf(record);
  const details = readingFrom(store, record.id, () => ({
    ...presenter(engine, catalog)(record),
    ...(record.graph && { channels: shownChannels(engine, catalog, record) }),
    changes: changesIn(store, record),
    skipped: markKept(trees, full, listSkipped(trees, project)),
    ...outsideOfTurn(engine, record.turn),
    unsaved: store.objects.getList(record.unsaved, unsavedShape).map(({ path }) => path),
  }));
  // A file that a switch of branch removed was not renamed to one that it, or the user, added.
  const { own, ofSwitch } = partChanges(details);
  const regrouped = await withEditedRenames(
    own,
    ({ entry }) => store.objects.get(entry.hash, entry.size),
    activity,
  );
  if (regrouped.length === own.length) return details;
  const changes = [...regrouped, ...ofSwitch];
  return { ...details, changes, counts: countChanges(changes) };
}
