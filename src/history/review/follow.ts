// Carries a weave over to the file's next version.
import type { LineEdit } from "../../model/diff-results";
import { diffLines } from "../line-diff";
import { pendingRanges } from "./hunks";
import { takenBack, type Reading } from "./take-back";
import {
  blocksOf,
  endingOf,
  hasChosen,
  hasWords,
  IDS_PER_CHANGE,
  isReviewed,
  isShown,
  isWhole,
  mapParts,
  marksOf,
  modeOf,
  PARTS,
  runsOf,
  settled,
  undone,
  withEnding,
  wordsOf,
  type Line,
  type Mark,
  type Part,
  type Weave,
} from "./weave";

/** A `write` puts a stored version in place, as git and a restore do. It is no one's word on an agent's lines. */
export type Author = { kind: "agent"; turn: string } | { kind: "user" } | { kind: "write" };

/** How far on a removed line is looked for, to pair it with the line that took its place. */
const PAIRING_LINES = 20;

const EXACTLY: Reading = { keyOf: ({ text }) => text, noticesRewrites: true };

/** `next` has no marks. */
export function follow(weave: Weave, next: Weave, author: Author): Weave {
  if (author.kind !== "agent") return followOther(weave, next, author.kind === "user");
  let order = 0;
  for (const part of PARTS)
    for (const line of weave[part]) order = Math.max(order, line.added?.order ?? 0, line.removed?.order ?? 0);
  const mark: Mark = { turn: author.turn, order: order + 1, state: "pending" };
  return mapParts(weave, (lines, part) => followAgent(lines, next[part], mark, part));
}

function editsTo(lines: readonly Line[], next: readonly Line[], { keyOf }: Reading): LineEdit[] {
  return diffLines(lines.filter(isShown).map(keyOf), next.map(keyOf)).edits;
}

/** The lines of a weave from the first that an edit deletes to the last, and the lines that it inserts. */
type Replace = (replaced: Line[], inserted: Line[]) => Line[];

/** New lines go straight after the line before them, so that they never part a removal from what took its place. */
function edited(
  lines: readonly Line[],
  next: readonly Line[],
  edits: readonly LineEdit[],
  replace: Replace,
): Line[] {
  const result: Line[] = [];
  let [at, shown, matched] = [0, 0, 0];
  const copy = (line: Line): void => {
    const same = isShown(line) ? next[matched++] : undefined;
    result.push(same ? { ...line, text: same.text, source: same.source, ending: undefined } : line);
    if (same) shown++;
  };
  for (const { beforeStart, beforeCount, afterStart, afterCount } of edits) {
    for (let line = lines[at]; line; line = lines[++at]) {
      if (shown === beforeStart && (beforeCount === 0 || isShown(line))) break;
      copy(line);
    }
    const start = at;
    for (let line = lines[at]; line && shown < beforeStart + beforeCount; line = lines[++at])
      if (isShown(line)) shown++;
    matched = afterStart + afterCount;
    for (const line of replace(lines.slice(start, at), next.slice(afterStart, matched))) result.push(line);
  }
  lines.slice(at).forEach(copy);
  return result;
}

function followAgent(lines: readonly Line[], next: readonly Line[], mark: Mark, part: Part): Line[] {
  // A file that has gone still needs its name and its mode, for the lines that the user had put in it.
  const isOwn = (other: Mark | undefined): boolean =>
    part === "body" && other?.turn === mark.turn && other.state === "pending";
  const remove = (line: Line): Line[] =>
    !isShown(line) ? [line] : isOwn(line.added) ? [] : [{ ...line, removed: mark }];

  let edits = editsTo(lines, next, EXACTLY);
  const isTakenBack = takenBack(lines, next.map(EXACTLY.keyOf), edits, EXACTLY);
  let reversed = lines;
  if (lines.some((line) => hasChosen(line, isTakenBack))) {
    // To take back another turn's change is a change of its own, which can be kept, undone or committed.
    let id = (next.at(-1)?.id ?? 0) + IDS_PER_CHANGE / 2;
    reversed = lines.flatMap((line): Line[] => {
      if (line.added && isTakenBack(line, line.added)) return remove(line);
      if (!line.removed || !isTakenBack(line, line.removed)) return [line];
      const back = { ...line, removed: undefined };
      return isOwn(line.removed) ? [back] : [line, { ...back, id: id++, added: mark, replaces: true }];
    });
    edits = editsTo(reversed, next, EXACTLY);
  }

  return edited(reversed, next, edits, (replaced, inserted) => {
    const places = pairUp(replaced.filter(isShown), inserted);
    let done = 0;
    const upTo = (end: number): Line[] =>
      inserted.slice(done, (done = Math.max(done, end))).map((line) => ({ ...line, added: mark }));
    const woven = replaced.flatMap((line): Line[] => {
      const place = places.get(line);
      if (place === undefined || isOwn(line.added)) return remove(line);
      const [earlier, [heir]] = [upTo(place), upTo(place + 1)];
      return [...earlier, ...remove(line), ...(heir ? [{ ...heir, replaces: true as const }] : [])];
    });
    return [...woven, ...upTo(inserted.length)];
  });
}

