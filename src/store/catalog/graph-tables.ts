// The catalog's rows for graphs: where each step is, and the writes that were made to it.
import { threadOfGraph, type GraphAddress, type GraphWrite } from "../../model/graph";
import type { Hash } from "../../model/tree";
import { readStoredWrites, type StoredValue } from "../objects/graph-objects";
import type { JournalEvent } from "../journal/records";
import { unlessDamaged, type ObjectReader } from "../objects/object-reader";
import type { Database } from "./database";

export const GRAPH_SCHEMA = `
CREATE TABLE graph_steps (
  graph_thread TEXT NOT NULL,
  namespace TEXT NOT NULL,
  id TEXT NOT NULL,
  thread TEXT NOT NULL,
  parent TEXT,
  needs_parent INTEGER NOT NULL,
  checkpoint INTEGER NOT NULL REFERENCES checkpoints (number),
  PRIMARY KEY (graph_thread, namespace, id)
) WITHOUT ROWID;

CREATE TABLE graph_writes (
  graph_thread TEXT NOT NULL,
  namespace TEXT NOT NULL,
  id TEXT NOT NULL,
  task TEXT NOT NULL,
  position INTEGER NOT NULL,
  thread TEXT NOT NULL,
  task_path TEXT NOT NULL,
  channel TEXT NOT NULL,
  type TEXT NOT NULL,
  hash TEXT NOT NULL,
  list TEXT,
  PRIMARY KEY (graph_thread, namespace, id, task, position)
) WITHOUT ROWID;
`;

/** A graph may save a step again under the same address. The address then means the later checkpoint. */
export function addGraphStep(
  database: Database,
  { thread, namespace, id, parent, needsParent }: Omit<StepRow, "checkpoint" | "number">,
  number: number,
): void {
  database.run(`DELETE FROM graph_steps WHERE ${AT}`, [thread, namespace, id]);
  database.run("INSERT INTO graph_steps VALUES (?, ?, ?, ?, ?, ?, ?)", [
    ...[thread, namespace, id, threadOfGraph(thread), parent, Number(needsParent), number],
  ]);
}

/** The list of a step that was removed may be gone. If it is damaged, a verify says so. */
export function addGraphWrites(
  database: Database,
  objects: ObjectReader,
  { step, task, taskPath, writes }: Extract<JournalEvent, { kind: "graph-writes" }>,
): void {
  const list = typeof writes === "string" ? writes : null;
  const where = `${AT} AND task = ? AND position = ?`;
  for (const { index, channel, value } of unlessDamaged(() => readStoredWrites(objects, writes)) ?? []) {
    const key = [step.thread, step.namespace, step.id, task, index];
    // LangGraph's rule for a repeated write: the first counts, or with a negative index the last.
    if (index < 0) database.run(`DELETE FROM graph_writes WHERE ${where}`, key);
    else if (database.all(`SELECT 1 FROM graph_writes WHERE ${where}`, key).length > 0) continue;
    database.run("INSERT INTO graph_writes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [
      ...key,
      ...[threadOfGraph(step.thread), taskPath, channel, value.type, value.hash, list],
    ]);
  }
}

export function dropGraphThread(database: Database, thread: string): void {
  for (const table of ["graph_steps", "graph_writes"])
    database.run(`DELETE FROM ${table} WHERE thread = ?`, [thread]);
}

export interface StepRow extends GraphAddress {
  parent: string | null;
  needsParent: boolean;
  /** Its checkpoint's id and number. */
  checkpoint: string;
  number: number;
}

const AT = "graph_thread = ? AND namespace = ? AND id = ?";

function addressIn(row: Record<string, unknown>): GraphAddress {
  return { thread: String(row.graph_thread), namespace: String(row.namespace), id: String(row.id) };
}

function writeIn(row: Record<string, unknown>): GraphWrite<StoredValue> {
  return {
    task: String(row.task),
    taskPath: String(row.task_path),
    index: Number(row.position),
    channel: String(row.channel),
    value: { type: String(row.type), hash: String(row.hash) },
  };
}

