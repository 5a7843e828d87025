// Where a conversation's prompts are, and where it handed its work over. The words are read from the session state.
import type { TurnRef } from "../../model/agents";
import type { AgentContext } from "../../model/session-state";
import type { Database } from "./database";
import { COLUMNS, IN_LINEAGE, SELECT, toEntry, type CatalogEntry, type Lineage } from "./entries";

/** An agent without hooks may give neither. */
export type Conversation = Pick<AgentContext, "name" | "session">;

export interface PromptPlace {
  /** The number of the first checkpoint that had the prompt, which may be deleted. */
  number: number;
  /** Null for a prompt that came with a save, and for a conversation that was heard before its first prompt. */
  turn: string | null;
  /** ISO time. */
  at: string;
}

/** A context without a name or a session passes to the agent that names itself next. */
const OF_CONVERSATION = "a.session IS ?2 AND (a.name IS ?1 OR (a.name IS NULL AND ?2 IS NULL))";

export class ConversationQueries {
  constructor(private readonly database: Database) {}

  /** Oldest first, on every thread: a conversation goes on when the folder moves to another. */
  prompts({ name, session }: Conversation, from: number, upTo: number): PromptPlace[] {
    const sql = `WITH own AS MATERIALIZED (
        SELECT min(c.number) AS number, c.turn, c.agent_context FROM checkpoints c
        WHERE c.number BETWEEN ?3 AND ?4 AND c.type != 'restore'
          AND c.agent_context IN (SELECT number FROM agent_contexts a WHERE ${OF_CONVERSATION})
        GROUP BY c.agent_context, c.turn),
      turns AS MATERIALIZED (
        SELECT c.number, c.turn, c.created_at FROM checkpoints c
        WHERE c.number IN (SELECT min(number) FROM own WHERE turn IS NOT NULL GROUP BY turn)
          AND c.record ->> '$.turn.session' = ?2)
      SELECT * FROM turns UNION ALL
      SELECT number, NULL, created_at FROM checkpoints WHERE number IN (
        SELECT min(own.number) FROM own JOIN agent_contexts a ON a.number = own.agent_context GROUP BY a.prompt
        EXCEPT SELECT number FROM turns)
      ORDER BY number`;
    return this.database.all(sql, [name, session, from, upTo]).map((row) => ({
      number: Number(row.number),
      turn: typeof row.turn === "string" ? row.turn : null,
      at: String(row.created_at),
    }));
  }

  /** The first checkpoint that remains of those at which it was the active one. */
  firstOf({ name, session }: Conversation, upTo: number): CatalogEntry | undefined {
    const sql = `${SELECT} WHERE c.agent_context IN (SELECT number FROM agent_contexts a WHERE ${OF_CONVERSATION})
      AND c.number <= ?3 AND NOT c.deleted ORDER BY c.number LIMIT 1`;
    return this.database.all(sql, [name, session, upTo]).map(toEntry)[0];
  }

  /** A turn's end, or else its last checkpoint. Deleted ones do not count. */
  endOf(turn: string, upTo: number): CatalogEntry | undefined {
    const sql = `${SELECT} WHERE c.turn = ? AND c.number <= ? AND NOT c.deleted
      ORDER BY c.record ->> '$.turn.role' = 'end' DESC, c.number DESC LIMIT 1`;
    return this.database.all(sql, [turn, upTo]).map(toEntry)[0];
  }

  /** Those with a copy of the log of a turn's conversation, from a number on. Oldest first. */
  withTranscripts({ agent, session }: TurnRef, from: number): CatalogEntry[] {
    const sql = `${SELECT} WHERE ${OF_CONVERSATION} AND c.number >= ?3 AND NOT c.deleted
      AND c.record ->> '$.transcript' IS NOT NULL ORDER BY c.number`;
    return this.database.all(sql, [agent, session, from]).map(toEntry);
  }

  /** The agent that is active at a checkpoint, and the last one before it with a copy of that session's log. */
  copyBefore(number: number): { agent: string | null; previous: CatalogEntry | undefined } {
    const [{ name = null, session = null } = {}] = this.database.all(
      "SELECT a.name, a.session FROM checkpoints c JOIN agent_contexts a ON a.number = c.agent_context WHERE c.number = ?",
      [number],
    );
    // `iif` spares it reading the records of other sessions.
    const sql = `SELECT ${COLUMNS} FROM checkpoints c WHERE c.number < ?3 AND NOT c.deleted
      AND iif(c.agent_context IN (SELECT number FROM agent_contexts a WHERE ${OF_CONVERSATION}),
        c.record ->> '$.transcript', NULL) IS NOT NULL ORDER BY c.number DESC LIMIT 1`;
    return {
      agent: name as string | null,
      previous: this.database.all(sql, [name, session, number]).map(toEntry)[0],
    };
  }

  /** Whether hooks have reported a turn of a session. */
  hasTurns(session: string | null): boolean {
    const sql = `SELECT 1 FROM checkpoints WHERE turn IS NOT NULL AND record ->> '$.turn.session' = ? ORDER BY number DESC LIMIT 1`;
    return session !== null && this.database.all(sql, [session]).length > 0;
  }

  /** The conversation that last had a prompt in a line, before a number. `name` is its agent's, or null for any. */
  latest(lineage: Lineage, beforeNumber: number, name: string | null): Conversation | undefined {
    const sql = `SELECT a.name, a.session FROM checkpoints c CROSS JOIN agent_contexts a ON a.number = c.agent_context
      WHERE c.number < ? AND ${IN_LINEAGE} AND a.prompt IS NOT NULL AND a.name IS coalesce(?, a.name)
      ORDER BY c.number DESC LIMIT 1`;
    const [row] = this.database.all(sql, [beforeNumber, lineage, name]);
    return row && { name: row.name as string | null, session: row.session as string | null };
  }

  /** Those at which an agent with no session yet became the active one, as it does in a handoff. Newest first. */
  possibleHandoffs(upTo: number, limit: number): CatalogEntry[] {
    const sql = `SELECT ${COLUMNS} FROM checkpoints c
      CROSS JOIN agent_contexts a ON a.number = c.agent_context CROSS JOIN checkpoints p ON p.id = c.parent
      LEFT JOIN agent_contexts b ON b.number = p.agent_context
      WHERE c.number <= ? AND c.type = 'step' AND a.session IS NULL AND a.name IS NOT NULL
        AND (b.session IS NOT NULL OR b.name IS NOT a.name)
      ORDER BY c.number DESC LIMIT ?`;
    return this.database.all(sql, [upTo, limit]).map(toEntry);
  }

  /** The checkpoints after a number, of the agents with a session whose names occur in `typed`. Oldest first. */
  ofAgentsNamed(typed: string, after: number, upTo: number, limit: number): CatalogEntry[] {
    const sql = `${SELECT} WHERE c.number > ? AND c.number <= ? AND c.type != 'restore' AND NOT c.deleted
      AND a.session IS NOT NULL AND instr(fold(?), fold(a.name)) ORDER BY c.number LIMIT ?`;
    return this.database.all(sql, [after, upTo, typed, limit]).map(toEntry);
  }
}