/** For each removed line that was reworded, the index of its new form. */
function pairUp(removed: readonly Line[], inserted: readonly Line[]): Map<Line, number> {
  if (removed.length === inserted.length) return new Map(removed.map((line, at) => [line, at]));
  const places = new Map<Line, number>();
  const [older = [], newer = []] = [removed, inserted].map((lines) =>
    Math.min(removed.length, inserted.length) > 0 ? lines.map(({ text }) => new Set(text.match(/\w+/g))) : [],
  );
  let from = 0;
  for (const [at, words] of newer.entries()) {
    const isAlike = (other: Set<string>): boolean =>
      2 * [...words].filter((word) => other.has(word)).length > Math.max(words.size, other.size);
    const found = older.slice(from, from + PAIRING_LINES).findIndex(isAlike);
    const line = found < 0 ? undefined : removed[from + found];
    if (!line) continue;
    places.set(line, at);
    from += found + 1;
  }
  return places;
}

function followOther(weave: Weave, next: Weave, isUser: boolean): Weave {
  if (weave.name.length === 0) return next;
  const isBack = !weave.name.some(isShown);
  if (next.name.length === 0) return isBack ? weave : next;
  const isIndivisible = [weave, next].some(
    ({ mode, body }) => body.some(isWhole) || mode.some((line) => modeOf(line).kind === "symlink"),
  );
  const followed = mapParts(weave, (lines, part) => {
    const wanted = next[part];
    const reading = { keyOf: part === "body" ? wordsOf : EXACTLY.keyOf, noticesRewrites: isUser };
    let edits = editsTo(lines, wanted, reading);
    const isTakenBack = takenBack(lines, wanted.map(reading.keyOf), edits, reading);
    const rest = undone(lines, isTakenBack);
    if (lines.some((line) => hasChosen(line, isTakenBack))) edits = editsTo(rest, wanted, reading);
    if (isBack && wanted.length === 0) return [];
    if (edits.length > 0 && (isBack || part !== "body" || isIndivisible)) {
      // A file that an agent made is still that, under another name or with another mode.
      const isNew = part !== "body" && !isBack && rest.every(({ added }) => added);
      return isNew
        ? rest.map((line) => (isShown(line) ? { ...line, text: wanted[0]?.text ?? "" } : line))
        : wanted;
    }
    const converted = part === "body" ? withEndingsOf(rest, wanted) : rest;
    return isUser
      ? withoutTwins(lines, rewrite(converted, wanted, edits))
      : overwrite(converted, wanted, edits);
  });
  return withCreationSeenTo(followed);
}

/** A line that agents removed and put back is the user's to delete, and must not then wait as one that they removed. */
function withoutTwins(before: readonly Line[], after: Line[]): Line[] {
  const left = new Map(after.map((line) => [line.id, line]));
  const isHidden = ({ id }: Line): boolean => !isShown(left.get(id) ?? { id, text: "", isGone: true });
  const twins = new Set<number>();
  for (const { start, end } of pendingRanges(before)) {
    const lines = before.slice(start, end);
    const deleted = new Set(
      lines.filter((line) => isShown(line) && !isReviewed(line) && isHidden(line)).map(wordsOf),
    );
    for (const line of lines)
      if (
        isReviewed(line) &&
        left.get(line.id)?.removed?.state === "pending" &&
        hasWords(line) &&
        deleted.delete(wordsOf(line))
      )
        twins.add(line.id);
  }
  return after.filter(({ id }) => !twins.has(id));
}

