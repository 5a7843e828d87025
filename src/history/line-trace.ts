import { diffLines } from "./line-diff";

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