export class GraphQueries {
  constructor(private readonly database: Database) {}

  /** Newest first by the graph's own ids, without removed ones. */
  steps(filter: Partial<GraphAddress> & { before?: string } = {}, limit = -1): StepRow[] {
    const { thread, namespace, id, before } = filter;
    const given = Object.entries({
      "g.graph_thread =": thread,
      "g.namespace =": namespace,
      "g.id =": id,
      "g.id <": before,
    }).filter((pair): pair is [string, string] => pair[1] !== undefined);
    const rows = this.database.all(
      `SELECT g.*, c.id AS checkpoint_id FROM graph_steps g CROSS JOIN checkpoints c ON c.number = g.checkpoint
       WHERE ${["NOT c.deleted", ...given.map(([test]) => `${test} ?`)].join(" AND ")} ORDER BY g.id DESC LIMIT ?`,
      [...given.map(([, value]) => value), limit],
    );
    return rows.map((row) => ({
      ...addressIn(row),
      parent: typeof row.parent === "string" ? row.parent : null,
      needsParent: row.needs_parent === 1,
      checkpoint: String(row.checkpoint_id),
      number: Number(row.checkpoint),
    }));
  }

  writesTo({ thread, namespace, id }: GraphAddress): GraphWrite<StoredValue>[] {
    return this.database.all(`SELECT * FROM graph_writes WHERE ${AT}`, [thread, namespace, id]).map(writeIn);
  }

  /** Of the steps that remain. */
  writesOfSteps(): { step: GraphAddress; checkpoint: string; write: GraphWrite<StoredValue> }[] {
    const rows = this.database.all(
      `SELECT w.*, c.id AS checkpoint_id FROM graph_writes w JOIN graph_steps g USING (graph_thread, namespace, id)
       JOIN checkpoints c ON c.number = g.checkpoint WHERE NOT c.deleted`,
    );
    return rows.map((row) => ({
      step: addressIn(row),
      checkpoint: String(row.checkpoint_id),
      write: writeIn(row),
    }));
  }

  /** With the number of each one's tombstone. */
  removedSteps(): { step: GraphAddress; number: number }[] {
    const sql = "SELECT g.* FROM graph_steps g JOIN checkpoints c ON c.number = g.checkpoint WHERE c.deleted";
    return this.database.all(sql).map((row) => ({ step: addressIn(row), number: Number(row.checkpoint) }));
  }

  /** It was saved once, and has been removed since. */
  wasRemoved({ thread, namespace, id }: GraphAddress): boolean {
    const sql = `SELECT 1 FROM checkpoints WHERE deleted AND number = (SELECT checkpoint FROM graph_steps WHERE ${AT})`;
    return this.database.all(sql, [thread, namespace, id]).length > 0;
  }

  /** Those of steps that remain, with the step's checkpoint, and those that came before their step. */
  neededWrites(): { hash: Hash; checkpoint: string | null }[] {
    const rows = this.database.all(
      `SELECT w.hash, w.list, c.id FROM graph_writes w LEFT JOIN graph_steps g USING (graph_thread, namespace, id)
       LEFT JOIN checkpoints c ON c.number = g.checkpoint WHERE NOT coalesce(c.deleted, 0)`,
    );
    return rows.flatMap(({ hash, list, id }) =>
      [hash, list]
        .filter((each) => typeof each === "string")
        .map((each) => ({ hash: each, checkpoint: typeof id === "string" ? id : null })),
    );
  }

  /** It was interrupted, and nothing has come after it. */
  isWaiting({ thread, namespace, id }: GraphAddress): boolean {
    const interrupts = this.database.all(
      `SELECT 1 FROM graph_writes WHERE ${AT} AND channel = '__interrupt__'`,
      [thread, namespace, id],
    );
    return interrupts.length > 0 && this.steps({ thread, namespace }, 1)[0]?.id === id;
  }
}
