// What the journal holds. See docs/format.md.
import type { Checkpoint } from "../../model/checkpoint";
import type { GraphAddress } from "../../model/graph";
import type { StoredWrite } from "../objects/graph-objects";
import type { WriteSummary } from "../../model/results";
import type { SessionState } from "../../model/session-state";
import type { Hash } from "../../model/tree";
import type { PackLengths } from "../packs/pack-set";
import type { Check, Gate } from "../../model/workflow";
import type { CheckpointTurn, Transcript } from "../../model/agents";
import type { AgentJournalEvent } from "./agent-ledger";

export interface CheckpointRecord extends Omit<
  Checkpoint,
  | keyof SessionState
  | "shortId"
  | "damaged"
  | "check"
  | "checks"
  | "turn"
  | "isRebase"
  | "transcript"
  | "merged"
  | "graph"
> {
  /** `step` is the object that holds it, and `parent` the graph's own id of the step before. */
  graph?: GraphAddress & { parent: string | null; needsParent: boolean; step: Hash };
  merged?: string;
  /** It is a large first checkpoint. Its changes are all of its files, and are not listed. */
  addsAll?: true;
  /** ISO time. Set when it came from another store: it ages from then. */
  arrivedAt?: string;
  /** Set when it came in a bundle or from a remote: the thread and the revision that it had there. */
  sentAs?: { thread: string; revision: string };
  /** The checkpoints of other threads that these files have had merged in, and not undone. */
  merges?: string[];
  /**
   * The first checkpoint that a folder took of its own files on top of history that had only arrived. Its descendants
   * inherit this. Their files come from that history only as far as `merges` says.
   */
  ownStart?: string;
  /** It shows a half-finished write or a bisect's probe: no state that anyone worked in. */
  isPartial?: true;
  turn?: CheckpointTurn;
  isRebase?: true;
  transcript?: Transcript;
  /** A JSON list of who made which changes. */
  actors?: Hash;
  /** Where git was, to tell which later changes are git's. */
  gitMark?: string;
  /** Added by later records. */
  checks?: Check[];
  /** The root tree. With none, a restore touches no file. */
  tree: Hash | null;
  state: Hash;
  /** A JSON list of changes. Kept apart from the trees so that it outlives the parent. */
  changes: Hash | null;
  /** A JSON list of unsaved texts. */
  unsaved: Hash | null;
  /** Tells the folder from a later one at the same path. */
  folderId: string | null;
}

/** What a fuller copy of a checkpoint can change. */
export type CheckpointContents = Pick<
  CheckpointRecord,
  "tree" | "state" | "transcript" | "changes" | "counts" | "fileCount" | "skippedCount" | "sizeBytes"
>;

export function contentsOf(record: CheckpointRecord): CheckpointContents {
  const { tree, state, transcript, changes, counts, fileCount, skippedCount, sizeBytes } = record;
  return {
    tree,
    state,
    ...(transcript && { transcript }),
    changes,
    counts,
    fileCount,
    skippedCount,
    sizeBytes,
  };
}

export interface BeforeAndAfter<T> {
  before: T;
  after: T;
}

/** One write to the folder, with all that is needed to finish it or to reverse it. */
export interface WriteRecord extends WriteSummary {
  /** 16 hex digits. Its temporary files are named after it. */
  token: string;
  /** The checkpoint being brought back. */
  source: string;
  /** A JSON list of edits. */
  edits: Hash;
  state: BeforeAndAfter<Hash>;
  unsaved: BeforeAndAfter<Hash | null>;
  /** Until it ends, `edits` are those that were planned, and any of them may be half made. */
  isUnfinished: boolean;
  /** A JSON list of the files that an unfinished write is known not to have touched. */
  unwritten: Hash | null;
  /** Set when it moves the folder to another thread, which happens as it begins. */
  thread?: BeforeAndAfter<string>;
  /** What its result records. */
  merged?: string;
  merges?: string[];
  /** It is one of a bisect's, which are not undone one by one. */
  isLeased?: true;
}

/** A bisect's hold on the folder. */
export interface Lease {
  token: string;
  /** The process, as in a lock's name. */
  owner: string;
  /** The folder before the bisect. */
  safety: CheckpointRecord;
  /** The folder as the last probe left it. */
  tree: Hash;
}

