// Decides which row of the history each checkpoint is a step of. It is decided once, as the checkpoint is added, so
// that a page of rows can be read from an index.
import { BURST_LABEL, SWITCH_LABEL, totalChanges } from "../../model/checkpoint";
import type { RowKind } from "../../model/history-rows";
import type { CheckpointRecord } from "../journal/records";
import type { Database, Row } from "./database";

/** The columns are added apart from their table, so that a catalog of format 1 gets them too. */
export const ROW_SCHEMA = `
ALTER TABLE checkpoints ADD COLUMN row_id TEXT;
ALTER TABLE checkpoints ADD COLUMN row_kind TEXT;
-- It is the first of its row on its thread.
ALTER TABLE checkpoints ADD COLUMN opens_row INTEGER NOT NULL DEFAULT 0;
-- The user has marked it, so it has a row of its own. Only a turn still counts it as a step.
ALTER TABLE checkpoints ADD COLUMN stands_out INTEGER NOT NULL DEFAULT 0;
ALTER TABLE checkpoints ADD COLUMN is_save INTEGER NOT NULL DEFAULT 0;
-- It is the first since git went to another branch. The switch can have a row, whichever row the checkpoint is a step of.
ALTER TABLE checkpoints ADD COLUMN is_switch INTEGER NOT NULL DEFAULT 0;
CREATE INDEX switches ON checkpoints (number) WHERE is_switch;
CREATE INDEX row_steps ON checkpoints (row_id, number, thread, deleted, stands_out, row_kind, is_save);
CREATE INDEX row_openers ON checkpoints (row_id, number) WHERE opens_row;
CREATE INDEX row_starts ON checkpoints (number) WHERE opens_row OR stands_out;

-- Answers that were slow to work out. Each holds for as long as its key does.
CREATE TABLE summaries (row_id TEXT PRIMARY KEY, key TEXT NOT NULL, summary TEXT NOT NULL) WITHOUT ROWID;
`;

export function fileInRow(
  database: Database,
  record: CheckpointRecord,
  number: number,
  isSwitch: boolean,
): void {
  const kind = kindOf(record, isSwitch);
  const joined = rowJoined(database, record, kind, number);
  const id = joined ?? record.turn?.id ?? (kind === "checkpoint" ? record.id : `${kind}_${number}`);
  const isOpen = database.all(
    "SELECT 1 FROM checkpoints INDEXED BY row_openers WHERE row_id = ? AND opens_row AND thread = ?",
    [id, record.thread],
  );
  database.run(
    "UPDATE checkpoints SET row_id = ?, row_kind = ?, opens_row = ?, is_save = ?, is_switch = ? WHERE number = ?",
    [id, kind, Number(isOpen.length === 0), Number(record.isEditorSave ?? false), Number(isSwitch), number],
  );
  if (record.pinned) noteMarks(database, record.id);
}

/** Where a save comes in two parts, the first begins the stay on a branch, and the second has most of git's changes. */
export function holdsSwitch(database: Database, record: CheckpointRecord, beginsStay: boolean): boolean {
  if (record.git.head === null && !beginsStay) return false;
  if (record.type === "step" && record.lineage.isPartial) return false;
  const afterFirstPart = `SELECT 1 FROM checkpoints c JOIN stays s ON s.checkpoint = c.number
    WHERE c.id = ? AND s.left_head IS NOT NULL AND NOT c.is_switch`;
  return beginsStay || database.all(afterFirstPart, [record.parent]).length > 0;
}

/** Call it when a checkpoint's pin, label or checks have changed. A turn's row shows its own label and check. */
export function noteMarks(database: Database, id: string): void {
  database.run(
    `UPDATE checkpoints SET stands_out = row_kind != 'checkpoint' AND type != 'restore' AND (pinned OR
       row_kind != 'turn' AND (label IS NOT record ->> 'label' OR row_kind NOT IN ('rebase', 'switch') AND check_result IS NOT NULL))
     WHERE id = ?`,
    [id],
  );
}

function kindOf(record: CheckpointRecord, isSwitch: boolean): RowKind {
  const { turn, type, label, gitActivity, lineage, stats } = record;
  if (turn) return "turn";
  if (type === "restore") return "write";
  if (type === "user") return "checkpoint";
  if (type === "safety" && totalChanges(stats.counts) === 0) return "write";
  if (gitActivity.isRebase) return "rebase";
  const isUnasked =
    type === "auto"
      ? label === null || record.isBoundary
      : type === "step" && (label === BURST_LABEL || lineage.isPartial);
  if (record.isEditorSave || type === "safety") return "saves";
  if (isSwitch && (isUnasked || label?.startsWith(SWITCH_LABEL))) return "switch";
  return isUnasked ? "saves" : "checkpoint";
}

function rowJoined(
  database: Database,
  { type, thread, createdAt, git }: CheckpointRecord,
  kind: RowKind,
  number: number,
): string | undefined {
  /** The thread's newest earlier checkpoint that meets the condition, if it is in a row of this kind. */
  const previous = (condition: string): Row | undefined =>
    database
      .all(
        `SELECT row_id, row_kind, type, created_at, git_branch,
           phase IS (SELECT phase FROM checkpoints WHERE number = ?2) AS is_same_phase
         FROM checkpoints WHERE thread = ?1 AND number < ?2 AND (${condition}) ORDER BY number DESC LIMIT 1`,
        [thread, number],
      )
      .find(({ row_kind }) => row_kind === kind);
  const idOf = (row: Row | undefined): string | undefined => row && String(row.row_id);

  if (kind === "rebase")
    return idOf(previous("row_kind = 'rebase' OR record ->> '$.gitActivity.isRebase' IS NULL"));
  if (type === "restore") {
    const parent = previous("TRUE");
    return parent?.type === "safety" ? idOf(parent) : undefined;
  }
  if (kind !== "saves") return undefined;
  // The steps of an agent that works meanwhile do not end a run. Its prompt and its answer do.
  const run = previous("row_kind != 'turn' OR opens_row OR record ->> '$.turn.role' = 'end'");
  const dayOf = (time: unknown): string => new Date(String(time)).toDateString();
  const goesOn =
    run?.is_same_phase && run.git_branch === git.branch && dayOf(run.created_at) === dayOf(createdAt);
  return goesOn ? idOf(run) : undefined;
}
