import type { LineEdit } from "../../model/diff-results";

/** Indexes of an old line and the new line that took its place. */
export interface LinePair {
  before: number | null;
  after: number | null;
}

const LOOK_AHEAD = 12;
const MIN_LIKENESS = 0.4;
const SAMPLE_LENGTH = 200;

/** Sets each line of an edit's shorter side beside the most alike line of the longer, keeping their order. */
export function pairLines(edit: LineEdit, beforeLines: string[], afterLines: string[]): LinePair[] {
  const old = { lines: beforeLines, next: edit.beforeStart, end: edit.beforeStart + edit.beforeCount };
  const now = { lines: afterLines, next: edit.afterStart, end: edit.afterStart + edit.afterCount };
  const [short, long] = edit.beforeCount <= edit.afterCount ? [old, now] : [now, old];
  const pairs: LinePair[] = [];
  const addAlone = (until: number): void => {
    while (long.next < until) {
      pairs.push(long === now ? { before: null, after: now.next++ } : { before: old.next++, after: null });
    }
  };
  while (short.next < short.end) {
    const spare = long.end - long.next - (short.end - short.next);
    const candidates = long.lines.slice(long.next, long.next + Math.min(spare, LOOK_AHEAD) + 1);
    if (spare > 0) addAlone(long.next + mostAlike(short.lines[short.next] ?? "", candidates));
    pairs.push({ before: old.next++, after: now.next++ });
  }
  addAlone(long.end);
  return pairs;
}

/** The first candidate, when none is much like the line. */
function mostAlike(line: string, candidates: string[]): number {
  const words = wordsOf(line);
  const scores = candidates.map((candidate) => {
    const others = wordsOf(candidate);
    const shared = [...others].filter((word) => words.has(word)).length;
    return (2 * shared) / (words.size + others.size || 1);
  });
  const best = Math.max(...scores);
  return best >= MIN_LIKENESS ? scores.indexOf(best) : 0;
}

function wordsOf(line: string): Set<string> {
  return new Set(line.slice(0, SAMPLE_LENGTH).match(/[\p{L}\p{N}_]+|\S/gu));
}
