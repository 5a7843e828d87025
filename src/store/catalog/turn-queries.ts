import type { TurnRef } from "../../model/agents";
import type { Hash } from "../../model/tree";
import type { Database } from "./database";
import { COLUMNS, IN_LINEAGE, SELECT, toEntry, type CatalogEntry, type Lineage } from "./entries";

/** The hashes are null where there is no file by that name. */
export interface VersionStep {
  number: number;
  isWrite: boolean;
  branch: string | null;
  hash: Hash | null;
  oldHash: Hash | null;
  movedTo?: string;
  /** The checkpoint added some file, which may be this one under another name, with edits. */
  addsFiles: boolean;
}

/** A change that gave a file some contents. */
export interface ListedVersion {
  number: number;
  path: string;
  hash: Hash;
  oldHash: Hash | null;
}

export class TurnQueries {
  constructor(private readonly database: Database) {}

  /** A text that changes whenever a turn's credited changes do, as far as the checkpoint numbered `upTo`. */
  creditsOf({ session, id }: TurnRef, upTo = Number.MAX_SAFE_INTEGER): string {
    const sql =
      "SELECT concat(count(*), ' ', sum(digest)) AS credits FROM authors WHERE session = ? AND turn = ? AND checkpoint <= ?";
    return String(this.database.all(sql, [session, id, upTo])[0]?.credits);
  }

  /** The last checkpoint that remains of each turn in a line. The turn that began last comes first. */
  lastOfEach(lineage: Lineage, session: string | undefined, limit = -1): CatalogEntry[] {
    const sql = `SELECT ${COLUMNS} FROM (
        SELECT min(c.number) AS first, max(iif(c.deleted, NULL, c.number)) AS last FROM checkpoints c
        WHERE c.turn IS NOT NULL AND ${IN_LINEAGE} GROUP BY c.turn) t
      JOIN checkpoints c ON c.number = t.last
      WHERE ? IS NULL OR c.record ->> '$.turn.session' = ? ORDER BY t.first DESC LIMIT ?`;
    return this.database.all(sql, [lineage, session ?? null, session ?? null, limit]).map(toEntry);
  }

  /** Of the latest turns that have changed files since an ISO time, the first change of the oldest. */
  firstOfLatest(turns: number, since: string): CatalogEntry | undefined {
    const sql = `${SELECT} WHERE c.number IN (SELECT min(checkpoint) FROM authors GROUP BY turn ORDER BY 1 DESC LIMIT ?)
      AND c.created_at >= ? AND c.record ->> 'arrival' IS NULL ORDER BY c.number LIMIT 1`;
    return this.database.all(sql, [turns, since]).map(toEntry)[0];
  }

  /** Finds a deleted one too. */
  firstOf(turn: string): CatalogEntry | undefined {
    return this.database.all(`${SELECT} WHERE c.turn = ? ORDER BY c.number LIMIT 1`, [turn]).map(toEntry)[0];
  }

  /** ISO time. */
  endOf(turn: string): string | undefined {
    const sql =
      "SELECT created_at FROM checkpoints WHERE turn = ? AND record ->> '$.turn.role' = 'end' ORDER BY number DESC LIMIT 1";
    return this.database.all(sql, [turn]).map(({ created_at }) => String(created_at))[0];
  }

  /** The ids of the turns that start so, and have a checkpoint left. */
  like(prefix: string): string[] {
    const sql =
      "SELECT DISTINCT turn FROM checkpoints WHERE turn >= ? AND turn < ? || 'g' AND NOT deleted LIMIT 10";
    return this.database.all(sql, [prefix, prefix]).map(({ turn }) => String(turn));
  }

  /** The last that remains of the turn of the checkpoint whose id starts so, which may itself be deleted. */
  ofCheckpoint(idPrefix: string): CatalogEntry | undefined {
    const sql = `${SELECT} WHERE c.turn = (SELECT turn FROM checkpoints WHERE id >= ?1 AND id < ?1 || 'g')
      AND NOT c.deleted ORDER BY c.number DESC LIMIT 1`;
    return this.database.all(sql, [idPrefix]).map(toEntry)[0];
  }

