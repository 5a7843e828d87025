// Tells an edit tool's change from what someone else changed in the same file since the last boundary.
import type { Replacement } from "../../model/agents";
import { mergeText, TAKING_BACK } from "./text-merge";

/**
 * `after` without the replacements, which is `before` if no one else wrote. It is `after` itself if they fit neither
 * version, since tools forgive small differences. `undefined` when the two changes cannot be parted.
 */
export function withoutReplacements(
  before: Buffer,
  after: Buffer,
  replacements: readonly Replacement[],
): Buffer | undefined {
  const expected = replaced(before, replacements);
  if (expected) {
    if (expected.equals(after) || replaced(before, replacements.map(withLineBreak))?.equals(after))
      return before;
    const merged = mergeText(expected, after, before, TAKING_BACK);
    return merged?.conflicts === 0 ? merged.bytes : merged ? undefined : after;
  }
  const rest = beforeReplacements(after, replacements);
  if (!rest) return after;
  const older = loosely(before);
  if (loosely(rest) === older) return before;
  // If the tool matched text that is spelt a little differently, `rest` was never in the file. Otherwise someone else
  // wrote the very text that it replaced.
  return replacements.every((each) => older.includes(loosely(each.old))) ? undefined : rest;
}

/** `undefined` unless each new text is in the file exactly once. */
export function beforeReplacements(after: Buffer, replacements: readonly Replacement[]): Buffer | undefined {
  return replaced(after, replacements.map((each) => ({ old: each.new, new: each.old })).reverse());
}

/** Claude Code removes the line break after a text that it replaces with nothing. */
function withLineBreak(each: Replacement): Replacement {
  return each.new === "" && !each.old.endsWith("\n") ? { ...each, old: `${each.old}\n` } : each;
}

/** Without the differences that tools forgive: white space, and the shape of quotes. */
function loosely(text: Buffer | string): string {
  return String(text).replace(/\s+/g, "").replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}

/** `undefined` if a text is missing, or is there twice when only one is meant. */
function replaced(bytes: Buffer, replacements: readonly Replacement[]): Buffer | undefined {
  let text = bytes.toString("latin1");
  const isCrlf = text.includes("\r\n");
  const asInFile = (part: string): string =>
    Buffer.from(isCrlf ? part.replace(/\r?\n/g, "\r\n") : part).toString("latin1");
  for (const each of replacements) {
    const around = each.old === "" ? [] : text.split(asInFile(each.old));
    if (around.length < 2 || (around.length > 2 && !each.all)) return undefined;
    text = around.join(asInFile(each.new));
  }
  return Buffer.from(text, "latin1");
}
