// Whether a version is a weave with just some of its changes chosen. Unlike a diff, this is never misled by lines that repeat.
import { blocksOf, marksOf, type Choice, type Line } from "./weave";

/** These bound the work for each block. */
const [MAX_ORDERS, MAX_WAYS] = [8, 32];

const NOTHING: Choice = () => false;

type Way = { lines: readonly Line[]; choice: Choice; before: Way } | null;

/**
 * Tries some choices on each block, the earlier ones first. `read` gives what some lines come to with a choice.
 * `undefined` if no way of choosing gives `wanted`.
 */
export function choiceThatGives(
  lines: readonly Line[],
  wanted: readonly string[],
  choicesFor: (block: readonly Line[]) => Choice[],
  read: (lines: readonly Line[], choice: Choice) => string[],
): Choice | undefined {
  // For each place in `wanted` that the lines so far can lead to, the first way that was found.
  let ways = new Map<number, Way>([[0, null]]);
  const goOn = (part: readonly Line[], choices: Choice[]): void => {
    const [earlier, further] = [[...ways].slice(0, MAX_WAYS), new Map<number, Way>()];
    for (const choice of earlier.length > 0 ? choices : []) {
      const keys = read(part, choice);
      for (const [place, before] of earlier)
        if (!further.has(place + keys.length) && keys.every((key, at) => key === wanted[place + at]))
          further.set(place + keys.length, { lines: part, choice, before });
    }
    ways = further;
  };
  let done = 0;
  for (const { start, end } of blocksOf(lines)) {
    goOn(lines.slice(done, start), [NOTHING]);
    const block = lines.slice(start, (done = end));
    goOn(block, [NOTHING, ...choicesFor(block)]);
  }
  goOn(lines.slice(done), [NOTHING]);
  if (!ways.has(wanted.length)) return undefined;
  const choices = new Map<number, Choice>();
  for (let way = ways.get(wanted.length); way; way = way.before)
    for (const { id } of way.choice === NOTHING ? [] : way.lines) choices.set(id, way.choice);
  return (line, mark) => choices.get(line.id)?.(line, mark) ?? false;
}

/** All the changes on one side of each, as a restore or a commit takes them, and then each alone. */
export function choicesByOrder(lines: readonly Line[], side: "later" | "earlier"): Choice[] {
  const all = [...new Set(lines.flatMap(marksOf).map(({ order }) => order))].sort((a, b) => a - b);
  const orders = all.filter((_, at) => at === 0 || at >= all.length - MAX_ORDERS);
  return [
    ...orders.map(
      (end): Choice =>
        (_line, { order }) =>
          side === "later" ? order >= end : order <= end,
    ),
    ...(orders.length > 1 ? orders : []).map(
      (only): Choice =>
        (_line, { order }) =>
          order === only,
    ),
  ];
}
