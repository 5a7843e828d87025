// Carries a weave over to the file's next version.
import { followOther } from "./follow-others";
import { edited, editsTo, EXACTLY } from "./line-edits";
import { takenBack } from "./take-back";
import {
  hasChosen,
  IDS_PER_CHANGE,
  isShown,
  mapParts,
  PARTS,
  type Line,
  type Mark,
  type Part,
  type Weave,
} from "./weave";

/** A `write` puts a stored version in place, as git and a restore do. Unlike the user's edit, it never counts as rewriting an agent's line. */
export type Author = { kind: "agent"; turn: string } | { kind: "user" } | { kind: "write" };

/** How far on a removed line is looked for, to pair it with the line that took its place. */
const PAIRING_LINES = 20;

/** `next` has no marks. */
export function follow(weave: Weave, next: Weave, author: Author): Weave {
  if (author.kind !== "agent") return followOther(weave, next, author.kind === "user");
  let order = 0;
  for (const part of PARTS)
    for (const line of weave[part]) order = Math.max(order, line.added?.order ?? 0, line.removed?.order ?? 0);
  const mark: Mark = { turn: author.turn, order: order + 1, state: "pending" };
  return mapParts(weave, (lines, part) => followAgent(lines, next[part], mark, part));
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
