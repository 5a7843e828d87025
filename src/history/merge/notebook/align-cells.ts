// Puts the cells of three versions of a notebook side by side, in the order that has both sides' moves.
import { diffLines } from "../../line-diff";
import type { Cell } from "./document";
import { matchCells } from "./match-cells";

/** One cell, in each version that has it. */
export interface Row {
  base?: Cell;
  ours?: Cell;
  theirs?: Cell;
}

/** A cell that one side deleted still has its row. If both sides moved a cell, it stays where we put it. */
export function alignCells(base: readonly Cell[], ours: readonly Cell[], theirs: readonly Cell[]): Row[] {
  const [ourOlds, theirOlds] = [matchCells(base, ours), matchCells(base, theirs)];
  const addedByBoth = matchCells(
    ours.filter((cell) => !ourOlds.has(cell)),
    theirs.filter((cell) => !theirOlds.has(cell)),
    true,
  );
  const ourRows = ours.map((cell): Row => ({ base: ourOlds.get(cell), ours: cell }));
  const byFirstVersion = new Map(ourRows.map((row) => [row.base ?? row.ours, row]));
  const theirRows = theirs.map((cell): Row => {
    const old = theirOlds.get(cell);
    return Object.assign(byFirstVersion.get(old ?? addedByBoth.get(cell)) ?? { base: old }, { theirs: cell });
  });

  const [movedByUs, movedByThem] = [movedIn(ourRows, base), movedIn(theirRows, base)];
  const rows = ourRows.filter((row) => movedByUs.has(row) || !movedByThem.has(row));
  const placed = new Set(rows);
  let anchor: Row | undefined;
  for (const row of theirRows) {
    if (!placed.has(row)) rows.splice(anchor ? rows.indexOf(anchor) + 1 : 0, 0, row);
    if (!movedByUs.has(row)) anchor = row;
  }
  return rows;
}

function movedIn(rows: readonly Row[], base: readonly Cell[]): Set<Row> {
  const places = new Map<Cell | undefined, number>(base.map((cell, at) => [cell, at]));
  const old = rows.filter((row) => row.base);
  const order = old.map((row) => places.get(row.base) ?? 0);
  const { edits } = diffLines(order.toSorted((a, b) => a - b).map(String), order.map(String));
  return new Set(
    edits.flatMap(({ afterStart, afterCount }) => old.slice(afterStart, afterStart + afterCount)),
  );
}
