// Fits text that is already escaped into a terminal's columns.
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\p{Emoji_Presentation}\p{sc=Han}]/gu;
const ZERO_WIDTH = /[\p{Mn}\p{Cf}]/gu;
/** A command counts as one word, since a line break inside it would spoil a paste. */
const WORD = / *(?:(?<=^|: )checkpoint .*|[^ `]*`[^`]*`[^ ]*|[^ ]+)/g;

export function widthOf(text: string): number {
  return [...text.replace(ZERO_WIDTH, "").replace(WIDE, "  ")].length;
}

export function cutTo(room: number, text: string): string {
  if (widthOf(text) <= room) return text;
  let kept = "";
  for (const character of text) {
    if (widthOf(kept + character) >= room) break;
    kept += character;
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
