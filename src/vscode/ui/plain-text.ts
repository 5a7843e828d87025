import { clip } from "../../model/wording";

const ZERO_WIDTH_SPACE = "\u200b";

/**
 * Notifications and prompts turn `[text](command:id)` into a link, and quick picks and the status bar
 * turn `$(name)` into an icon. No escape works in all of them, so an invisible character breaks the syntax.
 */
export function plainText(text: string): string {
  return text.replace(/([$\]])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

export function capitalized(text: string): string {
  return text.replace(/^./, (letter) => letter.toUpperCase());
}

/** A label, a prompt or a name inside a sentence. */
export function quote(text: string): string {
  return `"${clip(text, 80)}"`;
}
