// Makes every record of the journal name redacted objects.
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import type { Hash } from "../../model/tree";
import type { CatalogEntry } from "../catalog/queries";
import { mapReferences, referencesOf } from "../encoding/references";
import { referencesOfLedger } from "../journal/ledger";
import { checkpointShape, eventShape, type CheckpointContents, type JournalEvent } from "../journal/records";
import type { Store } from "../store";
import type { Redaction } from "./redaction";
import { OBJECT_KINDS } from "../objects/walk";

/** Redacts all that the history needs. `entries` are oldest first, with deleted ones. */
export async function redactHistory(
  store: Store,
  redaction: Redaction,
  entries: readonly CatalogEntry[],
  workOutChanges: (entry: CatalogEntry) => Change[] | undefined,
  activity: Activity,
): Promise<void> {
  for (const [done, entry] of entries.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: entries.length });
    if (entry.stats.addsAll) redaction.hasAppeared = true;
    // First, because they tell whether an unreadable tree may hold the contents.
    if (entry.changes) redaction.changes(entry.changes, () => workOutChanges(entry));
    for (const reference of referencesOf(checkpointShape, entry))
      if (!entry.deleted || OBJECT_KINDS[reference.kind].outlivesCheckpoint) await redaction.add(reference);
  }
  for (const reference of referencesOfLedger(store)) await redaction.add(reference);
}

/** `withheld` is the purge's own list. Every event that had such a list names it, in case the purge's record is lost. */
export function redactEvent(redaction: Redaction, event: JournalEvent, withheld: Hash): JournalEvent {
  // Its list has the sizes of files.
  if (event.kind === "touch") return { kind: "touch" };
  return mapReferences(eventShape, event, {
    replace(reference) {
      if (reference.kind !== "withheld") return redaction.replace(reference);
      redaction.replaced.add(reference.hash);
      return withheld;
    },
    amend: (changed, original) =>
      isContents(changed) && isContents(original) ? recount(redaction, changed, original) : changed,
  });
}

function isContents(value: object): value is CheckpointContents {
  return "stats" in value;
}

function recount(
  redaction: Redaction,
  changed: CheckpointContents,
  original: CheckpointContents,
): CheckpointContents {
  const removed = (original.tree && redaction.trees.get(original.tree)?.removed) || 0;
  const isSame = changed.changes === original.changes && changed.transcript === original.transcript;
  return {
    ...changed,
    stats: {
      ...original.stats,
      fileCount: Math.max(0, original.stats.fileCount - removed),
      skippedCount: original.stats.skippedCount + removed,
      // What a checkpoint added to the packs gives away the size of what it stored.
      sizeBytes: isSame ? original.stats.sizeBytes : 0,
    },
  };
}
