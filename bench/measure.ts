import { formatBytes } from "../src/model/wording";

export async function time(work: () => unknown) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/** Each round starts with another contender, so that none always meets the warmest cache. The first is thrown away. */
export async function interleave<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => unknown>,
  {
    beforeRound,
    beforeEach,
    afterEach,
  }: Partial<Record<"beforeRound" | "beforeEach" | "afterEach", () => unknown>> = {},
) {
  const names = Object.keys(contenders) as Name[];
  const times = new Map(names.map((name) => [name, [] as number[]]));
  for (let round = 0; round <= rounds; round++) {
    await beforeRound?.();
    for (const index of names.keys()) {
      const name = names[(round + index) % names.length]!;
      await beforeEach?.();
      const ms = await time(contenders[name]);
      if (round > 0) times.get(name)!.push(ms);
      await afterEach?.();
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(times.get(name)!)])) as Record<Name, number>;
}

export const ms = (value: number) =>
  value >= 1000 ? `${(value / 1000).toFixed(2)} s` : `${value.toFixed(value < 100 ? 1 : 0)} ms`;
export const bytes = formatBytes;
export const ratio = (value: number) => `${value.toFixed(value < 10 ? 2 : 0)}×`;

export function printTable(title: string, [head, ...rows]: string[][]) {
  const widths = head!.map((_, column) =>
    Math.max(3, ...[head!, ...rows].map((row) => (row[column] ?? "").length)),
  );
  const line = (row: string[]) =>
    `| ${widths.map((width, column) => (row[column] ?? "").padEnd(width)).join(" | ")} |`;
  console.log(
    ["", title, "", line(head!), line(widths.map((width) => "-".repeat(width))), ...rows.map(line)].join(
      "\n",
    ),
  );
}
