// The stretches of the history that the folder spent on one git branch. Only their starts are stored, so reading them
// costs as much as there were switches.
import type { CheckpointRecord } from "../journal/records";
import type { Database } from "./database";
import { IN_LINEAGE, type Lineage } from "./entries";

export const STAY_SCHEMA = `
CREATE TABLE stays (
  checkpoint INTEGER PRIMARY KEY REFERENCES checkpoints (number),
  branch TEXT,
  head TEXT,
  -- Where the stay before it left HEAD.
  left_head TEXT,
  is_apart INTEGER NOT NULL
);
`;

/** Checkpoint numbers. `before` is not in it. */
export interface Stretch {
  from: number;
  before: number;
}

export interface Stay {
  /** The number of its first checkpoint. */
  from: number;
  /** Null on a detached HEAD. */
  branch: string | null;
  firstHead: string | null;
  /** Null for the stay that has not ended. */
  lastHead: string | null;
  /** Its branch is known to lack commits of the branch that was left for it. */
  isApart?: boolean;
}

/**
 * True if the checkpoint ends one stay and begins another. One that knows nothing of git, as when `.git` has been
 * deleted, is part of the stay around it.
 */
export function noteStay(
  database: Database,
  { git, gitActivity, thread, parent }: CheckpointRecord,
  number: number,
): boolean {
  if (git.branch === null && git.head === null) return false;
  const knowing = (which: string): string =>
    `SELECT git_branch AS branch, record ->> '$.git.head' AS head FROM checkpoints
     WHERE ${which} AND number < ? AND coalesce(branch, head) IS NOT NULL ORDER BY number DESC LIMIT 1`;
  const previous =
    database.all(knowing("thread = ?"), [thread, number])[0] ??
    database.all(knowing("id = ?"), [parent, number])[0];
  if (previous?.branch === git.branch) return false;
  database.run("INSERT INTO stays VALUES (?, ?, ?, ?, ?)", [
    number,
    git.branch,
    git.head,
    previous?.head ?? null,
    Number(gitActivity.isApart ?? false),
  ]);
  return previous !== undefined;
}

/** Oldest first. Deleted checkpoints count. */
export function staysIn(database: Database, lineage: Lineage): Stay[] {
  const rows = database.all(
    `SELECT s.* FROM stays s CROSS JOIN checkpoints c ON c.number = s.checkpoint WHERE ${IN_LINEAGE} ORDER BY s.checkpoint`,
    [lineage],
  );
  const text = (value: unknown): string | null => (typeof value === "string" ? value : null);
  return rows.map(({ checkpoint, branch, head, is_apart }, at) => ({
    from: Number(checkpoint),
    branch: text(branch),
    firstHead: text(head),
    lastHead: text(rows[at + 1]?.left_head),
    isApart: is_apart === 1,
  }));
}
