// Makes some edits in another version of the file than the one that they were made in.
import type { LineEdit } from "../../model/diff-results";
import { lineEndingsOf } from "../file-diff";
import { diffLines, splitLines } from "../line-diff";

export interface EditedText {
  before: Uint8Array;
  after: Uint8Array;
  /** Without them, they are worked out. */
  edits: readonly LineEdit[] | null;
}

/** Lines of `before`, from `start` up to `end`, and what replaces them. */
interface Splice {
  start: number;
  end: number;
  lines: string[];
}

/**
 * Gives `target` with the edits. Where `before` differs from `target`, those are the user's own lines, and they stay
 * out. An edit that replaces all of such a run is made, unless `mayReplace` is false. `undefined` if an edit cannot
 * be made without them. An edit that `target` has already is not made again.
 */
export function carryEdits(
  target: Buffer,
  change: EditedText,
  { mayReplace = true } = {},
): Buffer | undefined {
  if (target.equals(change.before) || target.equals(change.after)) return Buffer.from(change.after);
  // latin1 maps bytes to characters one to one, so any encoding comes through unchanged.
  const [targetText = "", beforeText = "", afterText = ""] = [target, change.before, change.after].map(
    (bytes) => Buffer.from(bytes).toString("latin1"),
  );
  const [base = [], before = [], after = []] = [targetText, beforeText, afterText].map(splitLines);
  const [wanted, found] = [targetText, beforeText].map(lineEndingsOf);
  const ending = (wanted ?? found) === "CRLF" ? "\r\n" : "\n";
  // Git gives a file the endings that a checkout would, and the folder's copy need not have those.
  const isConverted = (wanted === "LF" || wanted === "CRLF") && found !== null && found !== wanted;

  const all = splicesOf(change.edits ?? diffLines(before, after).edits, after).map((edit) =>
    withoutLastLine(edit, before),
  );
  const { lines, edits } = withoutThoseMade(base, before, all);
  const own = differences(lines, base).map((run, at, runs) =>
    slidClear(run, runs[at - 1]?.end ?? -1, lines, edits),
  );
  const replaced = new Set<Splice>();
  for (const edit of edits)
    for (const run of own) {
      const isAtSamePlace = [edit.end, run.start, run.end].every((at) => at === edit.start);
      if (!mayReplace && (isAtSamePlace || overlap(edit, run))) return undefined;
      if (!overlap(edit, run)) continue;
      if (!covers(edit, run)) return undefined;
      // Lines that the user deleted can stay if the edit only deletes those around them.
      if (run.start < run.end || edit.lines.length > 0) replaced.add(run);
    }

  // Lines come from `target` wherever no edit is, since they may differ from `before` in their endings.
  const result: string[][] = [];
  const incoming = (edit: Splice): string[] =>
    isConverted ? edit.lines.map((line) => line.replace(/\r?\n$/, ending)) : edit.lines;
  let [nextRun, nextEdit, inBase, editedUntil, ownUntil] = [0, 0, 0, 0, 0];
  for (let at = 0; at <= lines.length; at++) {
    const takeRun = (run: Splice): void => {
      if (!replaced.has(run)) result.push(base.slice(inBase, inBase + run.lines.length));
      [nextRun, inBase, ownUntil] = [nextRun + 1, inBase + run.lines.length, run.end];
    };
    const deleted = own[nextRun];
    if (deleted?.start === at && deleted.end === at) takeRun(deleted);
    for (let edit = edits[nextEdit]; edit?.start === at; edit = edits[++nextEdit]) {
      result.push(incoming(edit));
      editedUntil = edit.end;
    }
    for (let run = own[nextRun]; run?.start === at; run = own[nextRun]) takeRun(run);
    if (at < ownUntil) continue;
    if (at >= editedUntil) result.push(base.slice(inBase, inBase + 1));
    inBase++;
  }
  const text = result
    .flat()
    .map((line, at, { length }) => (line.endsWith("\n") || at === length - 1 ? line : line + ending));
  return Buffer.from(text.join(""), "latin1");
}

/** Whether nothing of the older text is left, other than blank lines. */
export function replacesAll(change: EditedText): boolean {
  const [before = [], after = []] = [change.before, change.after].map((bytes) =>
    splitLines(Buffer.from(bytes).toString("latin1")).map((line) => line.trim()),
  );
  const kept = new Set(after);
  return before.every((line) => line === "" || !kept.has(line));
}

