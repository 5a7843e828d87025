// What the journal holds: each record's schema, and the type inferred from it. See the format page in docs/.
import * as z from "zod";
import { CHECKPOINT_TYPES, GIT_EVENTS } from "../../model/checkpoint";
import type { BothTrees } from "../../model/tree";
import { WRITE_KINDS } from "../../model/writes";
import {
  actorShape,
  checksShape,
  countShape as count,
  gateShape as gate,
  textOrNull,
  timeShape as time,
  transcriptShape,
  turnShape,
} from "../encoding/stored-json";
import { storedWritesShape } from "../objects/graph-objects";
import type { PackLengths } from "../packs/pack-set";
import { agentEventShapes } from "./agent-ledger";
import { withGroups, withOperation } from "./format-1";
import { refersTo } from "../encoding/references";

const id = z.string();
const thread = z.string();
const flag = z.literal(true).optional();
/** 16 hex digits. It becomes part of a file's name. */
const token = z.string().regex(/^[0-9a-f]{16}$/);
const graphAddress = z.object({ thread, namespace: z.string(), id: z.string() });

export const packsShape: z.ZodType<PackLengths> = z.record(z.string().regex(/^[1-9]\d{0,7}$/), count);

/** What a fuller copy of a checkpoint can change, or later word of who made its changes. */
const contents = z.object({
  /** The root tree. With none, a restore touches no file. */
  tree: refersTo("tree").nullable(),
  /** The same with the ignored files that are kept, if there are any. It never leaves the machine unasked. */
  fullTree: refersTo("tree").optional(),
  state: refersTo("state"),
  transcript: transcriptShape.optional(),
  /** A JSON list of changes. Kept apart from the trees so that it outlives the parent. */
  changes: refersTo("changes").nullable(),
  /** Who made which changes. */
  actors: refersTo("actors").optional(),
  /** Those were corrected after it was taken, so a remote may have the earlier ones. */
  isRecredited: flag,
  stats: z.object({
    fileCount: count,
    skippedCount: count,
    sizeBytes: count,
    counts: z.object({ added: count, modified: count, deleted: count, renamed: count }),
    /** It is a large first checkpoint. Its changes are all of its files, and are not listed. */
    addsAll: flag,
  }),
});
export type CheckpointContents = z.infer<typeof contents>;

export function contentsOf({
  tree,
  fullTree,
  state,
  transcript,
  changes,
  actors,
  isRecredited,
  stats,
}: CheckpointRecord): CheckpointContents {
  return {
    tree,
    ...(fullTree && { fullTree }),
    state,
    ...(transcript && { transcript }),
    changes,
    ...(actors && { actors }),
    ...(isRecredited && { isRecredited }),
    stats,
  };
}

/** A checkpoint's tree without its ignored files, and with them. */
export function treesOf(record: Partial<CheckpointContents> | null | undefined): BothTrees {
  const project = record?.tree ?? undefined;
  return { project, full: record?.fullTree ?? project };
}

/** Where a checkpoint's files come from, beyond its parent. */
const lineage = z.object({
  source: id.nullable(),
  /** It is the result of going back to `source` as a whole, so the work in between no longer stands. */
  rewinds: flag,
  merged: id.optional(),
  /** The checkpoints of other threads that these files have had merged in, and not undone. */
  merges: z.array(id).readonly().optional(),
  /**
   * The first checkpoint that a folder took of its own files on top of history that had only arrived. Its descendants
   * inherit this. Their files come from that history only as far as `merges` says.
   */
  ownStart: id.optional(),
  /** It shows a half-finished write or a bisect's probe: no state that anyone worked in. */
  isPartial: flag,
});

/** Fields that users see under the same name are described in `Checkpoint`. */
export const checkpointShape = contents.extend({
  id,
  type: z.enum(CHECKPOINT_TYPES),
  label: textOrNull,
  createdAt: time,
  thread,
  parent: id.nullable(),
  pinned: z.boolean(),
  git: z.object({ branch: textOrNull, head: textOrNull }),
  group: textOrNull,
  lineage,
  unsaved: refersTo("unsaved").nullable(),
  /** Tells the folder from a later one at the same path. */
  folderId: textOrNull,
  /** Added by later records. */
  checks: checksShape.readonly().optional(),
  turn: turnShape.extend({ role: z.enum(["start", "during", "end"]) }).optional(),
  isEditorSave: flag,
  /** It was taken on one side of a write by the editor, so its label is not a name that anyone gave it. */
  isBoundary: flag,
  gitActivity: z.object({
    /** Where git was, to tell which later changes are git's. */
    mark: z.string().optional(),
    isRebase: flag,
    /** Git has gone to a branch that lacks the commit which it left. */
    isApart: flag,
    event: z.enum(GIT_EVENTS).optional(),
    /** It ends an agent's command in which git may have written files. */
    ranGit: flag,
    /** Set if an agent changed `gitState`. */
    actor: actorShape.optional(),
  }),
  /** Git's own state. It is null outside a repository, and absent when it is not known, as after a purge drops it. */
  gitState: refersTo("gitState").optional().nullable(),
  /** `step` is the object that holds it, and `parent` the graph's own id of the step before. */
  graph: graphAddress
    .extend({ parent: textOrNull, needsParent: z.boolean(), step: refersTo("graphStep") })
    .optional(),
  /** Set when it came from another store. */
  arrival: z
    .object({
      /** It ages from then. */
      at: time,
      /** Set when it came in a bundle or from a remote: the thread and the revision that it had there. */
      sentAs: z.object({ thread, revision: z.string() }).optional(),
      /** Set when a pick copied it from a worktree: its id in the store where it was taken. */
      copyOf: id.optional(),
      /** Set when it holds a worktree's files as they were picked: that store's checkpoint of them, and git's merge base. */
      pick: z.object({ upTo: id, base: textOrNull }).optional(),
    })
    .optional(),
});
export type CheckpointRecord = z.infer<typeof checkpointShape>;
const checkpoint = z.preprocess(withGroups, checkpointShape);

