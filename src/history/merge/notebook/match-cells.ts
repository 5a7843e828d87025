// Finds the same cell in two versions of a notebook. Cells have ids only since format 4.5, and tools replace them.
import { diffLines } from "../../line-diff";
import { originsOf } from "../../line-trace";
import type { Cell } from "./document";

/** Beyond this, edited cells are matched only by their place. */
const MAX_COMPARISONS = 250_000;

/** For each cell of `newer` that `older` has, the cell there. With `isExact`, only an id or the same source counts. */
export function matchCells(older: readonly Cell[], newer: readonly Cell[], isExact = false): Map<Cell, Cell> {
  const matches = new Map<Cell, Cell>();
  const free = new Set(older);
  const match = (cell: Cell | undefined, old: Cell | undefined): void => {
    if (cell && old && !matches.has(cell) && free.delete(old)) matches.set(cell, old);
  };
  const unmatched = (): Cell[] => newer.filter((cell) => !matches.has(cell));
  const matchBy = (key: "id" | "source"): void => {
    const byKey = new Map([...free].reverse().map((old) => [old[key], old]));
    for (const cell of unmatched()) if (cell[key] !== undefined) match(cell, byKey.get(cell[key]));
  };

  const hasIds = [older, newer].every(hasLastingIds);
  if (hasIds) matchBy("id");
  // In order first, which tells cells with the same source apart.
  const [olds, news] = [[...free], unmatched()];
  const [was = [], is = []] = [olds, news].map((cells) => cells.map(({ source }) => source));
  for (const [at, old] of originsOf(is.keys(), diffLines(was, is).edits)) match(news[at], olds[old]);
  matchBy("source");
  if (isExact) return matches;

  if (free.size * unmatched().length <= MAX_COMPARISONS)
    for (const { cell, old } of similarPairs([...free], unmatched())) match(cell, old);
  // Where ids have lasted, a cell with a new one is new. Otherwise it may be a rewrite of the one that was in its place.
  if (hasIds && [...matches].some(([cell, old]) => cell.id === old.id)) return matches;
  const gaps = runsOf(older, (old) => (free.has(old) ? undefined : old));
  for (const [anchor, run] of runsOf(newer, (cell) => matches.get(cell))) {
    const gap = gaps.get(anchor);
    if (gap?.length === run.length) run.forEach((cell, at) => match(cell, gap[at]));
  }
  return matches;
}

/** nbstripout numbers the cells anew each time. */
function hasLastingIds(cells: readonly Cell[]): boolean {
  return cells.some(({ id }, at) => id !== undefined && id !== `"${at}"`);
}

/** Those with half of their words in common, the most alike first. */
function similarPairs(olds: Cell[], news: Cell[]): { cell: Cell; old: Cell }[] {
  const wordsOf = ({ source }: Cell): Set<string> => new Set(source.match(/[\p{L}\p{N}_]+/gu));
  const candidates = olds.map((old) => ({ old, words: wordsOf(old) }));
  return news
    .flatMap((cell) => {
      const own = [...wordsOf(cell)];
      return candidates.flatMap(({ old, words }) => {
        const score = (2 * own.filter((word) => words.has(word)).length) / (own.length + words.size);
        return score >= 0.5 ? { cell, old, score } : [];
      });
    })
    .sort((a, b) => b.score - a.score);
}

/** The runs of unmatched cells, by the older version's matched cell that each one follows. */
function runsOf(cells: readonly Cell[], matchOf: (cell: Cell) => Cell | undefined): Map<Cell | null, Cell[]> {
  let run: Cell[] = [];
  const runs = new Map<Cell | null, Cell[]>([[null, run]]);
  for (const cell of cells) {
    const anchor = matchOf(cell);
    if (anchor) runs.set(anchor, (run = []));
    else run.push(cell);
  }
  return runs;
}
