// Each operation is declared here once. The RPC and every front end derive from these declarations.
import * as z from "zod";
import { agentOperations } from "./agent";
import { CHECKPOINT_TYPES, UNSAVED_KINDS, type Checkpoint } from "../checkpoint";
import { commentOperations } from "./comments";
import type { Config } from "../config";
import { contextSchema, line } from "./context-schema";
import type { FileDiff, LineCounts, Patch } from "../diff-results";
import { graphOperations } from "./graph";
import type { Coverage, Diagnosis, Orphan, Relinked, Scrubbed, SpotCheck, Verification } from "../health";
import {
  folderPath as path,
  git,
  group,
  ignored,
  paths,
  ref,
  returning,
  side,
  sides,
  write,
} from "./declaration";
import type {
  CheckpointDetails,
  Comparison,
  Content,
  Outcome,
  Overview,
  SaveResult,
  Status,
} from "../results";
import { pickOperations } from "./pick";
import { REWIND_PARTS, type RewindPoint } from "../rewind";
import { reviewOperations } from "./review";
import { rowOperations } from "./rows";
import { searchOperations } from "./search";
import { passwords, sharingOperations } from "./sharing";
import { storageOperations } from "./storage";
import { travelOperations } from "./travel";
import { workflowOperations } from "./workflow";
import { worktreeOperations } from "./worktrees";
import { worktreeRecoveryOperations } from "./worktree-recovery";

export type Side = z.output<typeof side>;

/** An agent asked for it through a tool, so its changes are not the user's, and it is given no private file's text. */
const byAgent = z.boolean().optional();

/** Adds the differences in unsaved text. `public` withholds that of private files and untitled documents. */
const withUnsaved = z.enum(["all", "public"]).optional();
/** Means the unsaved text of the path, on each side that has any. */
const unsaved = z.enum(UNSAVED_KINDS).optional();

