// Tells a prompt that sets work from a reply. Only its place and its length count, so it works in any language.
import type { Prompt } from "./facts";

/** The first prompt answers nothing, so it sets the work unless it is one word, such as a greeting. */
const WORDS_OF_A_FIRST_GOAL = 2;
const WORDS_OF_A_LATER_GOAL = 7;

let segmenter: Intl.Segmenter | undefined;

export function goalAmong(prompts: readonly Prompt[]): Prompt | undefined {
  return prompts
    .filter(({ isOtherWork }) => !isOtherWork)
    .find(
      ({ text }, index) =>
        text !== null && hasWords(text, index === 0 ? WORDS_OF_A_FIRST_GOAL : WORDS_OF_A_LATER_GOAL),
    );
}

/** It could not set any work, even as the first prompt. */
export function isBare(text: string): boolean {
  return !hasWords(text, WORDS_OF_A_FIRST_GOAL);
}

/** It may make sense only with the message before it. */
export function isShort(text: string): boolean {
  return !hasWords(text, WORDS_OF_A_LATER_GOAL);
}

/** Not every language has spaces between its words. */
function hasWords(text: string, wanted: number): boolean {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  let count = 0;
  for (const { isWordLike } of segmenter.segment(text.slice(0, 1000)))
    if (isWordLike && ++count >= wanted) return true;
  return false;
}
