// Stores the list of the user's comments.
import type { Activity } from "../../model/activity";
import type { JournalEvent } from "../../store/journal/records";
import type { StoredComment } from "../../store/objects/comments";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import type { Engine } from "../engine";
import { storedComments, waitingComments } from "../lookup/comments";

/** Drops the comments that have waited too long, and a list that is damaged. */
export async function expireComments(engine: Engine, activity: Activity): Promise<void> {
  if (storedComments(engine.store)?.length !== waitingComments(engine.store).length)
    await changeComments(engine, activity, (waiting) => waiting);
}

/** The event that replaces the list. It is stored whole: a delta would keep an earlier list, and its quotes, stored. */
export function commentsEvent(objects: ObjectWriter, comments: readonly StoredComment[]): JournalEvent {
  const list = comments.length > 0 ? putJson(objects.redundant, comments) : undefined;
  objects.flushAndMeasure();
  return { kind: "comments", list };
}

export function changeComments(
  engine: Engine,
  activity: Activity,
  change: (waiting: StoredComment[]) => StoredComment[],
): Promise<void> {
  const { store, options } = engine;
  return engine.inTurn(activity, () =>
    store.transact(activity, ({ objects, commit }) => {
      if (!storedComments(store)) options.onNotice("The list of comments is damaged, and starts again.");
      commit([commentsEvent(objects, change(waitingComments(store)))]);
    }),
  );
}
