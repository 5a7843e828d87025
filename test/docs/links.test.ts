import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import manifest from "../../package.json";
import { generatedPages } from "../../scripts/docs/references";
import { root } from "../../scripts/setup/places.mjs";
import { assertAll, mentionsOf } from "./mentions";
import { captures, filesIn, page, pages } from "./pages";

/** Each as a path from the repository's root, with its anchor. */
const links = pages.flatMap(({ path, prose }) =>
  captures(prose, /\]\((?!https?:)([^)]+)\)/g).map((link) => ({
    path,
    text: link.startsWith("#") ? path + link : posix.join(posix.dirname(path), link),
  })),
);

describe("the docs' references", () => {
  it("lead to files and headings that exist", () => {
    assertAll(links, (link) => {
      const [path, anchor] = link.split("#");
      return anchor ? page(path)?.anchors.includes(anchor) : existsSync(join(root, path));
    });
  });

  it("name source files and npm scripts that exist", () => {
    const paths = mentionsOf(/`((?:src|test|scripts|bench|examples)\/[\w./-]+)`/g, pages);
    assertAll(paths, (path) => [path, `${path}.test.ts`].some((each) => existsSync(join(root, each))));
    assertAll(mentionsOf(/npm run ([\w:]+)/g, pages), (script) => script in manifest.scripts);
  });

  it("are as `npm run docs` would write them", async () => {
    for (const { path, text } of await generatedPages()) assert.equal(page(path).text, text);
  });

  it("list every page in the README's table", () => {
    const listed = page("README.md")
      .rows("Page")
      .flatMap((row) => captures(row.Page, /\((.*)\)/g));
    assert.deepEqual(listed.sort(), filesIn("docs", /\.md$/));
  });

  it("give no measurement in the README that the benchmark's page lacks", () => {
    const figures = page("README.md")
      .rows("Against git")
      .map((row) => ({ path: "README.md", text: row.Checkpoint }));
    const measured = page("docs/internals/performance.md")
      .rows("`linux`")
      .map((row) => row["`linux`"].split(",")[0]);
    assertAll(figures, (figure) => measured.includes(figure));
  });

  it("show every image", () => {
    const shown = new Set(links.map(({ text }) => text).filter((path) => path.endsWith(".png")));
    assert.deepEqual([...shown].sort(), filesIn("docs", /\.png$/));
  });
});
