// Most of an agent's hooks only show that it is still at work. Those heartbeats go in one small file that is not synced,
// and not in the journal. If the file is lost, a turn may seem to have expired until the agent's next hook.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { readDisposable, writeDisposable } from "../disk/whole-files";
import { parseStored } from "../encoding/stored-json";
import type { Store } from "../store";
import { isSameSession, MAX_SESSIONS, sessionShape, type HookSession } from "./agent-ledger";

const heartbeatShape = sessionShape
  .pick({ agent: true, session: true, heardAt: true, workedAt: true })
  /** Digests of the last few events, to recognise a repeat. */
  .extend({ seen: z.array(z.string()).readonly() });
const heartbeatsShape = z.array(heartbeatShape);
type Heartbeat = z.infer<typeof heartbeatShape>;

/** An agent session as the journal has it, with its latest heartbeat. */
export type LiveSession = HookSession & Heartbeat;

/** The session that was heard last comes last. */
export function liveSessions(store: Store): LiveSession[] {
  const { sessions } = store.history.agents;
  const heartbeats = sessions.length > 0 ? readHeartbeats(store) : [];
  return sessions
    .map((session) => {
      const heartbeat = heartbeats.find((each) => isSameSession(each, session));
      // The journal is ahead if a hook was killed between its commit and its heartbeat.
      return heartbeat && heartbeat.heardAt >= session.heardAt
        ? { ...session, ...heartbeat }
        : { ...session, seen: heartbeat?.seen ?? [] };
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

/** The caller holds the lock, and has committed the rest of the session. */
export function noteHeartbeat(store: Store, { agent, session, heardAt, workedAt, seen }: Heartbeat): void {
  store.attempt("note the agent's heartbeat", () => {
    const heartbeat = { agent, session, heardAt, workedAt, seen };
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

function readHeartbeats(store: Store): Heartbeat[] {
  const bytes = readDisposable(store.fs, store.pathOf("heartbeats"));
  return (bytes && parseStored(bytes, heartbeatsShape)) ?? [];
}

function writeHeartbeats(store: Store, heartbeats: Heartbeat[]): void {
  writeDisposable(store.fs, store.pathOf("heartbeats"), Buffer.from(JSON.stringify(heartbeats)));
}