export interface BeforeAndAfter<T> {
  before: T;
  after: T;
}

function beforeAndAfter<T>(shape: z.ZodType<T>): z.ZodType<BeforeAndAfter<T>> {
  return z.object({ before: shape, after: shape });
}

const namedWrite = z.object({ operation: z.enum(WRITE_KINDS), label: z.string() });

const currentWrite = namedWrite.extend({
  /** For an undo or a redo: the write that it reverses, however many times over. */
  original: namedWrite.optional(),
  /** The safety checkpoint taken before it. */
  safety: id,
  at: time,
  group: textOrNull,
  /** Its temporary files are named after it. */
  token,
  /** The checkpoint being brought back. */
  source: id,
  edits: refersTo("edits"),
  state: beforeAndAfter(refersTo("state")),
  unsaved: beforeAndAfter(refersTo("unsaved").nullable()),
  /** Set when it changes git's own state. Before it, there may have been no repository. */
  git: z.object({ before: refersTo("gitState").nullable(), after: refersTo("gitState") }).optional(),
  /** Until it ends, `edits` are those that were planned, and any of them may be half made. */
  isUnfinished: z.boolean(),
  /** A JSON list of the files that an unfinished write is known not to have touched. */
  unwritten: refersTo("paths").nullable(),
  /** Set when it moves the folder to another thread, which happens as it begins. */
  thread: beforeAndAfter(thread).optional(),
  /** These three are copied to the checkpoint of its result. */
  rewinds: flag,
  merged: id.optional(),
  merges: z.array(id).readonly().optional(),
});

/** One write to the folder, with all that is needed to finish it or to reverse it. */
export const writeShape = z.preprocess(withOperation, currentWrite);
export type WriteRecord = z.infer<typeof writeShape>;
/** The write that has begun and not ended. */
export const intentShape = z.preprocess(
  withOperation,
  currentWrite.extend({ edits: refersTo("plannedEdits") }),
);

export function originalOf({ operation, label, original }: WriteRecord): z.infer<typeof namedWrite> {
  return original ?? { operation, label };
}

/** A bisect's hold on the folder. */
export const leaseShape = z.object({
  token,
  /** The process, as in a lock's name. */
  owner: z.string(),
  /** The folder before the bisect. */
  safety: checkpoint,
  /** The folder as the last probe left it. */
  tree: refersTo("tree"),
});
export type Lease = z.infer<typeof leaseShape>;

/** Where a thread lives, when that is a directory of its own, and its name there. */
const sideFolderShape = z.object({ folder: z.string(), thread });
export type SideFolder = z.infer<typeof sideFolderShape>;

/** What the project's spec and task files said when they were last acted on. */
const seenPlanShape = z.object({
  /** A JSON object, or null when the project had none. */
  plan: refersTo("plan").nullable(),
  /** Where git was, to tell later whether git changed the files. */
  git: textOrNull,
  /** The feature that a write left the work on, though another's files are newer. */
  choice: z.object({ path: z.string(), newestMs: z.number() }).optional(),
});

/** A thread without its gates, which have events of their own. */
export const threadFactsShape = z.object({
  name: z.string(),
  head: checkpointShape.nullable(),
  state: refersTo("state").nullable(),
  seen: seenPlanShape.nullable(),
  /** The id of the checkpoint that it was forked from. */
  origin: z.string().optional(),
  side: sideFolderShape.optional(),
});

