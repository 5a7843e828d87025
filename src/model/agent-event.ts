// What every agent's hook payload is turned into. Nothing else of a payload is ever stored.
import * as z from "zod";
import { MAX_FOLLOW_UPS } from "./agents";
import { line } from "./operations/context-schema";
import { TASK_STATUSES } from "./session-state";

const text = z.string().max(1_000_000);
const status = z.enum(TASK_STATUSES);
const shell = {
  command: text,
  /** Absolute. */
  directory: z.string(),
  /** The numbers of its programs that work in another worktree. A test among those says nothing of this folder. */
  elsewhere: z.array(z.int()).or(z.literal("all")).optional(),
};
/** Absolute. */
const path = z.string().max(4096);
const paths = z.array(path).max(200);

/** What the hook knows of a path outside the folder. */
const outsidePlace = z.object({
  path,
  /** The agent's own plans and memory, a temporary directory, a protected folder, or one that gets this event too. */
  kind: z.enum(["notes", "temporary", "protected", "recorded"]),
  /** Set for the last two. */
  folder: path.optional(),
});
export type OutsidePlace = z.infer<typeof outsidePlace>;

/** A message that the user sent during a turn, and what the agent's log says became of it. */
const followUp = z.object({
  text,
  /**
   * The agent took it into the turn, will run it as the next turn, or has started that turn without waiting for this
   * event. Or the user took it back unread.
   */
  fate: z.enum(["taken", "waiting", "started", "withdrawn"]),
});
export type FollowUp = z.infer<typeof followUp>;

/** Epoch milliseconds. */
const timeSpan = z.object({ from: z.int().min(0), to: z.int().min(0) });
export type TimeSpan = z.infer<typeof timeSpan>;

const removedWorktree = z.object({ folder: path, isSaved: z.boolean() });
export type RemovedWorktree = z.infer<typeof removedWorktree>;

/** What the folder that got a session's prompt says of it. */
export interface SessionTurn {
  /** Agents' events are recorded there. */
  isOn: boolean;
  /** So are prompts and replies. */
  keepsWords: boolean;
  turn?: {
    id: string;
    isOpen: boolean;
    agentTurn?: string;
    prompt?: string;
    followUps?: string[];
    model?: string;
  };
}

const happening = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("session-start"), source: z.enum(["new", "resume", "compact"]) }),
  z.object({ kind: z.literal("session-end") }),
  z.object({ kind: z.literal("prompt"), prompt: text.optional() }),
  /** The agent goes back to work with no word from the user, as when a background task has finished. */
  z.object({ kind: z.literal("continue") }),
  /** The agent's answer, where that comes apart from the end of the turn. */
  z.object({ kind: z.literal("response"), message: text }),
  /** `isIdle` when the agent says that it has nothing running in the background. */
  z.object({
    kind: z.literal("turn-end"),
    message: text.optional(),
    isIdle: z.boolean().optional(),
    followUps: z.array(followUp).max(MAX_FOLLOW_UPS).optional(),
    /** Before this turn, the agent went back in its own conversation, over the turns that began in this time. */
    dropped: timeSpan.optional(),
  }),
  /** Any tool but the shell that may write. With `paths`, it writes no others. Its end is an `edit` or a `tool-end`. */
  z.object({ kind: z.literal("tool-start"), paths: paths.optional() }),
  /** `paths` are those of an edit that has failed. */
  z.object({ kind: z.literal("tool-end"), paths: paths.optional() }),
  /** Like `tool-start`, only from an event that the agent waits for. */
  z.object({ kind: z.literal("command-start"), ...shell }),
  z.object({
    kind: z.literal("command-end"),
    ...shell,
    exitCode: z.int().nullable(),
    durationMs: z.number().min(0).optional(),
    /** The tool has returned, and the command goes on in the background. */
    isRunning: z.boolean().optional(),
  }),
  /** After an edit tool has written. `replacements` are what it did, and are never stored. With one file they need no `path`. */
  z.object({
    kind: z.literal("edit"),
    paths,
    replacements: z
      .array(z.object({ path: text.optional(), old: text, new: text, all: z.boolean().optional() }))
      .max(200)
      .optional(),
    /** All that its one file held before, or null if it made the file. It is stored only for a file outside the folder. */
    original: text.nullable().optional(),
  }),
  z.object({
    kind: z.literal("tasks"),
    tasks: z.array(z.object({ id: line.optional(), title: text, status })).max(500),
  }),
  z.object({
    kind: z.literal("task"),
    id: line,
    title: text.optional(),
    status: z.enum([...TASK_STATUSES, "deleted"]).optional(),
  }),
  z.object({ kind: z.literal("plan-mode"), isOn: z.boolean(), plan: text.optional() }),
  z.object({ kind: z.enum(["subagent-start", "subagent-end"]), name: line.optional() }),
  /** The conversation is about to be compacted. */
  z.object({ kind: z.literal("compact") }),
  /** Saves a worktree, and gives the agent no turn in it. With no label, the checkpoint is an automatic one. */
  z.object({ kind: z.literal("keep"), label: line.optional(), isUrgent: z.literal(true).optional() }),
  /** Any other sign of life. It keeps a turn open, and can carry context back. */
  z.object({
    kind: z.literal("activity"),
    /** It is about to call one of Checkpoint's own tools, and will give the server this event's id. */
    isOwnTool: z.literal(true).optional(),
  }),
]);

export const agentEventSchema = z.strictObject({
  agent: line,
  session: line,
  what: happening,
  /** The agent's own id for this tool call or prompt. With one, a repeat is recognised however late it comes. */
  id: line.optional(),
  /** The agent's own id for the turn that it is in. A prompt that repeats the open turn's is part of that turn. */
  agentTurn: line.optional(),
  /** The agent's own time for the event, in any form. Like an id, it tells a repeat from a new event that looks the same. */
  sentAt: line.optional(),
  /** The id of the subagent that is speaking. */
  subagent: line.optional(),
  model: line.optional(),
  /** When the payload says whether the session is in plan mode. */
  planMode: z.boolean().optional(),
  /** The instruction and memory files in use: relative to the folder, or with `~/`. */
  memory: z.array(z.string().max(4096)).max(50).optional(),
  /** The absolute path of the main conversation's log, never a subagent's. */
  transcript: z.string().optional(),
  outside: z.array(outsidePlace).max(200).optional(),
  /** The prompt was given in another work tree. `turn` is its id there. */
  visiting: z.object({ turn: line, prompt: text.optional(), followUps: z.array(text).optional() }).optional(),
  /** This call has added the worktree that it is reported to. */
  isNewWorktree: z.boolean().optional(),
  /** The worktrees that this call has removed. */
  removed: z.array(removedWorktree).optional(),
  /** Whether the reply to this event can give the agent context. What is owed waits for one that can. */
  takesContext: z.boolean().default(false),
});

export type AgentEventInput = z.input<typeof agentEventSchema>;
export type AgentEvent = z.output<typeof agentEventSchema>;
