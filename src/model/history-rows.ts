import type { Change, Checkpoint } from "./checkpoint";
import type { Turn } from "./turns";

/**
 * - `turn`: an agent's prompt and all of its steps.
 * - `saves`: a run of saves in the editor, with the automatic checkpoints between them.
 * - `rebase`: what was saved while git was rebasing.
 * - `write`: a restore or another write to the folder, with a safety checkpoint that caught no changes.
 * - `switch`: git went to another branch. It has no step if the first checkpoint there belongs to another row.
 * - `checkpoint`: one that stands alone.
 */
export type RowKind = "turn" | "saves" | "rebase" | "write" | "switch" | "checkpoint";

/** A turn with counts in place of its lists. */
export interface TurnSummary extends Omit<Turn, "changes" | "unsure"> {
  fileCount: number;
  unsureCount: number;
  /** Its changes cannot be read, and the counts are 0. */
  isDamaged?: true;
}

export interface SavesSummary {
  /** The rest of the row's steps are automatic. */
  saveCount: number;
  fileCount: number;
  /** Of the files that its steps changed, the latest. */
  lastPath: string | null;
}

/** One line of the history as people see it. Its checkpoints are its steps. */
export interface HistoryRow {
  /** It stays the same as the row grows. */
  id: string;
  kind: RowKind;
  /** The oldest and the newest of its steps that remain. */
  first: Checkpoint;
  last: Checkpoint;
  stepCount: number;
  /** The id of the checkpoint that holds the folder as it was when the row began. */
  before: string | null;
  /** The ids of the rows that hold the parent of its first step, and the checkpoint that it merged. */
  parentRow: string | null;
  mergedRow: string | null;
  turn?: TurnSummary;
  saves?: SavesSummary;
}

/** It is named for all of its steps, and not for its last. */
export function isFolded({ kind }: HistoryRow): boolean {
  return kind === "turn" || kind === "saves" || kind === "rebase";
}

/** The `before` that gives the rows below this one. */
export function placeOfRow({ id, stepCount, first }: HistoryRow): string {
  return stepCount === 0 ? id : first.id;
}

export interface RowPage {
  /** The one that began last comes first. */
  rows: HistoryRow[];
  /** The `before` that gives the next page. Null when there is none. */
  next: string | null;
  /** The folder has been on more than one git branch, so a row's is worth naming. */
  hasBranches: boolean;
  /** With `work` set to `own`: there are rows that it leaves out. */
  hasOthers: boolean;
}

/** What stands beneath a turn's row. */
export interface TurnChanges {
  /** Each with the ids of the checkpoints that hold the file just before its first edit, and after its last. */
  own: (Change & { versions: { before: string | null; after: string } })[];
  /** The paths that it may have changed too. */
  unsure: string[];
  /** What was changed in other files while it ran. */
  others: Change[];
}
