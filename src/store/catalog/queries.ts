import type { SqlValue } from "sql.js";
import type { Change } from "../../model/checkpoint";
import type { GraphAddress } from "../../model/graph";
import type { CheckpointRecord } from "../journal/records";
import type { Hash } from "../../model/tree";
import { staysIn, type Stay } from "./branch-stays";
import { ConversationQueries } from "./conversation-queries";
import type { Database } from "./database";
import { COLUMNS, IN_LINEAGE, SELECT, toEntry, type CatalogEntry, type Lineage } from "./entries";
import { conditionOf, type Filter } from "./filter";
import { pagesIn, type HistoryPage } from "./pages";
import { RowQueries } from "./row-queries";
import { TurnQueries } from "./turn-queries";
import { GraphQueries } from "./graph-tables";
import type { DeletedFile } from "../../model/travel";

export type { CatalogEntry, Filter, Lineage };

/** One path's change, as the catalog has it. The hashes are null where there is no file. */
export interface PathChange {
  entry: CatalogEntry;
  kind: Change["kind"];
  path: string;
  from: string | null;
  hash: Hash | null;
  oldHash: Hash | null;
}

export interface Deletion extends DeletedFile {
  hash: Hash;
  number: number;
  isTombstone: boolean;
}

/** All that is left of the checkpoints that were folded into the tombstone with the number `into`. */
export interface Remains {
  into: number;
  ids: [id: string, number: number][];
  /** The addresses of graphs' removed steps. */
  steps: GraphAddress[];
}

const HAS_FILES = "NOT c.deleted AND c.record ->> 'tree' IS NOT NULL";
const TAKEN_HERE = "c.record ->> 'arrival' IS NULL AND c.record ->> 'graph' IS NULL";

export class CatalogQueries {
  readonly conversations: ConversationQueries;
  readonly graph: GraphQueries;
  readonly rows: RowQueries;
  readonly turns: TurnQueries;

  /** `onChange` is called when a summary has been added to the catalog. */
  constructor(
    private readonly database: Database,
    onChange?: () => void,
  ) {
    this.conversations = new ConversationQueries(database);
    this.graph = new GraphQueries(database);
    this.rows = new RowQueries(database, onChange);
    this.turns = new TurnQueries(database);
  }

  /** Newest first, without deleted ones. */
  find(filter: Filter): CatalogEntry[] {
    const { where, values } = conditionOf(filter);
    const sql = `${SELECT} WHERE ${where} ORDER BY c.number DESC LIMIT ?`;
    return this.database.all(sql, [...values, filter.limit ?? -1]).map(toEntry);
  }

  /** Oldest first, with tombstones, and without the checkpoints that were folded into those. */
  all(): CatalogEntry[] {
    return this.allAfter(0);
  }

  allAfter(number: number): CatalogEntry[] {
    return this.database.all(`${SELECT} WHERE c.number > ? ORDER BY c.number`, [number]).map(toEntry);
  }

  /** With deleted ones. */
  count(): number {
    return Number(this.database.all("SELECT count(*) AS count FROM checkpoints")[0]?.count);
  }

  /** Every content that a change has given or taken at or under a path. */
  hashesAt(path: string): Hash[] {
    const rows = this.database.all(
      "SELECT hash, old_hash FROM changes WHERE instr(path || '/', ? || '/') = 1",
      [path],
    );
    return rows.flatMap(({ hash, old_hash }) => [hash, old_hash].filter((each) => typeof each === "string"));
  }

  /** Finds a deleted one too. */
  byId(id: string): CatalogEntry | undefined {
    return this.database.all(`${SELECT} WHERE c.id = ?`, [id]).map(toEntry)[0] ?? this.folded("id", id);
  }

  isDeleted(id: string): boolean {
    const sql = "SELECT 1 FROM checkpoints WHERE id = ? AND deleted UNION SELECT 1 FROM folded WHERE id = ?";
    return this.database.all(sql, [id, id]).length > 0;
  }

