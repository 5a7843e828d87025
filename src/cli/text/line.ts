import { escapeControls } from "./escape";

const STYLE_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Style = keyof typeof STYLE_CODES;

export type Span = string | { style: Style; text: string };

/** One line of output, not yet escaped. Colour is kept apart from text, so that text can never supply it. */
export type Line = Span | Span[];

export function styled(style: Style, text: string): Span {
  return { style, text };
}

export function renderLine(line: Line, hasColour: boolean): string {
  return [line]
    .flat()
    .map((span) => {
      if (typeof span === "string") return escapeControls(span);
      const text = escapeControls(span.text);
      return hasColour ? `\x1b[${STYLE_CODES[span.style]}m${text}\x1b[0m` : text;
    })
    .join("");
}
