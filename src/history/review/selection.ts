// Some turns' changes to a file, without the others: what they stand on, and what a commit of them holds.
import { isDeepStrictEqual } from "node:util";
import type { LineEdit } from "../../model/diff-results";
import {
  blocksOf,
  fileOf,
  hasChosen,
  isKept,
  isMadeBy,
  isPending,
  isWhole,
  marksOf,
  modeOf,
  PARTS,
  type Choice,
  type Line,
  type Weave,
  type WovenFile,
} from "./weave";

/** A change stands on the lines that it removed, on those that it was put in the middle of, and on the file itself. */
export function foundationsOf(weave: Weave, isChosen: Choice): Line[] {
  const found: Line[] = [];
  const isOthers = (line: Line | undefined, order: number): line is Line =>
    !!line?.added && line.added.order < order && !isChosen(line, line.added);
  for (const part of PARTS) {
    const lines = weave[part].filter(({ isGone }) => !isGone);
    for (const { start, end } of blocksOf(lines)) {
      const block = lines.slice(start, end);
      for (const line of block)
        if (line.removed && isChosen(line, line.removed) && isOthers(line, line.removed.order))
          found.push(line);
      const orders = block.flatMap((line) =>
        line.added && isChosen(line, line.added) ? line.added.order : [],
      );
      for (const order of new Set(orders)) {
        // The block as it was when that change had been made.
        const then = block.filter(
          ({ added, removed }) => (added?.order ?? 0) <= order && (removed?.order ?? Infinity) > order,
        );
        let above: Line | undefined;
        for (const [at, line] of then.entries()) {
          const isOwn = line.added?.order === order && isChosen(line, line.added);
          const below = then[at + 1];
          if (!isOwn) above = line;
          else if (
            isOthers(above, order) &&
            isOthers(below, order) &&
            above.added?.turn === below.added?.turn
          )
            found.push(above);
        }
      }
    }
  }
  const [creation] = weave.name.filter(({ added }) => added);
  const isMade = weave.name.every(({ added }) => added);
  const touches = PARTS.some((part) => weave[part].some((line) => hasChosen(line, isChosen)));
  if (
    isMade &&
    touches &&
    creation?.added &&
    !weave.name.some((line) => line.added && isChosen(line, line.added))
  )
    found.push(creation);
  return found;
}

/** What has been kept. A line that the user had rewritten inside a hunk when they kept it goes with that hunk. */
export function keptIn(weave: Weave): Choice {
  const seenTo = new Set<Line>();
  const isChosen: Choice = (line, { state }) =>
    state === "kept" || (state === "rewritten" && seenTo.has(line));
  for (const { start, end } of blocksOf(weave.body)) {
    const block = weave.body.slice(start, end);
    const left = block.filter(({ isGone }) => !isGone);
    if (!left.some((line) => hasChosen(line, isKept)) || left.some((line) => hasChosen(line, isPending)))
      continue;
    let isOverKept = false;
    for (const line of block) {
      if (line.added?.state !== "rewritten") isOverKept = !!line.isGone && hasChosen(line, isKept);
      if (!isOverKept) seenTo.add(line);
    }
  }
  // A new file is in the commit if any of its lines is.
  if (weave.body.some((line) => hasChosen(line, isChosen)))
    for (const line of [...weave.name, ...weave.mode]) seenTo.add(line);
  return isChosen;
}

/** The turns' own changes, and not what the user has made of them. */
export function madeBy(weave: Weave, turns: ReadonlySet<string>): Choice {
  const body = new Set(weave.body);
  return (line, mark) =>
    turns.has(mark.turn) && !(mark === line.added && mark.state === "rewritten" && body.has(line));
}

/** The same choice, with the user's version of each of those turns' lines that they have rewritten. */
export function withRewrites({ body }: Weave, isChosen: Choice, turns: ReadonlySet<string>): Choice {
  const replaced = new Set<Line>();
  let isAnswered = false;
  for (const line of body.toReversed()) {
    if (!line.isGone) isAnswered = line.added?.state === "rewritten" && turns.has(line.added.turn);
    else if (isAnswered) replaced.add(line);
  }
  return (line, mark) =>
    mark.state === "rewritten" ? turns.has(mark.turn) : !replaced.has(line) && isChosen(line, mark);
}

/** Whether the user has typed over some lines of those turns, and the choice lacks what they typed. */
export function leavesOutRewrites({ body }: Weave, isChosen: Choice, turns: ReadonlySet<string>): boolean {
  return blocksOf(body).some(({ start, end }) => {
    const block = body.slice(start, end);
    const typed = block.filter(({ added }) => added?.state === "rewritten" && turns.has(added.turn));
    if (typed.length > 0) return typed.some((line) => line.added && !isChosen(line, line.added));
    // What was typed over an agent's lines and the user's own at once has no mark.
    return block.some(({ isGone }) => isGone) && block.some((line) => hasChosen(line, isChosen));
  });
}

export function turnsIn(weave: Weave, isChosen: Choice): string[] {
  const marks = PARTS.flatMap((part) =>
    weave[part].flatMap((line) => marksOf(line).filter((mark) => isChosen(line, mark))),
  );
  return [...new Set(marks.map(({ turn }) => turn))];
}

/** Kept changes may cancel out, as when one turn has taken back another's. */
export function hasEffect({ before, after }: Selected): boolean {
  const [older, newer] = [before, after].map((file) =>
    !file || Buffer.isBuffer(file.content) ? file : { ...file, content: file.content.hash },
  );
  return !isDeepStrictEqual(older, newer);
}

export interface Selected {
  before: WovenFile | null;
  after: WovenFile | null;
  edits: LineEdit[] | null;
}

/** The file without any agent's change, and with the chosen ones. */
export function selected(weave: Weave, isChosen: Choice): Selected {
  const wasThere = weave.name.some(({ added }) => !added);
  const mode = new Set(weave.mode);
  // What the user has added to an agent's new file is still the user's.
  const isBefore = (line: Line): boolean => !line.added && (wasThere || mode.has(line));
  const isAfter = (line: Line): boolean => (!!line.added || isBefore(line)) && isMadeBy(line, isChosen);
  const before = wasThere ? fileOf(weave, isBefore) : null;
  const after = weave.name.some(isAfter) ? fileOf(weave, isAfter) : null;
  const isByLine =
    !weave.body.some((line) => isWhole(line) && (isBefore(line) || isAfter(line))) &&
    weave.mode.every((line) => modeOf(line).kind === "file");
  if (!before || !after || !isByLine) return { before, after, edits: null };

  const edits: LineEdit[] = [];
  const position = { beforeStart: 0, afterStart: 0 };
  let open: LineEdit | undefined;
  for (const line of weave.body) {
    const [was, is] = [Number(isBefore(line)), Number(isAfter(line))];
    if (was !== is) {
      if (!open) edits.push((open = { ...position, beforeCount: 0, afterCount: 0 }));
      open.beforeCount += was;
      open.afterCount += is;
    } else if (was) open = undefined;
    position.beforeStart += was;
    position.afterStart += is;
  }
  return { before, after, edits };
}
