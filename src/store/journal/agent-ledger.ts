// What the journal remembers of agents between their hooks, each of which may be a process of its own.
import * as z from "zod";
import { commandRunShape } from "../../model/command-run";
import type { Hash } from "../../model/tree";
import { actorShape, countShape, textOrNull, transcriptShape } from "../encoding/stored-json";
import { mentions, refersTo } from "../encoding/references";
import { withoutDigests } from "./format-1";

export const MAX_SESSIONS = 20;
const MAX_WRITES_OWED = 10;
/** Older touches are dropped, which can only make a change's actor inferred or unknown. */
const MAX_TOUCHES = 5000;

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
  /** Its tools have run outside a turn, as those of a subagent in the background do. */
  isWorkingLate: z.boolean(),
  /** The session state that holds the open turn's prompt, once a write may have rewound that. */
  stateBeforeWrite: refersTo("state").nullable(),
  planMode: z.boolean(),
  /** Commands that have started and not ended. */
  runs: z
    .array(z.object({ key: z.string(), run: commandRunShape.extend({ tree: mentions("tree").nullable() }) }))
    .readonly(),
  owesBrief: z.boolean(),
  /** The edits of writes to the folder that the session has not been told of. */
  writes: z.array(refersTo("edits")).readonly(),
  transcript: transcriptShape.nullable(),
});
export type HookSession = z.infer<typeof sessionShape>;

type SessionKey = Pick<HookSession, "agent" | "session">;

export function isSameSession(a: SessionKey, b: SessionKey): boolean {
  return a.agent === b.agent && a.session === b.session;
}

/** A hook or the editor said who wrote a path. `stamp` is the file's state then, to see whether anyone wrote later. */
const touch = z.object({ path: z.string(), actor: actorShape, stamp: z.string() });
export type Touch = z.infer<typeof touch>;

export const agentLedgerShape = z.object({
  /** The latest last. */
  sessions: z.array(sessionShape),
  /** Since the last checkpoint. */
  touches: z.array(touch),
  /** The agent that a handoff named, until it has had the brief. */
  handoffTo: textOrNull,
});
export type AgentLedger = z.infer<typeof agentLedgerShape>;

export const agentEventShapes = [
  z.object({ kind: z.literal("session"), session: z.preprocess(withoutDigests, sessionShape) }),
  z.object({ kind: z.literal("touch"), touches: z.array(touch) }),
  z.object({ kind: z.literal("handoff"), to: textOrNull }),
] as const;
export type AgentJournalEvent = z.infer<(typeof agentEventShapes)[number]>;

export function applyAgentEvent(ledger: AgentLedger, event: AgentJournalEvent): void {
  if (event.kind === "handoff") ledger.handoffTo = event.to;
  else if (event.kind === "touch") {
    const keyOf = ({ path, actor }: Touch): string => JSON.stringify([path, actor]);
    const fresh = new Set(event.touches.map(keyOf));
    ledger.touches = [...ledger.touches.filter((each) => !fresh.has(keyOf(each))), ...event.touches].slice(
      -MAX_TOUCHES,
    );
  } else {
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