export const operations = {
  ...workflowOperations,
  ...agentOperations,
  ...reviewOperations,
  ...commentOperations,
  ...rowOperations,
  ...searchOperations,
  ...travelOperations,
  ...pickOperations,
  ...storageOperations,
  ...worktreeOperations,
  ...worktreeRecoveryOperations,
  ...graphOperations,
  ...sharingOperations,
  save: returning<SaveResult>()({
    description:
      "Save the folder and the session state. Types other than `user` save only if something changed.",
    input: z.strictObject({
      label: line.optional(),
      type: z.enum(["user", "step", "auto"]).default("user"),
      context: contextSchema.optional(),
      group,
    }),
    writes: "store",
    store: "create",
    prefersEditor: true,
  }),
  list: returning<Checkpoint[]>()({
    description: "List checkpoints, newest first: those of the current thread unless told otherwise.",
    input: z.strictObject({
      thread: line.optional(),
      all: z.boolean().default(false),
      /** Go on past the thread's first checkpoint, into those that it was forked from. */
      inherited: z.boolean().default(false),
      types: z.array(z.enum(CHECKPOINT_TYPES)).optional(),
      phase: line.optional(),
      session: line.optional(),
      branch: line.optional(),
      group,
      search: line.optional(),
      path: path.optional(),
      hasCheck: z.literal(true).optional(),
      before: ref.optional(),
      limit: z.int().min(1).optional(),
    }),
    writes: "nothing",
  }),
  show: returning<CheckpointDetails>()({
    description: "Describe one checkpoint, with what it changed and what it skipped.",
    input: z.strictObject({ ref }),
    writes: "nothing",
  }),
  overview: returning<Overview>()({
    description: "Give the session state and the state of protection, without scanning the folder.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  status: returning<Status>()({
    description: "Give the overview, what changed since the newest checkpoint, and what is not protected.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  compare: returning<Comparison>()({
    description: "List the differences between two checkpoints, or between one and the folder.",
    input: z.strictObject({ ...sides, paths, ignored, byAgent, withUnsaved }),
    writes: "nothing",
  }),
  countLines: returning<LineCounts[]>()({
    description: "Count the added and removed lines of some changed files.",
    input: z.strictObject({ ...sides, files: z.array(z.object({ path, from: path.optional(), unsaved })) }),
    writes: "nothing",
  }),
  diffFile: returning<FileDiff>()({
    description: "Give the line by line difference of one file. `oldPath` is for a rename.",
    input: z.strictObject({
      ...sides,
      path,
      oldPath: path.optional(),
      unsaved,
      ignoreWhitespace: z.boolean().default(false),
    }),
    writes: "nothing",
  }),
  patch: returning<Patch>()({
    description: "Give the differences as a patch that `git apply` accepts.",
    input: z.strictObject({ ...sides, paths, ignored, byAgent, withUnsaved }),
    writes: "nothing",
  }),
  read: returning<Content>()({
    description: "Read a file's bytes, or a range of them. For a link, they are its target.",
    input: z.strictObject({
      side,
      path,
      unsaved,
      offset: z.int().min(0).default(0),
      length: z.int().min(0).optional(),
      /** A checkpoint that lacks the path gives the file under the name that it had then. */
      followRenames: z.boolean().default(false),
    }),
    writes: "nothing",
  }),
  restore: returning<Outcome>()({
    description: "Bring back a checkpoint's files and session state. With paths, only those files.",
    input: z.strictObject({
      ref,
      only: z.enum(["files", "context"]).optional(),
      paths,
      /** What the one path is called in the checkpoint. Without it, renames are followed. */
      formerPath: path.optional(),
      ignored,
      git,
      /** HEAD goes to the branch that the checkpoint was taken on, and no branch moves. */
      switchBranch: z.boolean().default(false),
      ...write,
      byAgent,
    }),
    writes: "folder",
  }),
  rewindPoint: returning<RewindPoint>()({
    description: "Find where a turn begins in the stored copy of its agent's log.",
    input: z.strictObject({ ref }),
    writes: "nothing",
  }),
  rewind: returning<Outcome>()({
    description: "Go back to before a turn, and take a new conversation as the one that goes on from there.",
    input: z.strictObject({
      ref,
      only: z.enum(REWIND_PARTS).optional(),
      /** The id of the agent's copy of the conversation. Null if it starts a new one. */
      session: line.nullable().default(null),
      ignored,
      git,
      ...write,
    }),
    writes: "folder",
  }),
  continueRestore: returning<Outcome>()({
    description: "Finish a write to the folder that was interrupted.",
    input: z.strictObject(write),
    writes: "folder",
  }),
  undo: returning<Outcome>()({
    description: "Reverse the last restore, keeping later edits. Repeat it to go further back.",
    input: z.strictObject({ ...write, byAgent }),
    writes: "folder",
  }),
  redo: returning<Outcome>()({
    description: "Reverse the last undo.",
    input: z.strictObject(write),
    writes: "folder",
  }),
  label: returning<Checkpoint>()({
    description: "Rename a checkpoint.",
    input: z.strictObject({ ref, label: line }),
    writes: "store",
  }),
  pin: returning<Checkpoint>()({
    description: "Pin or unpin a checkpoint. A pinned one cannot be deleted.",
    input: z.strictObject({ ref, pinned: z.boolean().default(true) }),
    writes: "store",
  }),
  delete: returning<Checkpoint>()({
    description: "Remove a checkpoint from the history.",
    input: z.strictObject({ ref }),
    writes: "store",
  }),
  coverage: returning<Coverage>()({
    description: "List what is in the folder and not protected, and why.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  include: returning<Config>()({
    description:
      "Protect paths that a rule or the size limit leaves out, from the next save on. It is a personal setting.",
    input: z.strictObject({ paths: z.array(path).min(1) }),
    writes: "store",
    store: "create",
  }),
  markOffered: returning<Config>()({
    description:
      "Note that the user was offered protection for these paths, so that they are not suggested again.",
    input: z.strictObject({ paths: z.array(path) }),
    writes: "store",
    store: "create",
  }),
  verify: returning<Verification>()({
    description: "Hash everything that the history needs. With `repair`, also rebuild and heal what can be.",
    input: z.strictObject({ repair: z.boolean().default(false), passwords }),
    writes: "store",
    store: "find",
  }),
  scrub: returning<Scrubbed>()({
    description: "Read the next part of the store back, and mend any damage from the folder.",
    input: z.strictObject({ ifDue: z.boolean().default(false), maxBytes: z.int().min(1).optional() }),
    writes: "store",
  }),
  spotCheck: returning<SpotCheck>()({
    description: "Read back as much of the store as takes a moment, the newest checkpoint first.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  doctor: returning<Diagnosis>()({
    description:
      "Check quickly that the folder is protected. It answers even when the store cannot be opened.",
    input: z.strictObject({ passwords }),
    writes: "nothing",
    store: "none",
  }),
  orphans: returning<Orphan[]>()({
    description: "List the histories whose folders have gone, those most likely to be this folder's first.",
    input: z.strictObject({}),
    writes: "nothing",
    store: "none",
  }),
  relink: returning<Relinked>()({
    description:
      "Give this folder the history of the absolute path `from`. With null, start an empty one. The history it had is kept.",
    input: z.strictObject({ from: z.string().min(1).nullable() }),
    writes: "store",
    store: "none",
  }),
  getConfig: returning<Config>()({
    description: "Read the folder's settings.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  setConfig: returning<Config>()({
    description:
      "Change one setting. The value is as a person types it, such as `20MB`; null puts the default back.",
    input: z.strictObject({ key: z.string(), value: z.string().nullable() }),
    writes: "store",
    store: "find",
  }),
};

export type OperationName = keyof typeof operations;
export type InputOf<Name extends OperationName> = z.input<(typeof operations)[Name]["input"]>;
export type ParsedInputOf<Name extends OperationName> = z.output<(typeof operations)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = NonNullable<(typeof operations)[Name]["output"]>;
