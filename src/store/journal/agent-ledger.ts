// What the journal remembers of agents between their hooks, each of which may be a process of its own.
import * as z from "zod";
import type { Actor, Transcript } from "../../model/agents";
import { commandRunShape, type CommandRun } from "../../model/command-run";
import type { Hash } from "../../model/tree";
import { actorShape, countShape, hashShape, textOrNull, transcriptShape } from "../encoding/stored-json";

const MAX_SESSIONS = 20;
const MAX_WRITES_OWED = 10;
/** Past this, a path is taken as touched by no one, which can only make its actor inferred or unknown. */
const MAX_TOUCHES = 5000;

export interface HookSession {
  agent: string;
  session: string;
  /** Epoch milliseconds. */
  heardAt: number;
  /** When it was last heard at work. Being resumed, compacted or closed is no work. */
  workedAt: number;
  /** The latest turn. */
  turn: string | null;
  isTurnOpen: boolean;
  /** Its tools have run outside a turn, as those of a subagent in the background do. */
  isWorkingLate: boolean;
  /** The session state that holds the open turn's prompt, once a write may have rewound that. */
  stateBeforeWrite: Hash | null;
  planMode: boolean;
  /** Digests of the last few events, to know a repeat. */
  seen: string[];
  /** Commands that have started and not ended. */
  runs: { key: string; run: CommandRun }[];
  owesBrief: boolean;
  /** The edits of writes to the folder that the session has not been told of. */
  writes: Hash[];
  transcript: Transcript | null;
}

/** An event named who wrote a path. `stamp` is how the file was left, to see whether anyone wrote after. */
export interface Touch {
  path: string;
  actor: Actor;
  stamp: string;
}

export interface AgentLedger {
  /** The latest last. */
  sessions: HookSession[];
  /** Since the last checkpoint. */
  touches: Touch[];
  /** The agent that a handoff named, until it has had the brief. */
  handoffTo: string | null;
}

export type AgentJournalEvent =
  | { kind: "session"; session: HookSession }
  | { kind: "touch"; touches: Touch[] }
  | { kind: "handoff"; to: string | null };

export function emptyAgentLedger(): AgentLedger {
  return { sessions: [], touches: [], handoffTo: null };
}

export function applyAgentEvent(ledger: AgentLedger, event: AgentJournalEvent): void {
  if (event.kind === "handoff") ledger.handoffTo = event.to;
  else if (event.kind === "touch") {
    const keyOf = ({ path, actor }: Touch): string => JSON.stringify([path, actor]);
    const fresh = new Set(event.touches.map(keyOf));
    ledger.touches = [...ledger.touches.filter((touch) => !fresh.has(keyOf(touch))), ...event.touches].slice(
      -MAX_TOUCHES,
    );
  } else {
    const { agent, session } = event.session;
    const others = ledger.sessions.filter((each) => each.agent !== agent || each.session !== session);
    ledger.sessions = [...others, event.session].slice(-MAX_SESSIONS);
  }
}

export function keepOpenPrompts(ledger: AgentLedger, state: Hash | null): void {
  ledger.sessions = ledger.sessions.map((each) =>
    each.isTurnOpen ? { ...each, stateBeforeWrite: each.stateBeforeWrite ?? state } : each,
  );
}

export function oweNewsOfWrite(ledger: AgentLedger, edits: Hash): void {
  ledger.sessions = ledger.sessions.map((each) => ({
    ...each,
    writes: [...each.writes, edits].slice(-MAX_WRITES_OWED),
  }));
}

const session: z.ZodType<HookSession> = z.object({
  agent: z.string(),
  session: z.string(),
  heardAt: countShape.max(8e15),
  workedAt: countShape.max(8e15).default(0),
  turn: textOrNull,
  isTurnOpen: z.boolean(),
  isWorkingLate: z.boolean().default(false),
  stateBeforeWrite: hashShape.nullable().default(null),
  planMode: z.boolean(),
  seen: z.array(z.string()),
  runs: z.array(z.object({ key: z.string(), run: commandRunShape })),
  owesBrief: z.boolean(),
  writes: z.array(hashShape),
  transcript: transcriptShape.nullable(),
});

const touches = z.array(z.object({ path: z.string(), actor: actorShape, stamp: z.string() }));

export const agentEventShapes = [
  z.object({ kind: z.literal("session"), session }),
  z.object({ kind: z.literal("touch"), touches }),
  z.object({ kind: z.literal("handoff"), to: textOrNull }),
] as const;

export const agentLedgerShape: z.ZodType<AgentLedger> = z.object({
  sessions: z.array(session),
  touches,
  handoffTo: textOrNull,
});
