import { operations } from "../../model/operations";
import type { SearchHit } from "../../model/search";
import { clip } from "../../model/wording";
import { describeUnsearched, turnOfHit } from "../../model/wording/search";
import { cursor } from "./fields";
import { field, pathText } from "./lines";
import { badCursor, fitting, withCursor } from "./paging";
import { forAgent } from "./remedies";
import { defineTool } from "./tool";

const PAGE = 20;
const { shape } = operations.search.input;

export const search = defineTool({
  name: "checkpoint_search",
  title: "Search past versions",
  operation: "search",
  description:
    "Find a text in every stored version of the project's files and in the user's prompts, newest first.",
  advice: "A line is listed with the last checkpoint that had it. Private files are not searched.",
  input: operations.search.input.pick({}).extend({
    text: shape.text.describe("Literal, on one line. Letter case counts only if it has a capital."),
    path: shape.path.describe("Only this file or folder, relative to the project's folder, with /."),
    cursor,
  }),
  async run(client, { cursor: given, ...query }, options) {
    // The cursor says how far the history went, so that a later save does not shift the pages.
    const place = given === undefined ? [] : /^(\d{1,15}):(\d{1,9})$/.exec(given)?.slice(1).map(Number);
    if (!place) throw badCursor();
    const [upTo, start = 0] = place;
    const found = await client.call(
      "search",
      { ...query, upTo, limit: start + PAGE, byAgent: true },
      options,
    );
    const warnings = describeUnsearched(found.unsearched).flatMap((each) => field("Warning", forAgent(each)));
    const lines = found.hits.slice(start).map(hitLine);
    if (lines.length === 0) return [...warnings, `Nothing ${start > 0 ? "more " : ""}was found.`].join("\n");
    const shown = fitting([...warnings, ...lines]);
    const next = start + shown.length - warnings.length;
    return withCursor(shown, found.isCut || next < found.hits.length ? `${found.upTo}:${next}` : undefined);
  },
});

function hitLine(hit: SearchHit): string {
  return [
    hit.shortId,
    hit.at.replace(/\.\d+/, ""),
    hit.kind === "file" ? `${pathText(hit.path)}:${hit.line}${hit.isCurrent ? " (current)" : ""}` : "prompt",
    JSON.stringify(clip(hit.text, 1200)),
    clip(turnOfHit(hit) ?? "", 200),
  ]
    .filter(Boolean)
    .join(" | ");
}
