// Reads the rows that row-filing.ts has made.
import type { RowKind, SavesSummary } from "../../model/history-rows";
import { PICKED_PREFIX } from "../journal/deleted-threads";
import type { Stretch } from "./branch-stays";
import type { Database, Parameter, Row } from "./database";
import { SELECT, toEntry, type CatalogEntry, type Lineage } from "./entries";

export interface RowKey {
  id: string;
  kind: RowKind;
  /** For a switch: the id of the first checkpoint after it. */
  checkpoint?: string;
}

/** One thread, the checkpoints of a lineage, or both. With neither, every thread. */
export interface RowScope {
  thread?: string;
  lineage?: Lineage;
}

export interface RowFilter {
  phase?: string;
  session?: string;
  branch?: string;
  onlyTurns?: boolean;
  /** Only the rows that lie at least partly in these stretches, or only the others. */
  line?: { stretches: readonly Stretch[]; isInside: boolean };
  beforeNumber?: number;
  limit: number;
}

const isPicked = (table: string): string => `${table}.thread GLOB '${PICKED_PREFIX}*:*'`;
/** Each query takes the scope as its first three values. Of what was picked, a lineage shows only the turns. */
const inScope = (table: string): string =>
  `(?1 OR ${table}.thread = ?2 OR ${table}.number <= look_up(?3, ${table}.thread)
    AND (${table}.row_kind = 'turn' OR NOT ${isPicked(table)}))`;
const IS_STEP = `NOT c.deleted AND (NOT c.stands_out OR c.row_kind = 'turn') AND ${inScope("c")}`;
const STEP_OF_ROW = `c.row_id = ?4 AND ${IS_STEP}`;
const MATCHES = `(?4 IS NULL OR fold(c.phase) = fold(?4)) AND (?5 IS NULL OR c.git_branch = ?5)
  AND (?6 IS NULL OR (SELECT session FROM agent_contexts WHERE number = c.agent_context) = ?6)`;
const SWITCH_KEY = "'switch_' || c.number AS id, 'switch' AS kind, c.id AS checkpoint";
/** A switch that changed no file, as to a new branch, is not worth a second row beside its checkpoint's. */
const HAS_SWITCH_ROW = `c.is_switch AND (c.row_kind = 'switch' AND NOT c.stands_out
  OR EXISTS (SELECT 1 FROM changes WHERE checkpoint = c.number AND by_switch))`;
const NO_LIMIT = Number.MAX_SAFE_INTEGER;

export class RowQueries {
  constructor(
    private readonly database: Database,
    private readonly onChange?: () => void,
  ) {}

  /** The row that began last comes first. */
  page(scope: RowScope, filter: RowFilter): { keys: RowKey[]; hasOlder: boolean } {
    const { phase, branch, session, onlyTurns, line, beforeNumber = NO_LIMIT, limit } = filter;
    const starts = "INDEXED BY row_starts WHERE (opens_row OR stands_out) AND number < ?7";
    const accepts = (first: number, last: number): boolean =>
      line?.stretches.some(({ from, before }) => from <= last && first < before) === line?.isInside;
    const values = [phase || null, branch || null, session || null, beforeNumber, limit + 2, accepts];
    // A write whose safety checkpoint has a row of its own is only on the branch that it ended on.
    const last = line ? "(SELECT max(number) FROM checkpoints WHERE row_id = h.row_id)" : "0";
    const shared = this.all(
      `SELECT h.number, h.row_id AS id, h.row_kind AS kind FROM checkpoints h ${starts}
         AND h.opens_row AND ${inScope("h")} AND h.row_kind ${onlyTurns ? "= 'turn'" : "!= 'switch'"}
         AND accepts(?9, iif(h.stands_out AND h.row_kind = 'write', ${last}, h.number), ${last})
         AND NOT EXISTS (SELECT 1 FROM checkpoints c INDEXED BY row_openers
           WHERE c.row_id = h.row_id AND c.opens_row AND c.number < h.number AND ${inScope("c")})
         AND EXISTS (SELECT 1 FROM checkpoints c WHERE c.row_id = h.row_id AND ${IS_STEP} AND ${MATCHES})
       ORDER BY h.number DESC LIMIT ?8`,
      scope,
      values,
    );
    const oldest = shared.length > limit ? Number(shared.at(-1)?.number) : 0;
    const single = (columns: string, source: string): Row[] =>
      onlyTurns
        ? []
        : this.all(
            `SELECT c.number, ${columns} FROM checkpoints c ${source} AND c.number >= ?10 AND NOT c.deleted
               AND ${inScope("c")} AND accepts(?9, c.number, c.number) AND ${MATCHES} ORDER BY c.number DESC LIMIT ?8`,
            scope,
            [...values, oldest],
          );
    const rows = [
      ...single("c.id, 'checkpoint' AS kind", `${starts} AND c.stands_out`),
      ...shared,
      ...single(
        SWITCH_KEY,
        `INDEXED BY switches WHERE ${HAS_SWITCH_ROW} AND number < ?7 AND NOT ${isPicked("c")}`,
      ),
    ].sort((a, b) => Number(b.number) - Number(a.number));
    // One checkpoint may be marked, open a row and follow a switch. A page ends after all, or the next would skip one.
    const end = Number(rows[limit - 1]?.number ?? 0);
    const keys = rows.filter(({ number }) => Number(number) >= end).map(toKey);
    return { keys, hasOlder: keys.length < rows.length };
  }

