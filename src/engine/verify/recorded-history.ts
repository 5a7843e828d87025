import type { Activity } from "../../model/activity";
import { graphKey, threadOfGraph } from "../../model/graph";
import { nameOfDeleted } from "../../store/journal/deleted-threads";
import { Ledger } from "../../store/journal/ledger";
import { JOURNAL_START, type CheckpointRecord, type JournalEvent } from "../../store/journal/records";
import type { Store } from "../../store/store";

export interface RecordedHistory {
  /** In the order they were saved, with their present labels and pins. Deleted ones are included. */
  checkpoints: Map<string, CheckpointRecord>;
  deleted: Set<string>;
  /** By `graphKey` of their step. */
  graphWrites: Map<string, Extract<JournalEvent, { kind: "graph-writes" }>[]>;
  /** Since the last repair. */
  lostRecords: number;
  /** Checkpoints that a repair has already given up on. */
  writtenOff: Set<string>;
  /** The last record that is known to have been written, whether or not it can be read. */
  lastSeq: number;
  /** The newest checkpoint before the first of the lost records. */
  lastBeforeLoss: CheckpointRecord | undefined;
  /** For each thread, the last record that changed its state without a checkpoint. */
  stateChangedAt: Map<string, number>;
  /** How much of the packs was damaged at the last repair, which saw to it. */
  repairedBytes: number;
}

/** The history according to the journal alone, read from its start: no summary or catalog is believed. */
export async function readRecordedHistory(store: Store, activity: Activity): Promise<RecordedHistory> {
  const history: RecordedHistory = {
    checkpoints: new Map(),
    deleted: new Set(),
    graphWrites: new Map(),
    lostRecords: 0,
    writtenOff: new Set(),
    lastSeq: store.history.position.seq + store.lostAtEnd,
    lastBeforeLoss: undefined,
    stateChangedAt: new Map(),
    repairedBytes: 0,
  };
  if (!store.exists) return history;
  const { checkpoints } = history;
  const amend = (id: string, facts: Partial<CheckpointRecord>): void => {
    const record = checkpoints.get(id);
    if (record) checkpoints.set(id, { ...record, ...facts });
  };
  const { position: last, replacedAt } = store.history;
  const lostAtEnd = store.lostAtEnd;
  const replayed = new Ledger();
  for (const entry of store.journal.after(JOURNAL_START)) {
    if (entry.position.end > last.end) break;
    if (activity.isDue())
      await activity.pause({ stage: "indexing", done: entry.record.seq, total: last.seq });
    replayed.advance(entry);
    // A compacted journal states the heads first, so they do not show where a loss is.
    if (replayed.lostRecords === 0 && !entry.record.compacted)
      history.lastBeforeLoss = replayed.head ?? undefined;
    for (const event of entry.record.events) {
      if (
        event.kind === "checkpoint" ||
        event.kind === "recover" ||
        event.kind === "adopt" ||
        event.kind === "graph-step"
      ) {
        // Format 1 could copy a checkpoint twice. As in the catalog, the first record counts.
        if (!checkpoints.has(event.checkpoint.id)) checkpoints.set(event.checkpoint.id, event.checkpoint);
      } else if (event.kind === "graph-writes") {
        const key = graphKey(event.step);
        history.graphWrites.set(key, [...(history.graphWrites.get(key) ?? []), event]);
      } else if (event.kind === "label") amend(event.id, { label: event.label });
      else if (event.kind === "fill") amend(event.id, event.contents);
      else if (event.kind === "pin") amend(event.id, { pinned: event.pinned });
      else if (event.kind === "check") amend(event.id, { checks: event.checks });
      else if (event.kind === "delete") history.deleted.add(event.id);
      else if (event.kind === "remove") event.ids.forEach((id) => history.deleted.add(id));
      else if (event.kind === "fold") event.ids.forEach(([id]) => history.deleted.add(id));
      else if (event.kind === "rename-thread") {
        for (const { id, thread } of checkpoints.values())
          if (thread === event.thread) amend(id, { thread: event.to });
      } else if (event.kind === "delete-thread") {
        for (const [key, [first]] of history.graphWrites)
          if (first && threadOfGraph(first.step.thread) === event.thread) history.graphWrites.delete(key);
        const own = [...checkpoints.values()].filter(({ thread }) => thread === event.thread);
        const lastKept = own.findIndex(({ id }) => id === event.heir?.upTo);
        const lastMerged = own.findIndex(({ id }) => id === event.mergedUpTo);
        for (const [index, { id }] of own.entries()) {
          if (event.heir && index <= lastKept) amend(id, { thread: event.heir.thread });
          else if (index <= lastMerged) amend(id, { thread: nameOfDeleted(event.thread, entry.record.seq) });
          else history.deleted.add(id);
        }
      } else if (event.kind === "state") history.stateChangedAt.set(event.thread, entry.record.seq);
      else if (event.kind === "repair") {
        event.lost.forEach((id) => history.writtenOff.add(id));
        history.repairedBytes = event.damagedBytes;
      }
    }
  }
  // A journal that was replaced while it was being read would seem to have lost records.
  if (!store.journal.holds(last)) store.refresh();
  if (store.history.replacedAt !== replacedAt) return readRecordedHistory(store, activity);
  return { ...history, lostRecords: replayed.lostRecords + lostAtEnd };
}
