import { diffArrays } from "diff";
import type { LineEdit } from "../model/diff-results";

export interface LineDiff {
  /** In order, never touching each other. */
  edits: LineEdit[];
  /** True when time ran out: the edits are still correct, but cover lines that did not change. */
  approximate: boolean;
}

const TIME_LIMIT_MS = 1000;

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

export function diffLines(before: string[], after: string[], timeLimitMs = TIME_LIMIT_MS): LineDiff {
  const diff = shortestDiff(before, after, timeLimitMs);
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

function shortestDiff(before: string[], after: string[], timeLimitMs: number): LineDiff {
  const span = differingSpan(before, after);
  const { beforeStart, beforeCount, afterStart, afterCount } = span;
  if (beforeCount === 0 && afterCount === 0) return { edits: [], approximate: false };
  if (beforeCount === 0 || afterCount === 0) return { edits: [span], approximate: false };

  const parts = diffArrays(
    before.slice(beforeStart, beforeStart + beforeCount),
    after.slice(afterStart, afterStart + afterCount),
    { timeout: timeLimitMs },
  );
  if (!parts) return { edits: [span], approximate: true };

  const edits: LineEdit[] = [];
  const position = { beforeStart, afterStart };
  let open: LineEdit | undefined;
  for (const { added, removed, count } of parts) {
    if (added || removed) {
      if (!open) edits.push((open = { ...position, beforeCount: 0, afterCount: 0 }));
      open[added ? "afterCount" : "beforeCount"] += count;
    } else {
      open = undefined;
    }
    if (!added) position.beforeStart += count;
    if (!removed) position.afterStart += count;
  }
  return { edits, approximate: false };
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

/** Lines of a file that are being followed back: for each line of one version, which of the asked lines it is. */
export interface Trace {
  lines: string[];
  /** From a line of `lines` to a line of the version that was asked about. Both count from 0. */
  open: Map<number, number>;
}

/** Follows the open lines into an older version. `written` are those that it does not have. */
export function traceInto(trace: Trace, older: string[]): { kept: Trace; written: Trace } {
  const [kept, written] = [new Map<number, number>(), new Map<number, number>()];
  const { edits } = diffLines(older, trace.lines);
  let [next, shift] = [0, 0];
  for (const [line, asked] of [...trace.open].sort(([a], [b]) => a - b)) {
    for (let edit = edits[next]; edit && edit.afterStart + edit.afterCount <= line; edit = edits[++next])
      shift += edit.beforeCount - edit.afterCount;
    if (line >= (edits[next]?.afterStart ?? Infinity)) written.set(line, asked);
    else kept.set(line + shift, asked);
  }
  return { kept: { lines: older, open: kept }, written: { lines: trace.lines, open: written } };
}

export function traceOfAll(lines: string[]): Trace {
  return { lines, open: new Map(lines.map((_, at) => [at, at])) };
}
