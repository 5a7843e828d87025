// A repair only adds: damaged objects are stored again and lost records are written again. Nothing is cut out.
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { emptyThreadState } from "../../model/session-state";
import type { Trees } from "../../model/tree";
import { plural } from "../../model/wording";
import { unlessDamaged } from "../../store/object-reader";
import { putJson, type ObjectWriter } from "../../store/object-writer";
import { writeState } from "../../store/state-objects";
import { StoredTrees } from "../../store/stored-trees";
import { captureFolder } from "../capture";
import type { Engine } from "../engine";
import { putHeldBack, rebuildHeldBack } from "../held-back";
import { countDamagedBytes } from "./block-check";
import type { Inspection } from "./inspect";
import { recoverRecords } from "./recovery";

/** Gives a sentence for each thing that it did. */
export async function repair(engine: Engine, found: Inspection, activity: Activity): Promise<string[]> {
  const { store } = engine;
  const repairs: string[] = [];
  const hasLostRecords = found.history.lostRecords > 0;
  await store.transact(activity, async (transaction) => {
    const { objects, commit } = transaction;
    if (!found.isWhole) store.markSuspect();
    // First, because the capture must leave out what a lost record held back.
    const recovery = hasLostRecords ? await recoverRecords(engine, found, transaction, activity) : undefined;
    repairs.push(...(recovery?.repairs ?? []));

    const trees = new StoredTrees(objects.twice);
    let soundTree: string | undefined;
    if (store.isSuspect) {
      try {
        // An object is named by its bytes, so capturing the folder with nothing taken on trust heals all it can.
        soundTree = (await captureFolder(engine, { trees, contents: objects, activity })).hash;
      } catch (error) {
        if (!hasCode(error, "FOLDER_MISSING", "FOLDER_REFUSED", "RULES_UNREADABLE", "STORE_DAMAGED"))
          throw error;
        repairs.push(`Nothing could be healed from the folder. ${error.message}`);
      }
      deriveAgain(objects, trees, found);
    }
    const renewed = objects.renewSpares(found.doubled);
    if (renewed > 0) repairs.push(`Renewed the spare copy of ${plural(renewed, "object")}.`);

    if (found.hasDamagedWrites)
      repairs.push("Cleared undo and redo. Their safety checkpoints can still be restored.");
    if (found.hasDamagedHolds && !hasLostRecords) {
      commit([{ kind: "hold", paths: putHeldBack(engine, objects, rebuildHeldBack(engine)) }]);
      repairs.push("Rebuilt the list of held-back paths from the newest checkpoint.");
    }
    // Bytes that only a lost record covered were not looked at before.
    const damagedBytes = hasLostRecords ? await countDamagedBytes(store, activity) : found.damagedBytes;
    commit([
      { kind: "repair", lost: recovery?.givenUp ?? [], clearsUndo: found.hasDamagedWrites, damagedBytes },
    ]);
    if (hasLostRecords) engine.catalog.setAside.drop();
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
