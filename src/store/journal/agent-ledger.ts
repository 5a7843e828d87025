// What the journal remembers of agents between their hooks, each of which may be a process of its own.
import * as z from "zod";
import { commandRunShape } from "../../model/command-run";
import type { Hash } from "../../model/tree";
import { countShape, textOrNull } from "../encoding/stored-json";
import { mentions, mentionsSized, refersTo } from "../encoding/references";
import { withoutPassingFacts } from "./format-1";

export const MAX_SESSIONS = 20;
const MAX_WRITES_OWED = 10;
/** As many as the undo stack holds. */
const MAX_UNDONE_OWED = 100;

export const sessionShape = z.object({
  agent: z.string(),
  session: z.string(),
  /** Epoch milliseconds. The journal has these two as of the last real change: `liveSessions` has the latest. */
  heardAt: countShape.max(8e15),
  /** When it was last heard at work. Being resumed, compacted or closed is no work. */
  workedAt: countShape.max(8e15),
  /** The latest turn. */
  turn: textOrNull,
  isTurnOpen: z.boolean(),
  /** The agent's own id for that turn. */
  agentTurn: z.string().optional(),
  /** The user has sent another message during that turn. */
  hasFollowUps: z.literal(true).optional(),
  /** Where git was at its prompt. */
  gitMark: z.string().optional(),
  reportsTools: z.literal(true).optional(),
  /** The turns that have left a command running in the background. */
  leftRunning: z.array(z.string()).readonly().optional(),
  /** Those that have not ended, each with the turn that started it. */
  subagents: z
    .array(z.object({ id: z.string(), turn: z.string() }))
    .readonly()
    .optional(),
  /** The session state that holds the open turn's prompt, once a write may have rewound that. */
  stateBeforeWrite: refersTo("state").nullable(),
  planMode: z.boolean(),
  /** Commands that have started and not ended. */
  runs: z
    .array(z.object({ key: z.string(), run: commandRunShape.extend({ tree: mentions("tree").nullable() }) }))
    .readonly(),
  owesBrief: z.boolean(),
  /** No reply has been able to carry context since the session was started or resumed. */
  isUntoldSinceStart: z.literal(true).optional(),
  /** Epoch milliseconds. It has been told of the requests for approval, and their answers, up to then. */
  gatesToldAt: countShape.optional(),
  /** The edits of writes to the folder that the session has not been told of. */
  writes: z.array(refersTo("edits")).readonly(),
  /** The tokens of the writes that undid pending changes, until the session has been told what those were. */
  undone: z.array(z.string()).readonly().optional(),
  /** A prompt has made these comments due to the session, and all of `undone`. */
  due: z
    .object({
      comments: z.array(z.string()).readonly(),
      /** The subagents at work whose events cannot be told from the session's own. */
      subagents: countShape,
      /** That prompt has been answered, so they wait for the next. */
      isHeld: z.boolean(),
    })
    .optional(),
  /** The agent has reported the session's end, and has not resumed it. */
  hasEnded: z.literal(true).optional(),
  /** Epoch milliseconds. The agent itself has taken the turns that began in these times out of its conversation. */
  dropped: z
    .array(z.object({ from: countShape, to: countShape }))
    .readonly()
    .optional(),
  /** The absolute path of the agent's own log. */
  log: z.string().optional(),
  /** The latest copy, which the next one builds on. Only checkpoints keep it stored, so it ages out with them. */
  transcript: mentionsSized("transcript").nullable(),
});
export type HookSession = z.infer<typeof sessionShape>;

type SessionKey = Pick<HookSession, "agent" | "session">;

export function isSameSession(a: SessionKey, b: SessionKey): boolean {
  return a.agent === b.agent && a.session === b.session;
}

export const agentLedgerShape = z.object({
  /** A JSON list of the files in which the user has kept some of their changes. */
  reviewed: refersTo("reviewed").optional(),
  /** The latest last. */
  sessions: z.array(sessionShape),
  /** The agent that a handoff named, until it has had the brief. */
  handoffTo: textOrNull,
  /** A JSON list of what edit tools wrote outside the folder. */
  outside: refersTo("outside").optional(),
  /** A JSON list of the user's comments that wait for a prompt. */
  comments: refersTo("comments").optional(),
});
export type AgentLedger = z.infer<typeof agentLedgerShape>;

export const agentEventShapes = [
  z.object({ kind: z.literal("reviewed"), files: refersTo("reviewed").optional() }),
  z.object({ kind: z.literal("session"), session: z.preprocess(withoutPassingFacts, sessionShape) }),
  // Only format 1 wrote it, and it means nothing now.
  z.object({ kind: z.literal("touch") }),
  z.object({ kind: z.literal("handoff"), to: textOrNull }),
  z.object({ kind: z.literal("outside"), edits: refersTo("outside").optional() }),
  z.object({ kind: z.literal("comments"), list: refersTo("comments").optional() }),
] as const;
export type AgentJournalEvent = z.infer<(typeof agentEventShapes)[number]>;

export function applyAgentEvent(ledger: AgentLedger, event: AgentJournalEvent): void {
  if (event.kind === "handoff") ledger.handoffTo = event.to;
  else if (event.kind === "outside") ledger.outside = event.edits;
  else if (event.kind === "reviewed") ledger.reviewed = event.files;
  else if (event.kind === "comments") ledger.comments = event.list;
  else if (event.kind === "session") {
    const others = ledger.sessions.filter((each) => !isSameSession(each, event.session));
    ledger.sessions = [...others, event.session].slice(-MAX_SESSIONS);
  }
}

export function keepOpenPrompts(ledger: AgentLedger, state: Hash | null): void {
  ledger.sessions = ledger.sessions.map((each) =>
    each.isTurnOpen ? { ...each, stateBeforeWrite: each.stateBeforeWrite ?? state } : each,
  );
}

export function queueWriteNotice(ledger: AgentLedger, edits: Hash): void {
  ledger.sessions = ledger.sessions.map((each) => ({
    ...each,
    writes: [...each.writes, edits].slice(-MAX_WRITES_OWED),
  }));
}

export function queueUndoneChanges(ledger: AgentLedger, token: string): void {
  ledger.sessions = ledger.sessions.map((each) => ({
    ...each,
    undone: [...(each.undone ?? []), token].slice(-MAX_UNDONE_OWED),
  }));
}
