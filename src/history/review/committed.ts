// Which of the agents' changes to a file a git commit has taken, when it holds only some of what the folder does.
import { diffLines } from "../line-diff";
import { choicesByOrder, choiceThatGives } from "./exact-match";
import {
  blocksOf,
  hasWords,
  isKept,
  isMadeBy,
  mapParts,
  marksOf,
  modeOf,
  settled,
  wordsOf,
  type Choice,
  type Line,
  type Weave,
} from "./weave";

/** `older` and `newer` are the file in HEAD before and after it moved. They have no marks. */
export function withoutCommitted(weave: Weave, older: Weave, newer: Weave): Weave {
  return mapParts(weave, (lines, part) => {
    const keyOf = part === "mode" ? modeInGit : wordsOf;
    const [was = [], is = []] = [older, newer].map((each) => each[part].map(keyOf));
    const exact = choiceThatGives(
      lines,
      is,
      (block) => [isKept, ...choicesByOrder(block, "earlier")],
      (some, choice) => some.filter((line) => isMadeBy(line, choice)).map(keyOf),
    );
    if (exact) return settled(lines, exact);

    // The file also has work of the user's that is in only one of them.
    const [inWas, inIs] = [was, is].map((keys) => placesIn(lines.map(keyOf), keys));
    const isLandmark = (at: number): boolean => {
      const line = lines[at];
      return !line || (marksOf(line).length === 0 && hasWords(line) && !!inWas?.has(at) && !!inIs?.has(at));
    };
    const taken = new Map<Line, ReadonlySet<number>>();
    let around = { from: -1, to: -1, gained: new Map<string, number>(), held: new Set<string>() };
    for (const { start, end } of blocksOf(lines)) {
      if (start > around.to) {
        let [from, to] = [start - 1, end];
        while (!isLandmark(from)) from--;
        while (!isLandmark(to)) to++;
        const before = was.slice((inWas?.get(from) ?? -1) + 1, inWas?.get(to));
        const after = is.slice((inIs?.get(from) ?? -1) + 1, inIs?.get(to));
        around = { from, to, gained: difference(after, before), held: new Set(after) };
      }
      const block = lines.slice(start, end);
      const orders = ordersTaken(block, keyOf, around);
      for (const line of block) taken.set(line, orders);
    }
    return settled(lines, (line, { order }) => taken.get(line)?.has(order) ?? false);
  });
}

/** Git keeps only whether a file can be run. */
function modeInGit(line: Line): string {
  const { kind, mode } = modeOf(line);
  return kind === "file" && mode & 0o100 ? "executable" : kind;
}

/** For each of the weave's lines that the other version has, its place there. */
function placesIn(woven: string[], other: string[]): Map<number, number> {
  const places = new Map<number, number>();
  const end = { beforeStart: woven.length, beforeCount: 0, afterStart: other.length, afterCount: 0 };
  let [at, there] = [0, 0];
  for (const { beforeStart, beforeCount, afterStart, afterCount } of [
    ...diffLines(woven, other).edits,
    end,
  ]) {
    while (at < beforeStart) places.set(at++, there++);
    [at, there] = [beforeStart + beforeCount, afterStart + afterCount];
  }
  return places;
}

/** How many more of each line the first has. */
function difference(more: readonly string[], less: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of more) counts.set(key, (counts.get(key) ?? 0) + 1);
  for (const key of less) counts.set(key, (counts.get(key) ?? 0) - 1);
  return counts;
}

/** Tries all the changes up to each, since a later one may have replaced an earlier one's lines, and then each alone. */
function ordersTaken(
  block: readonly Line[],
  keyOf: (line: Line) => string,
  { gained, held }: { gained: Map<string, number>; held: ReadonlySet<string> },
): Set<number> {
  const taken = new Set<number>();
  const left = (): Line[] => settled(block, (_line, { order }) => taken.has(order));
  const isInCommit = (isChosen: Choice): boolean => {
    const [added = [], removed = []] = (["added", "removed"] as const).map((side) =>
      left().filter((line) => line[side] && isChosen(line, line[side]) && !line.isGone),
    );
    const net = [...difference(added.map(keyOf), removed.map(keyOf))].filter(([, count]) => count !== 0);
    const worded = net.filter(([text]) => hasWords({ id: 0, text }));
    const telling = worded.length > 0 ? worded : net;
    const isSeen = ([key, count]: [string, number]): boolean => (gained.get(key) ?? 0) / count >= 1;
    // A line that the user had not committed was never in HEAD, so its removal does not show.
    const isFound =
      telling.some(isSeen) && telling.every((each) => isSeen(each) || (each[1] < 0 && !held.has(each[0])));
    for (const [key, count] of isFound ? telling.filter(isSeen) : [])
      gained.set(key, (gained.get(key) ?? 0) - count);
    return isFound;
  };
  const orders = [...new Set(block.flatMap(marksOf).map(({ order }) => order))].sort((a, b) => b - a);
  const last = orders.find((each) => isInCommit((_line, { order }) => order <= each)) ?? 0;
  for (const order of orders) if (order <= last) taken.add(order);
  for (const only of orders.toReversed())
    if (only > last && isInCommit((_line, { order }) => order === only)) taken.add(only);
  return taken;
}
