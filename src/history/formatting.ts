// Compares two versions of a text as a reader would who does not care how it is laid out. It knows no language: it
// overlooks what formatters commonly change, and nothing inside a string.
import type { LineEdit } from "../model/diff-results";
import { diffLines } from "./line-diff";

/** An edit that only moves line breaks has `origins`: for each newer line, the older line in which its text begins. */
export interface LayoutEdit extends LineEdit {
  origins?: number[];
}

/** A longer line is generated, and is compared as it is. */
const MAX_LINE = 2000;
/** How far past the last match the older text of a wrapped line is looked for. */
const REACH = 200;
const STRING = /"(?:\\.|[^"\\])*"|(?<![\p{L}\d])'(?:\\.|[^'\\])*'/u.source;
const SPACING = new RegExp(`(${STRING})|\\((\\w+)\\)(?=\\s*=>)|[\\s;]+|,(?=\\s*([)\\]}]|$))`, "gu");
const WRAPPING = new RegExp(`(${STRING})|[\\s;,()|]+`, "gu");
/** The quotes of a property's name, and brackets around all of a value. */
const OPTIONAL =
  /(?<=^\s*|[{,]\s*)(["'])([A-Za-z_$][\w$]*)\1(?=:)|(?<=(?:=|\breturn) )\(([^()"']+)\)(?=;?\s*$)/g;

/** Equal for lines that differ only in spaces, semicolons, kind of quotes, a trailing comma or brackets that change nothing. */
export function keyOfLine(line: string, overlooked = SPACING): string {
  if (line.length > MAX_LINE) return line;
  return line
    .replace(OPTIONAL, "$2$3")
    .replace(overlooked, (_all, string?: string, parameter?: unknown) =>
      string
        ? `"${string.slice(1, -1).replace(/\\(["'])/g, "$1")}"`
        : typeof parameter === "string"
          ? parameter
          : "",
    );
}

export function hasWords(line: string): boolean {
  return /[\p{L}\d]/u.test(line);
}

/** In order. A line in no edit is the same, or was only spaced or quoted otherwise. */
export function diffBeyondLayout(before: string[], after: string[]): LayoutEdit[] {
  const { edits: exact } = diffLines(before, after);
  if (exact.every(({ beforeCount }) => beforeCount === 0) || addedBy(exact) === 0) return exact;
  const removed = new Set(exact.flatMap((edit) => keysOf(olderOf(before, edit))));
  const isRespaced = exact.some((edit) => keysOf(newerOf(after, edit)).some((key) => removed.has(key)));
  const loose = isRespaced ? diffLines(keysOf(before), keysOf(after)).edits : exact;
  // The exact diff is the better judge of which brace is new.
  return runsOf(addedBy(loose) < addedBy(exact) ? loose : exact, after).flatMap(({ span, edits }) => {
    const wraps = wrapsIn(before, after, span);
    return wraps.length > 0 ? withEditsBetween(before, after, span, wraps) : edits;
  });
}

function keysOf(lines: string[], overlooked?: RegExp): string[] {
  return lines.map((line) => keyOfLine(line, overlooked));
}

function olderOf(before: string[], { beforeStart, beforeCount }: LineEdit): string[] {
  return before.slice(beforeStart, beforeStart + beforeCount);
}

function newerOf(after: string[], { afterStart, afterCount }: LineEdit): string[] {
  return after.slice(afterStart, afterStart + afterCount);
}

function addedBy(edits: LineEdit[]): number {
  return edits.reduce((sum, { afterCount }) => sum + afterCount, 0);
}

/** Edits with nothing but blank lines and brackets between them, which a diff may have paired wrongly. */
function runsOf(edits: LineEdit[], after: string[]): { span: LineEdit; edits: LineEdit[] }[] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const edit of edits) {
    const run = runs.at(-1);
    if (!run || after.slice(run.span.afterStart + run.span.afterCount, edit.afterStart).some(hasWords)) {
      runs.push({ span: { ...edit }, edits: [edit] });
      continue;
    }
    run.edits.push(edit);
    run.span.beforeCount = edit.beforeStart + edit.beforeCount - run.span.beforeStart;
    run.span.afterCount = edit.afterStart + edit.afterCount - run.span.afterStart;
  }
  return runs;
}

/** The parts of a changed span that have the same text as before, with line breaks in other places. */
function wrapsIn(before: string[], after: string[], span: LineEdit): LayoutEdit[] {
  if (span.beforeCount === 0 || span.afterCount === 0) return [];
  const [older, newer] = [keysOf(olderOf(before, span), WRAPPING), keysOf(newerOf(after, span), WRAPPING)];
  /** Skips the lines from `at` that have only closing brackets and commas. */
  const closesOff = (keys: string[], lines: string[], start: number, at: number): number => {
    while (keys[at] === "" && lines[start + at]?.trim()) at++;
    return at;
  };
  const wraps: LayoutEdit[] = [];
  for (let [reached, to] = [0, 0]; to < newer.length; to++) {
    for (let from = reached; newer[to] && from < Math.min(older.length, reached + REACH); from++) {
      const same = older[from] ? sameText(older, from, newer, to) : undefined;
      // Brackets alone are too common to be looked for further on.
      if (!same || (from > reached && !newer.slice(to, to + same.origins.length).some(hasWords))) continue;
      const { origins, end } = same;
      const beforeEnd = closesOff(older, before, span.beforeStart, end);
      const afterEnd = closesOff(newer, after, span.afterStart, to + origins.length);
      // Brackets and commas matter when no line break has moved.
      if (end - from === 1 && origins.length === 1 && beforeEnd - from === afterEnd - to) continue;
      while (to + origins.length < afterEnd) origins.push(beforeEnd - 1);
      wraps.push({
        ...{ beforeStart: span.beforeStart + from, beforeCount: beforeEnd - from },
        ...{ afterStart: span.afterStart + to, afterCount: origins.length },
        origins: origins.map((line) => span.beforeStart + line),
      });
      [reached, to] = [beforeEnd, afterEnd - 1];
      break;
    }
  }
  return wraps;
}

/** Reads both texts on from these lines, for as long as they agree, until both are at the end of a line. */
function sameText(
  older: string[],
  from: number,
  newer: string[],
  to: number,
): { origins: number[]; end: number } | undefined {
  const origins = [from];
  for (let [was, is] = [older[from], newer[to]]; was !== undefined && is !== undefined;) {
    if (was === is) return { origins, end: from + 1 };
    if (is.startsWith(was)) [is, was] = [is.slice(was.length), older[++from]];
    else if (was.startsWith(is)) [was, is] = [was.slice(is.length), newer[to + origins.push(from) - 1]];
    else break;
  }
  return undefined;
}

/** The wraps, and ordinary edits for the rest of the span. */
function withEditsBetween(
  before: string[],
  after: string[],
  span: LineEdit,
  wraps: LayoutEdit[],
): LayoutEdit[] {
  let [from, to] = [span.beforeStart, span.afterStart];
  const upTo = (beforeEnd: number, afterEnd: number): LineEdit[] =>
    diffLines(keysOf(before.slice(from, beforeEnd)), keysOf(after.slice(to, afterEnd))).edits.map((edit) => ({
      ...edit,
      beforeStart: from + edit.beforeStart,
      afterStart: to + edit.afterStart,
    }));
  const edits = wraps.flatMap((wrap) => {
    const between = upTo(wrap.beforeStart, wrap.afterStart);
    [from, to] = [wrap.beforeStart + wrap.beforeCount, wrap.afterStart + wrap.afterCount];
    return [...between, wrap];
  });
  return [...edits, ...upTo(span.beforeStart + span.beforeCount, span.afterStart + span.afterCount)];
}
