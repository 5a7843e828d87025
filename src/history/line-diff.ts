import { diffArrays } from "diff";
import type { LineEdit } from "../model/diff-results";

export interface LineDiff {
  /** In order, never touching each other. */
  edits: LineEdit[];
  /** True when the texts differ too much to compare fully: the edits are still correct, but cover lines that did not change. */
  approximate: boolean;
}

/**
 * The search for the shortest diff gives up after this many edits, and its work is their square. A limit in time would
 * let two processes find different hunks in the same texts.
 */
const MAX_EDITS = 1000;
/** The searches of one diff may together do the work of this many full ones. Later ones stop at `FEW_EDITS`. */
const [MAX_SEARCHES, FEW_EDITS] = [4, 30];

/** How much of a file decides whether it is binary. Git looks at the same amount. */
const BINARY_PROBE_BYTES = 8000;

export function isBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, BINARY_PROBE_BYTES).includes(0);
}

/** Each line keeps its ending, so joining them gives the text back. Only `\n` ends a line. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length;) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

export function diffLines(before: string[], after: string[], maxEdits = MAX_EDITS): LineDiff {
  const diff = shortestDiff(before, after, maxEdits);
  for (const [at, edit] of diff.edits.entries())
    slide(edit, diff.edits[at - 1], diff.edits[at + 1], before, after);
  return diff;
}

/**
 * Added or removed lines that end as the lines before them do can be shown in several places. This takes the last one
 * in which they end with a blank line, as a whole function or paragraph does, or else the last of all.
 */
function slide(
  edit: LineEdit,
  previous: LineEdit | undefined,
  next: LineEdit | undefined,
  before: string[],
  after: string[],
): void {
  if (edit.beforeCount > 0 && edit.afterCount > 0) return;
  const [lines, start] = edit.afterCount > 0 ? [after, edit.afterStart] : [before, edit.beforeStart];
  const end = start + edit.beforeCount + edit.afterCount;
  const above = edit.beforeStart - (previous ? previous.beforeStart + previous.beforeCount + 1 : 0);
  const below = (next ? next.beforeStart - 1 : before.length) - edit.beforeStart - edit.beforeCount;
  let [up, down] = [0, 0];
  while (-up < above && lines[start + up - 1] === lines[end + up - 1]) up--;
  while (down < below && lines[start + down] === lines[end + down]) down++;
  let shift = down;
  while (shift >= up && lines[end + shift - 1]?.trim() !== "") shift--;
  if (shift < up) shift = down;
  edit.beforeStart += shift;
  edit.afterStart += shift;
}

/** A line, and where it is in its text. */
interface Row {
  text: string;
  at: number;
}

/** Where a line that stays is before, and after. */
type Match = [before: number, after: number];

function shortestDiff(before: string[], after: string[], maxEdits: number): LineDiff {
  const span = differingSpan(before, after);
  const { beforeStart, beforeCount, afterStart, afterCount } = span;
  if (beforeCount === 0 && afterCount === 0) return { edits: [], approximate: false };
  if (beforeCount === 0 || afterCount === 0) return { edits: [span], approximate: false };

  const [beforeEnd, afterEnd] = [beforeStart + beforeCount, afterStart + afterCount];
  const rows = (lines: string[], start: number, end: number): Row[] =>
    lines.slice(start, end).map((text, at) => ({ text, at: start + at }));
  const [older, newer] = [rows(before, beforeStart, beforeEnd), rows(after, afterStart, afterEnd)];
  const { matches, approximate } = matchesOf(older, newer, maxEdits);

  const edits: LineEdit[] = [];
  let [from, to] = [beforeStart, afterStart];
  for (const [was, is] of [...matches, [beforeEnd, afterEnd] as const]) {
    if (was > from || is > to)
      edits.push({ beforeStart: from, beforeCount: was - from, afterStart: to, afterCount: is - to });
    [from, to] = [was + 1, is + 1];
  }
  return { edits, approximate };
}

/** The lines that the shortest diff leaves. `undefined` if that has more than `maxEdits` lines. */
function search(older: Row[], newer: Row[], maxEdits: number): Match[] | undefined {
  if (older.length === 0 || newer.length === 0) return [];
  const [was = [], is = []] = [older, newer].map((rows) => rows.map(({ text }) => text));
  const parts = diffArrays(was, is, { maxEditLength: maxEdits });
  if (!parts) return undefined;
  const matches: Match[] = [];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of parts) {
    for (let at = 0; !added && !removed && at < count; at++)
      matches.push([older[from + at]?.at ?? 0, newer[to + at]?.at ?? 0]);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return matches;
}

/** Lines that only one text has do not count as edits. If there are too many, it cuts both at the lines that each has once. */
function matchesOf(older: Row[], newer: Row[], maxEdits: number): { matches: Match[]; approximate: boolean } {
  let work = MAX_SEARCHES * maxEdits ** 2;
  const searchShared = (some: Row[], others: Row[]): Match[] | undefined => {
    const [was, is] = [sharedWith(others, some), sharedWith(some, others)];
    const limit = work > 0 ? maxEdits : Math.min(maxEdits, FEW_EDITS);
    const found = search(was, is, limit);
    work -= (found ? was.length + is.length - 2 * found.length : limit) ** 2;
    return found;
  };
  const whole = searchShared(older, newer);
  if (whole) return { matches: whole, approximate: false };

  const parts: Match[][] = [];
  let [from, to, approximate] = [0, 0, false];
  for (const [was, is] of [...uniqueMatches(older, newer), [older.length, newer.length] as const]) {
    const found = searchShared(older.slice(from, was), newer.slice(to, is));
    approximate ||= !found;
    const [first, second] = [older[was], newer[is]];
    parts.push(found ?? [], first && second ? [[first.at, second.at]] : []);
    [from, to] = [was + 1, is + 1];
  }
  return { matches: parts.flat(), approximate };
}

function sharedWith(others: Row[], rows: Row[]): Row[] {
  const texts = new Set(others.map(({ text }) => text));
  return rows.filter(({ text }) => texts.has(text));
}

/** Of the lines that each side has once, the most that are in the same order in both. As indexes into the two lists. */
function uniqueMatches(older: Row[], newer: Row[]): Match[] {
  const [was, is] = [placesOfUnique(older), placesOfUnique(newer)];
  type Chain = { match: Match; before: Chain | undefined };
  // For each length, the chain that ends earliest in `newer`.
  const chains: Chain[] = [];
  for (const [text, from] of was) {
    const to = is.get(text);
    if (from === undefined || to === undefined) continue;
    let [low, high] = [0, chains.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((chains[middle]?.match[1] ?? 0) < to) low = middle + 1;
      else high = middle;
    }
    chains[low] = { match: [from, to], before: chains[low - 1] };
  }
  const matches: Match[] = [];
  for (let chain = chains.at(-1); chain; chain = chain.before) matches.push(chain.match);
  return matches.reverse();
}

/** A line that is there twice has no place. */
function placesOfUnique(rows: Row[]): Map<string, number | undefined> {
  const places = new Map<string, number | undefined>();
  for (const [at, { text }] of rows.entries()) places.set(text, places.has(text) ? undefined : at);
  return places;
}

/** Everything between the first line that differs and the last. */
function differingSpan(before: string[], after: string[]): LineEdit {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return {
    beforeStart: head,
    beforeCount: before.length - head - tail,
    afterStart: head,
    afterCount: after.length - head - tail,
  };
}
