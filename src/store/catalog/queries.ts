import type { SqlValue } from "sql.js";
import type { CheckpointType } from "../../model/checkpoint";
import type { CheckpointRecord } from "../journal/records";
import type { Database, Row } from "./database";

export interface CatalogEntry extends CheckpointRecord {
  /** Its place in the history of all threads. */
  number: number;
  deleted: boolean;
}

export interface Filter {
  thread?: string;
  types?: readonly CheckpointType[];
  label?: string;
  idPrefix?: string;
  /** In any letter case. */
  phase?: string;
  session?: string;
  branch?: string;
  group?: string;
  /** In a label, an id, a phase, an agent's name, a prompt or a changed path, in any letter case. */
  search?: string;
  /** Changed at or under this path. */
  path?: string;
  beforeNumber?: number;
  limit?: number;
}

const SELECT = `SELECT c.number, c.label, c.pinned, c.deleted, c.record
  FROM checkpoints c LEFT JOIN agent_contexts a ON a.number = c.agent_context`;

const CHANGED = "EXISTS (SELECT 1 FROM changes WHERE checkpoint = c.number AND";

/** Each `?` is given the filter's value. */
const CONDITIONS = {
  thread: "c.thread = ?",
  label: "c.label = ?",
  idPrefix: "c.id >= ? AND c.id < ? || 'g'",
  phase: "fold(c.phase) = fold(?)",
  session: "a.session = ?",
  branch: "c.git_branch = ?",
  group: "c.group_id = ?",
  beforeNumber: "c.number < ?",
  types: "c.type IN (SELECT value FROM json_each(?))",
  path: `${CHANGED} (instr(path || '/', ? || '/') = 1 OR instr(renamed_from || '/', ? || '/') = 1))`,
  search: `(instr(fold(concat_ws(char(10), c.label, c.phase, a.name, a.prompt)), fold(?))
    OR (length(?) >= 4 AND (instr(c.id, fold(?)) = 1 OR instr(c.id, 'chk_' || fold(?)) = 1))
    OR ${CHANGED} instr(fold(path), fold(?))))`,
} satisfies Record<keyof Omit<Filter, "limit">, string>;

export class CatalogQueries {
  constructor(private readonly database: Database) {}

  /** Newest first, without deleted ones. */
  find(filter: Filter): CatalogEntry[] {
    const conditions = ["NOT c.deleted"];
    const values: SqlValue[] = [];
    for (const key of Object.keys(CONDITIONS) as (keyof typeof CONDITIONS)[]) {
      const value = filter[key];
      if (value === undefined || value === "") continue;
      conditions.push(CONDITIONS[key]);
      const bound = typeof value === "object" ? JSON.stringify(value) : value;
      values.push(...Array.from(CONDITIONS[key].matchAll(/\?/g), () => bound));
    }
    const sql = `${SELECT} WHERE ${conditions.join(" AND ")} ORDER BY c.number DESC LIMIT ?`;
    return this.database.all(sql, [...values, filter.limit ?? -1]).map(toEntry);
  }

  /** Finds a deleted one too. */
  byId(id: string): CatalogEntry | undefined {
    return this.database.all(`${SELECT} WHERE c.id = ?`, [id]).map(toEntry)[0];
  }

  /** The nearest ancestor that has not been deleted. */
  previous(entry: CheckpointRecord): CatalogEntry | undefined {
    const seen = new Set([entry.id]);
    for (let id = entry.parent; id !== null && !seen.has(id);) {
      const parent = this.byId(id);
      if (!parent?.deleted) return parent;
      seen.add(id);
      id = parent.parent;
    }
    return undefined;
  }

  /** The ids that sort next to this one, which are those that share the most of it. */
  neighboursOf(id: string): string[] {
    const [row] = this.database.all(
      "SELECT (SELECT max(id) FROM checkpoints WHERE id < ?) AS below, (SELECT min(id) FROM checkpoints WHERE id > ?) AS above",
      [id, id],
    );
    return [row?.below, row?.above].filter((each) => typeof each === "string");
  }
}

function toEntry(row: Row): CatalogEntry {
  const record = JSON.parse(String(row.record)) as CheckpointRecord;
  return {
    ...record,
    label: typeof row.label === "string" ? row.label : null,
    pinned: row.pinned === 1,
    number: Number(row.number),
    deleted: row.deleted === 1,
  };
}
