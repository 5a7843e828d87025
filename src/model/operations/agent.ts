// The operations behind agents' hooks, and those that tell their edits from the user's. See index.ts.
import * as z from "zod";
import { agentEventSchema, type SessionTurn } from "../agent-event";
import { line } from "./context-schema";
import { absolutePath, folderPath as path, ref, returning } from "./declaration";
import type { TurnConversation } from "../conversation";
import type { Content } from "../results";
import type { Turn } from "../turns";

export const agentOperations = {
  /** With `hasFeedback`, the same reply should also carry what `takeFeedback` gives. */
  agentEvent: returning<{ context: string | null; hasFeedback?: true }>()({
    description: "Take in one event from an agent's hook. `context` is what the agent should be told.",
    input: agentEventSchema,
    writes: "store",
    store: "create",
  }),
  sessionTurn: returning<SessionTurn>()({
    description: "Tell which turn an agent's session is in, for another work tree that it writes in.",
    input: z.strictObject({ agent: line, session: line, subagent: line.optional() }),
    writes: "nothing",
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
  editorWrite: returning<{ created: boolean }>()({
    description: "Keep the versions on either side of a write by the editor, and credit it to the user.",
    input: z.strictObject({
      action: z.enum(["save", "create", "rename", "delete"]),
      paths: z.array(path).min(1).max(10_000),
      /** Epoch milliseconds. Given once the editor has written, and left out just before. */
      startedAt: z.number().optional(),
      /** The editor saved for a program, such as its own agent, and not for the user. */
      byProgram: z.boolean().default(false),
    }),
    writes: "store",
  }),
  turns: returning<Turn[]>()({
    description: "List agents' turns with their own changes, newest first, or those that `refs` belong to.",
    input: z.strictObject({
      session: line.optional(),
      limit: z.int().min(1).optional(),
      refs: z.array(ref).max(1000).optional(),
    }),
    writes: "nothing",
  }),
  conversation: returning<TurnConversation>()({
    description: "Read a turn's prompt, replies and tool calls from the copy of its agent's log.",
    input: z.strictObject({ ref }),
    writes: "nothing",
  }),
  outsideCopy: returning<Content>()({
    description: "Read what a file outside the folder held before an agent's edit tool wrote it.",
    input: z.strictObject({ ref, path: absolutePath }),
    writes: "nothing",
  }),
  transcript: returning<Content & { resume: string | null }>()({
    description: "Read the agent's transcript as it was copied at or before a checkpoint, or a range of it.",
    input: z.strictObject({ ref, offset: z.int().min(0).default(0), length: z.int().min(0).optional() }),
    writes: "nothing",
  }),
};
