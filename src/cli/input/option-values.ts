import { InvalidArgumentError } from "commander";

/** Made only when needed, since the first use of `Intl` takes a tenth of a command's time. */
function either(words: readonly string[]): string {
  return new Intl.ListFormat("en", { type: "disjunction" }).format(words);
}

/** A parser for an option that takes one of some words, in any letter case. */
export function oneOf<Word extends string>(words: readonly Word[]): (given: string) => Word {
  return (given) => {
    const word = words.find((candidate) => candidate === given.trim().toLowerCase());
    if (word === undefined) throw new InvalidArgumentError(`Use ${either(words)}.`);
    return word;
  };
}

/** The same, for an option that may be repeated or given a list with commas. */
export function someOf<Word extends string>(
  words: readonly Word[],
): (given: string, earlier?: Word[]) => Word[] {
  return (given, earlier = []) => [...earlier, ...given.split(",").map(oneOf(words))];
}

export function repeated(given: string, earlier: string[] = []): string[] {
  return [...earlier, given];
}

export function positiveInteger(given: string): number {
  if (!/^0*[1-9]\d{0,14}$/.test(given)) throw new InvalidArgumentError("Use a whole number from 1 up.");
  return Number(given);
}

export interface LineRange {
  first: number;
  last: number;
}

export function lineRange(typed: string): LineRange {
  const [, first, last = first] = /^([1-9]\d{0,8})(?:[-,:]([1-9]\d{0,8}))?$/.exec(typed.trim()) ?? [];
  if (first === undefined)
    throw new InvalidArgumentError("Give a line or a range of lines, such as 12 or 12-30.");
  return { first: Number(first), last: Number(last) };
}
