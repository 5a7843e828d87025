import { diffArrays } from "diff";
import type { DiffSide } from "./rows";

/** Offsets in a line; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** Scripts that put no spaces between words are compared a character at a time. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}_]+|\s+|[^]/gu;
const MAX_WORD_EDITS = 200;
/** When less than this share of two lines is common, marks would only be noise. */
const MIN_KEPT = 0.3;

/** The words that differ between two versions of a line. */
export function markWords(before: string, after: string): Record<DiffSide, Span[]> {
  const marks: Record<DiffSide, Span[]> = { before: [], after: [] };
  const parts = diffArrays<string>(before.match(WORD) ?? [], after.match(WORD) ?? [], {
    maxEditLength: MAX_WORD_EDITS,
  });
  const texts = { before, after };
  const at = { before: 0, after: 0 };
  let kept = 0;
  for (const { added, removed, value } of parts ?? []) {
    const text = value.join("");
    if (added || removed) {
      const side = added ? "after" : "before";
      addMark(marks[side], texts[side], { start: at[side], end: at[side] + text.length });
    } else {
      kept += text.trim().length;
    }
    if (!added) at.before += text.length;
    if (!removed) at.after += text.length;
  }
  const shorter = Math.min(before.trim().length, after.trim().length);
  return kept >= shorter * MIN_KEPT ? marks : { before: [], after: [] };
}

/** Changed words with only a space between them read better as one mark. */
function addMark(marks: Span[], line: string, mark: Span): void {
  const last = marks.at(-1);
  if (last && line.slice(last.end, mark.start).trim() === "") last.end = mark.end;
  else marks.push(mark);
}
