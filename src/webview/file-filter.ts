import type { Change } from "../model/checkpoint";

/** The places of the changes whose path, old or new, holds every word, and none that starts with `!`. */
export function filterChanges(changes: readonly Change[], filter: string): number[] {
  const words = filter
    .toLowerCase()
    .split(/\s+/)
    .filter((word) => word !== "" && word !== "!");
  return changes.flatMap(({ path, from = "" }, index) => {
    const names = `${path} ${from}`.toLowerCase();
    const holds = (word: string): boolean =>
      word.startsWith("!") ? !names.includes(word.slice(1)) : names.includes(word);
    return words.every(holds) ? index : [];
  });
}
