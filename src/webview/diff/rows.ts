// Lays a diff out as rows, with long unchanged stretches folded away.
import type { LineEdit, TextDiff } from "../../model/diff-results";
import { pairLines, type LinePair } from "./pair-lines";

export type DiffSide = "before" | "after";

export type Row =
  | { kind: "same"; before: number; after: number }
  /** Inline, `only` says which line of the pair this row shows. An edit's first row `opens` it, by its index. */
  | ({ kind: "changed"; only?: DiffSide; opens?: number } & LinePair)
  /** Keep and Undo, above the edit with this index. */
  | { kind: "bar"; edit: number }
  /** `gap` is the index of the edit below it. */
  | { kind: "fold"; gap: number; count: number; hasAbove: boolean; hasBelow: boolean };

/** How many more lines the reader has asked for, at each end of a fold. */
export interface Unfolded {
  top: number;
  bottom: number;
}

const CONTEXT_LINES = 3;
/** A fold takes a row itself, so hiding fewer is not worth a click. */
const MIN_FOLD = 4;

export function layOut(
  diff: TextDiff,
  sideBySide: boolean,
  unfolded: ReadonlyMap<number, Unfolded>,
  barred: ReadonlySet<number> = new Set(),
): Row[] {
  const beforeLines = diff.before?.lines ?? [];
  const afterLines = diff.after?.lines ?? [];
  const rows: Row[] = [];
  let before = 0;
  let after = 0;

  const addSame = (count: number): void => {
    for (let left = count; left > 0; left--) rows.push({ kind: "same", before: before++, after: after++ });
  };
  const addGap = (gap: number, length: number): void => {
    const hasAbove = gap > 0;
    const hasBelow = gap < diff.edits.length;
    const top = (hasAbove ? CONTEXT_LINES : 0) + (unfolded.get(gap)?.top ?? 0);
    const bottom = (hasBelow ? CONTEXT_LINES : 0) + (unfolded.get(gap)?.bottom ?? 0);
    const count = length - top - bottom;
    if (count < MIN_FOLD) return addSame(length);
    addSame(top);
    rows.push({ kind: "fold", gap, count, hasAbove, hasBelow });
    before += count;
    after += count;
    addSame(bottom);
  };
  const addEdit = (edit: LineEdit, index: number): void => {
    const firstRow = rows.length;
    const pairs = pairLines(edit, beforeLines, afterLines);
    for (const only of sideBySide ? [undefined] : (["before", "after"] as const)) {
      for (const pair of pairs) {
        const opens = rows.length === firstRow ? index : undefined;
        if (!only || pair[only] !== null) rows.push({ kind: "changed", only, opens, ...pair });
      }
    }
    before += edit.beforeCount;
    after += edit.afterCount;
  };

  diff.edits.forEach((edit, gap) => {
    addGap(gap, edit.beforeStart - before);
    if (barred.has(gap)) rows.push({ kind: "bar", edit: gap });
    addEdit(edit, gap);
  });
  addGap(diff.edits.length, beforeLines.length - before);
  return rows;
}
