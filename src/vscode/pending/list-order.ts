// The order of the list of what waits, which the keys follow.
import { type PendingHunk, type Review, type ReviewedTurn } from "../../model/review";
import type { TrackedFolder } from "../folders/tracked-folder";
import { isSameFile } from "../unsaved/workspace-file";
import type { WaitingFile } from "./pending-changes";
import { turnsOf } from "./pending-text";

/** A file's row. `file` has all of its hunks, and the row stands for those of `turn`, if the list is by turn. */
export interface ListedFile extends WaitingFile {
  turn: string | undefined;
}

export function listedTurns(review: Review): ReviewedTurn[] {
  return turnsOf(
    review,
    review.files.flatMap(({ hunks }) => hunks),
  );
}

export function listedFiles(folder: TrackedFolder, review: Review, isByTurn: boolean): ListedFile[] {
  const turns = isByTurn ? listedTurns(review).map(({ id }) => id) : [undefined];
  return turns.flatMap((turn) =>
    review.files
      .filter(({ hunks }) => hunks.some((hunk) => isUnder(turn, hunk)))
      .map((file) => ({ folder, path: file.path, file, turn })),
  );
}

export function isUnder(turn: string | undefined, { turns }: PendingHunk): boolean {
  return turn === undefined || turns.includes(turn);
}

/** The row of `now` that follows `from`, and after the last the first. `before` is a list that still had `from`. */
export function rowAfter(
  from: ListedFile | undefined,
  before: readonly ListedFile[],
  now: readonly ListedFile[],
): ListedFile | undefined {
  const sameIn = (list: readonly ListedFile[], row: ListedFile): ListedFile | undefined =>
    list.find((each) => each.turn === row.turn && isSameFile(each, row));
  const here = from && sameIn(before, from);
  for (const row of here ? before.slice(before.indexOf(here) + 1) : []) {
    const next = sameIn(now, row);
    if (next) return next;
  }
  return now[0];
}
