// The two journals that can take the old one's place: a purge's and a compaction's. Each changes every record's
// checksum, so that no ledger or catalog of the old journal is believed.
import { isDeepStrictEqual } from "node:util";
import type { FolderWrites } from "./folder-writes";
import { Ledger, type History } from "./ledger";
import { JOURNAL_START, type JournalEvent, type JournalRecord } from "./records";
import type { EventGroup, Replacement } from "./transaction";

/** The same records with their events mapped, and one more for the purge itself, which also has the events `last`. */
export function purgedJournal(map: (event: JournalEvent) => JournalEvent, last: EventGroup): Replacement {
  return ({ position }, journal) => {
    const seq = position.seq + 1;
    const records = [...journal.after(JOURNAL_START)].map(({ record }) => ({
      ...record,
      events: record.events.map(map),
      rewrittenAt: seq,
    }));
    return [...records, { seq, packs: {}, events: [...last, { kind: "purged" }] }];
  };
}

/**
 * The history as it is now, without the events that led to it. `groups` state the checkpoints.
 * Each group gets a record of its own, so that damage costs no more checkpoints than in the old journal. The ledger is
 * stated before them and again after them, because no later event would make up for the loss of its only copy.
 */
export function compactedJournal(groups: readonly EventGroup[]): Replacement {
  return (ledger) => {
    const [first = [], ...rest] = groups;
    const essentials = essentialsOf(ledger);
    const all = [first, ...essentials, ...rest, ...activityOf(ledger, ledger.writes), ...essentials];
    const compacted = { first: ledger.position.seq + 1, last: ledger.position.seq + all.length };
    const records = all.map((events, index) => ({
      seq: compacted.first + index,
      packs: index === 0 || index === all.length - 1 ? { ...ledger.packs } : {},
      events: [...events],
      compacted,
    }));
    assertSameLedger(ledger, records);
    return records;
  };
}

function essentialsOf(history: History): EventGroup[] {
  const {
    threads,
    heldBack,
    withheld,
    currentThread,
    recentTree,
    checkpointCount,
    purgedAt,
    removals,
    fills,
  } = history;
  // Readers without the lock must start again, as they do when a pack is dropped.
  const counts = { checkpointCount, purgedAt, removals, fills, droppedPacks: history.droppedPacks + 1 };
  return [
    ...threads.flatMap(({ gates, ...thread }): EventGroup[] => [
      [{ kind: "thread", thread }],
      ...gates.map((gate): EventGroup => [{ kind: "gate", thread: thread.name, gate }]),
    ]),
    [
      { kind: "hold", paths: heldBack },
      ...(withheld === null ? [] : [{ kind: "withhold", withheld } as const]),
      { kind: "summary", currentThread, recentTree, ...counts },
    ],
  ];
}

/** What agents are doing, and what can be undone. Neither is history, so one copy is enough. */
function activityOf({ agents }: History, writes: FolderWrites): EventGroup[] {
  const events: JournalEvent[] = [
    ...agents.sessions.map((session) => ({ kind: "session", session }) as const),
    ...(agents.reviewed === undefined ? [] : [{ kind: "reviewed", files: agents.reviewed } as const]),
    { kind: "handoff", to: agents.handoffTo },
    ...(agents.outside === undefined ? [] : [{ kind: "outside", edits: agents.outside } as const]),
    ...(agents.comments === undefined ? [] : [{ kind: "comments", list: agents.comments } as const]),
    ...(["undo", "redo"] as const).flatMap((stack) =>
      writes[stack].map((write) => ({ kind: "stack", stack, write }) as const),
    ),
  ];
  return events.map((event) => [event]);
}

/** A field that is added to the ledger and not stated above stops the compaction here, before anything is lost. */
function assertSameLedger(ledger: Ledger, records: readonly JournalRecord[]): void {
  const replayed = new Ledger();
  for (const record of records) replayed.advance({ record, position: { ...JOURNAL_START, seq: record.seq } });
  const comparable = (each: Ledger): unknown => {
    const {
      position: _position,
      replacedAt: _replacedAt,
      droppedPacks: _droppedPacks,
      writes,
      ...rest
    } = each;
    // A write that has ended leaves the name of its lock behind.
    return JSON.parse(JSON.stringify({ ...rest, writes: { ...writes, intentLock: null } }));
  };
  if (!isDeepStrictEqual(comparable(replayed), comparable(ledger)))
    throw new Error("the compacted journal would not give the same ledger");
}
