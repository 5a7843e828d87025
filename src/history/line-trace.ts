// Follows some lines of a file from one version into an older one.
import type { LineEdit } from "../model/diff-results";
import { diffBeyondLayout, hasWords, type LayoutEdit } from "./formatting";

/** Lines with this many letters and digits do not match by chance. `git blame -C` has the same threshold. */
const DISTINCTIVE = 40;

export interface Trace {
  lines: string[];
  /** From a line of `lines` to the lines that it became in the version that was asked about. All count from 0. */
  open: Map<number, number[]>;
}

export interface Traced {
  kept: Trace;
  /** The open lines that the older version does not have. */
  written: Trace;
  edits: LayoutEdit[];
}

export function traceOfAll(lines: string[]): Trace {
  return { lines, open: new Map(lines.map((_, at) => [at, [at]])) };
}

export function addToTrace({ open }: Trace, line: number, asked: number[]): void {
  open.set(line, open.get(line)?.concat(asked) ?? asked);
}

export function traceInto(trace: Trace, older: string[]): Traced {
  const edits = older === trace.lines ? [] : diffBeyondLayout(older, trace.lines);
  return { ...split(trace, older, originsOf(trace.open.keys(), edits)), edits };
}

/**
 * The same, for a version that the lines need not have come from. A run of lines counts as found there only if it is all
 * of what was added, all of what one of `removals` took out, or distinctive: any version has a brace or a `return`.
 */
export function traceIfReturned(trace: Trace, older: string[], removals: readonly LineEdit[]): Traced {
  const edits = diffBeyondLayout(older, trace.lines);
  const runs: [line: number, origin: number][][] = [];
  for (const [line, origin] of originsOf(trace.open.keys(), edits)) {
    const [previous] = runs.at(-1)?.at(-1) ?? [];
    if (previous === line - 1) runs.at(-1)?.push([line, origin]);
    else runs.push([[line, origin]]);
  }
  const sure = runs.filter((run) => {
    const [[first = 0, from = 0] = [], [last = 0, to = 0] = []] = [run[0], run.at(-1)];
    const text = trace.lines.slice(first, last + 1).join("");
    const isAllRemoved = ({ beforeStart, beforeCount }: LineEdit): boolean =>
      beforeCount > 0 && from <= beforeStart && beforeStart + beforeCount - 1 <= to;
    if (!trace.open.has(first - 1) && !trace.open.has(last + 1)) return true;
    return (
      hasWords(text) &&
      (removals.some(isAllRemoved) || text.replace(/[^\p{L}\d]/gu, "").length >= DISTINCTIVE)
    );
  });
  return { ...split(trace, older, new Map(sure.flat())), edits };
}

/** The edits that wrote some of the lines, or removed others from between two of them. */
export function editsAmong({ open }: Trace, written: Trace, edits: readonly LayoutEdit[]): LineEdit[] {
  return edits.filter(({ afterStart, afterCount, origins }) =>
    afterCount === 0
      ? open.has(afterStart - 1) && open.has(afterStart)
      : !origins && Array.from({ length: afterCount }).some((_, at) => written.open.has(afterStart + at)),
  );
}

/** Opens the older lines that the edits replaced or removed. No asked line is one of them. */
export function addReplaced(older: Trace, edits: readonly LineEdit[]): void {
  for (const { beforeStart, beforeCount } of edits)
    for (let at = 0; at < beforeCount; at++) addToTrace(older, beforeStart + at, []);
}

/** Where each line is in the older version, if it is there. In order. */
export function originsOf(lines: Iterable<number>, edits: readonly LayoutEdit[]): Map<number, number> {
  const origins = new Map<number, number>();
  let [next, shift] = [0, 0];
  for (const line of [...lines].sort((a, b) => a - b)) {
    for (let edit = edits[next]; edit && edit.afterStart + edit.afterCount <= line; edit = edits[++next])
      shift += edit.beforeCount - edit.afterCount;
    const edit = edits[next];
    const origin = edit && line >= edit.afterStart ? edit.origins?.[line - edit.afterStart] : line + shift;
    if (origin !== undefined) origins.set(line, origin);
  }
  return origins;
}

function split(trace: Trace, older: string[], origins: Map<number, number>): Omit<Traced, "edits"> {
  const kept: Trace = { lines: older, open: new Map() };
  const written: Trace = { lines: trace.lines, open: new Map() };
  for (const [line, asked] of trace.open) {
    const origin = origins.get(line);
    addToTrace(origin === undefined ? written : kept, origin ?? line, asked);
  }
  return { kept, written };
}
