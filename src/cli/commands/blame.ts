import { nameOfActor } from "../../model/agents";
import type { BlameLine } from "../../model/travel";
import { formatAge } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { section, table } from "../text/layout";
import { styled, verbatim, type Span } from "../text/line";
import { excerpt } from "../text/session";

export const blame: CommandDefinition<[path: string]> = {
  name: "blame",
  operands: "<PATH>",
  summary: "show which checkpoint, agent and prompt last wrote each line of a file",
  json: "[{line, text, checkpoint: an id or null, actor, prompt, worktree}]",
  async run(invocation, [given]) {
    const path = await invocation.path(given);
    if (path === "") throw usageError(`"${given}" is the whole folder.`, "Name one file.");
    const lines = await invocation.call("blame", { path });
    const width = String(lines.length).length;
    const rows = lines.map(({ line, text, shortId, actor, isNew }): Span[] => [
      styled("cyan", shortId ?? (isNew ? "not saved" : "removed")),
      shortId === null ? "" : nameOfActor(actor),
      styled("dim", String(line).padStart(width)),
      verbatim(text.replaceAll("\t", "    ")),
    ]);
    const known = lines.filter(({ shortId }) => shortId);
    const origins = new Map(known.map((each) => [[each.shortId, each.worktree, each.prompt].join(), each]));
    const legend = section("Written by:", [...origins.values()], describeOrigin, Infinity);
    return { json: lines, text: [...table(rows), ...(legend.length > 0 ? ["", ...legend] : [])] };
  },
};

function describeOrigin({ shortId, createdAt, prompt, title, worktree }: BlameLine): Span[] {
  return [
    styled("cyan", shortId ?? ""),
    createdAt === null ? "" : formatAge(createdAt),
    excerpt(prompt ?? title ?? ""),
    ...(worktree === undefined ? [] : [styled("dim", `in ${worktree}`)]),
  ];
}
