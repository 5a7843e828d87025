// What a record and the ledger must look like to be read. See ../stored-json.ts.
import * as z from "zod";
import { CHECKPOINT_TYPES } from "../../model/checkpoint";
import {
  countShape as count,
  gateSnapshotShape,
  hashShape as hash,
  textOrNull,
  timeShape as time,
  transcriptShape,
} from "../encoding/stored-json";
import type { Check, Gate } from "../../model/workflow";
import { storedWritesShape } from "../objects/graph-objects";
import type { Ledger } from "./ledger";
import type { JournalPosition, CheckpointRecord, JournalEvent, JournalRecord, WriteRecord } from "./records";
import { agentEventShapes, agentLedgerShape } from "./agent-ledger";

const id = z.string();
const hashOrNull = hash.nullable();
const packs = z.record(z.string().regex(/^[1-9]\d{0,7}$/), count);

export const checksShape: z.ZodType<Check[]> = z.array(
  z.object({
    result: z.enum(["passed", "failed", "unknown"]),
    kind: z.enum(["test", "build"]),
    command: z.string(),
    directory: z.string(),
    durationMs: count,
    exitCode: z.int().nullable(),
    at: time,
    note: textOrNull,
  }),
);

const gate: z.ZodType<Gate> = gateSnapshotShape.extend({
  text: z.string(),
  phase: textOrNull,
  enters: z.boolean(),
  used: z.boolean(),
  checkpoint: id,
  since: id,
  requestedAt: time,
  answeredAt: time.nullable(),
});

const seen = z.object({
  plan: hashOrNull,
  phase: textOrNull,
  git: textOrNull,
  isOwed: z.literal(true).optional(),
});

const graphAddress = z.object({ thread: z.string(), namespace: z.string(), id: z.string() });

const contents = z.object({
  tree: hashOrNull,
  state: hash,
  transcript: transcriptShape.optional(),
  changes: hashOrNull,
  counts: z.object({ added: count, modified: count, deleted: count, renamed: count }),
  fileCount: count,
  skippedCount: count,
  sizeBytes: count,
});

const checkpoint: z.ZodType<CheckpointRecord> = contents.extend({
  id,
  type: z.enum(CHECKPOINT_TYPES),
  label: textOrNull,
  createdAt: time,
  thread: z.string(),
  parent: id.nullable(),
  pinned: z.boolean(),
  git: z.object({ branch: textOrNull, head: textOrNull }),
  group: textOrNull,
  source: id.nullable(),
  unsaved: hashOrNull,
  folderId: textOrNull,
  checks: checksShape.optional(),
  turn: z
    .object({ id, agent: z.string(), session: z.string(), role: z.enum(["start", "during", "end"]) })
    .optional(),
  isRebase: z.literal(true).optional(),
  actors: hash.optional(),
  gitMark: z.string().optional(),
  merged: id.optional(),
  merges: z.array(id).optional(),
  ownStart: id.optional(),
  isPartial: z.literal(true).optional(),
  addsAll: z.literal(true).optional(),
  graph: graphAddress.extend({ parent: textOrNull, needsParent: z.boolean(), step: hash }).optional(),
  arrivedAt: time.optional(),
  sentAs: z.object({ thread: z.string(), revision: z.string() }).optional(),
});

// It becomes part of a file's name.
const token = z.string().regex(/^[0-9a-f]{16}$/);
const lease = z.object({ token, owner: z.string(), safety: checkpoint, tree: hash });
const side = z.object({ folder: z.string(), thread: z.string() }).optional();

const write: z.ZodType<WriteRecord> = z.object({
  kind: z.enum(["restore", "undo", "redo"]),
  label: z.string(),
  safety: id,
  at: time,
  group: textOrNull,
  token,
  source: id,
  edits: hash,
  state: z.object({ before: hash, after: hash }),
  unsaved: z.object({ before: hashOrNull, after: hashOrNull }),
  isUnfinished: z.boolean(),
  unwritten: hashOrNull,
  thread: z.object({ before: z.string(), after: z.string() }).optional(),
  merged: id.optional(),
  merges: z.array(id).optional(),
  isLeased: z.literal(true).optional(),
});

