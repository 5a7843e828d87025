// The order in which the page goes through pending hunks.
import type { Change } from "../../model/checkpoint";
import { waitingFileAt, type Waiting } from "../../model/pages/waiting";

export interface Stop {
  id: string;
  /** Its file's place among the page's changes. */
  index: number;
  path: string;
  from: string | undefined;
}

/** `shown` are the places in `changes` that the filter leaves. */
export function stopsOf(
  changes: readonly Change[],
  shown: readonly number[],
  waiting: Waiting | null,
): Stop[] {
  return shown.flatMap((index) => {
    const change = changes[index];
    const file = change && !change.unsaved ? waitingFileAt(waiting, change) : undefined;
    return file?.hunks.map(({ id }) => ({ id, index, path: file.path, from: file.from })) ?? [];
  });
}

/** From a hunk, or else from the start of the file at `index`. After the last comes the first. */
export function stopBeside(
  stops: readonly Stop[],
  id: string | undefined,
  index: number,
  direction: 1 | -1,
): Stop | undefined {
  const at = stops.findIndex((stop) => stop.id === id);
  if (at >= 0) return stops.at((at + direction) % stops.length);
  return direction === 1
    ? (stops.find((stop) => stop.index >= index) ?? stops[0])
    : (stops.findLast((stop) => stop.index < index) ?? stops.at(-1));
}

/** Where to go on when the hunks `settled` have been kept or undone. `before` is what waited until then. */
export function stopAfter(
  before: readonly Stop[],
  settled: readonly string[],
  now: readonly Stop[],
): Stop | undefined {
  const gone = new Set(settled);
  const left = new Map(now.filter(({ id }) => !gone.has(id)).map((stop) => [stop.id, stop]));
  const firstIn = new Map([...left.values()].reverse().map((stop) => [stop.path, stop]));
  const at = before.findIndex(({ id }) => gone.has(id));
  for (const { id, path, from = path } of [...before.slice(at), ...before.slice(0, at)]) {
    // An undone rename takes the file's other hunks to its old name, where they have other ids.
    const next = gone.has(id) ? undefined : (left.get(id) ?? firstIn.get(path) ?? firstIn.get(from));
    if (next) return next;
  }
  return [...left.values()][0];
}
