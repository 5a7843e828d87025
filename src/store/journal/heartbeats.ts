// Most of an agent's hooks only show that it is still at work. Those heartbeats go in one small file that is not synced,
// and not in the journal. If the file is lost, a turn may seem to have expired until the agent's next hook,
// and a tool call that was open is taken to have had no start.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { readDisposable, writeDisposable } from "../disk/whole-files";
import { parseStored } from "../encoding/stored-json";
import type { Store } from "../store";
import { isSameSession, MAX_SESSIONS, sessionShape, type HookSession } from "./agent-ledger";

/** A tool call that has started and not ended. */
const openCallShape = z.object({
  key: z.string(),
  turn: z.string(),
  subagent: z.string().optional(),
  /** Epoch milliseconds, after the checkpoint of its start. */
  startedAt: z.number(),
  /** All that it can write, relative to the folder. A command can write anything. */
  paths: z.array(z.string()).optional(),
});
export type OpenCall = z.infer<typeof openCallShape>;

const heartbeatShape = sessionShape
  .pick({ agent: true, session: true, heardAt: true, workedAt: true })
  .extend({
    /** Digests of the last few events, to recognise a repeat. */
    seen: z.array(z.string()).readonly(),
    calls: z.array(openCallShape).readonly(),
    /** It was noted before its event's commit, and counts only once the journal has the session as of that time. */
    isAhead: z.boolean(),
  });
const heartbeatsShape = z.array(heartbeatShape);
type NotedHeartbeat = z.infer<typeof heartbeatShape>;
type Heartbeat = Omit<NotedHeartbeat, "isAhead">;

/** An agent session as the journal has it, with its latest heartbeat. */
export type LiveSession = HookSession & Heartbeat;

/** The session that was heard last comes last. */
export function liveSessions(store: Store): LiveSession[] {
  const { sessions } = store.history.agents;
  const heartbeats = sessions.length > 0 ? readHeartbeats(store) : [];
  return sessions
    .map((session) => {
      const heartbeat = heartbeats.find((each) => isSameSession(each, session));
      if (!heartbeat) return { ...session, seen: [], calls: [] };
      const { heardAt, workedAt, seen, calls, isAhead } = heartbeat;
      // The hook was killed before its commit, so the same event is no repeat when it is sent again.
      if (isAhead && heardAt > session.heardAt) return { ...session, calls, seen: seen.slice(0, -1) };
      // The journal is ahead if a hook was killed between its commit and its heartbeat.
      return { ...session, seen, calls, ...(heardAt >= session.heardAt && { heardAt, workedAt }) };
    })
    .sort((a, b) => a.heardAt - b.heardAt);
}

/** True when the journal already has all of this session but its heartbeat. */
export function isOnlyHeartbeat({ history }: Store, session: HookSession): boolean {
  // The ledger keeps only the latest sessions, so one that is halfway to being dropped is recorded again.
  const recorded = history.agents.sessions
    .slice(-MAX_SESSIONS / 2)
    .find((each) => isSameSession(each, session));
  // If the clock was set back, the journal's later time would hide every heartbeat.
  if (!recorded || recorded.heardAt > session.heardAt) return false;
  const { heardAt, workedAt } = recorded;
  return isDeepStrictEqual(recorded, { ...session, heardAt, workedAt });
}

/** The caller holds the lock. Unless it `isAhead`, the rest of the session has been committed. */
export function noteHeartbeat(
  store: Store,
  { agent, session, heardAt, workedAt, seen, calls }: Heartbeat,
  isAhead = false,
): void {
  store.attempt("note the agent's heartbeat", () => {
    const heartbeat = { agent, session, heardAt, workedAt, seen, calls, isAhead };
    const others = readHeartbeats(store).filter((each) => !isSameSession(each, heartbeat));
    writeHeartbeats(store, [...others, heartbeat].slice(-MAX_SESSIONS));
  });
}

/** A digest would confirm a guess at a forgotten prompt. The caller holds the lock. */
export function dropDigestsOf(store: Store, sessions: readonly string[]): void {
  if (sessions.length === 0) return;
  writeHeartbeats(
    store,
    readHeartbeats(store).map((each) => (sessions.includes(each.session) ? { ...each, seen: [] } : each)),
  );
}

function readHeartbeats(store: Store): NotedHeartbeat[] {
  const bytes = readDisposable(store.fs, store.pathOf("heartbeats"));
  return (bytes && parseStored(bytes, heartbeatsShape)) ?? [];
}

function writeHeartbeats(store: Store, heartbeats: NotedHeartbeat[]): void {
  writeDisposable(store.fs, store.pathOf("heartbeats"), Buffer.from(JSON.stringify(heartbeats)));
}
