import { escapeControls } from "./escape";
import type { Advice } from "../../model/remedy";
import { withCommands, type Spell } from "../../model/wording/remedy-commands";
import { cutTo, widthOf, wrapTo } from "./width";

const STYLE_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
/** With less room than this, fitting would do more harm than the terminal's own folding. */
const LEAST_ROOM = 20;

export type Style = keyof typeof STYLE_CODES;

interface Piece {
  text: string;
  style?: Style;
  /** For the span that ends a line too long for the terminal. Unless this is set, it wraps under its own start. */
  overflow?: "cut" | "keep";
  /** In place of `text`, once it is known how to spell its commands. */
  advice?: Advice;
}

export type Span = string | Piece;

/** One line of output, not yet escaped. Colour is kept apart from text, so that text can never supply it. */
export type Line = Span | Span[];

export interface Screen {
  hasColour: boolean;
  /** Infinite for a file or a pipe. */
  columns: number;
  /** Adds any -C that a command needs. */
  spell?: Spell;
}

export function styled(style: Style, text: string): Span {
  return { style, text };
}

/** For a title in a list, where each row is worth one line. */
export function abridged(text: string): Span {
  return { text, overflow: "cut" };
}

/** For a file's own lines. */
export function verbatim(text: string, style?: Style): Span {
  return { text, style, overflow: "keep" };
}

export function advised(advice: Advice): Span {
  return { text: withCommands(advice), advice };
}

export function widthOfSpan(span: Span): number {
  return widthOf(escaped(span).text);
}

export function renderLine(line: Line, { hasColour, columns, spell }: Screen): string {
  const pieces = [line].flat().map((span) => escaped(span, spell));
  const last = pieces.pop();
  if (last) pieces.push(columns === Infinity ? last : { ...last, text: fit(pieces, last, columns) });
  return pieces
    .map(({ style, text }) => (hasColour && style ? `\x1b[${STYLE_CODES[style]}m${text}\x1b[0m` : text))
    .join("");
}

function escaped(span: Span, spell?: Spell): Piece {
  const piece = typeof span === "string" ? { text: span } : span;
  const text = piece.advice === undefined ? piece.text : withCommands(piece.advice, spell);
  return { ...piece, text: escapeControls(text) };
}

function fit(before: Piece[], { text, overflow }: Piece, columns: number): string {
  if (overflow === "keep") return text;
  const body = text.trimStart();
  const margin = text.slice(0, text.length - body.length);
  const start = widthOf(before.map((piece) => piece.text).join("") + margin);
  const room = columns - start;
  if (room < LEAST_ROOM) return text;
  return (
    margin + (overflow === "cut" ? cutTo(room, body) : wrapTo(room, body).join(`\n${" ".repeat(start)}`))
  );
}