  /** The newest that has a check, from a number up to `last`. A check goes on whichever checkpoint had the files first. */
  lastChecked(from: number, last: CatalogEntry): CatalogEntry | undefined {
    const sql = `SELECT ${COLUMNS} FROM checkpoints c INDEXED BY checked WHERE c.check_result IS NOT NULL
      AND c.number BETWEEN ? AND ? AND c.thread = ? AND NOT c.deleted ORDER BY c.number DESC LIMIT 1`;
    return this.database.all(sql, [from, last.number, last.thread]).map(toEntry)[0];
  }

  /** Those in which an agent changed git's state, from a number on, newest first. Deleted ones count. */
  changingGitSince(number: number): CatalogEntry[] {
    const sql = `${SELECT} WHERE c.number >= ? AND c.record ->> '$.gitActivity.actor' IS NOT NULL ORDER BY c.number DESC`;
    return this.database.all(sql, [number]).map(toEntry);
  }

  /** Whether one of the turn's own checkpoints says that it changed git's state, or may have. */
  changesGit(turn: string): boolean {
    const sql = `SELECT 1 FROM checkpoints c WHERE c.turn = ?1 AND instr(c.record ->> '$.gitActivity.actor', ?1) LIMIT 1`;
    return this.database.all(sql, [turn]).length > 0;
  }

  /** On every thread, newest first, with those under the names that the file had. Deleted checkpoints count. */
  listedVersionsOf(path: string): ListedVersion[] {
    const sql = `WITH RECURSIVE names (name) AS (
        SELECT ? UNION SELECT renamed_from FROM changes JOIN names ON path = name WHERE renamed_from IS NOT NULL)
      SELECT checkpoint, path, hash, old_hash FROM names CROSS JOIN changes ON path = name
      WHERE hash IS NOT NULL ORDER BY checkpoint DESC`;
    return this.database.all(sql, [path]).map((row) => ({
      number: Number(row.checkpoint),
      path: String(row.path),
      hash: String(row.hash),
      oldHash: row.old_hash as Hash | null,
    }));
  }

  /** The number of the newest write to the folder, or 0. */
  lastWrite(): number {
    return Number(
      this.database.all("SELECT max(number) AS last FROM checkpoints WHERE type = 'restore'")[0]?.last,
    );
  }

  /** The writes to the folder in a line, after a number, oldest first. */
  writesAfter(number: number, lineage: Lineage): CatalogEntry[] {
    const sql = `${SELECT} WHERE c.type = 'restore' AND c.number > ? AND ${IN_LINEAGE} ORDER BY c.number`;
    return this.database.all(sql, [number, lineage]).map(toEntry);
  }

  /** Each change of one file in a line, oldest first. Deleted checkpoints count. */
  versionsOf(path: string, lineage: Lineage): VersionStep[] {
    const sql = `SELECT c.number, c.type, c.git_branch, x.path, x.renamed_from, x.hash, x.old_hash,
        iif(x.hash IS NULL, c.record ->> '$.stats.counts.added', 0) AS added
      FROM changes x CROSS JOIN checkpoints c ON c.number = x.checkpoint
      WHERE (x.path = ? OR x.renamed_from = ?) AND ${IN_LINEAGE} ORDER BY c.number`;
    return this.database.all(sql, [path, path, lineage]).map((row) => ({
      number: Number(row.number),
      isWrite: row.type === "restore",
      branch: row.git_branch as string | null,
      hash: row.path === path ? (row.hash as Hash | null) : null,
      oldHash: (row.renamed_from ?? path) === path ? (row.old_hash as Hash | null) : null,
      movedTo: row.path === path ? undefined : String(row.path),
      addsFiles: Number(row.added) > 0,
    }));
  }

  /** The numbers of the writes that went to another git branch, oldest first. */
  writesToBranches(lineage: Lineage, afterNumber: number): number[] {
    const sql = `SELECT c.number FROM stays s CROSS JOIN checkpoints c ON c.number = s.checkpoint
      WHERE s.checkpoint > ? AND c.type = 'restore' AND ${IN_LINEAGE} ORDER BY s.checkpoint`;
    return this.database.all(sql, [afterNumber, lineage]).map(({ number }) => Number(number));
  }
}