export const eventShape = z.discriminatedUnion("kind", [
  ...agentEventShapes,
  // The session state changed between checkpoints.
  z.object({ kind: z.literal("state"), thread, state: refersTo("state") }),
  z.object({ kind: z.literal("gate"), thread, gate }),
  z.object({ kind: z.literal("plan"), thread, seen: seenPlanShape }),
  z.object({ kind: z.literal("check"), id, checks: checksShape.readonly() }),
  z.object({ kind: z.literal("checkpoint"), checkpoint }),
  // A checkpoint from another store becomes its thread's head. It says nothing of this folder.
  z.object({ kind: z.literal("adopt"), checkpoint }),
  // Another machine's copy of a checkpoint has brought what this one lacked, or its actors are better known.
  z.object({ kind: z.literal("fill"), id, contents }),
  z.object({
    kind: z.literal("fork"),
    thread,
    origin: checkpoint,
    state: refersTo("state"),
    seen: seenPlanShape.nullable(),
    side: sideFolderShape.optional(),
  }),
  z.object({ kind: z.literal("rename-thread"), thread, to: thread }),
  // The checkpoints up to `heir.upTo`, which other threads descend from, go to `heir.thread`. Of the others, those up
  // to `mergedUpTo` stay, on no thread.
  z.object({
    kind: z.literal("delete-thread"),
    thread,
    heir: z.object({ thread, upTo: id }).nullable(),
    mergedUpTo: id.optional(),
  }),
  // A new head for a graph's thread. The folder stays on the thread that it is on.
  z.object({ kind: z.literal("graph-step"), checkpoint }),
  z.object({
    kind: z.literal("graph-writes"),
    step: graphAddress,
    task: z.string(),
    taskPath: z.string(),
    /** A long list is stored as a JSON object. */
    writes: storedWritesShape.or(refersTo("graphWrites")),
  }),
  z.object({ kind: z.literal("lease"), lease: leaseShape.nullable() }),
  // Tombstones, as for `delete`. None of them is a head.
  z.object({ kind: z.literal("remove"), ids: z.array(id) }),
  // All that was needed of it is in other packs.
  z.object({ kind: z.literal("drop-pack"), pack: count }),
  // A JSON object that lists what may be absent from now on.
  z.object({ kind: z.literal("withhold"), withheld: refersTo("withheld") }),
  // A purge has rewritten the journal, so nothing that was read from it before is to be used or saved.
  z.object({ kind: z.literal("purged") }),
  z.object({ kind: z.literal("label"), id, label: z.string() }),
  z.object({ kind: z.literal("pin"), id, pinned: z.boolean() }),
  // `newest` is the nearest ancestor that remains, which takes over if this was its thread's head.
  z.object({ kind: z.literal("delete"), id, newest: checkpoint.nullable() }),
  // A JSON list of the paths that are held back from now on.
  z.object({ kind: z.literal("hold"), paths: refersTo("paths").nullable() }),
  // A checkpoint that a repair or a compaction has written again. `number` is its place in the catalog.
  z.object({
    kind: z.literal("recover"),
    checkpoint,
    number: count,
    isHead: z.boolean().optional(),
    /** Its graph can no longer find it by its address. */
    isUnlisted: flag,
  }),
  // What is left of the checkpoints that were folded into the tombstone with the number `into`.
  z.object({
    kind: z.literal("fold"),
    into: count,
    ids: z.array(z.tuple([id, count])),
    steps: z.array(graphAddress),
  }),
  // A compaction states the ledger with the next three.
  z.object({ kind: z.literal("thread"), thread: threadFactsShape }),
  z.object({ kind: z.literal("stack"), stack: z.enum(["undo", "redo"]), write: writeShape }),
  z.object({
    kind: z.literal("summary"),
    currentThread: thread,
    recentTree: refersTo("tree").nullable(),
    checkpointCount: count,
    purgedAt: count,
    removals: count,
    droppedPacks: count,
    fills: count,
  }),
  // Earlier losses have been seen to. `lost` are the checkpoints that could not be recovered.
  z.object({
    kind: z.literal("repair"),
    lost: z.array(id),
    clearsUndo: z.boolean(),
    damagedBytes: count,
  }),
  z.object({
    kind: z.literal("write-begin"),
    write: writeShape,
    /** It carries on the open write instead of adding one. */
    resumes: z.boolean(),
    lock: z.string().regex(/^[\w-]{0,200}$/),
  }),
  // The write stopped with paths that could not be written, and stays open.
  z.object({ kind: z.literal("write-stop"), unwritten: refersTo("paths") }),
  // `edits` are those that were made, which is what an undo reverses.
  z.object({ kind: z.literal("write-end"), edits: refersTo("edits") }),
]);
export type JournalEvent = z.infer<typeof eventShape>;

/** One commit: all of its events happened, or none did. */
export const recordShape = z.object({
  /** Counts from 1. A gap means that a record was lost. */
  seq: z.uint32().min(1),
  /** The packs that grew, with their new lengths. */
  packs: packsShape,
  events: z.array(eventShape),
  /** The purge that last wrote it again. This changes its checksum, so that no summary of the old journal is believed. */
  rewrittenAt: count.optional(),
  /** The records that a compaction wrote, this one among them. None before `first` is missed. */
  compacted: z.object({ first: count, last: count }).optional(),
});
export type JournalRecord = z.infer<typeof recordShape>;

/** Just after a record. It names that record, so it cannot be mistaken for a place in another history. */
export const positionShape = z
  .object({ start: count, end: count, seq: count, checksum: z.string() })
  .refine(({ start, end }) => start <= end);
export type JournalPosition = z.infer<typeof positionShape>;

export const JOURNAL_START: JournalPosition = { start: 0, end: 0, seq: 0, checksum: "" };

export interface JournalEntry {
  record: JournalRecord;
  position: JournalPosition;
}
