// Fits text that is already escaped into a terminal's columns.
import type * as StringWidth from "string-width";

/** A command counts as one word, since a line break inside it would spoil a paste. */
const WORD = / *(?:(?<=^|: )checkpoint .*|[^ `]*`[^`]*`[^ ]*|[^ ]+)/g;

export function widthOf(text: string): number {
  // Loading the library takes 30 ms, which a command that prints only ASCII need not pay.
  if (/^[ -~]*$/.test(text)) return text.length;
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return (require("string-width") as typeof StringWidth).default(text);
}

export function cutTo(room: number, text: string): string {
  if (widthOf(text) <= room) return text;
  let [kept, width] = ["", 0];
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if ((width += widthOf(segment)) >= room) break;
    kept += segment;
  }
  return `${kept.trimEnd()}…`;
}

/** A word that is wider than a line is left for the terminal to fold. */
export function wrapTo(room: number, text: string): string[] {
  const lines: string[] = [];
  let line = "";
  for (const [word] of text.matchAll(WORD)) {
    if (line === "" || widthOf(line + word) <= room) line += word;
    else {
      lines.push(line);
      line = word.trimStart();
    }
  }
  return [...lines, line];
}
