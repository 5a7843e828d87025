// Each operation is declared here once. The RPC and every front end derive from these declarations.
import * as z from "zod";
import { CHECKPOINT_TYPES, type Checkpoint } from "./checkpoint";
import type { Config } from "./config";
import { contextSchema, jsonValue, line, step } from "./context-schema";
import type { Coverage, Diagnosis, Orphan, Relinked, Verification } from "./health";
import { folderPath as path } from "./path-schema";
import type { FileDiff, LineCounts, Patch } from "./diff-results";
import type {
  CheckpointDetails,
  Comparison,
  Content,
  Outcome,
  Overview,
  SaveResult,
  Status,
} from "./results";
import type { SessionState } from "./session-state";
import type { Check, Gate } from "./workflow";
import { agentEventSchema } from "./agent-event";
import { commandRunShape, type CommandRun } from "./command-run";
import { group, paths, ref, returning, side, sides, write } from "./operation";
import { graphOperations } from "./graph-operations";
import { passwords, sharingOperations } from "./sharing-operations";
import { storageOperations } from "./storage-operations";
import { travelOperations } from "./travel-operations";

export type Side = z.output<typeof side>;

const prose = z.string().trim().min(1, "must not be empty").max(4000, "must be at most 4000 characters");

export const operations = {
  ...travelOperations,
  ...storageOperations,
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
  }),
  setPhase: returning<SaveResult>()({
    description:
      "Move to a workflow phase and save a `phase` checkpoint. A gated phase needs approval first.",
    input: z.strictObject({ phase: line }),
    writes: "store",
  }),
  setStep: returning<SessionState>()({
    description: "Say which step of how many the work is at, or with null, that it is at none.",
    input: z.strictObject({ step: step.nullable() }),
    writes: "store",
  }),
  decide: returning<SessionState>()({
    description: "Add a decision to the session's history of them.",
    input: z.strictObject({ text: prose }),
    writes: "store",
  }),
  setChannel: returning<SessionState>()({
    description: "Put a value into a channel, through its reducer unless `replace` is set.",
    input: z.strictObject({ name: line, value: jsonValue, replace: z.boolean().default(false) }),
    writes: "store",
  }),
  clearChannel: returning<SessionState>()({
    description: "Remove a channel's value, so that it reads as its default.",
    input: z.strictObject({ name: line }),
    writes: "store",
  }),
  editSession: returning<SessionState>()({
    description: "Replace fields of the active agent's context, or the list of decisions.",
    input: z.strictObject({
      agent: contextSchema.shape.agent,
      decisions: contextSchema.shape.workflow.unwrap().shape.decisions,
    }),
    writes: "store",
  }),
  followPlan: returning<{ isFollowed: boolean }>()({
    description: "Bring the phase, step and tasks up to date with the project's own spec and task files.",
    input: z.strictObject({}),
    writes: "store",
  }),
  requestGate: returning<Gate>()({
    description:
      "Save a checkpoint and ask for a person's approval. With `phase`, approving moves to that phase.",
    input: z.strictObject({ text: prose, phase: line.optional() }),
    writes: "store",
  }),
  gate: returning<{ gate: Gate | null }>()({
    description:
      "Give a request for approval: by default the one that has waited longest, else the last answered.",
    input: z.strictObject({ id: line.optional() }),
    writes: "nothing",
  }),
  answerGate: returning<Gate>()({
    description: "Approve or reject a request. `id` is needed when several are waiting.",
    input: z.strictObject({ id: line.optional(), approved: z.boolean(), note: prose.optional() }),
    writes: "store",
  }),
  brief: returning<{ text: string }>()({
    description:
      "Summarise the session, as it is or as it was at a checkpoint, in Markdown for a fresh conversation.",
    input: z.strictObject({ ref: ref.optional() }),
    writes: "nothing",
  }),
  handoff: returning<{ text: string }>()({
    description: "Save, make another agent the active one, and give the brief for it.",
    input: z.strictObject({ agent: line, note: prose.optional() }),
    writes: "store",
  }),
  commandStarted: returning<{ run: CommandRun; saved: SaveResult } | { run: null }>()({
    description: "Save at the start of a command. `run` is null when the command is of no interest.",
    input: z.strictObject({
      /** A shell's command line, or a program and its arguments. */
      command: z.union([z.string(), z.array(z.string()).min(1)]),
      /** An absolute path. */
      directory: z.string(),
      /** When it is already running: since when, in epoch milliseconds. Without it, the caller waits to start it. */
      startedAt: z.number().optional(),
      /** Count it as a check, whatever it looks like. */
      check: z.boolean().default(false),
    }),
    writes: "store",
  }),
  commandEnded: returning<SaveResult & { check: Check | null }>()({
    description: "Save at the end of a command, and record its result if it was a test or a build.",
    input: z.strictObject({
      run: commandRunShape,
      exitCode: z.int().nullable(),
      endedAt: z.number().min(0).max(8e15),
    }),
    writes: "store",
  }),
  agentEvent: returning<{ context: string | null }>()({
    description: "Take in one event from an agent's hook. `context` is what the agent should be told.",
    input: agentEventSchema,
    writes: "store",
  }),
  noteHookFailure: returning<{ isNoted: boolean }>()({
    description: "Note that a hook failed, so that it shows until one saves again. It takes no lock.",
    input: z.strictObject({ agent: line, message: z.string().max(4000) }),
    writes: "store",
  }),
  dismissHookFailure: returning<{ wasNoted: boolean }>()({
    description: "Stop showing that a hook failed. The hooks' log keeps it.",
    input: z.strictObject({}),
    writes: "store",
  }),
  editor: returning<{ isOpen: boolean }>()({
    description: "Tell whether this engine is that of an editor, which has the folder open.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  noteUserEdits: returning<{ isJournalled: boolean }>()({
    description: "Note that the user has just saved these paths in the editor.",
    input: z.strictObject({ paths: z.array(path).max(200) }),
    writes: "store",
  }),
  transcript: returning<Content & { resume: string | null }>()({
    description: "Read the agent's transcript as it was copied at or before a checkpoint, or a range of it.",
    input: z.strictObject({ ref, offset: z.int().min(0).default(0), length: z.int().min(0).optional() }),
    writes: "nothing",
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
    input: z.strictObject({ ...sides, paths }),
    writes: "nothing",
  }),
  countLines: returning<LineCounts[]>()({
    description: "Count the added and removed lines of some changed files.",
    input: z.strictObject({ ...sides, files: z.array(z.object({ path, from: path.optional() })) }),
    writes: "nothing",
  }),
  diffFile: returning<FileDiff>()({
    description: "Give the line by line difference of one file. `oldPath` is for a rename.",
    input: z.strictObject({
      ...sides,
      path,
      oldPath: path.optional(),
      ignoreWhitespace: z.boolean().default(false),
    }),
    writes: "nothing",
  }),
  patch: returning<Patch>()({
    description: "Give the differences as a patch that `git apply` accepts.",
    input: z.strictObject({ ...sides, paths }),
    writes: "nothing",
  }),
  read: returning<Content>()({
    description: "Read a file's bytes, or a range of them. For a link, they are its target.",
    input: z.strictObject({
      side,
      path,
      offset: z.int().min(0).default(0),
      length: z.int().min(0).optional(),
    }),
    writes: "nothing",
  }),
  restore: returning<Outcome>()({
    description: "Bring back a checkpoint's files and session state. With paths, only those files.",
    input: z.strictObject({ ref, only: z.enum(["files", "context"]).optional(), paths, ...write }),
    writes: "folder",
  }),
  continueRestore: returning<Outcome>()({
    description: "Finish a write to the folder that was interrupted.",
    input: z.strictObject(write),
    writes: "folder",
  }),
  undo: returning<Outcome>()({
    description: "Reverse the last restore, keeping later edits. Repeat it to go further back.",
    input: z.strictObject(write),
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
    input: z.strictObject({ ref, pinned: z.boolean() }),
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
  }),
  markOffered: returning<Config>()({
    description:
      "Note that the user was offered protection for these paths, so that they are not suggested again.",
    input: z.strictObject({ paths: z.array(path) }),
    writes: "store",
  }),
  verify: returning<Verification>()({
    description: "Hash everything that the history needs. With `repair`, also rebuild and heal what can be.",
    input: z.strictObject({ repair: z.boolean().default(false), passwords }),
    writes: "store",
  }),
  doctor: returning<Diagnosis>()({
    description:
      "Check quickly that the folder is protected. It answers even when the store cannot be opened.",
    input: z.strictObject({ passwords }),
    writes: "nothing",
  }),
  orphans: returning<Orphan[]>()({
    description: "List the histories whose folders have gone, those most likely to be this folder's first.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  relink: returning<Relinked>()({
    description:
      "Give this folder the history of the absolute path `from`. With null, start an empty one. The history it had is kept.",
    input: z.strictObject({ from: z.string().min(1).nullable() }),
    writes: "store",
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
  }),
};

export type OperationName = keyof typeof operations;
export type InputOf<Name extends OperationName> = z.input<(typeof operations)[Name]["input"]>;
export type ParsedInputOf<Name extends OperationName> = z.output<(typeof operations)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = NonNullable<(typeof operations)[Name]["output"]>;
