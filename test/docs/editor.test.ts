import assert from "node:assert/strict";
import manifest from "../../package.json";
import { TOOLS } from "../../src/agents/tools/table";
import { assertAll, mentionsOf } from "./mentions";
import { messages } from "./messages";
import { codeSpans, page, pages } from "./pages";

const { commands, keybindings, languageModelTools, menus } = manifest.contributes;
const plain = (title: string) => title.replace(/…$/, "").replace(/\s+/g, " ");
const titles = new Map(commands.map(({ command, title }) => [command, plain(title)]));

describe("the editor's commands and their docs", () => {
  const ID = "Id, after `checkpoint.`";
  const rows = page("docs/reference/editor.md").rows(ID);
  const idsOf = (row: Record<string, string>) => codeSpans(row[ID]).map((id) => `checkpoint.${id}`);

  it("have every title that the docs or a message give", () => {
    const named = mentionsOf(/(?:\*\*|")Checkpoint:\s([A-Z][^*"]*)/g, [...pages, ...messages]);
    assertAll(named, (title) => [...titles.values()].includes(plain(title)));
  });

  it("have every id in the reference's tables", () => {
    assertAll(
      rows.flatMap(idsOf).map((text) => ({ path: "docs/reference/editor.md", text })),
      (id) => titles.has(id),
    );
  });

  it("are in those tables, or named in bold, if the palette offers them", () => {
    const hidden = menus.commandPalette.filter(({ when }) => when === "false").map(({ command }) => command);
    const bold = mentionsOf(/\*\*(?:Checkpoint:\s)?([^*]+)\*\*/g, pages).map(({ text }) => plain(text));
    const covered = [...hidden, ...rows.flatMap(idsOf)];
    assert.deepEqual(
      [...titles].filter(([id, title]) => !covered.includes(id) && !bold.includes(title)),
      [],
    );
  });

  it("have the titles that those tables give them", () => {
    for (const row of rows.filter(({ Command }) => Command)) {
      assert.deepEqual(
        row.Command.split(", ").map(plain),
        idsOf(row).map((id) => titles.get(id)),
      );
    }
  });

  it("have every id that a link or a call names", () => {
    const linked = mentionsOf(/(?:command:|onCommand:|"command": ")(checkpoint\.\w+)/g, [
      ...pages,
      ...messages,
    ]);
    assertAll(linked, (id) => titles.has(id));
  });

  it("have the keys that the README gives", () => {
    const given = page("README.md")
      .rows("In the editor")
      .map(Object.values)
      .map(([title, keys]) => [title, keys.replace(",", "").toLowerCase()]);
    assert.deepEqual(
      given,
      keybindings.map(({ command, key }) => [`**Checkpoint: ${titles.get(command)}**`, key]),
    );
  });
});

describe("the agents' tools and their docs", () => {
  const names = TOOLS.map(({ name }) => name).sort();

  it("are the same in the reference's table and the manifest", () => {
    const rows = page("docs/reference/tools.md").rows("Tool");
    assert.deepEqual(
      rows.flatMap((row) => codeSpans(row.Tool).map((name) => `checkpoint_${name}`)).sort(),
      names,
    );
    assert.deepEqual(languageModelTools.map(({ name }) => name).sort(), names);
  });

  it("have every name that a message gives", () => {
    const aboutTools = [page("docs/reference/tools.md"), ...messages.filter(({ path }) => path.includes("agents/"))];
    assertAll(mentionsOf(/\b(checkpoint_[a-z_]+)/g, aboutTools), (name) => names.includes(name));
  });
});
