// Takes valid JSON apart and puts it together as text. Parsing and printing would turn 1.0 into 1, round large
// numbers, and change the spacing of what no one edited.
import { createScanner } from "jsonc-parser";

/** The items of an array, or an object's keys and values in turn. */
function partsOf(json: string): { start: number; end: number }[] {
  const parts: { start: number; end: number }[] = [];
  const scanner = createScanner(json, true);
  let [depth, start] = [0, 0];
  do {
    scanner.scan();
    const first = json.charAt(scanner.getTokenOffset());
    if (depth === 1) start = scanner.getTokenOffset();
    const [opens, closes] = ["[{".includes(first), "]}".includes(first)];
    depth += Number(opens) - Number(closes);
    if (depth === 1 && !opens && !",:".includes(first)) parts.push({ start, end: scanner.getPosition() });
  } while (depth > 0);
  return parts;
}

export function itemsOf(array: string): string[] {
  return partsOf(array).map(({ start, end }) => array.slice(start, end));
}

/** The text of each value, by its key. */
export type Fields = ReadonlyMap<string, string>;

export function fieldsOf(object: string): Fields {
  const parts = itemsOf(object);
  return new Map(
    parts.flatMap((key, at) => (at % 2 ? [] : [[JSON.parse(key) as string, parts[at + 1] ?? ""]])),
  );
}

/** An array or an object with these members, spaced like the first of `models` that has any. */
export function spacedLike(models: readonly (string | undefined)[], members: readonly string[]): string {
  const given = models.filter((each) => each !== undefined);
  const model = given.find((each) => !/^.\s*.$/.test(each)) ?? given[0] ?? "[]";
  const [open, close] = [model.charAt(0), model.slice(-1)];
  if (members.length === 0) return open + close;
  const inside = model.slice(1, -1);
  const lead = inside.slice(0, inside.length - inside.trimStart().length);
  return open + lead + members.join(`,${lead}`) + inside.slice(inside.trimEnd().length) + close;
}

export function objectLike(models: readonly (string | undefined)[], fields: Fields): string {
  const colon = /^{\s*"[^"]*"(\s*:\s*)/.exec(models.find((each) => each?.includes(":")) ?? "")?.[1] ?? ": ";
  return spacedLike(
    models,
    [...fields].map(([key, value]) => JSON.stringify(key) + colon + value),
  );
}

/** Spacing and the escapes in strings do not count. How a number is written does. */
export function sameJson(a: string | undefined, b: string | undefined): boolean {
  if (a === b || a === undefined || b === undefined) return a === b;
  const [one, other] = [createScanner(a, true), createScanner(b, true)];
  while (one.getPosition() < a.length)
    if (one.scan() !== other.scan() || one.getTokenValue() !== other.getTokenValue()) return false;
  return true;
}
