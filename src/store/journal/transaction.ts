// The only way to add to the journal. It decides how events are split into records, and what may not be committed.
import { CheckpointError } from "../../model/errors";
import type { Lock } from "../disk/lock";
import { ObjectWriter, type Stock } from "../objects/object-writer";
import type { PackAppender } from "../packs/pack-appender";
import type { CommitLog } from "./commit-log";
import { MAX_RECORD_BYTES, type Journal } from "./journal";
import type { Ledger } from "./ledger";
import type { JournalEvent, JournalRecord } from "./records";

/** A checkpoint's number in the catalog is its record's `seq` times this, plus its place in the record. */
export const MAX_RECORD_EVENTS = 1024;
/** The rest of a record is left for its checksum and the lengths of packs. */
const MAX_EVENT_BYTES = MAX_RECORD_BYTES - 64 * 1024;

/** Events that must be committed together or not at all. */
export type EventGroup = readonly JournalEvent[];

/** Gives the records of a new journal, from the old one. */
export type Replacement = (ledger: Ledger, journal: Journal) => JournalRecord[];

/** Lives while its store's lock is held. The objects that it stores are synced by its next commit. */
export class Transaction {
  readonly objects: ObjectWriter;
  private readonly adopted = new Set<string>();
  /** The ids that `adopt` has checked, and that are yet to be committed. */
  private readonly unused = new Set<string>();

  constructor(
    readonly lock: Pick<Lock, "name" | "assertHeld">,
    private readonly log: CommitLog,
    private readonly packs: PackAppender,
    stock: Stock,
    onDamage: () => void,
  ) {
    this.objects = new ObjectWriter(stock, this.appendBlock, onDamage);
  }

  /** Commits the events as one record, durably. With none, it commits only the objects. */
  readonly commit = (events: EventGroup): void => this.commitInBatches([events]);

  /**
   * Commits the groups in order, in as few records as the journal's limits allow. A crash can leave the first
   * groups without the rest, and never part of a group. With no groups, nothing is written.
   */
  readonly commitInBatches = (groups: readonly EventGroup[]): void => {
    // A new checkpoint's id is 128 random bits. Only an adopted one can collide, so it must have been looked up.
    for (const event of groups.flat())
      if (event.kind === "adopt" && !this.unused.delete(event.checkpoint.id))
        throw new Error(`the checkpoint ${event.checkpoint.id} was adopted without a check of its id`);
    this.append(groups);
  };

  /**
   * Like `commitInBatches`, for groups that bring checkpoints from another store. If an id is taken, nothing is
   * committed. `catalog` must have been brought up to date since this transaction began.
   */
  readonly adopt = (groups: readonly EventGroup[], catalog: { byId: (id: string) => unknown }): void => {
    for (const event of groups.flat()) {
      if (event.kind !== "adopt") continue;
      const { id } = event.checkpoint;
      if (this.adopted.has(id) || catalog.byId(id))
        throw new CheckpointError(
          "INCOMING_REFUSED",
          `The checkpoint ${id} cannot be added, because this store already has one with that id.`,
          "Try again. Checkpoints that are already here are then passed over.",
        );
      this.adopted.add(id);
      this.unused.add(id);
    }
    this.commitInBatches(groups);
  };

  /** Leaves tombstones for any number of checkpoints. Only `delete` can move a thread's head, so none may be one. */
  readonly remove = (ids: readonly string[]): void => {
    const going = new Set(ids);
    const thread = this.log.ledger.threads.find(({ head }) => head && going.has(head.id));
    if (thread) throw new Error(`the head of the thread "${thread.name}" cannot be removed`);
    this.append(batchesOf(ids).map((some) => [{ kind: "remove", ids: some }]));
  };

  /** Copies a block of objects into the newest pack without decoding it. */
  readonly appendBlock = (block: Buffer): void => {
    this.lock.assertHeld();
    this.packs.append(block);
  };

  /** Syncs the objects, then replaces the journal in one step. Only a purge and a compaction do this. */
  readonly replaceJournal = (build: Replacement, beforeReplacing: () => void): void => {
    const { log, lock } = this;
    this.commit([]);
    const records = build(log.ledger, log.journal);
    lock.assertHeld();
    beforeReplacing();
    log.replace(records, () => lock.assertHeld());
  };

  private append(groups: readonly (readonly JournalEvent[])[]): void {
    for (const events of recordsOf(groups)) {
      this.objects.flush();
      const grown = this.packs.sync();
      this.lock.assertHeld();
      this.log.append(events, grown);
    }
  }
}

/** Checks every group before it gives any record, so that a refusal commits nothing. */
function recordsOf(groups: readonly (readonly JournalEvent[])[]): JournalEvent[][] {
  const batches = batchesOf(groups, (group) => group.length);
  for (const [first = []] of batches)
    if (first.length > MAX_RECORD_EVENTS || bytesOf(first) > MAX_EVENT_BYTES)
      throw new CheckpointError(
        "INVALID_INPUT",
        `This change is too large to record in one step: ${first.length} events of ${bytesOf(first)} bytes.`,
        "Make it in smaller parts.",
      );
  return batches.map((batch) => batch.flat());
}

/** Splits a list into runs that each fit in a record. An item that is too large gets a run of its own. */
export function batchesOf<T>(items: readonly T[], eventsIn: (item: T) => number = () => 0): T[][] {
  const batches: T[][] = [];
  let [batch, bytes, events]: [T[], number, number] = [[], Infinity, 0];
  for (const item of items) {
    const [size, count] = [bytesOf(item), eventsIn(item)];
    if (bytes + size > MAX_EVENT_BYTES || events + count > MAX_RECORD_EVENTS) {
      [batch, bytes, events] = [[], 0, 0];
      batches.push(batch);
    }
    batch.push(item);
    bytes += size;
    events += count;
  }
  return batches;
}

/** As an item of a JSON list, with its comma. */
function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value)) + 1;
}
