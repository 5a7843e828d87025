// Carries a weave over a change that no agent made. Such a change never waits, and may end an agent's.
import type { LineEdit } from "../../model/diff-results";
import { pendingRanges } from "./hunks";
import { edited, editsTo, EXACTLY } from "./line-edits";
import { takenBack } from "./take-back";
import {
  blocksOf,
  endingOf,
  hasChosen,
  hasWords,
  isReviewed,
  isShown,
  isWhole,
  mapParts,
  marksOf,
  modeOf,
  runsOf,
  settled,
  undone,
  withEnding,
  wordsOf,
  type Line,
  type Mark,
  type Weave,
} from "./weave";

export function followOther(weave: Weave, next: Weave, isUser: boolean): Weave {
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

/** Follows the user's edits. Their lines never wait. If they rewrite an agent's line, the removal of the line that it replaced stops waiting too. */
function rewrite(lines: readonly Line[], next: readonly Line[], edits: readonly LineEdit[]): Line[] {
  const [typed, typedOver, seenTo] = [new Set<number>(), new Set<number>(), new Set<number>()];
  const woven = edited(lines, next, edits, (replaced, inserted) => {
    const deleted = replaced.filter(isShown);
    const last = deleted.at(-1)?.added;
    const isFix = last && deleted.every(({ added }) => added);
    for (const { id } of inserted) typed.add(id);
    for (const { id } of inserted.length > 0 ? deleted : []) typedOver.add(id);
    return [
      ...replaced.flatMap((line): Line[] => {
        if (!isShown(line)) return [line];
        const isTypedOver = inserted.length > 0 && line.added && line.added.state !== "rewritten";
        return isTypedOver ? [{ ...line, isGone: true }] : [];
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
