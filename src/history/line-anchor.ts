// Finds a line again after its file has changed, from its own text and a few lines on either side.

const NEIGHBOURS = 4;
const MAX_CHARACTERS = 200;
/** A brace or a blank line is everywhere, so it counts for less than a line with a word in it. */
const [WORDED, PLAIN] = [4, 1];
/** A line's own text counts this many times as much as a neighbour's. */
const OWN_WEIGHT = 3;

export interface LineAnchor {
  /** Counts from 0. */
  index: number;
  text: string;
  /** Both begin with the nearest line. */
  above: string[];
  below: string[];
}

export function anchorAt(lines: readonly string[], index: number): LineAnchor {
  const above = lines.slice(Math.max(0, index - NEIGHBOURS), index).reverse();
  const below = lines.slice(index + 1, index + 1 + NEIGHBOURS);
  return { index, text: keyOf(lines[index] ?? ""), above: above.map(keyOf), below: below.map(keyOf) };
}

/** The best match, and of equals the nearest. A line that was rewritten or removed is placed by its neighbours. */
export function findAnchor(lines: readonly string[], anchor: LineAnchor): { index: number; isSame: boolean } {
  const keys = lines.map(keyOf);
  const worth = (key: string): number => (/[\p{L}\p{N}]/u.test(key) ? WORDED : PLAIN);
  const own = worth(anchor.text) * OWN_WEIGHT;
  const scoreOf = (neighbours: string[], at: number, step: number): number =>
    neighbours.reduce((sum, key, away) => sum + (keys[at + step * (away + 1)] === key ? worth(key) : 0), 0);

  let best = { index: Math.max(0, Math.min(anchor.index, keys.length - 1)), score: 0 };
  for (const [index, key] of keys.entries()) {
    const [above, below] = [scoreOf(anchor.above, index, -1), scoreOf(anchor.below, index, 1)];
    // A line that was put in beside it has the neighbours of one side too, and must not outweigh the line itself.
    const score = key === anchor.text ? own + above + below : (above + below) / 2;
    const isNearer = Math.abs(index - anchor.index) < Math.abs(best.index - anchor.index);
    if (score > best.score || (score === best.score && isNearer)) best = { index, score };
  }
  return { index: best.index, isSame: keys[best.index] === anchor.text };
}

/** Without the indentation, which a formatter may change. */
function keyOf(line: string): string {
  const text = line.trim();
  if (text.length <= MAX_CHARACTERS) return text;
  return `${text.slice(0, MAX_CHARACTERS).replace(/[\ud800-\udbff]$/, "")}…`;
}
