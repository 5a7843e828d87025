import { formatCount } from "../../model/wording";
import { styled, widthOfSpan, type Line, type Span } from "./line";

export const GAP = 2;

/** Lines up cells in columns. A row's last cell may be of any length. */
export function table(rows: readonly Span[][]): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    row
      .slice(0, -1)
      .forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOfSpan(cell))));
  }
  return rows.map((row) =>
    row.flatMap((cell, column) =>
      column === row.length - 1
        ? [cell]
        : [cell, " ".repeat((widths[column] ?? 0) - widthOfSpan(cell) + GAP)],
    ),
  );
}

/** A table under headings. */
export function listing(headings: readonly string[], rows: readonly Span[][]): Line[] {
  return table([headings.map((heading) => styled("dim", heading)), ...rows]);
}

/** Named values, leaving out those that are empty. A list takes one line for each item. */
export type Fields = Record<string, string | string[] | null>;

export function fields(values: Fields): Line[] {
  const rows = Object.entries(values).flatMap(([name, value]) =>
    [value ?? []].flat().map((item, index) => [styled("dim", index === 0 ? name : ""), item]),
  );
  return indent(table(rows));
}

/** A heading over at most `limit` items, or nothing when there are none. */
export function section<Item>(
  heading: Line,
  items: readonly Item[],
  describe: (item: Item) => Span[],
  limit = 20,
): Line[] {
  if (items.length === 0) return [];
  const lines = table(items.slice(0, limit).map(describe));
  if (items.length > limit)
    lines.push(styled("dim", `and ${formatCount(items.length - limit)} more (--json lists all)`));
  return [heading, ...indent(lines)];
}

function indent(lines: Line[]): Line[] {
  return lines.map((line) => ["  ", line].flat());
}
