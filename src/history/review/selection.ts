// Some turns' changes to a file, without the others: what they stand on, and what a commit of them holds.
import { isDeepStrictEqual } from "node:util";
import type { LineEdit } from "../../model/diff-results";
import {
  blocksOf,
  fileOf,
  hasChosen,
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

/**
 * What has been kept. Where the user has rewritten a line of a change that is kept, theirs goes with it, or the
 * commit would have a hole there.
 */
export function keptIn(weave: Weave, keptTurns: ReadonlySet<string>): Choice {
  const seenTo = new Set<Line>();
  for (const part of PARTS)
    for (const { start, end } of blocksOf(weave[part])) {
      const block = weave[part].slice(start, end).filter(({ isGone }) => !isGone);
      if (!block.some((line) => hasChosen(line, isPending))) for (const line of block) seenTo.add(line);
    }
  return (line, { state, turn }) =>
    state === "kept" || (state === "rewritten" && keptTurns.has(turn) && seenTo.has(line));
}

/** The turns' own changes, and not what the user has made of them. */
export function madeBy(weave: Weave, turns: ReadonlySet<string>): Choice {
  const body = new Set(weave.body);
  return (line, mark) =>
    turns.has(mark.turn) && !(mark === line.added && mark.state === "rewritten" && body.has(line));
}

/** Whether the user has typed over some of the chosen changes, and a commit of those would lack what they typed. */
export function leavesOutRewrites({ body }: Weave, isChosen: Choice): boolean {
  return blocksOf(body).some(({ start, end }) => {
    const block = body.slice(start, end);
    return (
      block.some(({ isGone }) => isGone) &&
      block.some((line) => hasChosen(line, isChosen)) &&
      !block.some((line) => line.added?.state === "rewritten" && isChosen(line, line.added))
    );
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
