import assert from "node:assert/strict";
import { captures } from "./pages";

export interface Mention {
  path: string;
  text: string;
}

export function mentionsOf(pattern: RegExp, texts: Mention[]): Mention[] {
  return texts.flatMap(({ path, text }) => captures(text, pattern).map((found) => ({ path, text: found })));
}

/** Fails with every mention that is wrong, and when there is none to check. */
export function assertAll(mentions: Mention[], isRight: (text: string) => boolean) {
  assert.notEqual(mentions.length, 0, "Nothing was found to check.");
  const wrong = mentions.filter(({ text }) => !isRight(text)).map(({ path, text }) => `${path}: ${text}`);
  assert.deepEqual([...new Set(wrong)], []);
}
