// One file with the agents' uncommitted changes woven in: the lines that they added and removed lie among the others,
// each marked with its turn. The file as it is, as it was reviewed and as it would be committed are all read from it.
import { MAX_DIFF_BYTES, MAX_DIFF_LINES } from "../../model/diff-results";
import type { ContentEntry, Hash } from "../../model/tree";
import { lineEndingsOf } from "../file-diff";
import { isBinary, splitLines } from "../line-diff";
import type { PlacedFile } from "../renames";

export interface Mark {
  turn: string;
  /** Of the agents' changes to this file, the first has 1. */
  order: number;
  /** `rewritten`: the user has put a line of their own in the place of the agent's, and so has seen to it. */
  state: "pending" | "kept" | "rewritten";
}

export interface Line {
  /** It stays the same while the line is followed through later changes. */
  id: number;
  /** With its ending, and one character for each byte. */
  text: string;
  /** A stored version that has the line. A line without an `index` stands for all of that version. */
  source?: { hash: Hash; size: number; index?: number };
  /** Set when the file's line endings were converted after this line had left it. */
  ending?: "\n" | "\r\n";
  added?: Mark;
  removed?: Mark;
  /** It was added in the place of the line before it. */
  replaces?: true;
  /** The user has typed over it. It stays for a commit of its turn, or of what was kept before that. */
  isGone?: true;
}

export const PARTS = ["name", "mode", "body"] as const;
export type Part = (typeof PARTS)[number];

/** The name and the mode are one line each, so that they are followed like the others. No file has no lines at all. */
export type Weave = Record<Part, readonly Line[]>;

/** Says whether a line's addition, or its removal, is meant. */
export type Choice = (line: Line, mark: Mark) => boolean;

export const NO_FILE: Weave = { name: [], mode: [], body: [] };
export const BYTE_ORDER_MARK = "\xef\xbb\xbf";

/** Room for the ids of the lines that one change brings. */
export const IDS_PER_CHANGE = 2 ** 24;

export function mapParts(weave: Weave, map: (lines: readonly Line[], part: Part) => readonly Line[]): Weave {
  return { name: map(weave.name, "name"), mode: map(weave.mode, "mode"), body: map(weave.body, "body") };
}

/** One version, with no marks. `read` is not called for a file that is too large to take by line. */
export function weaveOf(file: PlacedFile | null, read: () => Buffer, firstId: number): Weave {
  if (!file) return NO_FILE;
  const { kind, mode, hash, size } = file.entry;
  const bytes = size <= MAX_DIFF_BYTES ? read() : undefined;
  const texts = bytes && !isBinary(bytes) ? splitLines(bytes.toString("latin1")) : undefined;
  return {
    name: [{ id: firstId, text: file.path }],
    mode: [{ id: firstId + 1, text: `${kind} ${mode}` }],
    body:
      texts && texts.length <= MAX_DIFF_LINES
        ? texts.map((text, index) => ({ id: firstId + 2 + index, text, source: { hash, size, index } }))
        : [{ id: firstId + 2, text: wholeText(hash), source: { hash, size } }],
  };
}

/** The text of a line that stands for a whole version. It starts with a character above any byte, so no real line has it. */
export function wholeText(hash: Hash): string {
  return `\u0100${hash}`;
}

export function isWhole({ source }: Line): boolean {
  return source !== undefined && source.index === undefined;
}

export function modeOf({ text }: Line): Pick<ContentEntry, "kind" | "mode"> {
  const [kind, mode] = text.split(" ");
  return { kind: kind === "symlink" ? kind : "file", mode: Number(mode) };
}

/** It is in the folder's version. */
export function isShown({ removed, isGone }: Line): boolean {
  return !removed && !isGone;
}

export function isReviewed({ added, removed, isGone }: Line): boolean {
  return !isGone && added?.state !== "pending" && (!removed || removed.state === "pending");
}

export function marksOf({ added, removed }: Line): Mark[] {
  return added && removed ? [added, removed] : added ? [added] : removed ? [removed] : [];
}

/** Names a line's addition or its removal, so that it can be found in an earlier or a later weave. */
export function nameOf(line: Line, mark: Mark): string {
  return `${mark === line.added ? "+" : "-"}${line.id}`;
}

export const isPending: Choice = (_line, { state }) => state === "pending";

export const isKept: Choice = (_line, { state }) => state === "kept";

