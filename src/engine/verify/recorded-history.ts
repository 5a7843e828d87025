import type { Activity } from "../../model/activity";
import { advance, emptyLedger } from "../../store/journal/ledger";
import { JOURNAL_START, type CheckpointRecord } from "../../store/journal/records";
import type { Store } from "../../store/store";

export interface RecordedHistory {
  /** In the order they were saved, with their present labels and pins. Deleted ones are included. */
  checkpoints: Map<string, CheckpointRecord>;
  deleted: Set<string>;
  /** Since the last repair. */
  lostRecords: number;
  /** Checkpoints that a repair has already given up on. */
  writtenOff: Set<string>;
}

/** The history according to the journal alone, read from its start: no summary or catalog is believed. */
export async function readRecordedHistory(store: Store, activity: Activity): Promise<RecordedHistory> {
  const history: RecordedHistory = {
    checkpoints: new Map(),
    deleted: new Set(),
    lostRecords: 0,
    writtenOff: new Set(),
  };
  if (!store.exists) return history;
  const { checkpoints } = history;
  const amend = (id: string, facts: Partial<CheckpointRecord>): void => {
    const record = checkpoints.get(id);
    if (record) checkpoints.set(id, { ...record, ...facts });
  };
  const last = store.ledger.position;
  const lostAtEnd = store.lostAtEnd;
  const ledger = emptyLedger();
  for (const entry of store.journal.after(JOURNAL_START)) {
    if (entry.position.end > last.end) break;
    if (activity.isDue())
      await activity.pause({ stage: "indexing", done: entry.record.seq, total: last.seq });
    advance(ledger, entry);
    for (const event of entry.record.events) {
      if (event.kind === "checkpoint" || event.kind === "recover")
        checkpoints.set(event.checkpoint.id, event.checkpoint);
      else if (event.kind === "label") amend(event.id, { label: event.label });
      else if (event.kind === "pin") amend(event.id, { pinned: event.pinned });
      else if (event.kind === "check") amend(event.id, { checks: event.checks });
      else if (event.kind === "delete") history.deleted.add(event.id);
      else if (event.kind === "repair") event.lost.forEach((id) => history.writtenOff.add(id));
    }
  }
  return { ...history, lostRecords: ledger.lostRecords + lostAtEnd };
}
