// The journal summed up: all that a save or an undo needs, whatever the length of the history.
import * as z from "zod";
import { DEFAULT_THREAD } from "../../model/checkpoint";
import type { Hash } from "../../model/tree";
import { withGate } from "../../model/workflow";
import { countShape as count, gateShape } from "../encoding/stored-json";
import type { PackLengths } from "../packs/pack-set";
import {
  agentLedgerShape,
  applyAgentEvent,
  keepOpenPrompts,
  queueUndoneChanges,
  queueWriteNotice,
  type AgentLedger,
} from "./agent-ledger";
import {
  amendIntent,
  beginWrite,
  dropWritesUpTo,
  folderWritesShape,
  NO_WRITES,
  renameInWrites,
} from "./folder-writes";
import {
  JOURNAL_START,
  originalOf,
  packsShape,
  positionShape,
  threadFactsShape,
  type CheckpointRecord,
  type JournalEntry,
  type JournalEvent,
} from "./records";
import { referencesOf, refersTo, type ReadonlyDeep, type Reference } from "../encoding/references";

const threadShape = threadFactsShape.extend({ gates: z.array(gateShape) });
export type ThreadLedger = ReadonlyDeep<z.infer<typeof threadShape>>;

export const ledgerShape = z.object({
  position: positionShape,
  packs: packsShape,
  lostRecords: count,
  checkpointCount: count,
  currentThread: z.string(),
  threads: z.array(threadShape),
  // A save takes it on trust, even when its checkpoint was deleted.
  recentTree: refersTo("tree").nullable(),
  heldBack: refersTo("paths").nullable(),
  withheld: refersTo("withheld").nullable(),
  purgedAt: count,
  replacedAt: count,
  removals: count,
  droppedPacks: count,
  fills: count,
  agents: agentLedgerShape,
  writes: folderWritesShape,
});

/** What code outside the store sees of the history. Only a `Transaction` can change it. */
export type History = ReadonlyDeep<Omit<Ledger, "advance" | "writes">>;

/** What the threads, the agent sessions and the folder's writes need. Older checkpoints are in the catalog. */
export function referencesOfLedger({
  history,
  writes,
}: {
  history: History;
  writes: Ledger["writes"];
}): Reference[] {
  return referencesOf(ledgerShape, { ...history, writes });
}

export class Ledger implements ReadonlyDeep<z.infer<typeof ledgerShape>> {
  /** Just after the last record that has been applied. */
  position = JOURNAL_START;
  packs: PackLengths = {};
  lostRecords = 0;
  checkpointCount = 0;
  /** The name of the thread that the folder is on. */
  currentThread: string = DEFAULT_THREAD;
  threads: ThreadLedger[] = [];
  /** The last tree that was saved on any thread: the likeliest to resemble the folder. */
  recentTree: Hash | null = null;
  /** A JSON list of the paths that stay excluded after a restore removed their ignore rule. */
  heldBack: Hash | null = null;
  /** A JSON object that lists the contents which may be absent on purpose. */
  withheld: Hash | null = null;
  /** The `seq` of the last purge, or 0. */
  purgedAt = 0;
  /** The `seq` of the last record that a purge or a compaction wrote, or 0. */
  replacedAt = 0;
  /** These three only grow, so a reader without the lock can tell that what it has read is stale. */
  removals = 0;
  droppedPacks = 0;
  fills = 0;
  agents: AgentLedger = { sessions: [], handoffTo: null };
  writes = NO_WRITES;

  /** The newest checkpoint of the current thread. */
  get head(): CheckpointRecord | null {
    return this.thread().head;
  }

  /** Sorted. The current thread is among them even before it has a checkpoint. */
  get threadNames(): string[] {
    return [...new Set([this.currentThread, ...this.threads.map(({ name }) => name)])].sort();
  }

  /** A thread that does not exist reads as an empty one. */
  thread(name = this.currentThread): ThreadLedger {
    const found = this.threads.find((thread) => thread.name === name);
    return found ?? { name, head: null, state: null, gates: [], seen: null };
  }

  advance({ record, position }: JournalEntry): void {
    const gap = Math.max(0, record.seq - Math.max(this.position.seq + 1, record.compacted?.first ?? 0));
    // A lost record may have begun, ended or reversed a write.
    if (gap > 0) this.writes = NO_WRITES;
    this.lostRecords += gap;
    this.position = position;
    // The purge's own record may be lost.
    this.purgedAt = Math.max(this.purgedAt, record.rewrittenAt ?? 0);
    Object.assign(this.packs, record.packs);
    for (const event of record.events) applyEvent(this, event);
    this.replacedAt = Math.max(this.replacedAt, this.purgedAt, record.compacted?.last ?? 0);
  }
}

