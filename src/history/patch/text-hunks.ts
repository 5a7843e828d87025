import type { LineEdit } from "../../model/diff-results";
import { diffLines, splitLines } from "../line-diff";

const CONTEXT_LINES = 3;

/** Unified hunks. Latin-1 maps each byte to one character and back, so any encoding passes through unchanged. */
export function textHunks(beforeBytes: Buffer, afterBytes: Buffer): Buffer[] {
  const before = splitLines(beforeBytes.toString("latin1"));
  const after = splitLines(afterBytes.toString("latin1"));
  return groupIntoHunks(diffLines(before, after).edits).map((hunk) =>
    Buffer.from(formatHunk(hunk, before, after), "latin1"),
  );
}

function groupIntoHunks(edits: readonly LineEdit[]): LineEdit[][] {
  const hunks: LineEdit[][] = [];
  for (const edit of edits) {
    const open = hunks.at(-1);
    const last = open?.at(-1);
    if (open && last && edit.beforeStart - endOf(last) <= 2 * CONTEXT_LINES) open.push(edit);
    else hunks.push([edit]);
  }
  return hunks;
}

/** Some edits as one unified hunk. */
export function formatHunk(edits: readonly LineEdit[], before: string[], after: string[]): string {
  const [first, last] = [edits[0], edits.at(-1)];
  if (!first || !last) return "";
  const leading = Math.min(CONTEXT_LINES, first.beforeStart);
  const trailing = Math.min(CONTEXT_LINES, before.length - endOf(last));
  const oldRange = range(first.beforeStart - leading, endOf(last) + trailing);
  const newRange = range(first.afterStart - leading, last.afterStart + last.afterCount + trailing);

  let text = `@@ -${oldRange} +${newRange} @@\n`;
  let next = first.beforeStart - leading;
  for (const edit of edits) {
    text += marked(" ", before.slice(next, edit.beforeStart));
    text += marked("-", before.slice(edit.beforeStart, endOf(edit)));
    text += marked("+", after.slice(edit.afterStart, edit.afterStart + edit.afterCount));
    next = endOf(edit);
  }
  return text + marked(" ", before.slice(next, next + trailing));
}

function endOf({ beforeStart, beforeCount }: LineEdit): number {
  return beforeStart + beforeCount;
}

/** Lines count from 1, but an empty range names the line before it. */
function range(start: number, end: number): string {
  const count = end - start;
  return count === 1 ? `${end}` : `${count === 0 ? start : start + 1},${count}`;
}

function marked(mark: string, lines: string[]): string {
  if (lines.length === 0) return "";
  const text = mark + lines.join(mark);
  return text.endsWith("\n") ? text : `${text}\n\\ No newline at end of file\n`;
}
