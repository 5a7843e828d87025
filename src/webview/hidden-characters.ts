// Control characters other than tab, and those that take no room or reorder the text around them.
const HIDDEN = /(?!\t)[\p{Cc}\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu;

/** Spells out characters that would hide a change, or make a name or a line read as something else. */
export function revealHidden(text: string): string {
  return text.replace(
    HIDDEN,
    (found) => `[U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}]`,
  );
}
