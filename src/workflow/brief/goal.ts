// Tells a prompt that sets work from a reply. Only its place and its length count, so it works in any language.
import type { Prompt } from "./facts";

/** The first prompt answers nothing, so it sets the work unless it is one word, such as a greeting. */
const WORDS_OF_A_FIRST_GOAL = 2;
const WORDS_OF_A_LATER_GOAL = 7;

let segmenter: Intl.Segmenter | undefined;

export interface Goal {
  prompt: Prompt;
  /** The prompt that may be the real goal, if that one was short and changed no file, as "continue please" is. */
  next?: Prompt;
  /** The first prompt is not kept, so this one may be about a detail. */
  isLate: boolean;
}

export function goalAmong(prompts: readonly Prompt[]): Goal | undefined {
  const [first, ...later] = prompts.filter(({ isOtherWork }) => !isOtherWork);
  const isLong = ({ text }: Prompt): boolean => text !== null && !isShort(text);
  // Questions may come before the work, which was asked for by the last long prompt up to its first change.
  const untilWork = later.slice(0, later.findIndex(({ isOnlyTalk }) => !isOnlyTalk) + 1);
  const long = untilWork.findLast(isLong) ?? later.find(isLong);
  if (!first?.text || isBare(first.text)) return long && { prompt: long, isLate: !first?.text };
  return { prompt: first, next: first.isOnlyTalk && isShort(first.text) ? long : undefined, isLate: false };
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
