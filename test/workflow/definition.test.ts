import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { DEFAULT_PHASES } from "../../src/model/session-state";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { readDefinition } from "../../src/workflow/definition/read-definition";
import { type Declared, useScratch } from "../support/scratch";

const FULL = {
  $schema: "./schema.json",
  version: 3,
  phases: ["Plan", "Build", { name: "Révision", gated: true }],
  gates: ["Build"],
  channels: { notes: { description: "Notes", default: [], reducer: "append", schema: { type: "array" } } },
  renames: [
    { version: 3, from: "b", to: ["c", "d.e"] },
    { version: 2, from: "a.max", to: "b" },
  ],
  tasks: "docs/TODO.md",
  stages: { specify: "Plan", design: "Plan", implement: "Build" },
};
const repositoryFile = (path: string) => readFileSync(join(__dirname, "../..", path), "utf8");

describe("the workflow file", () => {
  const makeScratch = useScratch();
  const read = (content: Declared, others = {}) =>
    readDefinition(nodeFileSystem, makeScratch({ ".checkpoint.json": content, ...others }).folder);
  const gatesOf = (text: string) =>
    read(text)
      .phases.filter(({ gated }) => gated)
      .map(({ name }) => name);
  const messages = (content: Declared, others = {}) =>
    read(content, others)
      .problems.map(({ message }) => message)
      .join("\n");

  it("has defaults when it is missing, empty or only a comment", () => {
    const expected = {
      version: 1,
      phases: DEFAULT_PHASES.map((name) => ({ name, gated: false })),
      channels: [],
      renames: [],
      tasks: null,
      stages: { specify: "Planning", design: "Architecture", implement: "Implementation" },
      problems: [],
    };
    assert.deepEqual(readDefinition(nodeFileSystem, makeScratch().folder), expected);
    for (const text of ["", "// later\n", "{}"]) assert.deepEqual(read(text), expected);
  });

  it("reads the same however it was typed or saved", () => {
    const text = JSON.stringify(FULL, null, 2);
    const utf16 = () => Buffer.from(`\ufeff${text}`, "utf16le");
    for (const variant of [
      text,
      `\ufeff// ours\r\n${text.replaceAll("\n", "\r\n")}`,
      text.replaceAll("\n", "\r").replaceAll("  ", "\u00a0"),
      text.replace(/\n}$/, ", /* end */ }"),
      text.replace('"phases"', '"Phases"').replace('"gated"', '"GATED"').replace("append", "Append"),
      text.replace("docs/", ".\\\\docs\\\\").replace('"implement": "Build"', '"implement": "build"'),
      utf16(),
      utf16().swap16(),
    ]) {
      assert.deepEqual(read(variant), {
        version: 3,
        phases: [
          { name: "Plan", gated: false },
          { name: "Build", gated: true },
          { name: "Révision", gated: true },
        ],
        channels: [{ name: "notes", ...FULL.channels.notes }],
        renames: [
          { version: 2, from: ["a", "max"], to: ["b"] },
          { version: 3, from: ["b"], to: ["c", "d.e"] },
        ],
        tasks: "docs/TODO.md",
        stages: FULL.stages,
        problems: [],
      });
    }
    assert.equal(read(Buffer.from(text, "latin1")).phases[2]?.name, "Révision");
    assert.match(messages(Buffer.from(text, "latin1")), /not valid UTF-8/);
    assert.notEqual(messages(utf16().subarray(2)), "", "UTF-16 without a byte order mark is reported");
  });

  it("names the place of each mistake, and applies the rest", () => {
    const definition = read(
      [
        '{ "version": "2", "phase": 1,',
        '  "gates": ["review", "Deploy"], "Gates": [],',
        '  "channels": { "a": { "reducer": "sum", "default": 1 },',
        '    "b": { "default": { "n": "x" }, "schema": { "properties": { "n": { "type": "number" } } } } },',
        '  "renames": [{ "version": 2, "from": "a", "to": "b" }] }',
      ].join("\r\n"),
    );
    assert.deepEqual(
      definition.problems.map(({ line, column }) => `${line}:${column}`),
      ["1:14", "1:19", "2:23", "2:34", "3:35", "4:30", "5:15"],
    );
    assert.equal(
      definition.problems[5]?.message,
      'The default of "b" fails its schema at n: expected number, not string. Change one of them.',
    );
    assert.deepEqual(definition.phases.slice(4), [
      { name: "Review", gated: true },
      { name: "Deploy", gated: true },
    ]);
    assert.deepEqual(
      definition.channels.map((channel) => channel.default),
      [1, undefined],
    );
  });

  for (const text of [
    '{ "version": 1 "gates": ["Review"] }',
    '{ "channels": { "a": { }, "gates": ["Review"] }',
    '{ "channels": {} }, "gates": ["Review"] }',
    '{ "tasks": "TODO.md,\n "gates": ["Review"] }',
    '{ "gates": ["Review",\n "tasks": "TODO.md" }',
    '{ "gates": ["Review"',
    "{ gates: ['Review'] // 'gates': ['Testing']\n }",
    "{ “gates”: [“Review”] }",
    '{ "phases": ["A", { name: "Review", gated: True }] }',
    '{ "phases": [{ "name": "Review", "gated": "yes" }] }',
    '{ "phases": ["Review", { "name": "review", "gated": true }] }',
    '{ "gates": "Review" }',
    '{ "gates": [], "gates": ["Review"] }',
    `{ "x": ${"[".repeat(100_000)}${"]".repeat(100_000)}, "gates": ["Review"] }`,
    `{ "gates": ["Review"], "x": ${"[}".repeat(100_000)}`,
    `{ "gates": ["Review"], "x": ${'{"a"],"b":'.repeat(50_000)}`,
  ]) {
    it(`keeps the gate in ${JSON.stringify(text.slice(0, 64))}`, () => {
      assert.deepEqual(gatesOf(text), ["Review"]);
      assert.notEqual(messages(text), "");
    });
  }

  it("reaches nothing outside the folder, and waits for nothing", () => {
    for (const tasks of [
      "../x.md",
      "/x.md",
      "C:\\x.md",
      "a/../../x.md",
      ".git/config",
      "out/secret.md",
      "dir",
    ]) {
      const others = { "../home/secret.md": "- [ ] secret", out: { link: "../home" }, "dir/": "" };
      const definition = read(JSON.stringify({ tasks }), others);
      assert.equal(definition.tasks, null, tasks);
      assert.deepEqual(
        definition.problems.map(({ column }) => column),
        [10],
      );
    }
    assert.match(messages({ link: "../home/x" }, { "../home/x": "{}" }), /leads outside the folder/);
    assert.match(messages({ link: ".checkpoint.json" }), /could not be read/);
    assert.match(messages(" ".repeat(1024 * 1024 + 1)), /larger than 1 MB/);
    const scratch = makeScratch();
    execFileSync("mkfifo", [scratch.path(".checkpoint.json")]);
    assert.match(readDefinition(nodeFileSystem, scratch.folder).problems[0]!.message, /not a regular file/);
  });

  it("reports a schema that cannot be used", () => {
    const about = (schema: unknown, value?: unknown) =>
      messages(JSON.stringify({ channels: { a: { schema, default: value } } }));
    assert.match(about({ $ref: "other.json" }), /nothing is fetched/);
    assert.match(about({ properties: { n: { type: "int" } } }), /wrong at properties\.n\.type/);
    assert.match(about({ pattern: "(" }), /Invalid regular expression/);
    assert.match(about({ $ref: "#" }, 1), /refers to itself|took over a second/);
    assert.match(about({ pattern: "^(a+)+$" }, `${"a".repeat(60)}!`), /took over a second/);
    assert.equal(about({ $defs: { n: { type: "number" } }, items: { $ref: "#/$defs/n" } }, [1]), "");
  });

  it("never throws for a damaged file", () => {
    const scratch = makeScratch();
    const text = JSON.stringify(FULL);
    const filler = fc.oneof(fc.string(), fc.json(), fc.constantFrom("{", "}", "[", "]", '"', ",", ":", "/*"));
    fc.assert(
      fc.property(fc.nat(text.length), fc.nat(20), filler, (at, removed, added) => {
        scratch.write({ ".checkpoint.json": text.slice(0, at) + added + text.slice(at + removed) });
        assert.ok(readDefinition(nodeFileSystem, scratch.folder).phases.length > 0);
      }),
      { numRuns: 300 },
    );
  });

  it("accepts the manual's example", () => {
    const definition = read(/```jsonc\n([^`]*)/.exec(repositoryFile("docs/reference/workflow-file.md"))![1]!);
    assert.deepEqual([definition.problems, definition.channels.length], [[], 2]);
  });

  describe("and the editor's schema", () => {
    const schema = JSON.parse(repositoryFile("media/checkpoint.schema.json"));
    const wrap = {
      file: (value: object) => value,
      phase: (value: object) => ({ phases: [{ name: "A", ...value }] }),
      channel: (value: object) => ({ channels: { a: value } }),
      rename: (value: object) => ({ version: 2, renames: [{ version: 2, from: "a", to: "b", ...value }] }),
      stages: (value: object) => ({ stages: value }),
    };
    const keys = {
      file: schema.properties,
      phase: schema.properties.phases.items.anyOf[1].properties,
      channel: schema.properties.channels.additionalProperties.properties,
      rename: schema.properties.renames.items.properties,
      stages: schema.properties.stages.properties,
    };

    for (const part of Object.keys(wrap) as (keyof typeof wrap)[]) {
      it(`agree on the keys and values of: ${part}`, () => {
        const names = Object.keys(keys[part]);
        assert.ok(messages(JSON.stringify(wrap[part]({ other: 1 }))).includes(`Use ${names.join(", ")}, or`));
        const validator = new Validator(schema, "7");
        for (const name of names) {
          assert.ok(keys[part][name].description, name);
          for (const value of [null, true, 0, 2, 1.5, "", "Review", [], ["Review"], [1], {}]) {
            const file = wrap[part]({ [name]: value });
            assert.equal(
              messages(JSON.stringify(file)) === "",
              validator.validate(file).valid,
              JSON.stringify(file),
            );
          }
        }
        assert.ok(validator.validate(FULL).valid);
      });
    }
  });
});
