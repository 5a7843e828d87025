import { DEFAULT_THREAD } from "../../model/checkpoint";
import type { Hash } from "../../model/tree";
import type { PackLengths } from "../packs/pack-set";
import { withGate, type Gate } from "../../model/workflow";
import {
  JOURNAL_START,
  type JournalEntry,
  type JournalPosition,
  type CheckpointRecord,
  type JournalEvent,
  type Lease,
  type SeenPlan,
  type SideFolder,
  type WriteRecord,
} from "./records";
import {
  applyAgentEvent,
  emptyAgentLedger,
  keepOpenPrompts,
  queueWriteNotice,
  type AgentLedger,
} from "./agent-ledger";

/** Older writes can still be reversed by restoring their safety checkpoints. */
const MAX_UNDO_DEPTH = 100;

export interface ThreadLedger {
  name: string;
  head: CheckpointRecord | null;
  state: Hash | null;
  gates: Gate[];
  seen: SeenPlan | null;
  /** The id of the checkpoint that it was forked from. */
  origin?: string;
  side?: SideFolder;
}

/** The journal, summed up: all that a save or an undo needs, whatever the length of the history. */
export interface Ledger {
  position: JournalPosition;
  packs: PackLengths;
  lostRecords: number;
  checkpointCount: number;
  thread: string;
  threads: ThreadLedger[];
  /** The last tree that was saved on any thread: the likeliest to resemble the folder. */
  recentTree: Hash | null;
  heldBack: Hash | null;
  withheld: Hash | null;
  /** The record of the last purge, or 0. */
  purgedAt: number;
  /** How often checkpoints were deleted or removed, and packs dropped. */
  removals: number;
  droppedPacks: number;
  /** How often a checkpoint has come to need more objects than when it was committed. */
  fills: number;
  agents: AgentLedger;
  undo: WriteRecord[];
  redo: WriteRecord[];
  /** A write that has begun and not ended. It is also on top of one of the stacks. */
  intent: WriteRecord | null;
  /** The lock file of the process that is carrying it out. */
  intentLock: string | null;
  lease: Lease | null;
}

export function emptyLedger(): Ledger {
  return {
    position: JOURNAL_START,
    packs: {},
    lostRecords: 0,
    checkpointCount: 0,
    thread: DEFAULT_THREAD,
    threads: [],
    recentTree: null,
    heldBack: null,
    withheld: null,
    purgedAt: 0,
    removals: 0,
    droppedPacks: 0,
    fills: 0,
    agents: emptyAgentLedger(),
    undo: [],
    redo: [],
    intent: null,
    intentLock: null,
    lease: null,
  };
}

/** While a write is unfinished or a bisect holds the folder, it shows no state worth remembering. */
export function isFolderInFlux({ intent, lease }: Ledger): boolean {
  return intent !== null || lease !== null;
}

export function threadOf(ledger: Ledger, name = ledger.thread): ThreadLedger {
  return (
    ledger.threads.find((thread) => thread.name === name) ?? {
      name,
      head: null,
      state: null,
      gates: [],
      seen: null,
    }
  );
}

export function advance(ledger: Ledger, { record, position }: JournalEntry): void {
  const gap = Math.max(0, record.seq - ledger.position.seq - 1);
  if (gap > 0) forgetWrites(ledger);
  ledger.lostRecords += gap;
  ledger.position = position;
  // The purge's own record may be lost.
  ledger.purgedAt = Math.max(ledger.purgedAt, record.rewrittenAt ?? 0);
  Object.assign(ledger.packs, record.packs);
  for (const event of record.events) applyEvent(ledger, event);
}

/** A lost record may have begun, ended or reversed a write, so what was known of them before it is not to be trusted. */
export function forgetWrites(ledger: Ledger): void {
  Object.assign(ledger, { undo: [], redo: [], intent: null, intentLock: null, lease: null });
}

