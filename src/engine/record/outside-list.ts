// Stores the list of what agents wrote outside the folder, and keeps it within its limits.
import type { Activity } from "../../model/activity";
import { readConfig } from "../../store/directory/config-file";
import type { JournalEvent } from "../../store/journal/records";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import type { OutsideEdit } from "../../store/objects/outside-edits";
import type { Engine } from "../engine";
import { readOutsideEdits } from "../lookup/outside-edits";

export const MAX_COPY_BYTES = 5 * 1024 * 1024;
const MAX_TOTAL_BYTES = 100 * 1024 * 1024;
/** A prune never removes a copy to make room, so the copies may take only this much of the budget. */
const MAX_BUDGET_SHARE = 0.1;
const MAX_EDITS = 1000;

/** The event that makes this the list. Past a limit, the oldest go first. */
export function outsideEvent(
  { store }: Engine,
  objects: ObjectWriter,
  edits: readonly OutsideEdit[],
): JournalEvent {
  const budget = readConfig(store)["retention.maxSize"] || Infinity;
  let room = Math.min(MAX_TOTAL_BYTES, budget * MAX_BUDGET_SHARE);
  const kept = edits
    .slice(-MAX_EDITS)
    .reverse()
    .map((edit): OutsideEdit => {
      if (!edit.copy) return edit;
      if (edit.copy.size > room) return { ...edit, copy: undefined, noCopy: "no-room" };
      room -= edit.copy.size;
      return edit;
    })
    .reverse();
  const hash = kept.length > 0 ? putJson(objects.redundant, kept, store.history.agents.outside) : undefined;
  objects.flushAndMeasure();
  return { kind: "outside", edits: hash };
}

/** Drops the edits that are past the age limit, and a list that is damaged. True if anything went. */
export async function expireOutsideEdits(engine: Engine, activity: Activity): Promise<boolean> {
  const { store } = engine;
  const maxAge = readConfig(store)["retention.maxAge"] || Infinity;
  const isYoung = ({ at }: OutsideEdit): boolean => Date.now() - at <= maxAge;
  if (readOutsideEdits(store)?.every(isYoung)) return false;
  await engine.inTurn(activity, () =>
    store.transact(activity, ({ objects, commit }) =>
      commit([outsideEvent(engine, objects, outsideEditsToRewrite(engine).filter(isYoung))]),
    ),
  );
  return true;
}

/** A damaged list must not stop new copies from being kept, so it is started again. */
export function outsideEditsToRewrite({ store, options }: Engine): readonly OutsideEdit[] {
  const edits = readOutsideEdits(store);
  if (!edits)
    options.onNotice("The list of files that agents wrote outside the folder is damaged, and starts again.");
  return edits ?? [];
}
