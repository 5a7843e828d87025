import { restoredUnsaved } from "../../history/unsaved-edits";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { Scope } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import type { ThreadState } from "../../model/session-state";
import type { CheckpointRecord } from "../../store/journal/records";
import { readState } from "../../store/objects/state-objects";
import { unsavedShape } from "../../store/encoding/stored-json";
import type { Engine } from "../engine";
import type { WriteRequest } from "../write/request";
import { writeFolder } from "../write/write-folder";
import { restingPoint } from "../lookup/ancestry";
import { requireOwnThread, requireThread } from "../lookup/thread-names";

export function switchThread(
  engine: Engine,
  { name, ...options }: ParsedInputOf<"switchThread">,
  activity: Activity,
): Promise<Outcome> {
  return writeFolder(engine, "switch", options, activity, async () => {
    const catalog = await engine.catalog.current(activity);
    const { history, objects } = engine.store;
    const { head, state, side } = requireThread(history, name);
    requireOwnThread(name, "switched to");
    if (name === history.currentThread)
      throw new CheckpointError(
        "NOTHING_TO_DO",
        `The folder is already on "${name}".`,
        advise`${{ kind: "listThreads" }} lists the others.`,
      );
    if (side) {
      throw new CheckpointError(
        "INVALID_INPUT",
        `The thread "${name}" lives in ${side.folder}.`,
        "Work on it there, merge it, or fork a thread of this folder from it.",
      );
    }
    if (!head)
      throw new CheckpointError(
        "UNKNOWN_REF",
        `All the checkpoints of "${name}" were deleted.`,
        "Delete the thread too.",
      );
    const source = restingPoint(catalog, head);
    return {
      subject: name,
      source,
      touchesFiles: source.tree !== null,
      thread: { name },
      ancestry: { merges: source.lineage.merges ?? [] },
      target: wholeOf(source, readState(objects, state)),
    };
  });
}

/** All of a checkpoint's files and unsaved text. */
export function wholeOf(source: CheckpointRecord, state: ThreadState): WriteRequest["target"] {
  return (current, _trees, { reader }) => ({
    tree: source.tree ?? current.tree.hash,
    scope: new Scope(),
    state,
    unsaved: restoredUnsaved(
      current.unsaved,
      reader.getList(source.unsaved, unsavedShape),
      () => source.tree !== null,
    ),
    conflicts: [],
    skipped: [],
  });
}