/** It is in the file that the chosen changes make, without any other agent's. */
export function isMadeBy(line: Line, isChosen: Choice): boolean {
  const { added, removed } = line;
  return (!added || isChosen(line, added)) && !(removed && isChosen(line, removed));
}

export function hasChosen(line: Line, isChosen: Choice): boolean {
  const { added, removed } = line;
  return (!!added && isChosen(line, added)) || (!!removed && isChosen(line, removed));
}

/** A blank line or a lone brace could belong anywhere, so it is no evidence of where a change is. */
export function hasWords({ text }: Line): boolean {
  return /[\w\x80-\u0100]/.test(text);
}

/** The text without what an editor or git may change on its own. */
export function wordsOf({ text }: Line): string {
  const start = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
  return text.slice(start, text.endsWith("\r\n") ? -2 : text.endsWith("\n") ? -1 : undefined);
}

export function withEnding(line: Line, ending: NonNullable<Line["ending"]>): Line {
  return { ...line, ending, text: line.text.replace(/\r?\n$/, ending) };
}

export function undone(lines: readonly Line[], isChosen: Choice): Line[] {
  return lines.flatMap((line) => {
    if (line.added && isChosen(line, line.added)) return [];
    return line.removed && isChosen(line, line.removed) ? { ...line, removed: undefined } : line;
  });
}

export function kept(lines: readonly Line[], isChosen: Choice): Line[] {
  return lines.map((line) => {
    if (line.isGone || !hasChosen(line, isChosen)) return line;
    const [added, removed] = [line.added, line.removed].map((mark) =>
      mark && isChosen(line, mark) ? { ...mark, state: "kept" as const } : mark,
    );
    return { ...line, added, removed };
  });
}

/** The chosen changes stay made, and are no longer anyone's. */
export function settled(lines: readonly Line[], isChosen: Choice): Line[] {
  return lines.flatMap((line) => {
    if (line.removed && isChosen(line, line.removed)) return [];
    if (!line.added || !isChosen(line, line.added)) return line;
    return line.isGone ? [] : { ...line, added: undefined, replaces: undefined };
  });
}

export interface Range {
  start: number;
  end: number;
}

/** The longest runs of lines that pass the test. */
export function runsOf(lines: readonly Line[], test: (line: Line) => boolean): Range[] {
  const runs: Range[] = [];
  for (const [at, line] of lines.entries()) {
    if (!test(line)) continue;
    const last = runs.at(-1);
    if (last?.end === at) last.end++;
    else runs.push({ start: at, end: at + 1 });
  }
  return runs;
}

/** The runs of lines that agents have touched. */
export function blocksOf(lines: readonly Line[]): Range[] {
  return runsOf(lines, ({ added, removed }) => !!(added ?? removed));
}

/** What some lines of a weave amount to. `content` is a stored version where that is not taken by line. */
export interface WovenFile extends Pick<ContentEntry, "kind" | "mode"> {
  path: string;
  content: Buffer | { hash: Hash; size: number };
}

/** Lines of the user's keep a file there although its creation is left out. */
export function fileOf(weave: Weave, includes: (line: Line) => boolean): WovenFile | null {
  const lines = weave.body.filter(includes);
  const [name, mode] = [weave.name, weave.mode].map(
    (part) => part.find(includes) ?? (lines.length > 0 ? part.at(-1) : undefined),
  );
  if (!name || !mode) return null;
  const whole = lines.find(isWhole)?.source;
  return {
    path: name.text,
    ...modeOf(mode),
    content: whole ?? Buffer.from(textsOf(lines).join(""), "latin1"),
  };
}

/** A line that was once the last, or the first, may be so no longer. */
export function textsOf(lines: readonly Line[]): string[] {
  let ending: string | undefined;
  return lines.map(({ text, source }, at) => {
    const isMovedMark = at > 0 && source?.index === 0 && text.startsWith(BYTE_ORDER_MARK);
    const own = isMovedMark ? text.slice(BYTE_ORDER_MARK.length) : text;
    if (own.endsWith("\n") || at === lines.length - 1) return own;
    return own + (ending ??= endingOf(lines) ?? "\n");
  });
}

/** `undefined` unless all of the lines that have an ending have the same. */
export function endingOf(lines: readonly Line[]): Line["ending"] {
  const endings = lineEndingsOf(lines.map(({ text }) => text.slice(-2)).join(""));
  return endings === "CRLF" ? "\r\n" : endings === "LF" ? "\n" : undefined;
}
