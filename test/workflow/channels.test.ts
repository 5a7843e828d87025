import assert from "node:assert/strict";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { reduceChannel, renameFields, withDefaults } from "../../src/workflow/definition/channels";
import { readDefinition } from "../../src/workflow/definition/read-definition";
import { useScratch } from "../support/scratch";

describe("channels", () => {
  const makeScratch = useScratch();
  function define(file: object) {
    const definition = readDefinition(
      nodeFileSystem,
      makeScratch({ ".checkpoint.json": JSON.stringify(file) }).folder,
    );
    assert.deepEqual(definition.problems, []);
    return definition;
  }
  const renaming = (...pairs: [string, string][]) =>
    define({
      version: pairs.length + 1,
      renames: pairs.map(([from, to], at) => ({ version: at + 2, from, to })),
    });

  it("append items, lists and text, starting from the default", () => {
    const definition = define({
      channels: { list: { reducer: "append", default: [0] }, bare: { reducer: "append" } },
    });
    assert.deepEqual(reduceChannel(definition, "list", undefined, 1), [0, 1]);
    assert.deepEqual(reduceChannel(definition, "list", [5], [1, [2]]), [5, 1, [2]]);
    assert.deepEqual(reduceChannel(definition, "bare", undefined, "a"), ["a"]);
    assert.equal(reduceChannel(definition, "bare", "a", "b"), "ab");
    assert.deepEqual(reduceChannel(definition, "undeclared", [1], [2]), [2]);
    assert.throws(() => reduceChannel(definition, "bare", "a", 1), /"bare" holds text/);
    assert.throws(() => reduceChannel(definition, "bare", { kept: 1 }, 1), /does not hold a list/);
    assert.deepEqual(withDefaults(definition, { other: 1 }), { list: [0], other: 1 });
    assert.deepEqual(withDefaults(definition, { list: null }), { list: null });
  });

  it("merge deeply, where null removes a key", () => {
    const definition = define({ channels: { m: { reducer: "merge" } } });
    const old = { a: { b: 1, c: 2 }, list: [1], gone: 1 };
    const before = structuredClone(old);
    assert.deepEqual(
      reduceChannel(definition, "m", old, { a: { c: null, d: { e: null } }, list: [2], gone: null }),
      { a: { b: 1, d: {} }, list: [2] },
    );
    assert.deepEqual(old, before);
    assert.throws(() => reduceChannel(definition, "m", old, 5), { code: "INVALID_INPUT" });
  });

  it("check the whole value, even when the reducer is bypassed", () => {
    const schema = {
      items: { properties: { "a/b c": { type: ["number", "null"] } }, additionalProperties: false },
    };
    const definition = define({
      channels: { n: { reducer: "append", schema }, slow: { schema: { pattern: "^(a+)+$" } } },
    });
    assert.throws(() => reduceChannel(definition, "n", [{}], { "a/b c": "x" }), {
      code: "INVALID_INPUT",
      message: 'The channel "n" would fail its schema at [1].a/b c: expected number or null, not string.',
    });
    assert.deepEqual(reduceChannel(definition, "n", [{}], [], { replace: true }), []);
    assert.throws(
      () => reduceChannel(definition, "n", [], [{ z: 1 }], { replace: true }),
      /at \[0\]\.z: the schema allows nothing/,
    );
    assert.throws(
      () => reduceChannel(definition, "slow", undefined, `${"a".repeat(60)}!`),
      /took over a second/,
    );
    assert.equal(reduceChannel(definition, "slow", undefined, "aa"), "aa");
  });

  it("chain the renames above the saved version", () => {
    const definition = renaming(["budget.max", "budget.limit"], ["budget", "cost"]);
    const saved = { budget: { max: 5, unit: "h" } };
    assert.deepEqual(renameFields(definition, saved, 1), { cost: { limit: 5, unit: "h" } });
    assert.deepEqual(renameFields(definition, saved, 2), { cost: { max: 5, unit: "h" } });
    assert.deepEqual(renameFields(definition, saved, 3), { budget: { max: 5, unit: "h" } });
  });

  it("rename into, out of and within values, and lose nothing on a collision", () => {
    const renamed = (from: string, to: string, channels: object) =>
      renameFields(renaming([from, to]), channels as never, 1);
    assert.deepEqual(renamed("a", "a.b", { a: 1 }), { a: { b: 1 } });
    assert.deepEqual(renamed("a.b", "a", { a: { b: null } }), { a: null });
    assert.deepEqual(renamed("a.b", "a.c", { a: [{ b: 1 }, 2] }), { a: [{ c: 1 }, 2] });
    assert.deepEqual(renamed("a", "b", { a: 1, b: null }), { a: 1, b: null });
    assert.deepEqual(renamed("a", "b.c", { a: 1, b: 2 }), { a: 1, b: 2 });
    assert.deepEqual(renamed("a.b", "a", { a: { b: 1, c: 2 } }), { a: { b: 1, c: 2 } });
    assert.deepEqual(renamed("constructor", "b", {}), {});
  });

  it("keep __proto__ as data", () => {
    const definition = define(
      JSON.parse('{"channels":{"__proto__":{"reducer":"merge","default":{"__proto__":{"a":1}}}}}'),
    );
    const merged = reduceChannel(definition, "__proto__", undefined, JSON.parse('{"__proto__":{"b":2}}'));
    assert.equal(JSON.stringify(merged), '{"__proto__":{"a":1,"b":2}}');
    assert.equal(JSON.stringify(withDefaults(definition, {})), '{"__proto__":{"__proto__":{"a":1}}}');
    const moved = renameFields(renaming(["a", "__proto__.b"]), { a: 1 }, 1);
    assert.equal(JSON.stringify(moved), '{"__proto__":{"b":1}}');
    assert.deepEqual(renameFields(renaming(["__proto__.b", "a"]), moved, 1), { a: 1 });
    assert.equal("b" in {}, false);
  });
});