function applyEvent(ledger: Ledger, event: JournalEvent): void {
  const { writes } = ledger;
  switch (event.kind) {
    case "checkpoint": {
      const { checkpoint } = event;
      amendThread(ledger, checkpoint.thread, { head: checkpoint, state: checkpoint.state });
      // A save is always on the current thread, so this is right even if the record of a switch was lost.
      ledger.currentThread = checkpoint.thread;
      ledger.recentTree = checkpoint.tree ?? ledger.recentTree;
      ledger.checkpointCount++;
      return;
    }
    case "graph-writes":
    case "fold":
      return;
    case "thread":
      return amendThread(ledger, event.thread.name, event.thread);
    case "stack":
      ledger.writes = { ...writes, [event.stack]: [...writes[event.stack], event.write] };
      return;
    case "summary": {
      const { currentThread, recentTree, checkpointCount, purgedAt, removals, droppedPacks, fills } = event;
      Object.assign(ledger, {
        currentThread,
        recentTree,
        checkpointCount,
        purgedAt,
        removals,
        droppedPacks,
        fills,
      });
      return;
    }
    case "graph-step":
    case "adopt":
      if (event.kind === "graph-step") ledger.recentTree = event.checkpoint.tree ?? ledger.recentTree;
      ledger.checkpointCount++;
      return amendThread(ledger, event.checkpoint.thread, {
        head: event.checkpoint,
        state: event.checkpoint.state,
      });
    case "fill":
      ledger.fills++;
      // The current thread keeps its session state: what arrives takes effect only when it is restored.
      for (const { name, head, state } of ledger.threads)
        if (head?.id === event.id && state === head.state && name !== ledger.currentThread)
          amendThread(ledger, name, { state: event.contents.state });
      return replaceHead(ledger, event.id, (head) => ({ ...head, ...event.contents }));
    case "fork": {
      const { thread, origin, state, seen, side } = event;
      return amendThread(ledger, thread, { head: origin, origin: origin.id, state, seen, side });
    }
    case "rename-thread":
      return renameThread(ledger, event.thread, event.to);
    case "remove": {
      const ids = new Set(event.ids);
      ledger.removals++;
      ledger.writes = dropWritesUpTo(writes, ({ safety }) => ids.has(safety));
      return;
    }
    case "drop-pack":
      ledger.droppedPacks++;
      delete ledger.packs[event.pack];
      return;
    case "purged":
      ledger.purgedAt = ledger.position.seq;
      // Readers without the lock must start again, as they do after a compaction.
      ledger.droppedPacks++;
      return;
    case "withhold":
      ledger.withheld = event.withheld;
      return;
    case "delete-thread":
      ledger.removals++;
      ledger.threads = ledger.threads.filter(({ name }) => name !== event.thread);
      ledger.writes = dropWritesUpTo(
        writes,
        ({ thread }) => thread?.before === event.thread || thread?.after === event.thread,
      );
      if (event.heir) renameThread(ledger, event.thread, event.heir.thread);
      return;
    case "lease":
      ledger.writes = { ...writes, lease: event.lease };
      return;
    case "reviewed":
    case "session":
    case "touch":
    case "handoff":
    case "outside":
    case "comments":
      return applyAgentEvent(ledger.agents, event);
    case "state":
      return amendThread(ledger, event.thread, { state: event.state });
    case "gate":
      return amendThread(ledger, event.thread, {
        gates: withGate(ledger.thread(event.thread).gates, event.gate),
      });
    case "plan":
      return amendThread(ledger, event.thread, { seen: event.seen });
    case "check":
      return replaceHead(ledger, event.id, (head) => ({ ...head, checks: event.checks }));
    case "label":
      return replaceHead(ledger, event.id, (head) => ({ ...head, label: event.label }));
    case "pin":
      return replaceHead(ledger, event.id, (head) => ({ ...head, pinned: event.pinned }));
    case "delete":
      ledger.removals++;
      ledger.writes = dropWritesUpTo(writes, ({ safety }) => safety === event.id);
      return replaceHead(ledger, event.id, () => event.newest);
    case "hold":
      ledger.heldBack = event.paths;
      return;
    case "recover":
      if (event.isHead) {
        amendThread(ledger, event.checkpoint.thread, { head: event.checkpoint });
        ledger.recentTree = event.checkpoint.tree ?? ledger.recentTree;
      }
      ledger.checkpointCount++;
      return;
    case "repair":
      ledger.lostRecords = 0;
      if (event.clearsUndo) ledger.writes = NO_WRITES;
      return;
    case "write-begin":
      keepOpenPrompts(ledger.agents, ledger.thread().state);
      ledger.currentThread = event.write.thread?.after ?? ledger.currentThread;
      ledger.writes = beginWrite(writes, event);
      return;
    case "write-stop":
      ledger.writes = { ...amendIntent(writes, { unwritten: event.unwritten }), intentLock: null };
      return;
    case "write-end":
      // A bisect puts back all that it wrote, so agents need not hear of it, unless it removed someone else's edits.
      if (writes.intent?.operation !== "bisect" || writes.intent.safety !== writes.lease?.safety.id)
        queueWriteNotice(ledger.agents, event.edits);
      // A redo undoes the changes again. An undo needs no entry, since it takes its write off the stack.
      if (
        writes.intent &&
        writes.intent.operation !== "undo" &&
        originalOf(writes.intent).operation === "revert-pending"
      )
        queueUndoneChanges(ledger.agents, writes.intent.token);
      ledger.writes = { ...amendIntent(writes, { edits: event.edits, isUnfinished: false }), intent: null };
  }
}

function amendThread(ledger: Ledger, name: string, facts: Partial<ThreadLedger>): void {
  ledger.threads = [
    ...ledger.threads.filter((thread) => thread.name !== name),
    { ...ledger.thread(name), ...facts },
  ];
}

function renameThread(ledger: Ledger, from: string, to: string): void {
  const renamed = (name: string): string => (name === from ? to : name);
  ledger.currentThread = renamed(ledger.currentThread);
  ledger.threads = ledger.threads.map(({ name, head, ...rest }) => ({
    ...rest,
    name: renamed(name),
    head: head && { ...head, thread: renamed(head.thread) },
  }));
  ledger.writes = renameInWrites(ledger.writes, renamed);
}

function replaceHead(
  ledger: Ledger,
  id: string,
  replace: (head: CheckpointRecord) => CheckpointRecord | null,
): void {
  ledger.threads = ledger.threads.map((thread) =>
    thread.head?.id === id ? { ...thread, head: replace(thread.head) } : thread,
  );
}