function applyEvent(ledger: Ledger, event: JournalEvent): void {
  switch (event.kind) {
    case "checkpoint": {
      const { checkpoint } = event;
      amendThread(ledger, checkpoint.thread, { head: checkpoint, state: checkpoint.state });
      // Only the current thread is saved to, so this outlives a lost record of a switch.
      ledger.thread = checkpoint.thread;
      ledger.agents.touches = [];
      ledger.recentTree = checkpoint.tree ?? ledger.recentTree;
      ledger.checkpointCount++;
      return;
    }
    case "graph-writes":
      return;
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
      // Nothing that arrives changes the session state that is in use.
      for (const { name, head, state } of ledger.threads)
        if (head?.id === event.id && state === head.state && name !== ledger.thread)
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
      return dropWritesUpTo(ledger, ({ safety }) => ids.has(safety));
    }
    case "drop-pack":
      ledger.droppedPacks++;
      delete ledger.packs[event.pack];
      return;
    case "purged":
      ledger.purgedAt = ledger.position.seq;
      // What was read before it is as stale as after a compaction.
      ledger.droppedPacks++;
      return;
    case "withhold":
      ledger.withheld = event.withheld;
      return;
    case "delete-thread":
      ledger.removals++;
      ledger.threads = ledger.threads.filter(({ name }) => name !== event.thread);
      dropWritesUpTo(
        ledger,
        ({ thread }) => thread?.before === event.thread || thread?.after === event.thread,
      );
      if (event.heir) renameThread(ledger, event.thread, event.heir.thread);
      return;
    case "lease":
      ledger.lease = event.lease;
      return;
    case "session":
    case "touch":
    case "handoff":
      return applyAgentEvent(ledger.agents, event);
    case "state":
      return amendThread(ledger, event.thread, { state: event.state });
    case "gate":
      return amendThread(ledger, event.thread, {
        gates: withGate(threadOf(ledger, event.thread).gates, event.gate),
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
      dropWritesUpTo(ledger, ({ safety }) => safety === event.id);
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
      if (event.clearsUndo) forgetWrites(ledger);
      return;
    case "write-begin":
      keepOpenPrompts(ledger.agents, threadOf(ledger).state);
      if (!event.write.isLeased) {
        if (!event.resumes || !ledger.intent) stack(ledger, event.write);
        ledger.lease = null;
      }
      ledger.thread = event.write.thread?.after ?? ledger.thread;
      ledger.intent = event.write;
      ledger.intentLock = event.lock;
      return amendIntent(ledger, { unwritten: null });
    case "write-stop":
      ledger.intentLock = null;
      return amendIntent(ledger, { unwritten: event.unwritten });
    case "write-end":
      // A bisect puts back all that it wrote. It takes another safety checkpoint only to remove what someone else did.
      if (!ledger.intent?.isLeased || ledger.intent.safety !== ledger.lease?.safety.id)
        queueWriteNotice(ledger.agents, event.edits);
      amendIntent(ledger, { edits: event.edits, isUnfinished: false });
      ledger.intent = null;
  }
}

function amendThread(ledger: Ledger, name: string, facts: Partial<ThreadLedger>): void {
  ledger.threads = [
    ...ledger.threads.filter((thread) => thread.name !== name),
    { ...threadOf(ledger, name), ...facts },
  ];
}

function renameThread(ledger: Ledger, from: string, to: string): void {
  const renamed = (name: string): string => (name === from ? to : name);
  const amend = (write: WriteRecord): WriteRecord =>
    write.thread
      ? { ...write, thread: { before: renamed(write.thread.before), after: renamed(write.thread.after) } }
      : write;
  ledger.thread = renamed(ledger.thread);
  ledger.threads = ledger.threads.map(({ name, head, ...rest }) => ({
    ...rest,
    name: renamed(name),
    head: head && { ...head, thread: renamed(head.thread) },
  }));
  ledger.undo = ledger.undo.map(amend);
  ledger.redo = ledger.redo.map(amend);
}

/** Older writes go too, or the next undo would reverse one that its user does not expect. */
function dropWritesUpTo(ledger: Ledger, isVoid: (write: WriteRecord) => boolean): void {
  for (const name of ["undo", "redo"] as const)
    ledger[name] = ledger[name].slice(ledger[name].findLastIndex(isVoid) + 1);
}

function amendIntent(ledger: Ledger, facts: Partial<WriteRecord>): void {
  const token = ledger.intent?.token;
  const amend = (write: WriteRecord): WriteRecord => (write.token === token ? { ...write, ...facts } : write);
  ledger.undo = ledger.undo.map(amend);
  ledger.redo = ledger.redo.map(amend);
  ledger.intent &&= amend(ledger.intent);
}

/** The stacks move when a write begins, so one that is interrupted can be reversed like any other. */
function stack(ledger: Ledger, write: WriteRecord): void {
  if (write.kind === "undo") {
    ledger.undo = ledger.undo.slice(0, -1);
    ledger.redo = [...ledger.redo, write];
  } else {
    ledger.redo = write.kind === "redo" ? ledger.redo.slice(0, -1) : [];
    ledger.undo = [...ledger.undo, write].slice(-MAX_UNDO_DEPTH);
  }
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
