import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json";
import { root } from "../../scripts/setup/places.mjs";
import { DEFAULT_CONFIG } from "../../src/model/config";
import { CONFIG_KEYS, parseSetting } from "../../src/model/config-values";
import { assertAll, mentionsOf } from "./mentions";
import { messages, sources } from "./messages";
import { filesIn, pages } from "./pages";

const settings: Record<string, { default: unknown }> = Object.assign(
  {},
  ...[manifest.contributes.configuration].flat().map(({ properties }) => properties),
);
const isKey = (key: string) => (CONFIG_KEYS as string[]).includes(key);

function assertDefault(key: string, value: string) {
  assert.deepEqual(parseSetting({ key, value }), { [key]: DEFAULT_CONFIG[key] });
}

describe("the settings and their docs", () => {
  it("have the defaults that any table gives", () => {
    const given = pages
      .flatMap((each) => each.rows("Default"))
      .map((row) => [Object.values(row)[0], row.Default].map((cell) => cell.replace(/`|checkpoint\./g, "")))
      .filter(([key]) => isKey(key));
    assert.ok(given.length >= CONFIG_KEYS.length);
    for (const [key, value] of given) assertDefault(key, value);
  });

  it("have the same defaults in the editor as on the command line", () => {
    for (const [id, { default: value }] of Object.entries(settings)) {
      if (["checkpoint.storeLocation", "checkpoint.review.inEditor", "checkpoint.blame.onHover"].includes(id))
        continue;
      assertDefault(id.replace("checkpoint.", ""), typeof value === "string" ? value : JSON.stringify(value));
    }
  });

  it("have every name that the docs or a hint give", () => {
    assertAll(mentionsOf(/checkpoint config ([a-z][\w.]*\w)/g, [...pages, ...messages]), isKey);
    assertAll(mentionsOf(/`((?:auto|agents|retention)\.\w+)`/g, pages), isKey);
    const commands = manifest.contributes.commands.map(({ command }) => command);
    assertAll(
      mentionsOf(/`(checkpoint\.[a-z][\w.]+)`/g, pages),
      (id) => id in settings || commands.includes(id),
    );
  });
});

describe("the environment variables and their docs", () => {
  const VARIABLE = /\b(CHECKPOINT_(?:PASSWORD_|[A-Z_]+))/g;

  it("are documented if the product reads them", () => {
    const documented = mentionsOf(VARIABLE, pages).map(({ text }) => text);
    const read = mentionsOf(/\b(?:env|environment)\.(CHECKPOINT_\w+)/g, sources);
    assertAll(read, (name) => documented.includes(name));
  });

  it("are in the code if they are documented", () => {
    const tooling = ["scripts", "test"]
      .flatMap((folder) => filesIn(folder, /\.(ts|mjs)$/))
      .map((path) => ({ path, text: readFileSync(join(root, path), "utf8") }));
    const isForUsers = ({ path, text }) =>
      path !== "docs/internals/development.md" && !text.includes("_TEST_");
    const namesIn = (files: typeof sources) => mentionsOf(VARIABLE, files).map(({ text }) => text);
    const [ofProduct, ofTooling] = [namesIn(sources), namesIn(tooling)];
    const documented = mentionsOf(VARIABLE, pages);
    assertAll(documented.filter(isForUsers), (name) => ofProduct.includes(name));
    assertAll(documented, (name) => ofProduct.includes(name) || ofTooling.includes(name));
  });
});
