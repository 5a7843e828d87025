// The operations that undo part of the history, branch it or search it. See index.ts.
import * as z from "zod";
import type { Checkpoint } from "../checkpoint";
import { contextSchema, line } from "./context-schema";
import { GRAPH_PREFIX, isGraphThread } from "../graph";
import {
  folderPath as path,
  git,
  ignored,
  paths,
  ref,
  returning,
  settling,
  sides,
  write,
} from "./declaration";
import type { Outcome } from "../results";
import {
  STATE_STRATEGIES,
  type BisectState,
  type BlameLine,
  type DeletedFile,
  type FileVersionEntry,
  type Thread,
} from "../travel";

export const newThreadName = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(100, "must be at most 100 characters")
  .regex(/^[^~:\p{Cc}]*$/u, "must not hold ~, : or a control character")
  .refine((name) => !isGraphThread(name), `must not start with ${GRAPH_PREFIX}, which is for graphs`)
  .refine(
    (name) => !/^(-|chk_|(latest|passing)$)/i.test(name),
    "must not be latest or passing, or start with - or chk_",
  );

const lineNumber = z.int().min(0);
const lease = z.string().regex(/^[0-9a-f]{16}$/);

export const travelOperations = {
  revert: returning<Outcome>()({
    description:
      "Undo the changes of one checkpoint, of the turn that a checkpoint is part of, or of an agent's session. Later work is kept.",
    input: z.strictObject({
      what: z.discriminatedUnion("kind", [
        z.strictObject({ kind: z.enum(["checkpoint", "turn"]), ref }),
        z.strictObject({ kind: z.literal("session"), session: line }),
      ]),
      paths,
      ignored,
      git,
      ...settling,
      ...write,
    }),
    writes: "folder",
  }),
  reapply: returning<Outcome>()({
    description:
      "Bring back only what was uncommitted in a checkpoint, three-way on today's files. It runs git.",
    input: z.strictObject({ ref, only: z.literal("files").optional(), paths, ...settling, ...write }),
    writes: "folder",
  }),
  applyChange: returning<Outcome>()({
    description:
      "Make in the folder one file's or one hunk's change between two sides, or with `reverse` take it back. Later work is kept.",
    input: z.strictObject({
      ...sides,
      path,
      oldPath: path.optional(),
      reverse: z.boolean().default(false),
      /** An edit of `diffFile`, with the hashes of the two versions that it was made from. */
      hunk: z
        .strictObject({
          beforeStart: lineNumber,
          beforeCount: lineNumber,
          afterStart: lineNumber,
          afterCount: lineNumber,
          beforeHash: z.string(),
          afterHash: z.string(),
        })
        .optional(),
      ...settling,
      ...write,
    }),
    writes: "folder",
  }),
  threads: returning<Thread[]>()({
    description: "List the threads, by name.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  fork: returning<Outcome>()({
    description:
      "Start a thread from a checkpoint, or from the folder as it is, and switch to it. With `into`, an absolute path, fill that empty directory instead.",
    input: z.strictObject({
      name: newThreadName,
      from: ref.optional(),
      context: contextSchema.optional(),
      into: z.string().min(1).optional(),
      ...write,
    }),
    writes: "folder",
    store: "find",
  }),
  switchThread: returning<Outcome>()({
    description: "Put the folder on another thread. Work that is not saved stays on the one that is left.",
    input: z.strictObject({ name: line, ...write }),
    writes: "folder",
  }),
  merge: returning<Outcome>()({
    description: "Merge another thread into the current one.",
    input: z.strictObject({
      name: line,
      state: z.enum(STATE_STRATEGIES).default("merge"),
      ...settling,
      ...write,
    }),
    writes: "folder",
    store: "find",
  }),
  renameThread: returning<Thread>()({
    description: "Rename a thread.",
    input: z.strictObject({ name: line, to: newThreadName }),
    writes: "store",
  }),
  deleteThread: returning<{ name: string; removed: number; merged: boolean }>()({
    description:
      "Delete a thread, with its checkpoints, except those that another thread was forked from or has merged an agent's work from.",
    input: z.strictObject({ name: line, dryRun: z.boolean().default(false) }),
    writes: "store",
  }),
  fileHistory: returning<FileVersionEntry[]>()({
    description: "List the changes of one file, newest first, through renames and deletions.",
    input: z.strictObject({
      path,
      limit: z.int().min(1).default(500),
      withUnsaved: z.boolean().default(false),
    }),
    writes: "nothing",
  }),
  deletedFiles: returning<DeletedFile[]>()({
    description: "List the files that were deleted and have not come back, the latest first.",
    input: z.strictObject({ limit: z.int().min(1).default(2000) }),
    writes: "nothing",
  }),
  blame: returning<BlameLine[]>()({
    description: "Say what last wrote each line of a file as it is in the folder, or of `text` in its place.",
    input: z.strictObject({ path, text: z.string().optional() }),
    writes: "nothing",
  }),
  lineHistory: returning<FileVersionEntry[]>()({
    description:
      "List the changes that led to some lines of a file, or of `text` in its place, newest first.",
    input: z.strictObject({ path, text: z.string().optional(), first: z.int().min(1), last: z.int().min(1) }),
    writes: "nothing",
  }),
  bisectStates: returning<BisectState[]>()({
    description:
      "List the distinct states from a good checkpoint to a bad one, or to the folder, oldest first.",
    input: z.strictObject({ good: ref, bad: ref.optional() }),
    writes: "nothing",
  }),
  bisectStart: returning<{ lease: string; safety: Checkpoint }>()({
    description: "Save the folder and take the lease on it, for as long as the process `owner` lives.",
    input: z.strictObject({ owner: z.string().regex(/^[\w-]{1,200}$/) }),
    writes: "store",
  }),
  bisectProbe: returning<Outcome>()({
    description: "Under a lease, give the folder a checkpoint's files.",
    input: z.strictObject({ lease, ref }),
    writes: "folder",
  }),
  bisectEnd: returning<Outcome>()({
    description: "Put the folder back as it was when the lease was taken, and give the lease up.",
    input: z.strictObject({ lease }),
    writes: "folder",
  }),
};
