// Writes again what the journal has lost and a catalog still knows.
import { isDeepStrictEqual } from "node:util";
import type { Activity } from "../../model/activity";
import { nameSome, plural, titleOf } from "../../model/wording";
import { seqOf } from "../../store/catalog/projection";
import type { CatalogEntry } from "../../store/catalog/queries";
import { foldEvents } from "../../store/compaction/fold-tombstones";
import { isOfDeletedThread } from "../../store/journal/deleted-threads";
import { contentsOf, type CheckpointRecord, type JournalEvent } from "../../store/journal/records";
import type { Transaction } from "../../store/journal/transaction";
import type { Engine } from "../engine";
import { putHeldBack, rebuildHeldBack } from "../capture/held-back";
import { shortIdOf } from "../lookup/present";
import { recoverGraphWrites } from "./graph-recovery";
import type { RecordedHistory } from "./recorded-history";

export interface Recovery {
  /** The checkpoints that are gone for good. */
  givenUp: string[];
  repairs: string[];
}

export async function recoverRecords(
  engine: Engine,
  { history, lost }: { history: RecordedHistory; lost: string[] },
  { objects, commit, commitInBatches }: Transaction,
  activity: Activity,
): Promise<Recovery> {
  const entries = await engine.catalog.remembered(activity);
  const newest = new Map(entries.filter(({ deleted }) => !deleted).map((entry) => [entry.thread, entry]));
  const recovered = entries.filter((entry) => isMissingFrom(history, entry));
  const amendments = entries.flatMap((entry) => amendmentsOf(entry, history, newest.get(entry.thread)));
  const recoveries = recovered.map((entry) => recoveryOf(engine, entry, history, newest.get(entry.thread)));
  const tasks = await recoverGraphWrites(engine, history, activity);
  const folds = (await engine.catalog.recall(activity, (catalog) => catalog.remains()))
    .filter(({ ids }) => ids.some(([id]) => !history.deleted.has(id)))
    .flatMap(foldEvents);
  commitInBatches([...recoveries, ...[...amendments, ...tasks.flat(), ...folds].map((event) => [event])]);
  // Worked out only now, from the checkpoints that have just been recovered.
  commit([{ kind: "hold", paths: putHeldBack(engine, objects, rebuildHeldBack(engine)) }]);

  const givenUp = lost.filter((id) => !recovered.some((entry) => entry.id === id));
  const count =
    new Set(recovered.map(({ number }) => seqOf(number))).size +
    amendments.length +
    tasks.length +
    folds.length;
  const repairs: string[] = [];
  if (count > 0) {
    const titles = recovered.filter(({ deleted }) => !deleted).map(titleOf);
    const named = titles.length > 0 ? `: ${nameSome(titles)}` : "";
    repairs.push(
      `Recovered ${plural(Math.min(count, history.lostRecords), "lost record")} from the catalog${named}.`,
    );
  }
  if (history.lostRecords > count || givenUp.length > 0) {
    const records = plural(Math.max(history.lostRecords - count, givenUp.length), "lost record");
    const ids = givenUp.map((id) => shortIdOf(engine, id));
    const named = ids.length > 0 ? `, including that of ${nameSome(ids)}` : "";
    const place = history.lastBeforeLoss ? ` The loss began after ${titleOf(history.lastBeforeLoss)}.` : "";
    repairs.push(
      `Gave up on ${records}${named}.${place} A checkpoint, a change of session state or an approval may be gone.`,
    );
  }
  if ([...entries, ...history.checkpoints.values()].some(({ lineage }) => lineage.source !== null))
    repairs.push(
      "Cleared undo and redo from before the loss. Their safety checkpoints can still be restored.",
    );
  return { givenUp, repairs };
}

/** One that was saved after the journal was read is not missing from it. */
export function isMissingFrom(history: RecordedHistory, { id, number }: CatalogEntry): boolean {
  return !history.checkpoints.has(id) && seqOf(number) <= history.lastSeq;
}

function recoveryOf(
  { store }: Engine,
  entry: CatalogEntry,
  history: RecordedHistory,
  newest: CheckpointRecord | undefined,
): JournalEvent[] {
  const { number, deleted, ...checkpoint } = entry;
  const event = { kind: "recover", checkpoint, number } as const;
  if (deleted) return [event, { kind: "delete", id: entry.id, newest: newest ?? null }];
  if (entry !== newest || isOfDeletedThread(entry)) return [event];
  const thread = store.history.thread(entry.thread);
  const isStateNewer =
    thread.head?.id === entry.id || (history.stateChangedAt.get(thread.name) ?? 0) > seqOf(number);
  const state = (isStateNewer && thread.state) || entry.state;
  return [
    { ...event, isHead: true },
    { kind: "state", thread: thread.name, state },
  ];
}

function amendmentsOf(
  entry: CatalogEntry,
  history: RecordedHistory,
  newest: CheckpointRecord | undefined,
): JournalEvent[] {
  const { id, label, pinned, checks, deleted } = entry;
  const recorded = history.checkpoints.get(id);
  if (!recorded) return [];
  const events: JournalEvent[] = [];
  if (label !== null && label !== recorded.label) events.push({ kind: "label", id, label });
  const contents = contentsOf(entry);
  if (!isDeepStrictEqual(contents, contentsOf(recorded))) events.push({ kind: "fill", id, contents });
  if (pinned !== recorded.pinned) events.push({ kind: "pin", id, pinned });
  if (checks && !isDeepStrictEqual(checks, recorded.checks)) events.push({ kind: "check", id, checks });
  if (deleted && !history.deleted.has(id)) events.push({ kind: "delete", id, newest: newest ?? null });
  return events;
}