/** Where a thread lives, when that is a directory of its own. */
export interface SideFolder {
  folder: string;
  /** Its name there. */
  thread: string;
}

/** What the project's spec and task files said when they were last acted on. */
export interface SeenPlan {
  /** A JSON object, or null when the project had none. */
  plan: Hash | null;
  /** The last detected phase that was acted on. */
  phase: string | null;
  /** Where git was, to tell later whether git changed the files. */
  git: string | null;
  /** The detected phase has not been entered, because a gate is in the way. */
  isOwed?: true;
}

export type JournalEvent =
  | AgentJournalEvent
  /** The session state changed between checkpoints. */
  | { kind: "state"; thread: string; state: Hash }
  | { kind: "gate"; thread: string; gate: Gate }
  | { kind: "plan"; thread: string; seen: SeenPlan }
  | { kind: "check"; id: string; checks: Check[] }
  | { kind: "checkpoint"; checkpoint: CheckpointRecord }
  /** A checkpoint from another store becomes its thread's head. It says nothing of this folder. */
  | { kind: "adopt"; checkpoint: CheckpointRecord }
  /** Another machine's copy of a checkpoint has brought what this one lacked. */
  | { kind: "fill"; id: string; contents: CheckpointContents }
  | {
      kind: "fork";
      thread: string;
      origin: CheckpointRecord;
      state: Hash;
      seen: SeenPlan | null;
      side?: SideFolder;
    }
  | { kind: "rename-thread"; thread: string; to: string }
  /** The checkpoints up to `heir.upTo`, which other threads descend from, go to `heir.thread`. */
  | { kind: "delete-thread"; thread: string; heir: { thread: string; upTo: string } | null }
  /** A new head for a graph's thread. The folder stays on the thread that it is on. */
  | { kind: "graph-step"; checkpoint: CheckpointRecord }
  /** A long list of writes is a JSON object. */
  | { kind: "graph-writes"; step: GraphAddress; task: string; taskPath: string; writes: StoredWrite[] | Hash }
  | { kind: "lease"; lease: Lease | null }
  /** Tombstones, as for `delete`. None of them is a head. */
  | { kind: "remove"; ids: string[] }
  /** All that was needed of it is in other packs. */
  | { kind: "drop-pack"; pack: number }
  /** A JSON object that lists what may be absent from now on. */
  | { kind: "withhold"; withheld: Hash }
  /** A purge has rewritten the journal, so nothing that was read from it before is to be used or saved. */
  | { kind: "purged" }
  | { kind: "label"; id: string; label: string }
  | { kind: "pin"; id: string; pinned: boolean }
  /** `newest` is the nearest ancestor that remains, which takes over if this was its thread's head. */
  | { kind: "delete"; id: string; newest: CheckpointRecord | null }
  /** A JSON list of the paths that are held back from now on. */
  | { kind: "hold"; paths: Hash | null }
  /** A checkpoint whose own record was lost. `number` is its place in the catalog. */
  | { kind: "recover"; checkpoint: CheckpointRecord; number: number; isHead?: boolean }
  /** Earlier losses have been seen to. `lost` are the checkpoints that could not be recovered. */
  | { kind: "repair"; lost: string[]; clearsUndo: boolean; damagedBytes?: number }
  /** With `resumes`, it carries on the open write instead of adding one. */
  | { kind: "write-begin"; write: WriteRecord; resumes: boolean; lock: string }
  /** The write stopped with paths that could not be written, and stays open. */
  | { kind: "write-stop"; unwritten: Hash }
  /** `edits` are those that were made, which is what an undo reverses. */
  | { kind: "write-end"; edits: Hash };

/** One commit: all of its events happened, or none did. */
export interface JournalRecord {
  /** Counts from 1. A gap means that a record was lost. */
  seq: number;
  /** The packs that grew, with their new lengths. */
  packs: PackLengths;
  events: JournalEvent[];
  /** The purge that last wrote it again. This changes its checksum, so that no summary of the old journal is believed. */
  rewrittenAt?: number;
}

/** Just after a record. It names that record, so it cannot be mistaken for a place in another history. */
export interface JournalPosition {
  start: number;
  end: number;
  seq: number;
  checksum: string;
}

export const JOURNAL_START: JournalPosition = { start: 0, end: 0, seq: 0, checksum: "" };

export interface JournalEntry {
  record: JournalRecord;
  position: JournalPosition;
}