const event: z.ZodType<JournalEvent> = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("checkpoint"), checkpoint }),
  z.object({ kind: z.literal("adopt"), checkpoint }),
  z.object({ kind: z.literal("fill"), id, contents }),
  z.object({
    kind: z.literal("fork"),
    thread: z.string(),
    origin: checkpoint,
    state: hash,
    seen: seen.nullable(),
    side,
  }),
  z.object({ kind: z.literal("rename-thread"), thread: z.string(), to: z.string() }),
  z.object({
    kind: z.literal("delete-thread"),
    thread: z.string(),
    heir: z.object({ thread: z.string(), upTo: id }).nullable(),
  }),
  z.object({ kind: z.literal("lease"), lease: lease.nullable() }),
  z.object({ kind: z.literal("remove"), ids: z.array(id) }),
  z.object({ kind: z.literal("drop-pack"), pack: count }),
  z.object({ kind: z.literal("withhold"), withheld: hash }),
  z.object({ kind: z.literal("purged") }),
  z.object({ kind: z.literal("graph-step"), checkpoint }),
  z.object({
    kind: z.literal("graph-writes"),
    step: graphAddress,
    task: z.string(),
    taskPath: z.string(),
    writes: storedWritesShape.or(hash),
  }),
  ...agentEventShapes,
  z.object({ kind: z.literal("state"), thread: z.string(), state: hash }),
  z.object({ kind: z.literal("gate"), thread: z.string(), gate }),
  z.object({ kind: z.literal("plan"), thread: z.string(), seen }),
  z.object({ kind: z.literal("check"), id, checks: checksShape }),
  z.object({ kind: z.literal("label"), id, label: z.string() }),
  z.object({ kind: z.literal("pin"), id, pinned: z.boolean() }),
  z.object({ kind: z.literal("delete"), id, newest: checkpoint.nullable() }),
  z.object({ kind: z.literal("hold"), paths: hashOrNull }),
  z.object({ kind: z.literal("recover"), checkpoint, number: count, isHead: z.boolean().optional() }),
  z.object({
    kind: z.literal("repair"),
    lost: z.array(id),
    clearsUndo: z.boolean(),
    damagedBytes: count.optional(),
  }),
  z.object({
    kind: z.literal("write-begin"),
    write,
    resumes: z.boolean(),
    lock: z.string().regex(/^[\w-]{0,200}$/),
  }),
  z.object({ kind: z.literal("write-stop"), unwritten: hash }),
  z.object({ kind: z.literal("write-end"), edits: hash }),
]);

export const recordShape: z.ZodType<JournalRecord> = z.object({
  seq: z.uint32().min(1),
  packs,
  events: z.array(event),
  rewrittenAt: count.optional(),
});

export const positionShape: z.ZodType<JournalPosition> = z
  .object({ start: count, end: count, seq: count, checksum: z.string() })
  .refine(({ start, end }) => start <= end);

export const ledgerShape: z.ZodType<Ledger> = z.object({
  position: positionShape,
  packs,
  lostRecords: count,
  checkpointCount: count,
  thread: z.string(),
  threads: z.array(
    z.object({
      name: z.string(),
      head: checkpoint.nullable(),
      state: hashOrNull,
      gates: z.array(gate),
      seen: seen.nullable(),
      origin: id.optional(),
      side,
    }),
  ),
  lease: lease.nullable(),
  recentTree: hashOrNull,
  heldBack: hashOrNull,
  withheld: hashOrNull,
  purgedAt: count,
  removals: count,
  droppedPacks: count,
  fills: count,
  agents: agentLedgerShape,
  undo: z.array(write),
  redo: z.array(write),
  intent: write.nullable(),
  intentLock: textOrNull,
});
