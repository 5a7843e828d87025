import * as z from "zod";
import type { Change } from "../../model/checkpoint";
import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { operations, type Side } from "../../model/operations";
import type { ComparedSide } from "../../model/results";
import { isContent } from "../../model/tree";
import { formatCount, plural } from "../../model/wording";
import { cursor, paths, ref } from "./fields";
import { changeLine, pathText, section, skippedLine } from "./lines";
import { badCursor, fitting, page, withCursor } from "./paging";
import { defineTool } from "./tool";

const FILES_AT_ONCE = 25;

export const diff = defineTool({
  name: "checkpoint_diff",
  title: "Compare checkpoints",
  operation: "compare",
  advice: "By default it compares the newest checkpoint with the files as they are now.",
  input: operations.compare.input.omit({ byAgent: true, withUnsaved: true, ignored: true }).extend({
    from: ref.default("latest"),
    to: ref.optional().describe("Another checkpoint. Leave it out for the files as they are now."),
    paths,
    patch: z.boolean().default(false).describe("Give the changed lines, not only the files' names."),
    cursor,
  }),
  async run(client, input, options) {
    const sides = { from: sideOf(input.from), to: sideOf(input.to), byAgent: true };
    const found = await client.call("compare", { ...sides, paths: input.paths }, options);
    const heading = `${nameOf(found.from)} to ${nameOf(found.to)}: ${plural(found.changes.length, "change")}${
      found.skipped.length > 0 ? `, ${formatCount(found.skipped.length)} not compared` : ""
    }`;
    const skipped = section("Not compared", found.skipped.map(skippedLine));
    const files = found.changes.filter(({ before, after }) => isContent(before) || isContent(after));
    if (!input.patch || files.length === 0)
      return page([heading, ...found.changes.map(changeLine), ...skipped], input.cursor);

    // Only a few files' patch is made for a page, so the cursor names the first of them and a line.
    const [, file = NaN, line = NaN] = (/^(\d+):(\d+)$/.exec(input.cursor ?? "0:0") ?? []).map(Number);
    if (!(file < files.length)) throw badCursor();
    const batch = batchOf(files.slice(file, file + FILES_AT_ONCE));
    const chosen = batch
      .filter((change) => !isTooLarge(change))
      .flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));
    const patch = chosen.length > 0 && (await client.call("patch", { ...sides, paths: chosen }, options));
    const isLast = file + batch.length === files.length;
    const lines = [
      ...(file === 0 ? [heading] : []),
      ...batch.filter(isTooLarge).map(({ path }) => `Too large to compare: ${pathText(path)}`),
      ...(patch ? textOf(patch.bytes) : []),
      ...(isLast ? skipped : []),
    ];
    if (line > lines.length) throw badCursor();
    const shown = fitting(lines, line);
    if (line + shown.length < lines.length) return withCursor(shown, `${file}:${line + shown.length}`);
    return withCursor(shown, isLast ? undefined : `${file + batch.length}:0`) || "No more lines differ.";
  },
});

function sideOf(given: string | undefined): Side {
  return given === undefined ? { kind: "folder" } : { kind: "checkpoint", ref: given };
}

function nameOf({ checkpoint }: ComparedSide): string {
  return checkpoint?.shortId ?? "the folder";
}

function sizeOf({ before, after }: Change): number {
  return Math.max(...[before, after].map((state) => (isContent(state) ? state.size : 0)));
}

function isTooLarge(change: Change): boolean {
  return sizeOf(change) > MAX_DIFF_BYTES;
}

/** The first file, and those after it that fit with it into the limit for one. */
function batchOf(files: readonly Change[]): Change[] {
  let bytes = 0;
  return files.filter((file, index) => (bytes += sizeOf(file)) <= MAX_DIFF_BYTES || index === 0);
}

function textOf(patch: Uint8Array): string[] {
  let isBinary = false;
  return new TextDecoder()
    .decode(patch)
    .split("\n")
    .slice(0, -1)
    .flatMap((line) => {
      if (line.startsWith("diff --git ")) isBinary = false;
      if (isBinary || line.startsWith("index ")) return [];
      isBinary = line === "GIT binary patch";
      return isBinary ? "Binary files differ" : line;
    });
}
