// A repair only adds: damaged objects are stored again and lost records are written again. Nothing is cut out.
import type { Activity } from "../../model/activity";
import { plural } from "../../model/wording";
import type { Engine } from "../engine";
import { putHeldBack, rebuildHeldBack } from "../capture/held-back";
import { findDamagedBlocks } from "./block-check";
import type { Inspection } from "./inspect";
import { deriveAgain, storeFolderAgain } from "./mend";
import { recoverRecords } from "./recovery";

/** Gives a sentence for each thing that it did. */
export async function repair(engine: Engine, found: Inspection, activity: Activity): Promise<string[]> {
  const { store } = engine;
  const repairs: string[] = [];
  const hasLostRecords = found.history.lostRecords > 0;
  await store.transact(activity, async (transaction) => {
    const { objects, commit } = transaction;
    if (!found.isWhole) store.damage.markSuspect();
    // First, because the capture must leave out what a lost record held back.
    const recovery = hasLostRecords ? await recoverRecords(engine, found, transaction, activity) : undefined;
    repairs.push(...(recovery?.repairs ?? []));

    const folder = store.damage.isSuspect ? await storeFolderAgain(engine, objects, activity) : {};
    if (folder.obstacle) repairs.push(`Nothing could be healed from the folder. ${folder.obstacle}`);
    deriveAgain(objects, found);
    const renewed = objects.renewSpares(found.doubled);
    if (renewed > 0) repairs.push(`Renewed the spare copy of ${plural(renewed, "object")}.`);

    if (found.hasDamagedWrites)
      repairs.push("Cleared undo and redo. Their safety checkpoints can still be restored.");
    if (found.hasDamagedHolds && !hasLostRecords) {
      commit([{ kind: "hold", paths: putHeldBack(engine, objects, rebuildHeldBack(engine)) }]);
      repairs.push("Rebuilt the list of held-back paths from the newest checkpoint.");
    }
    // Bytes that only a lost record covered were not looked at before.
    const damagedBytes = hasLostRecords
      ? (await findDamagedBlocks(store, activity)).bytes
      : found.damagedBytes;
    commit([
      { kind: "repair", lost: recovery?.givenUp ?? [], clearsUndo: found.hasDamagedWrites, damagedBytes },
    ]);
    if (hasLostRecords) engine.catalog.orphaned.drop();
    if (folder.tree === store.history.recentTree) store.damage.clearSuspicion();
    store.rebuildSummaries();
  });
  await engine.catalog.rebuild(activity);
  return [...repairs, "Rebuilt the indexes and the catalog."];
}
