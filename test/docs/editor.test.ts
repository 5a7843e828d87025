import assert from "node:assert/strict";
import manifest from "../../package.json";
import { TOOLS } from "../../src/agents/tools/table";
import { ARGUMENT_TYPES } from "../../src/vscode/commands/arguments";
import { assertAll, mentionsOf } from "./mentions";
import { messages } from "./messages";
import { page, pages } from "./pages";

const { commands, keybindings, menus } = manifest.contributes;
const plain = (title: string) => title.replace(/…$/, "").replace(/\s+/g, " ");
const titles = new Map(commands.map(({ command, title }) => [command, plain(title)]));

describe("the editor's commands and their docs", () => {
  it("have every title that the docs or a message give", () => {
    const named = mentionsOf(/(?:\*\*|")Checkpoint:\s([A-Z][^*"]*)/g, [...pages, ...messages]);
    assertAll(named, (title) => [...titles.values()].includes(plain(title)));
  });

  it("are each described, if the palette offers them", () => {
    const hidden = menus.commandPalette.filter(({ when }) => when === "false").map(({ command }) => command);
    const missing = commands.filter(({ command, description }) => !description && !hidden.includes(command));
    assert.deepEqual(missing, []);
  });

  it("take only arguments that the editor knows", () => {
    const given = commands.flatMap(({ command, arguments: names = [] }) =>
      names.map((text) => ({ path: command, text })),
    );
    assertAll(given, (name) => name in ARGUMENT_TYPES);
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
      keybindings
        // The tab of a commit's message names its own key.
        .filter(({ command }) => command !== "checkpoint.acceptCommit")
        .map(({ command, key }) => [`**Checkpoint: ${titles.get(command)}**`, key]),
    );
  });
});

describe("the agents' tools and their docs", () => {
  const names = TOOLS.map(({ name }) => name).sort();

  it("have every name that a message gives", () => {
    const aboutTools = [
      page("docs/reference/tools.md"),
      ...messages.filter(({ path }) => path.includes("agents/")),
    ];
    assertAll(mentionsOf(/\b(checkpoint_[a-z_]+)/g, aboutTools), (name) => names.includes(name));
  });
});
