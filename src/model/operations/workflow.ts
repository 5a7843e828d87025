// The operations on the session state, gates and commands. See index.ts.
import * as z from "zod";
import { commandRunShape, type CommandRun } from "../command-run";
import { contextSchema, jsonValue, line, step } from "./context-schema";
import { ref, returning } from "./declaration";
import type { SaveResult } from "../results";
import type { SessionState } from "../session-state";
import type { Check, Gate, LastCheck } from "../workflow";

const prose = z.string().trim().min(1, "must not be empty").max(4000, "must be at most 4000 characters");

/** An agent says it, and not a person. */
const byAgent = z.boolean().optional();

export const workflowOperations = {
  setPhase: returning<SaveResult>()({
    description:
      "Move to a workflow phase and save a `phase` checkpoint. A gated phase needs approval first.",
    input: z.strictObject({ phase: line, byAgent }),
    writes: "store",
    store: "create",
  }),
  setStep: returning<SessionState>()({
    description:
      "Say which step of how many the work is at, or with null, that it is at none. An unfinished task list of the project overrules it.",
    input: z.strictObject({ step: step.nullable() }),
    writes: "store",
    store: "create",
  }),
  decide: returning<SessionState>()({
    description: "Add a decision to the session's history of them.",
    input: z.strictObject({ text: prose, byAgent }),
    writes: "store",
    store: "create",
  }),
  setChannel: returning<SessionState>()({
    description: "Put a value into a channel, through its reducer unless `replace` is set.",
    input: z.strictObject({ name: line, value: jsonValue, replace: z.boolean().default(false) }),
    writes: "store",
    store: "create",
  }),
  clearChannel: returning<SessionState>()({
    description: "Remove a channel's value, so that it reads as its default.",
    input: z.strictObject({ name: line }),
    writes: "store",
    store: "create",
  }),
  editSession: returning<SessionState>()({
    description: "Replace fields of the active agent's context, or the list of decisions.",
    input: z.strictObject({
      agent: contextSchema.shape.agent,
      decisions: contextSchema.shape.workflow.unwrap().shape.decisions,
      byAgent,
    }),
    writes: "store",
    store: "create",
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
    store: "create",
  }),
  gate: returning<{ gate: Gate | null }>()({
    description:
      "Give a request for approval: by default the one that has waited longest, else the last answered.",
    input: z.strictObject({ id: line.optional() }),
    writes: "nothing",
  }),
  reviewGate: returning<Gate>()({
    description:
      "Make a waiting request one about the folder as it is now, for a person who is about to look at it.",
    input: z.strictObject({ id: line }),
    writes: "store",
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
  lastCheck: returning<{ check: LastCheck | null }>()({
    description:
      "Give the last test or build that ran on the files as they are, or on work that they still hold.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  handoff: returning<{ text: string }>()({
    description: "Save, make another agent the active one, and give the brief for it.",
    input: z.strictObject({ agent: line, note: prose.optional() }),
    writes: "store",
    store: "create",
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
    store: "create",
  }),
  commandEnded: returning<SaveResult & { check: Check | null }>()({
    description: "Save at the end of a command, and record its result if it was a test or a build.",
    input: z.strictObject({
      run: commandRunShape,
      exitCode: z.int().nullable(),
      endedAt: z.number().min(0).max(8e15),
    }),
    writes: "store",
    store: "create",
  }),
};
