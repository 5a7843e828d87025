// Three-way merge of lines.
import { lineEndingsOf } from "../file-diff";
import { diffLines, isBinary, splitLines } from "../line-diff";

export const MAX_MERGE_BYTES = 16 * 1024 * 1024;

/** What conflict markers call the two sides. */
export interface SideNames {
  ours: string;
  theirs: string;
}

const DEFAULT_NAMES: SideNames = { ours: "current", theirs: "incoming" };

export interface MergeStyle {
  names?: SideNames;
  /** Changes that only touch do not conflict, as they would in git. For edits that were made one after the other. */
  mayTouch?: boolean;
  /** A conflict is still counted, and gets their lines in place of markers. */
  prefersTheirs?: boolean;
}

export const TAKING_BACK: MergeStyle = { mayTouch: true };

export interface MergedText {
  /** With markers, if there are conflicts. */
  bytes: Buffer;
  conflicts: number;
}

interface Region {
  side: number;
  start: number;
  end: number;
  lines: string[];
}

/** Applies both sides' changes to their common base. `undefined` when any of them is not text. */
export function mergeText(
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  { names, mayTouch = false, prefersTheirs = false }: MergeStyle = {},
): MergedText | undefined {
  if ([base, ours, theirs].some(isBinary)) return undefined;
  // latin1 maps bytes to characters one to one, so any encoding comes through unchanged.
  const texts = [base, ours, theirs].map((bytes) => bytes.toString("latin1"));
  const [was, here, there] = texts.map(lineEndingsOf);
  // A file that was converted as a whole would otherwise conflict on every line.
  const wasConverted =
    [was, here, there].every((each) => each !== "mixed") &&
    [was, here, there].includes("LF") &&
    [was, here, there].includes("CRLF");
  const [baseLines = [], ...sides] = texts.map((text) =>
    splitLines(wasConverted ? text.replaceAll("\r\n", "\n") : text),
  );
  const ending = !wasConverted && (here ?? there) === "CRLF" ? "\r\n" : "\n";

  let text = "";
  let done = 0;
  let conflicts = 0;
  const changed = sides.flatMap((lines, side) => changedRegions(baseLines, lines, side));
  for (const group of touchingGroups(changed).flatMap((each) => (mayTouch && partsOf(each)) || each)) {
    const { start, end, regions } = group;
    const [mine = [], other = []] = [0, 1].map((side) => linesOfSide(baseLines, group, side));
    text += baseLines.slice(done, start).join("");
    done = end;
    if (regions.every(({ side }) => side === 1)) text += other.join("");
    else if (regions.every(({ side }) => side === 0) || mine.join("") === other.join(""))
      text += mine.join("");
    else {
      conflicts++;
      text += prefersTheirs ? other.join("") : markedConflict(mine, other, names, ending, "latin1");
    }
  }
  text += baseLines.slice(done).join("");
  const keptEnding = here === was ? (there ?? here) : (here ?? there);
  if (wasConverted && keptEnding === "CRLF") text = text.replaceAll("\n", "\r\n");
  return { bytes: Buffer.from(text, "latin1"), conflicts };
}

// node-diff3 would do this too, but its diff's work has no limit, and a merge runs under the store's lock.
function changedRegions(base: string[], lines: string[], side: number): Region[] {
  return diffLines(base, lines).edits.map(({ beforeStart, beforeCount, afterStart, afterCount }) => ({
    side,
    start: beforeStart,
    end: beforeStart + beforeCount,
    lines: lines.slice(afterStart, afterStart + afterCount),
  }));
}

interface Group {
  start: number;
  end: number;
  regions: Region[];
}

function touchingGroups(regions: Region[]): Group[] {
  const groups: Group[] = [];
  for (const region of regions.sort((a, b) => a.start - b.start)) {
    const last = groups.at(-1);
    if (last && region.start <= last.end) {
      last.end = Math.max(last.end, region.end);
      last.regions.push(region);
    } else groups.push({ start: region.start, end: region.end, regions: [region] });
  }
  return groups;
}

/** Each region on its own, if they share no line and their order is plain. */
function partsOf({ regions }: Group): Group[] | undefined {
  const ordered = regions.toSorted((a, b) => a.start - b.start || a.end - b.end);
  const hasText = (line: string): boolean => /\w/.test(line);
  const distinct = ({ lines }: Region): number => new Set(lines.filter(hasText)).size;
  const isApart = ordered.every((region, at) => {
    const next = ordered[at + 1];
    if (!next) return true;
    const isOpenEnded = region.lines.at(-1)?.endsWith("\n") === false;
    // Lines that both sides add may be the same change, which must not be made twice.
    const isRepeated =
      new Set([...region.lines, ...next.lines].filter(hasText)).size < distinct(region) + distinct(next);
    return region.end <= next.start && region.start < next.end && !isOpenEnded && !isRepeated;
  });
  return isApart ? ordered.map((region) => ({ ...region, regions: [region] })) : undefined;
}

function linesOfSide(base: string[], { start, end, regions }: Group, side: number): string[] {
  const parts: string[][] = [];
  let done = start;
  for (const region of regions.filter((each) => each.side === side)) {
    parts.push(base.slice(done, region.start), region.lines);
    done = region.end;
  }
  return [...parts, base.slice(done, end)].flat();
}

/** Lines that the sides share at either end stay outside the markers. */
export function markedConflict(
  ours: string[],
  theirs: string[],
  names = DEFAULT_NAMES,
  ending = "\n",
  encoding: BufferEncoding = "utf8",
): string {
  const shorter = Math.min(ours.length, theirs.length);
  let head = 0;
  while (head < shorter && ours[head] === theirs[head]) head++;
  let tail = 0;
  while (tail < shorter - head && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const block = (lines: string[]): string => {
    const text = lines.slice(head, lines.length - tail).join("");
    return text === "" || text.endsWith("\n") ? text : text + ending;
  };
  const marker = (text: string): string =>
    Buffer.from(text.replace(/\p{Cc}/gu, " ")).toString(encoding) + ending;
  return [
    ours.slice(0, head).join(""),
    marker(`<<<<<<< ${names.ours}`),
    block(ours),
    marker("======="),
    block(theirs),
    marker(`>>>>>>> ${names.theirs}`),
    ours.slice(ours.length - tail).join(""),
  ].join("");
}
