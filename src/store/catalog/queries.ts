import type { SqlValue } from "sql.js";
import type { Change, CheckpointType } from "../../model/checkpoint";
import type { CheckpointRecord } from "../journal/records";
import type { Database, Row } from "./database";
import type { Check } from "../../model/workflow";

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
  checkResult?: Check["result"];
  hasCheck?: true;
  beforeNumber?: number;
  limit?: number;
}

const SELECT = `SELECT c.number, c.label, c.pinned, c.deleted, c.checks, c.record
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
  checkResult: "c.check_result = ?",
  hasCheck: "c.check_result IS NOT NULL",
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
      const bound = typeof value === "object" || value === true ? JSON.stringify(value) : value;
      values.push(...Array.from(CONDITIONS[key].matchAll(/\?/g), () => bound));
    }
    const sql = `${SELECT} WHERE ${conditions.join(" AND ")} ORDER BY c.number DESC LIMIT ?`;
    return this.database.all(sql, [...values, filter.limit ?? -1]).map(toEntry);
  }

  /** Oldest first, with deleted ones. */
  all(): CatalogEntry[] {
    return this.database.all(`${SELECT} ORDER BY c.number`).map(toEntry);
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

  /** The oldest checkpoint of the latest stretch in a phase. A restore that was undone does not end a stretch. */
  startOfPhase(thread: string, phase: string | null): CatalogEntry | undefined {
    const lastOutside =
      "SELECT coalesce(max(number), 0) FROM checkpoints WHERE thread = ? AND phase IS NOT ? AND type NOT IN ('safety', 'restore')";
    const sql = `${SELECT} WHERE NOT c.deleted AND c.thread = ? AND c.phase IS ? AND c.number > (${lastOutside}) ORDER BY c.number LIMIT 1`;
    return (
      this.database.all(sql, [thread, phase, thread, phase]).map(toEntry)[0] ??
      this.find({ thread, limit: 1 })[0]
    );
  }

  /** Newest first, and bounded. A first checkpoint is left out: it adds every file and changes none. */
  recentChanges(thread: string, beforeNumber: number): Pick<Change, "path" | "kind">[] {
    const rows = this.database.all(
      `SELECT path, kind FROM changes WHERE checkpoint IN
         (SELECT number FROM checkpoints WHERE thread = ? AND number < ? AND parent IS NOT NULL ORDER BY number DESC LIMIT 200)
       ORDER BY checkpoint DESC, path LIMIT 20000`,
      [thread, beforeNumber],
    );
    return rows.map(({ path, kind }) => ({ path: String(path), kind: kind as Change["kind"] }));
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
    ...(typeof row.checks === "string" && { checks: JSON.parse(row.checks) as Check[] }),
    number: Number(row.number),
    deleted: row.deleted === 1,
  };
}
