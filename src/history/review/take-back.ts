// Finds the agents' changes that a new version has taken back. A diff alone cannot: where lines repeat, it may remove
// a brace that was always there and leave the agent's, which would then wait for review on its own.
import { countEdited, type LineEdit } from "../../model/diff-results";
import { diffLines } from "../line-diff";
import { choicesByOrder, choiceThatGives } from "./exact-match";
import { pendingRanges } from "./hunks";
import {
  blocksOf,
  isPending,
  isShown,
  marksOf,
  nameOf,
  undone,
  type Choice,
  type Line,
  type Range,
} from "./weave";

/** Changes this near to each other are looked at together, since a diff may have placed either a little apart. */
const NEAR_LINES = 3;
/** Marks further than this from every edit are not looked at, however close they are to each other. */
const FAR_LINES = 50;
/** These bound the work for one stretch of the file. Past them, only an exact match is noticed. */
const [MAX_TRIES, MAX_CHANGED_LINES] = [60, 600];

export interface Reading {
  keyOf: (line: Line) => string;
  /** Other lines in the place of an addition make a change to it, and do not take it back. */
  noticesRewrites: boolean;
}

/** Gives the choice of those changes. Undoing them leaves the least to be explained. */
export function takenBack(
  lines: readonly Line[],
  next: readonly string[],
  edits: readonly LineEdit[],
  reading: Reading,
): Choice {
  const exactly = (some: readonly Line[], keys: readonly string[]): Choice | undefined =>
    choiceThatGives(
      some,
      keys,
      (block) => [isPending, ...choicesByOrder(block, "later")],
      (part, choice) => undone(part, choice).filter(isShown).map(reading.keyOf),
    );
  const near = stretches(lines, edits);
  const whole = near.length > 0 && exactly(lines, next);
  if (whole) return whole;
  const found = new Set<string>();
  for (const { woven, wanted } of near) {
    const [before, keys] = [lines.slice(woven.start, woven.end), next.slice(wanted.start, wanted.end)];
    const exact = exactly(before, keys);
    const choices = exact ? [exact] : nearest(before, keys, reading);
    for (const line of before)
      for (const mark of marksOf(line))
        if (choices.some((choice) => choice(line, mark))) found.add(nameOf(line, mark));
  }
  return (line, mark) => found.has(nameOf(line, mark));
}

/** The parts of the file in which edits lie near marks, in the weave and in the new version. */
function stretches(lines: readonly Line[], edits: readonly LineEdit[]): { woven: Range; wanted: Range }[] {
  const shownAt: number[] = [];
  const shownBefore = lines.map((line, at) => (isShown(line) ? shownAt.push(at) - 1 : shownAt.length));
  const edited = edits.map((edit) => ({
    start: edit.beforeStart,
    end: edit.beforeStart + edit.beforeCount,
    edit,
  }));
  let next = 0;
  const marked = blocksOf(lines).flatMap((block) => {
    const [start, end] = [shownBefore[block.start] ?? 0, shownBefore[block.end] ?? shownAt.length];
    while ((edited[next]?.end ?? Infinity) + FAR_LINES < start) next++;
    return (edited[next]?.start ?? Infinity) - FAR_LINES <= end ? { start, end, edit: undefined } : [];
  });
  const spans = [...edited, ...marked].sort((a, b) => a.start - b.start);

  const groups: (Range & { shift: number; growth: number; hasEdit: boolean; hasMark: boolean })[] = [];
  let shift = 0;
  for (const { start, end, edit } of spans) {
    let group = groups.at(-1);
    if (!group || start > group.end + NEAR_LINES)
      groups.push((group = { start, end, shift, growth: 0, hasEdit: false, hasMark: false }));
    const growth = edit ? edit.afterCount - edit.beforeCount : 0;
    group.end = Math.max(group.end, end);
    group.growth += growth;
    group[edit ? "hasEdit" : "hasMark"] = true;
    shift += growth;
  }
  return groups
    .filter(({ hasEdit, hasMark }) => hasEdit && hasMark)
    .map(({ start, end, shift, growth }) => ({
      woven: { start: (shownAt[start - 1] ?? -1) + 1, end: shownAt[end] ?? lines.length },
      wanted: { start: start + shift, end: end + shift + growth },
    }));
}

/** The changes whose undoing is on the shortest way to the new version, which has other changes too. */
function nearest(stretch: Line[], next: string[], { keyOf, noticesRewrites }: Reading): Choice[] {
  const chosen: Choice[] = [];
  const keysOf = (lines: Line[]): string[] => lines.filter(isShown).map(keyOf);
  const distance = (edits: LineEdit[]): number => {
    const { added, removed } = countEdited(edits);
    return added + removed;
  };
  const wanted = new Set(next);
  let [lines, keys, tries] = [stretch, keysOf(stretch), 0];
  let left = distance(diffLines(keys, next).edits);
  for (const { part, choice } of left > MAX_CHANGED_LINES ? [] : candidates(stretch)) {
    const returning = chosen
      .reduce(undone, part)
      .filter(
        (line) => line.removed && choice(line, line.removed) && !(line.added && choice(line, line.added)),
      );
    if (!returning.every((line) => wanted.has(keyOf(line)))) continue;
    if (left === 0 || tries++ >= MAX_TRIES) break;
    const without = undone(lines, choice);
    const withoutKeys = keysOf(without);
    const step = diffLines(keys, withoutKeys).edits;
    if (step.length === 0 || distance(step) > left) continue;
    const rest = diffLines(withoutKeys, next).edits;
    if (distance(step) + distance(rest) > left) continue;
    if (noticesRewrites && returning.length === 0 && step.every((edit) => isFilled(edit.afterStart, rest)))
      continue;
    [lines, keys, left] = [without, withoutKeys, distance(rest)];
    chosen.push(choice);
  }
  return chosen;
}

function isFilled(at: number, edits: readonly LineEdit[]): boolean {
  return edits.some(
    ({ beforeStart, beforeCount, afterCount }) => afterCount > 0 && beforeCount === 0 && beforeStart === at,
  );
}

interface Candidate {
  /** The choice is of these lines only. */
  part: Line[];
  choice: Choice;
}

/** What a review or a revert may have undone: each pending hunk, and then each turn's part of each block. */
function* candidates(lines: readonly Line[]): Generator<Candidate> {
  const within = ({ start, end }: Range, choice: Choice): Candidate => {
    const part = lines.slice(start, end);
    const ids = new Set(part.map(({ id }) => id));
    return { part, choice: (line, mark) => ids.has(line.id) && choice(line, mark) };
  };
  for (const range of pendingRanges(lines)) yield within(range, isPending);
  for (const block of blocksOf(lines))
    for (const choice of choicesByOrder(lines.slice(block.start, block.end), "later"))
      yield within(block, choice);
}
