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