/** Nothing waits in a new file whose lines are all the user's by now. */
function withCreationSeenTo(weave: Weave): Weave {
  const shown = weave.body.filter(isShown);
  const isNew = weave.name.every(({ added }) => added?.state === "pending");
  if (!isNew || shown.length === 0 || shown.some(({ added }) => added?.state === "pending")) return weave;
  const isAnyLeft = weave.body.some(({ added }) => added);
  return mapParts(weave, (lines, part) =>
    part === "body"
      ? lines
      : lines
          .filter(isShown)
          .map((line) => ({ ...line, added: isAnyLeft ? line.added && rewritten(line.added) : undefined })),
  );
}

function withEndingsOf(lines: Line[], next: readonly Line[]): Line[] {
  const [was, is] = [endingOf(lines.filter(isShown)), endingOf(next)];
  return was && is && was !== is ? lines.map((line) => withEnding(line, is)) : lines;
}

function rewritten(mark: Mark): Mark {
  return { ...mark, state: "rewritten" };
}

/** A block that a write has cut into is no longer the agent's change. */
function overwrite(lines: readonly Line[], next: readonly Line[], edits: readonly LineEdit[]): Line[] {
  const [deleted, touched] = [new Set<number>(), new Set<number>()];
  for (const { beforeStart, beforeCount } of edits)
    for (let at = beforeStart; at <= beforeStart + beforeCount; at++) {
      touched.add(at);
      if (at < beforeStart + beforeCount) deleted.add(at);
    }
  let shown = 0;
  const places = lines.map((line) => (isShown(line) ? shown++ : shown));
  const cut = new Set(
    blocksOf(lines).flatMap(({ start, end }) => {
      const block = lines.slice(start, end);
      const isCut = block.some(isShown)
        ? block.some((line, at) => isShown(line) && deleted.has(places[start + at] ?? -1))
        : touched.has(places[start] ?? -1);
      return isCut ? block : [];
    }),
  );
  const rest = settled(lines, (line) => cut.has(line));
  return edited(rest, next, edits, (replaced, inserted) => [
    ...replaced.filter((line) => !isShown(line)),
    ...inserted,
  ]);
}

/** The user's lines are never pending. Nor is the removal of a line whose successor the user has rewritten. */
function rewrite(lines: readonly Line[], next: readonly Line[], edits: readonly LineEdit[]): Line[] {
  const [typed, typedOver, seenTo] = [new Set<number>(), new Set<number>(), new Set<number>()];
  const woven = edited(lines, next, edits, (replaced, inserted) => {
    const deleted = replaced.filter(isShown);
    const last = deleted.at(-1)?.added;
    const isFix = last && deleted.every(({ added }) => added && added.state !== "kept");
    for (const { id } of inserted) typed.add(id);
    for (const { id } of inserted.length > 0 ? deleted : []) typedOver.add(id);
    return [
      ...replaced.flatMap((line): Line[] => {
        if (!isShown(line)) return [line];
        return line.added && line.added.state !== "rewritten" ? [{ ...line, isGone: true }] : [];
      }),
      ...inserted.map((line) => (isFix ? { ...line, added: rewritten(last) } : line)),
    ];
  });

  const retypedIds = new Set<number>();
  for (const { start, end } of runsOf(woven, (line) => typed.has(line.id) || marksOf(line).length > 0)) {
    const run = woven.slice(start, end);
    const stillWaits = run.some((line) => isShown(line) && line.added?.state === "pending");
    const isAllTypedOver = !stillWaits && run.some(({ id }) => typedOver.has(id));
    const retyped = new Set(run.filter((line) => typed.has(line.id) && hasWords(line)).map(wordsOf));
    for (const [at, line] of [...run.entries()].reverse()) {
      const heir = run[at + 1];
      const hasHeirGone = heir?.replaces && (typedOver.has(heir.id) || seenTo.has(heir.id));
      if (line.removed?.state !== "pending") continue;
      if (isAllTypedOver || hasHeirGone) seenTo.add(line.id);
      else if (retyped.delete(wordsOf(line))) retypedIds.add(line.id);
    }
  }
  return woven.flatMap((line) => {
    if (retypedIds.has(line.id)) return [];
    return line.removed && seenTo.has(line.id) ? { ...line, removed: rewritten(line.removed) } : line;
  });
}
