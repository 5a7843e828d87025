// Combines a line's syntax colours and word marks into the pieces that are drawn.
import type { DiffSide } from "./rows";
import { markWords, type Span } from "./word-marks";

export const MAX_LINE_LENGTH = 5000;
const LEAD_IN = 200;

export interface Token {
  text: string;
  /** The CSS classes that colour it, such as `hljs-keyword`, or "". */
  scope: string;
}

export interface Piece extends Token {
  isMarked: boolean;
}

export interface LineParts {
  pieces: Piece[];
  /** Characters left out of a very long line. */
  cutBefore: number;
  cutAfter: number;
}

export function withoutEnding(line: string): string {
  return line.replace(/\r?\n$/, "");
}

export function endingOf(line: string): "CRLF" | "LF" | null {
  return line.endsWith("\r\n") ? "CRLF" : line.endsWith("\n") ? "LF" : null;
}

/** `tokens` spell the line. `partner` is its other version, without an ending, when it has one. */
export function lineParts(tokens: Token[], side: DiffSide, partner?: string): LineParts {
  const text = tokens.map((token) => token.text).join("");
  // A long line is shown from just before its first difference, or the change could be out of sight.
  const isLong = partner !== undefined && Math.max(text.length, partner.length) > MAX_LINE_LENGTH;
  const start = isLong ? Math.max(0, commonStart(text, partner) - LEAD_IN) : 0;
  const shown = (line: string): string => line.slice(start, start + MAX_LINE_LENGTH);
  const own = shown(text);
  const other = partner === undefined ? undefined : shown(partner);
  const marks =
    other === undefined ? [] : side === "before" ? markWords(own, other).before : markWords(other, own).after;
  return {
    pieces: split(own === text ? tokens : [{ text: own, scope: "" }], marks),
    cutBefore: start,
    cutAfter: text.length - start - own.length,
  };
}

function commonStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

function split(tokens: Token[], marks: Span[]): Piece[] {
  const edges = marks.flatMap(({ start, end }) => [start, end]);
  const pieces: Piece[] = [];
  let passed = 0;
  let offset = 0;
  for (const { text, scope } of tokens) {
    for (let rest = text; rest !== "";) {
      while ((edges[passed] ?? Infinity) <= offset) passed++;
      const length = Math.min(rest.length, (edges[passed] ?? Infinity) - offset);
      pieces.push({ text: rest.slice(0, length), scope, isMarked: passed % 2 === 1 });
      rest = rest.slice(length);
      offset += length;
    }
  }
  return pieces;
}
