import assert from "node:assert/strict";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { JsonDocument } from "../../src/agents/connect/json-document";
import { addTomlServer, removeTomlServer, tomlServer } from "../../src/agents/connect/toml-server";

const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

describe("editing JSON settings", () => {
  const trivia = fc.constantFrom("", " ", "\n", "\r\n\t", "\n\n  ", " // a, note\n", " /* b, ] */ ");
  const container = (open: string, close: string, items: fc.Arbitrary<string[]>) =>
    fc.tuple(items, trivia, trivia, trivia, fc.boolean()).map(([list, first, between, last, hasComma]) => {
      const trailing = hasComma && list.length > 0 ? "," : "";
      return `${open}${first}${list.join(`${between},${first}`)}${between}${trailing}${last}${close}`;
    });
  const object = (key: string, value: fc.Arbitrary<string>) =>
    container(
      "{",
      "}",
      value.chain((inner) => fc.shuffledSubarray([`"${key}": ${inner}`, '"a":"//"'])),
    );
  const settings = object("hooks", object("Stop", container("[", "]", fc.subarray(["1", "{}"]))));
  const files = fc.tuple(
    fc.constantFrom("", "\uFEFF"),
    trivia,
    fc.oneof(fc.constant(""), settings, settings),
    trivia,
  );

  it("adds the right values, and removing them in either order gives back the same bytes", () => {
    fc.assert(
      fc.property(files, fc.boolean(), (parts, isReversed) => {
        const text = parts.join("");
        const read = (from: string) => parse(from.replace("\uFEFF", ""), [], { allowTrailingComma: true });
        const expected = plain(read(text) ?? {});
        expected.hooks = {
          ...expected.hooks,
          Stop: [...(expected.hooks?.Stop ?? []), { x: [1] }],
          Start: [2],
        };

        const document = new JsonDocument("settings.json", text);
        document.add(["hooks", "Stop"], { x: [1] });
        document.add(["hooks", "Start"], 2);
        assert.deepEqual(plain(read(document.text)), expected);

        const added = [
          ["hooks", "Stop", expected.hooks.Stop.length - 1],
          ["hooks", "Start", 0],
        ];
        for (const path of isReversed ? added.reverse() : added) document.remove(path);
        assert.equal(document.text, text);
      }),
      { numRuns: 2000, seed: 5 },
    );
  });

  it("follows the file's indentation and line endings, and leaves a comment on its line", () => {
    const document = new JsonDocument("settings.json", '{\r\n\t"a": 1 // why\r\n}\r\n');
    document.add(["b"], 2);
    assert.equal(document.text, '{\r\n\t"a": 1, // why\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}\r\n');
  });
});

describe("editing config.toml", () => {
  const server = { command: `/it's "here"/checkpoint`, args: ["mcp"] };

  for (const text of [
    "",
    "\n",
    "\uFEFF",
    "a = 1",
    "a = 1\n\n",
    "# note",
    "\uFEFF[x]\r\nbig = 9007199254740993\r\n",
  ]) {
    it(`gives back ${JSON.stringify(text)}`, () => {
      const added = addTomlServer("config.toml", text, server);
      assert.ok(added.startsWith(text));
      assert.deepEqual(plain(tomlServer("config.toml", added)), server);
      assert.equal(removeTomlServer("config.toml", added, server), text);
    });
  }

  it("removes the server's own subtables, and keeps what follows", () => {
    const later = '\n# mine\n[mcp_servers.other]\ncommand = "x"\n';
    const added = addTomlServer("config.toml", "a = 1\n", server);
    const grown = `${added}\n[mcp_servers.checkpoint.tools.save]\napproval_mode = "approve"\n${later}`;
    assert.equal(removeTomlServer("config.toml", grown, server), `a = 1\n${later}`);
  });

  it("refuses an inline table, which cannot be extended", () => {
    assert.throws(
      () => addTomlServer("config.toml", "mcp_servers = {}\n", server),
      /cannot be edited safely/,
    );
  });
});