const withoutEnding = (line: string): string => line.replace(/\r?\n$/, "");

/** Edits that touch become one, since together they may replace what neither does alone. */
function splicesOf(edits: readonly LineEdit[], after: string[]): Splice[] {
  const splices: Splice[] = [];
  for (const { beforeStart, beforeCount, afterStart, afterCount } of edits) {
    const last = splices.at(-1);
    const joined = last?.end === beforeStart ? splices.pop() : undefined;
    const lines = [...(joined?.lines ?? []), ...after.slice(afterStart, afterStart + afterCount)];
    splices.push({ start: joined?.start ?? beforeStart, end: beforeStart + beforeCount, lines });
  }
  return splices;
}

function differences(from: string[], to: string[]): Splice[] {
  return splicesOf(diffLines(from.map(withoutEnding), to.map(withoutEnding)).edits, to);
}

/** Adding to a file gives its last line an ending. That does not make the line a part of the edit. */
function withoutLastLine(edit: Splice, before: string[]): Splice {
  const [first = "", ...rest] = edit.lines;
  const isOnlyEnded =
    edit.end === edit.start + 1 && rest.length > 0 && withoutEnding(first) === before[edit.start];
  return isOnlyEnded ? { start: edit.end, end: edit.end, lines: rest } : edit;
}

/** `before` with the edits that `base` has too, and the other edits as they apply to that. */
function withoutThoseMade(
  base: string[],
  before: string[],
  all: Splice[],
): { lines: string[]; edits: Splice[] } {
  const sizeOf = (runs: Splice[]): number =>
    runs.reduce((sum, run) => sum + run.end - run.start + run.lines.length, 0);
  const own = differences(before, base);
  const onlyInBase = new Set(own.flatMap(({ lines }) => lines.map(withoutEnding)));
  const onlyInBefore = new Set(own.flatMap(({ start, end }) => before.slice(start, end).map(withoutEnding)));
  // Among equal lines a diff may put an edit in several places. So this asks whether it is a step on the way to `base`.
  const isMade = (edit: Splice): boolean => {
    const { start, end, lines } = edit;
    const old = before.slice(start, end);
    const parts = differences(old, lines);
    const isPossible = parts.every(
      (part) =>
        part.lines.every((line) => onlyInBase.has(withoutEnding(line))) &&
        old.slice(part.start, part.end).every((line) => onlyInBefore.has(withoutEnding(line))),
    );
    // Deleting the user's version of some lines deletes the version in `base`.
    const deletesMore =
      lines.length === 0 &&
      own.some((run) => run.lines.length > 0 && run.start < run.end && covers(edit, run));
    if (parts.length === 0 || !isPossible || deletesMore) return false;
    const edited = [...before.slice(0, start), ...lines, ...before.slice(end)];
    return sizeOf(differences(edited, base)) === sizeOf(own) - sizeOf(parts);
  };
  const [pieces, edits]: [string[][], Splice[]] = [[], []];
  let [done, shift] = [0, 0];
  for (const edit of all) {
    const { start, end, lines } = edit;
    if (isMade(edit)) {
      pieces.push(before.slice(done, start), lines);
      [done, shift] = [end, shift + lines.length - (end - start)];
    } else edits.push({ start: start + shift, end: end + shift, lines });
  }
  return { lines: [...pieces, before.slice(done)].flat(), edits };
}

/** A blank line at the end of what the user added may as well be the one before it, if that gets an edit clear. */
function slidClear(run: Splice, floor: number, lines: string[], edits: Splice[]): Splice {
  const isClear = (each: Splice): boolean =>
    edits.every((edit) => !overlap(edit, each) || covers(edit, each));
  if (run.lines.length > 0 || isClear(run)) return run;
  const isBlank = (at: number): boolean => /^\r?\n$/.test(lines[at] ?? "");
  for (
    let [start, end] = [run.start - 1, run.end - 1];
    start > floor && isBlank(start) && isBlank(end);
    start--, end--
  )
    if (isClear({ ...run, start, end })) return { ...run, start, end };
  return run;
}

/** Lines in common, or one's place strictly inside the other. */
function overlap(one: Splice, other: Splice): boolean {
  return one.start < other.end && other.start < one.end;
}

function covers(outer: Splice, inner: Splice): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}
