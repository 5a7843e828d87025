// Tells an edit tool's change from what someone else changed in the same file since the last boundary.
import { mergeText, TAKING_BACK } from "./text-merge";

export interface Replacement {
  old: string;
  new: string;
  all?: boolean;
}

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
    const merged = mergeText(expected, after, before, TAKING_BACK);
    return merged?.conflicts === 0 ? merged.bytes : merged ? undefined : after;
  }
  // Someone else wrote the very text that the tool replaced.
  const reversed = replacements.map((each) => ({ old: each.new, new: each.old })).reverse();
  return replaced(after, reversed) ?? after;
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
