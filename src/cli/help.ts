// The first page of help. Commander writes each command's own.
import type { CommandGroup } from "./command";
import { fields } from "./text/layout";
import { renderLine, type Line } from "./text/line";

const USAGE = `Usage: checkpoint [-C DIR] <command> [--json] [--yes]

Save and restore a coding session: files, agent context and workflow phase.
`;

const NOTES = `
A REF is an id or a unique prefix of one, a label, a thread's name, latest,
latest~N, phase:NAME, passing (the newest whose check passed) or "@2 hours ago".
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done in part, 4 needs a decision.`;

export function overviewOf(groups: readonly CommandGroup[]): string {
  const [described, terse] = [
    groups.filter(({ isTerse }) => !isTerse),
    groups.filter(({ isTerse }) => isTerse),
  ];
  const lines: Line[] = [
    ...described.flatMap(({ heading, commands }) => [
      `${heading}:`,
      ...fields(Object.fromEntries(commands.map(({ name, summary }) => [name, summary]))),
    ]),
    "More, each explained by `checkpoint help COMMAND`:",
    ...fields(
      Object.fromEntries(
        terse.map(({ heading, commands }) => [heading, commands.map(({ name }) => name).join(", ")]),
      ),
    ),
  ];
  return [
    USAGE,
    ...lines.map((line) => renderLine(line, { hasColour: false, columns: Infinity })),
    NOTES,
  ].join("\n");
}