  /** A folded checkpoint reads as a tombstone that changed nothing, in its old place on its thread. */
  private folded(column: "id" | "number", value: SqlValue): CatalogEntry | undefined {
    const sql = `SELECT ${COLUMNS}, f.id AS own_id, f.number AS own_number
      FROM folded f JOIN checkpoints c ON c.number = f.tombstone WHERE f.${column} = ?`;
    const [row] = this.database.all(sql, [value]);
    const own = { id: String(row?.own_id), number: Number(row?.own_number) };
    return row && { ...toEntry(row), ...own, label: null, changes: null, actors: undefined };
  }

  /** For each tombstone that stands for more than its own checkpoint. The ids are oldest first. */
  remains(): Remains[] {
    const all = new Map<number, Remains>();
    const of = (into: number): Remains => {
      const remains = all.get(into) ?? { into, ids: [], steps: [] };
      all.set(into, remains);
      return remains;
    };
    for (const { id, number, tombstone } of this.database.all("SELECT * FROM folded ORDER BY number"))
      of(Number(tombstone)).ids.push([String(id), Number(number)]);
    for (const { step, number } of this.graph.removedSteps()) of(number).steps.push(step);
    return [...all.values()];
  }

  /** The agent sessions of the checkpoints that stay. */
  livingSessions(): Set<string> {
    const sql =
      "SELECT DISTINCT a.session FROM checkpoints c JOIN agent_contexts a ON a.number = c.agent_context WHERE NOT c.deleted";
    return new Set(this.database.all(sql).map(({ session }) => String(session)));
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

  /** Follows first parents from thread to thread. Each thread is one line, so a number stands for all before it. */
  lineageOf(id: string | undefined): Lineage {
    const lineage = new Map<string, number>();
    for (let entry = id === undefined ? undefined : this.byId(id); entry; entry = this.forkPointOf(entry))
      if (!lineage.has(entry.thread)) lineage.set(entry.thread, entry.number);
    return lineage;
  }

  pages(): HistoryPage[] {
    return pagesIn(this.database);
  }

  stays(lineage: Lineage): Stay[] {
    return staysIn(this.database, lineage);
  }

  /**
   * The newest that was taken in this folder by an ISO time, on whichever thread, and the one after it. Deleted ones
   * count. `hasFolded` says that the later one stands for others too, whose times are no longer known.
   */
  around(time: string): { earlier?: CatalogEntry; later?: CatalogEntry; hasFolded: boolean } {
    const [earlier] = this.database
      .all(`${SELECT} WHERE c.created_at <= ? AND ${TAKEN_HERE} ORDER BY c.number DESC LIMIT 1`, [time])
      .map(toEntry);
    const later = this.takenHereAfter(earlier?.number ?? 0, "TRUE");
    const sql = "SELECT 1 FROM folded WHERE tombstone = ? LIMIT 1";
    return {
      earlier,
      later,
      hasFolded: later?.deleted === true && this.database.all(sql, [later.number]).length > 0,
    };
  }

  /** The first that remains of those that were taken in this folder after a number. */
  firstRemainingAfter(number: number): CatalogEntry | undefined {
    return this.takenHereAfter(number, "NOT c.deleted");
  }

  private takenHereAfter(number: number, condition: string): CatalogEntry | undefined {
    const sql = `${SELECT} WHERE c.number > ? AND ${condition} AND ${TAKEN_HERE} ORDER BY c.number LIMIT 1`;
    return this.database.all(sql, [number]).map(toEntry)[0];
  }

  /** The checkpoint that this one's thread was forked from. Finds a deleted one too. */
  forkPointOf({ thread, number }: CatalogEntry): CatalogEntry | undefined {
    const parentOfFirst = "SELECT parent FROM checkpoints WHERE thread = ? ORDER BY number LIMIT 1";
    const sql = `${SELECT} WHERE c.id = (${parentOfFirst}) AND c.number < ?`;
    return this.database.all(sql, [thread, number]).map(toEntry)[0];
  }

  /** Finds a deleted one too. */
  byNumber(number: number): CatalogEntry | undefined {
    return (
      this.database.all(`${SELECT} WHERE c.number = ?`, [number]).map(toEntry)[0] ??
      this.folded("number", number)
    );
  }

  /** Those that credit a change to a session, or to one turn of it. Newest first, with deleted ones. */
  authoredBy(session: string, turn: string | null, afterNumber = 0): CatalogEntry[] {
    const sql = `${SELECT} WHERE c.number IN (SELECT checkpoint FROM authors WHERE session = ? AND turn = coalesce(?, turn) AND checkpoint > ?) ORDER BY c.number DESC`;
    return this.database.all(sql, [session, turn, afterNumber]).map(toEntry);
  }

  /** The agent sessions whose ids start so. */
  sessionsLike(prefix: string): string[] {
    const sql = `SELECT session FROM agent_contexts WHERE instr(session, ?) = 1 UNION SELECT session FROM authors WHERE instr(session, ?) = 1`;
    return this.database.all(sql, [prefix, prefix]).map(({ session }) => String(session));
  }

  /** The latest change that a line made to a file, by that name or away from it. Deleted checkpoints count. */
  lastChangeOf(path: string, lineage: Lineage, beforeNumber: number): PathChange | undefined {
    // Two queries, so that each reads its index backwards and stops at the first match.
    const [row] = ["path", "renamed_from"]
      .flatMap((column) =>
        this.database.all(
          `SELECT ${COLUMNS}, x.kind, x.path, x.renamed_from, x.hash, x.old_hash
           FROM changes x CROSS JOIN checkpoints c ON c.number = x.checkpoint
           WHERE x.${column} = ? AND coalesce(x.hash, x.old_hash) IS NOT NULL
             AND x.checkpoint < ? AND ${IN_LINEAGE}
           ORDER BY x.checkpoint DESC LIMIT 1`,
          [path, beforeNumber, lineage],
        ),
      )
      .sort((a, b) => Number(b.number) - Number(a.number));
    const text = (value: SqlValue | undefined): string | null => (typeof value === "string" ? value : null);
    return (
      row && {
        entry: toEntry(row),
        kind: row.kind as Change["kind"],
        path: String(row.path),
        from: text(row.renamed_from),
        hash: text(row.hash),
        oldHash: text(row.old_hash),
      }
    );
  }

  /** The latest checkpoint of a line that added a file at a path, or renamed one to it. Deleted checkpoints count. */
  lastArrivalAt(
    path: string,
    lineage: Lineage,
    beforeNumber: number,
  ): Pick<PathChange, "entry" | "from"> | undefined {
    const [row] = this.database.all(
      `SELECT ${COLUMNS}, x.renamed_from FROM changes x CROSS JOIN checkpoints c ON c.number = x.checkpoint
       WHERE x.path = ? AND x.kind IN ('added', 'renamed') AND x.checkpoint < ? AND ${IN_LINEAGE}
       ORDER BY x.checkpoint DESC LIMIT 1`,
      [path, beforeNumber, lineage],
    );
    return (
      row && { entry: toEntry(row), from: typeof row.renamed_from === "string" ? row.renamed_from : null }
    );
  }

  /** Every deletion of a file in a line, oldest first. Deleted checkpoints count. */
  deletions(lineage: Lineage): Deletion[] {
    const rows = this.database.all(
      `SELECT x.path, x.old_hash, c.id, c.created_at, c.number, c.deleted
       FROM changes x JOIN checkpoints c ON c.number = x.checkpoint
       WHERE x.kind = 'deleted' AND x.old_hash IS NOT NULL AND ${IN_LINEAGE} ORDER BY c.number`,
      [lineage],
    );
    return rows.map((row) => ({
      path: String(row.path),
      hash: String(row.old_hash),
      checkpoint: String(row.id),
      at: String(row.created_at),
      number: Number(row.number),
      isTombstone: row.deleted === 1,
    }));
  }

  /** The oldest with files in a stretch of a line, without deleted ones. `from` is in the stretch. */
  firstIn(lineage: Lineage, from: number, beforeNumber: number): CatalogEntry | undefined {
    const sql = `${SELECT} WHERE c.number >= ? AND c.number < ? AND ${HAS_FILES} AND ${IN_LINEAGE} ORDER BY c.number LIMIT 1`;
    return this.database.all(sql, [from, beforeNumber, lineage]).map(toEntry)[0];
  }

  /**
   * Those in a stretch whose own changes may not be all that is new since the one before: it is the first, it follows
   * deleted ones, its changes could not be listed, or its counts show that other paths are skipped in it. Oldest first.
   */
  afterGaps(lineage: Lineage, from = 0, beforeNumber = Number.MAX_SAFE_INTEGER): CatalogEntry[] {
    const sql = `${SELECT} WHERE c.number IN (
        SELECT number FROM (
          SELECT *, lag(skipped) OVER line AS skipped_before, lag(tree) OVER line AS tree_before,
            lag(files) OVER line AS files_before FROM (
            SELECT c.number, iif(${HAS_FILES}, c.record ->> '$.stats.skippedCount', NULL) AS skipped,
              c.record ->> 'tree' AS tree, c.record ->> 'changes' AS changes, c.record ->> '$.stats.fileCount' AS files,
              (c.record ->> '$.stats.counts.added') - (c.record ->> '$.stats.counts.deleted') AS growth
            FROM checkpoints c WHERE c.number >= ? AND c.number < ? AND ${IN_LINEAGE})
          WINDOW line AS (ORDER BY number))
        WHERE skipped IS NOT NULL AND (skipped IS NOT skipped_before OR files != files_before + growth
          OR (changes IS NULL AND tree != tree_before)))
      ORDER BY c.number`;
    return this.database.all(sql, [from, beforeNumber, lineage]).map(toEntry);
  }

  /** Those in a line whose unsaved text differs from that of the last one that had any. Oldest first. */
  withNewUnsaved(lineage: Lineage): CatalogEntry[] {
    const sql = `${SELECT} WHERE c.number IN (
        SELECT number FROM (
          SELECT *, lag(unsaved) OVER (ORDER BY number) AS before FROM (
            SELECT c.number, c.record ->> 'unsaved' AS unsaved FROM checkpoints c
            WHERE NOT c.deleted AND ${IN_LINEAGE})
          WHERE unsaved IS NOT NULL)
        WHERE unsaved IS NOT before)
      ORDER BY c.number`;
    return this.database.all(sql, [lineage]).map(toEntry);
  }

  /** A page of a line, newest first, each with its phase. Deleted ones count, and their phase may be unknown. */
  before(lineage: Lineage, beforeNumber: number, limit: number): (CatalogEntry & { phase: string | null })[] {
    const sql = `SELECT ${COLUMNS}, c.phase FROM checkpoints c WHERE c.number < ? AND ${IN_LINEAGE} ORDER BY c.number DESC LIMIT ?`;
    return this.database
      .all(sql, [beforeNumber, lineage, limit])
      .map((row) => ({ ...toEntry(row), phase: typeof row.phase === "string" ? row.phase : null }));
  }

  /** The paths that some checkpoints changed, without ignored ones. The latest comes first, and the list is bounded. */
  pathsChangedIn(numbers: readonly number[]): string[] {
    const rows = this.database.all(
      `SELECT path FROM changes WHERE NOT ignored AND coalesce(hash, old_hash) IS NOT NULL
         AND checkpoint IN (SELECT value FROM json_each(?)) ORDER BY checkpoint DESC, path LIMIT 20000`,
      [JSON.stringify(numbers)],
    );
    return [...new Set(rows.map(({ path }) => String(path)))];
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
