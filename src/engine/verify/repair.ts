// A repair only adds: damaged objects are stored again and lost records are written again. Nothing is cut out.
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { emptyThreadState } from "../../model/session-state";
import type { Trees } from "../../model/tree";
import { plural } from "../../model/wording";
import type { CatalogQueries } from "../../store/catalog/queries";
import type { JournalEvent } from "../../store/journal/records";
import { unlessDamaged } from "../../store/object-reader";
import { putJson, type ObjectWriter } from "../../store/object-writer";
import { writeState } from "../../store/state-objects";
import { StoredTrees } from "../../store/stored-trees";
import { captureFolder } from "../capture";
import type { Engine } from "../engine";
import type { Inspection } from "./inspect";

/** Gives a sentence for each thing that it did. */
export async function repair(engine: Engine, found: Inspection, activity: Activity): Promise<string[]> {
  const { store } = engine;
  const repairs: string[] = [];
  await store.transact(activity, async ({ objects, commit }) => {
    const trees = new StoredTrees(objects.twice);
    let soundTree: string | undefined;
    if (!found.result.ok || store.isSuspect) {
      try {
        store.markSuspect();
        // An object is named by its bytes, so capturing the folder with nothing taken on trust heals all it can.
        soundTree = (await captureFolder(engine, { trees, contents: objects, activity })).hash;
      } catch (error) {
        if (!hasCode(error, "FOLDER_MISSING", "FOLDER_REFUSED", "RULES_UNREADABLE")) throw error;
        repairs.push(`Nothing could be healed from the folder. ${error.message}`);
      }
      deriveAgain(objects, trees, found);
    }

    const events =
      found.history.lostRecords > 0 ? recoveries(await engine.catalog.current(activity), found) : [];
    if (events.length > 0)
      repairs.push(`Recovered ${plural(events.length, "lost record")} from the catalog.`);
    const lost = found.lost.filter(
      (id) => !events.some((event) => event.kind === "recover" && event.checkpoint.id === id),
    );
    if (found.history.lostRecords > events.length) {
      repairs.push(
        `Gave up on ${plural(found.history.lostRecords - events.length, "lost record")}. The rest of the history is unaffected.`,
      );
    }
    if (found.hasDamagedWrites)
      repairs.push("Cleared undo and redo. Their safety checkpoints can still be restored.");
    if (found.hasDamagedHolds) {
      events.push({ kind: "hold", paths: null });
      repairs.push("Released the held-back paths, which will be captured from now on.");
    }
    // A record has a size limit, and a whole catalog may need recovering.
    while (events.length > 0) commit(events.splice(0, 200));
    commit([{ kind: "repair", lost, clearsUndo: found.hasDamagedWrites }]);
    if (soundTree === store.ledger.recentTree) store.clearSuspicion();
    store.rebuildSummaries();
  });
  await engine.catalog.rebuild(activity);
  return [...repairs, "Rebuilt the indexes and the catalog."];
}

/** Some objects follow from others, and need no copy in the folder. */
function deriveAgain(objects: ObjectWriter, trees: Trees, { result, history }: Inspection): void {
  writeState(objects, emptyThreadState(), null);
  for (const id of result.damaged) {
    const record = history.checkpoints.get(id);
    if (!record?.changes || objects.has(record.changes)) continue;
    const parentTree = record.parent ? history.checkpoints.get(record.parent)?.tree : null;
    const diff = unlessDamaged(() => diffTrees(trees, parentTree ?? undefined, record.tree ?? undefined));
    if (diff) putJson(objects, changesOf(diff.edits));
  }
}

/** What the catalog remembers and the journal no longer says. */
function recoveries(catalog: CatalogQueries, { history, lost }: Inspection): JournalEvent[] {
  const events: JournalEvent[] = [];
  for (const id of [...lost, ...history.checkpoints.keys()]) {
    const entry = catalog.byId(id);
    if (!entry) continue;
    const { number, deleted, ...checkpoint } = entry;
    const recorded = history.checkpoints.get(id);
    if (!recorded) events.push({ kind: "recover", checkpoint, number });
    else if (entry.label !== null && entry.label !== recorded.label)
      events.push({ kind: "label", id, label: entry.label });
    if (recorded && entry.pinned !== recorded.pinned) events.push({ kind: "pin", id, pinned: entry.pinned });
    if (deleted && !history.deleted.has(id))
      events.push({ kind: "delete", id, newest: catalog.previous(entry) ?? null });
  }
  return events;
}
