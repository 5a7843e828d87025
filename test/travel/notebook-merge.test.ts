import assert from "node:assert/strict";
import fc from "fast-check";
import { mergeFile } from "../../src/history/merge/file-merge";
import { mergeText } from "../../src/history/merge/text-merge";
import { propertyOptions } from "../support/seeded";
import { cell, notebook, ran, sourcesIn } from "./notebooks";

function merge(base: string, ours: string, theirs: string, style = {}) {
  const merged = mergeFile("a.ipynb", Buffer.from(base), Buffer.from(ours), Buffer.from(theirs), style)!;
  return { text: merged.bytes.toString(), conflicts: merged.conflicts };
}

const clean = (text: string) => ({ text, conflicts: 0 });
const OLD = { nbformat_minor: 4 };

describe("merging a notebook", () => {
  for (const [kind, idOf, fields] of [
    ["with ids", (name: string) => name[0], {}],
    ["without ids", () => undefined, OLD],
    ["whose ids are their places", (_: string, at: number) => String(at), {}],
  ] as const) {
    /** A letter is a cell. With a + it is edited, and with a ! it was run. */
    const of = (names: string) =>
      notebook(
        (names.match(/\S+/g) ?? []).map((name, at) =>
          cell(
            idOf(name, at),
            `${name[0]}1 = ${name[0]}2\nprint(${name[0]}3)${name.includes("+") ? "\nmore" : ""}`,
            name.includes("!") ? ran(1, "out") : {},
          ),
        ),
        fields,
      );
    const withoutIds = (text: string) => text.replace(/^ *"id": .*\n/gm, "");

    it(`follows cells ${kind} that are added, deleted, moved, edited and run`, () => {
      for (const [base, ours, theirs, expected] of [
        ["a b c", "a! b! c!", "a x b c", "a! x b! c!"],
        ["a b c", "a! b! c!", "a c", "a! c!"],
        ["a b c", "a+ b c!", "c a b", "c! a+ b"],
        ["a b c", "b c a!", "a+ x b c", "x b c a+!"],
        ["a b c", "x a b+ c", "a b c y", "x a b+ c y"],
        ["a b c", "a x! b c", "a x b c+", "a x! b c+"],
        ["a b c", "a c!", "a c", "a c!"],
        ["a", "a!", "", ""],
        ["", "x", "y", "y x"],
      ]) {
        const { text, conflicts } = merge(of(base), of(ours), of(theirs));
        assert.deepEqual(
          [withoutIds(text), conflicts],
          [withoutIds(of(expected)), 0],
          `${ours} and ${theirs}`,
        );
        const ids = JSON.parse(text).cells.flatMap(({ id }) => id ?? []);
        assert.equal(new Set(ids).size, fields === OLD ? 0 : sourcesIn(text).length);
      }
    });

    it(`gives one side's bytes when the other changed nothing, ${kind}`, () => {
      const version = fc
        .shuffledSubarray([..."abcdef"])
        .chain((names) => fc.tuple(...names.map((name) => fc.constantFrom(name, `${name}+`, `${name}!`))))
        .map((names) => of(names.join(" ")));
      const property = fc.property(version, version, version, (base, side, other) => {
        assert.deepEqual(merge(base, side, base), clean(side));
        assert.deepEqual(merge(base, base, side), clean(side));
        assert.deepEqual(merge(base, side, side), clean(side));
        JSON.parse(merge(base, side, other).text);
      });
      fc.assert(property, propertyOptions(200));
    });
  }

  it("knows a cell with no id by its place when all of it was rewritten", () => {
    const of = (source: string, fields = {}) =>
      notebook([cell(undefined, "first"), cell(undefined, source, fields)], OLD);
    assert.deepEqual(merge(of("one"), of("one", ran(1, "out")), of("two")), clean(of("two", ran(1, "out"))));
  });

  it("tells a cell from its copy by the id", () => {
    const merged = merge(
      notebook([cell("a", "1\n2\n3")]),
      notebook([cell("a", "1\n2\n3\n4"), cell("copy", "1\n2\n3")]),
      notebook([cell("a", "one\n2\n3")]),
    );
    assert.deepEqual(sourcesIn(merged.text), ["one\n2\n3\n4", "1\n2\n3"]);
  });

  it("merges a source that is a string with one that is a list, in our form", () => {
    const [asList, asString] = [
      (text) => notebook([cell("a", text)]),
      (source) => notebook([cell("a", "", { source })]),
    ];
    assert.deepEqual(
      merge(asString("é\n2\n3"), asList("é\n2\n3\n4"), asList("1\n2\n3")),
      clean(asList("1\n2\n3\n4")),
    );
    assert.deepEqual(
      merge(asList("1\n2\n3"), asString("1\n2\n😀"), asList("é\n2\n3")),
      clean(asString("é\n2\n😀")),
    );
  });

  it("keeps the outputs that go with the merged source, or else ours", () => {
    const of = (source: string, count: number) => notebook([cell("a", source, ran(count, `run ${count}`))]);
    assert.deepEqual(merge(of("x", 1), of("x", 2), of("y", 3)), clean(of("y", 3)));
    assert.deepEqual(merge(of("x", 1), of("y", 2), of("x", 3)), clean(of("y", 2)));
    assert.deepEqual(merge(of("x", 1), of("x", 2), of("x", 3)), clean(of("x", 2)));
  });

  it("gives no outputs to a cell that became text", () => {
    const text = notebook([
      cell("a", "x", { cell_type: "markdown", outputs: undefined, execution_count: undefined }),
    ]);
    const [base, run] = [notebook([cell("a", "x")]), notebook([cell("a", "x", ran(1, "out"))])];
    assert.deepEqual([merge(base, run, text), merge(base, text, run)], [clean(text), clean(text)]);
  });

  it("keeps numbers and escapes as they are written, and brings back those that a rewrite changed", () => {
    const of = (a: string, b: string) =>
      notebook([cell("a", a), cell("b", b, ran(1, "data"))]).replace(
        '"data"',
        '1.0, 12345678901234567890, "\\u00e9"',
      );
    assert.deepEqual(merge(of("1", "2"), of("1", "two"), of("one", "2")), clean(of("one", "two")));
    const rewritten = (text: string) => JSON.stringify(JSON.parse(text), null, 2);
    assert.deepEqual(
      merge(rewritten(of("1", "2")), rewritten(of("1", "two")), of("one", "2")),
      clean(of("one", "two")),
    );
  });

  it("keeps our indent, line endings, byte order mark and last line", () => {
    const cells = (a: string, b: string) => [cell("a", a, ran(1, a)), cell("b", b)];
    for (const layOut of [
      (each) => `\ufeff${notebook(each, {}, 4).replaceAll("\n", "\r\n")}`,
      (each) => JSON.stringify(JSON.parse(notebook(each)), null, "\t"),
    ])
      assert.deepEqual(
        merge(notebook(cells("1", "2")), layOut(cells("1", "two")), notebook(cells("one\nmore", "2"))),
        clean(layOut(cells("one\nmore", "two"))),
      );
    const { text } = merge(
      notebook(cells("1", "2")),
      notebook(cells("1", "two"), {}, 0),
      notebook(cells("one", "2")),
    );
    assert.deepEqual([sourcesIn(text), text.split("\n").length], [["one", "two"], 2]);
  });

  it("gives every cell an id after an upgrade to 4.5, and none after going back", () => {
    const old = (...sources: string[]) =>
      notebook(
        sources.map((each) => cell(undefined, each)),
        OLD,
      );
    const idsIn = ({ text }) => JSON.parse(text).cells.map(({ id }) => id);
    assert.deepEqual(idsIn(merge(old("a"), notebook([cell("x", "a")]), old("a", "b"))), ["x", "cell-1"]);
    const added = notebook([cell("x", "a"), cell("y", "b")]);
    assert.deepEqual(merge(notebook([cell("x", "a")]), added, old("a")), clean(old("a", "b")));
  });

  it("merges metadata by key, and shows a clash in a cell of its own", () => {
    const of = (metadata: object, version: string) =>
      notebook([cell("a", "x", { metadata })], { metadata: { language_info: { version } } });
    assert.deepEqual(
      merge(of({}, "1"), of({ execution: 1 }, "2"), of({ execution: 2, tags: [1] }, "3")).conflicts,
      0,
    );
    const { text, conflicts } = merge(
      of({}, "1"),
      of({ name: "a", own: 1 }, "1"),
      of({ name: "b", other: 2 }, "1"),
    );
    assert.deepEqual(
      [conflicts, sourcesIn(text), JSON.parse(text).cells[1].metadata],
      [
        1,
        ['cell 1 > metadata > name\n<<<<<<< current\n"a"\n=======\n"b"\n>>>>>>> incoming', "x"],
        { name: "a", own: 1, other: 2 },
      ],
    );
  });

  it("conflicts on an edit against a deletion, on two new notebooks, and on sources that are not text", () => {
    const of = (...sources: string[]) => notebook(sources.map((each, at) => cell(`c${at}`, each)));
    const names = { ours: "é", theirs: "other" };
    for (const [base, ours, theirs, inside] of [
      [of("a", "b"), of("a", "b\nmore"), of("a"), "b\nmore\n=======\n"],
      [of("a", "b"), of("a"), of("a", "c"), "=======\nc\n"],
      ["", of("a", "b"), of("a"), "b\n=======\n"],
      [of("a", "b"), of("a", "\0"), of("a", "c"), "\0\n=======\nc\n"],
      [of("a", "b"), of("a", "\ud800"), of("a", "c"), "\ud800\n=======\nc\n"],
    ]) {
      const { text, conflicts } = merge(base, ours, theirs, { names });
      assert.deepEqual([conflicts, sourcesIn(text)], [1, ["a", `<<<<<<< é\n${inside}>>>>>>> other`]]);
      assert.equal(merge(base, ours, theirs, { prefersTheirs: true }).text, theirs);
    }
  });

  it("merges by line what is not a notebook", () => {
    const [base, ours] = [notebook([cell("a", "x")]), notebook([cell("a", "y")])].map((text) =>
      Buffer.from(text),
    );
    for (const text of [
      "{",
      "null",
      '{"nbformat":4,"cells":[null]}',
      '{"nbformat":3,"worksheets":[]}',
      "\xff",
    ]) {
      const theirs = Buffer.from(text, "latin1");
      assert.deepEqual(mergeFile("a.ipynb", base, ours, theirs), mergeText(base, ours, theirs));
    }
  });
});
