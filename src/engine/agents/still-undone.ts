// An undone change can come back with no write of ours, as by Undo in an editor. So it is looked for in the file.
import { diffLines, splitLines } from "../../history/line-diff";
import type { LineEdit } from "../../model/diff-results";

/** The text `made`, with only those of its changes to `without` that the text `now` lacks. */
export function withStillUndone(without: string, made: string, now: string): string {
  const [old, changed, present] = [splitLines(without), splitLines(made), splitLines(now)];
  const [sinceUndo, sinceMade] = [diffLines(old, present).edits, diffLines(changed, present).edits];
  // Where lines repeat, two diffs may place one edit differently, so both must agree that it is back.
  const isBack = (edit: LineEdit): boolean =>
    sinceUndo.some((each) => touches(each, edit.beforeStart, edit.beforeCount)) &&
    !sinceMade.some((each) => alters(each, edit.afterStart, edit.afterCount));
  let [text, next] = ["", 0];
  for (const edit of diffLines(old, changed).edits.filter((each) => !isBack(each))) {
    text += old.slice(next, edit.beforeStart).join("");
    text += changed.slice(edit.afterStart, edit.afterStart + edit.afterCount).join("");
    next = edit.beforeStart + edit.beforeCount;
  }
  return text + old.slice(next).join("");
}

function touches({ beforeStart, beforeCount }: LineEdit, start: number, count: number): boolean {
  return beforeStart <= start + count && start <= beforeStart + beforeCount;
}

/** With a count of 0 it is the gap that a deletion left, which only new lines alter. */
function alters(edit: LineEdit, start: number, count: number): boolean {
  if (count === 0) return edit.afterCount > 0 && touches(edit, start, 0);
  return edit.beforeStart < start + count && start < edit.beforeStart + edit.beforeCount;
}