  /** Of a pinned step of a turn, it is the turn's. */
  keyOf(id: string): RowKey | undefined {
    const isAlone = "stands_out AND row_kind != 'turn'";
    const sql = `SELECT iif(${isAlone}, id, row_id) AS id, iif(${isAlone}, 'checkpoint', row_kind) AS kind,
      id AS checkpoint FROM checkpoints WHERE id = ?`;
    return this.database.all(sql, [id]).map(toKey)[0];
  }

  /** If the checkpoint is the first after a switch that has a row: that row, and how many of its changes git made. */
  switchAt(id: string): { row: string; changeCount: number } | undefined {
    const sql = `SELECT ${SWITCH_KEY}, (SELECT count(*) FROM changes WHERE checkpoint = c.number AND by_switch) AS count
      FROM checkpoints c WHERE c.id = ? AND ${HAS_SWITCH_ROW}`;
    const [found] = this.database.all(sql, [id]);
    return found && { row: String(found.id), changeCount: Number(found.count) };
  }

  /** Where the row stands among the others. Deleted steps count. */
  placeOf(scope: RowScope, row: string): number | undefined {
    const sql = `SELECT c.number FROM checkpoints c WHERE c.row_id = ?4 AND ${inScope("c")} ORDER BY c.number LIMIT 1`;
    return this.all(sql, scope, [row]).map(({ number }) => Number(number))[0];
  }

  /** Newest first. */
  steps(scope: RowScope, row: string, limit: number, beforeNumber = NO_LIMIT): CatalogEntry[] {
    const sql = `${SELECT} WHERE ${STEP_OF_ROW} AND c.number < ?5 ORDER BY c.number DESC LIMIT ?6`;
    return this.all(sql, scope, [row, beforeNumber, limit]).map(toEntry);
  }

  firstStep(scope: RowScope, row: string): CatalogEntry | undefined {
    return this.all(`${SELECT} WHERE ${STEP_OF_ROW} ORDER BY c.number LIMIT 1`, scope, [row]).map(toEntry)[0];
  }

  countSteps(scope: RowScope, row: string): number {
    return Number(
      this.all(`SELECT count(*) AS count FROM checkpoints c WHERE ${STEP_OF_ROW}`, scope, [row])[0]?.count,
    );
  }

  summariseSaves(scope: RowScope, row: string): SavesSummary {
    const changes = `FROM checkpoints c CROSS JOIN changes x ON x.checkpoint = c.number
      WHERE ${STEP_OF_ROW} AND NOT x.by_switch`;
    const [found] = this.all(
      `SELECT (SELECT sum(c.is_save) FROM checkpoints c WHERE ${STEP_OF_ROW}) AS saves,
         (SELECT count(DISTINCT x.path) ${changes}) AS files,
         (SELECT x.path ${changes} ORDER BY c.number DESC LIMIT 1) AS path`,
      scope,
      [row],
    );
    const lastPath = typeof found?.path === "string" ? found.path : null;
    return { saveCount: Number(found?.saves), fileCount: Number(found?.files), lastPath };
  }

  /** What `remember` was given for this row, if that was under the same key. */
  recall<Summary>(row: string, key: string): Summary | undefined {
    const [found] = this.database.all("SELECT summary FROM summaries WHERE row_id = ? AND key = ?", [
      row,
      key,
    ]);
    return found && (JSON.parse(String(found.summary)) as Summary);
  }

  remember<Summary>(row: string, key: string, summary: Summary): Summary {
    this.database.run("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?)", [
      row,
      key,
      JSON.stringify(summary),
    ]);
    this.onChange?.();
    return summary;
  }

  private all(sql: string, { thread, lineage }: RowScope, values: Parameter[]): Row[] {
    const isAll = thread === undefined && lineage === undefined;
    return this.database.all(sql, [Number(isAll), thread ?? null, lineage ?? new Map(), ...values]);
  }
}

function toKey({ id, kind, checkpoint }: Row): RowKey {
  return {
    id: String(id),
    kind: kind as RowKind,
    ...(kind === "switch" && { checkpoint: String(checkpoint) }),
  };
}
