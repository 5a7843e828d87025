// Stores damaged objects again from what is on this machine. A repair and the scrub both do it.
import { changesBetween } from "../../history/ignored-files";
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { emptyThreadState } from "../../model/session-state";
import type { Hash } from "../../model/tree";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import { StoredTrees } from "../../store/objects/stored-trees";
import { captureFolder } from "../capture/capture";
import { captureGitState } from "../capture/git-state";
import type { Engine } from "../engine";
import type { Inspection } from "./inspect";

/**
 * An object is named by its bytes, so capturing the folder and git's state with nothing taken on trust heals all
 * that it can. The store must be marked suspect. Gives the folder's tree, which is then whole, or why it could not be
 * read.
 */
export async function storeFolderAgain(
  engine: Engine,
  objects: ObjectWriter,
  activity: Activity,
): Promise<{ tree?: Hash; obstacle?: string }> {
  try {
    const trees = new StoredTrees(objects.redundant);
    const { hash } = await captureFolder(engine, { trees, contents: objects, withIgnored: true, activity });
    await captureGitState(engine, objects, { isThorough: true, activity });
    return { tree: hash };
  } catch (error) {
    if (!hasCode(error, "FOLDER_MISSING", "FOLDER_REFUSED", "RULES_UNREADABLE", "STORE_DAMAGED")) throw error;
    return { obstacle: error.message };
  }
}

/** Some objects follow from others, and need no copy in the folder. */
export function deriveAgain(objects: ObjectWriter, { result, history, isWhole }: Inspection): void {
  const trees = new StoredTrees(objects.redundant, { asStored: true });
  if (!isWhole) writeState(objects, emptyThreadState(), null);
  for (const id of result.damaged) {
    const record = history.checkpoints.get(id);
    if (!record?.changes || objects.has(record.changes)) continue;
    const parent = treesOf(history.checkpoints.get(record.parent ?? ""));
    const changes = unlessDamaged(() => changesBetween(trees, parent, treesOf(record)));
    if (changes) putJson(objects, changes);
  }
}
