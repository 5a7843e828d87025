import assert from "node:assert/strict";
import fc from "fast-check";
import { lineParts, MAX_LINE_LENGTH } from "../../src/webview/diff/line-parts";
import { layOut, type Row } from "../../src/webview/diff/rows";
import { colourLines } from "../../src/webview/diff/syntax";
import { markWords } from "../../src/webview/diff/word-marks";
import { revealHidden } from "../../src/webview/hidden-characters";
import { textDiff } from "./text-diff";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index}\n`).join("");
const sketch = (rows: Row[]) =>
  rows
    .map((row) => {
      if (row.kind === "fold") return `(${row.count})`;
      if (row.kind === "same") return `${row.after}`;
      if (row.only) return row.only === "before" ? `-${row.before}` : `+${row.after}`;
      return `${row.before ?? "_"}>${row.after ?? "_"}`;
    })
    .join(" ");

describe("review page: rows", () => {
  const diff = textDiff(numbered(40), numbered(40).replace("line 20", "line twenty"));

  it("folds all but three lines around a change", () => {
    assert.equal(sketch(layOut(diff, true, new Map())), "(17) 17 18 19 20>20 21 22 23 (16)");
    assert.equal(sketch(layOut(diff, false, new Map())), "(17) 17 18 19 -20 +20 21 22 23 (16)");
  });

  it("unfolds from either end", () => {
    const unfolded = new Map([
      [0, { top: 0, bottom: 2 }],
      [1, { top: 1, bottom: 0 }],
    ]);
    assert.equal(sketch(layOut(diff, true, unfolded)), "(15) 15 16 17 18 19 20>20 21 22 23 24 (15)");
  });

  it("opens each edit on its first row, and on no other", () => {
    const two = textDiff("a\nb\nc\nd\n", "A\nB\nc\nd\ne\n");
    const opened = (sideBySide: boolean) =>
      layOut(two, sideBySide, new Map())
        .map((row) => (row.kind === "changed" ? (row.opens ?? "-") : " "))
        .join("");
    assert.deepEqual([opened(true), opened(false)], ["0-  1", "0---  1"]);
  });

  it("sets an edited line beside its old version when lines were put above it", () => {
    const edited = textDiff("return total + tax;\n", "// Rounded.\nlog();\nreturn round(total + tax);\n");
    assert.equal(sketch(layOut(edited, true, new Map())), "_>0 _>1 0>2");
  });

  it("shows every line of both versions once, in order, when unfolded", () => {
    const text = fc.array(fc.constantFrom("a b\n", "a c\n", "d\n", "\n"), { maxLength: 40 });
    const everything = new Map(Array.from({ length: 42 }, (_, gap) => [gap, { top: 99, bottom: 0 }]));
    fc.assert(
      fc.property(text, text, fc.boolean(), (before, after, sideBySide) => {
        const rows = layOut(textDiff(before.join(""), after.join("")), sideBySide, everything);
        const shown = (side: "before" | "after") =>
          rows.flatMap((row) =>
            row.kind === "fold" || (row.kind === "changed" && (row.only ?? side) !== side)
              ? []
              : (row[side] ?? []),
          );
        assert.deepEqual(shown("before"), [...before.keys()]);
        assert.deepEqual(shown("after"), [...after.keys()]);
      }),
    );
  });
});

describe("review page: word marks", () => {
  const marked = (before: string, after: string) => {
    const marks = markWords(before, after);
    return [
      marks.before.map(({ start, end }) => before.slice(start, end)),
      marks.after.map(({ start, end }) => after.slice(start, end)),
    ];
  };

  it("marks whole words, joining neighbours", () => {
    assert.deepEqual(marked("const limit = 10;", "const limit = 250;"), [["10"], ["250"]]);
    assert.deepEqual(marked("say good day to all", "say bad night to all"), [["good day"], ["bad night"]]);
    assert.deepEqual(marked("今日は晴れです", "今日は雨です"), [["晴れ"], ["雨"]]);
    assert.deepEqual(marked("\tgo()", "  go() "), [["\t"], ["  ", " "]]);
  });

  it("marks nothing in lines that have little in common", () => {
    assert.deepEqual(marked("import one from 'two';", "while (busy) wait();"), [[], []]);
  });

  it("keeps a token's colour on both sides of a mark", () => {
    assert.deepEqual(lineParts([{ text: '"a red car"', scope: "s" }], "after", '"a blue car"').pieces, [
      { text: '"a ', scope: "s", isMarked: false },
      { text: "red", scope: "s", isMarked: true },
      { text: ' car"', scope: "s", isMarked: false },
    ]);
  });

  it("shows the whole of a line that is just within the limit", () => {
    const start = "x".repeat(MAX_LINE_LENGTH - 1);
    const { cutBefore, cutAfter } = lineParts([{ text: `${start}a`, scope: "" }], "after", `${start}b`);
    assert.deepEqual([cutBefore, cutAfter], [0, 0]);
  });

  it("shows the part of a very long line that changed", () => {
    const line = (word: string) => `${"x ".repeat(50_000)}${word}${" y".repeat(50_000)}`;
    const { pieces, cutBefore, cutAfter } = lineParts(
      [{ text: line("new"), scope: "" }],
      "after",
      line("old"),
    );
    assert.deepEqual(
      pieces.filter(({ isMarked }) => isMarked).map(({ text }) => text),
      ["new"],
    );
    assert.equal(cutBefore + MAX_LINE_LENGTH + cutAfter, line("new").length);
  });
});

describe("review page: text", () => {
  it("colours a line inside a comment or a string that began earlier", () => {
    const lines = colourLines("A.TS", ["/*\r\n", "const a\r\n", "*/ `\r\n", "if\r\n", "`; const b\r\n"]);
    assert.deepEqual(lines?.[1], [{ text: "const a", scope: "hljs-comment" }]);
    assert.deepEqual(lines?.[3], [{ text: "if", scope: "hljs-string" }]);
    assert.ok(lines?.[4]?.some(({ text, scope }) => text === "const" && scope === "hljs-keyword"));
  });

  it("gives markup back as the text it was, coloured", () => {
    const text = `<span class="x">&amp;lt; 'a' & </span><script>alert("1")</script>`;
    const [tokens = []] = colourLines("page.html", [text]) ?? [];
    assert.equal(tokens.map((token) => token.text).join(""), text);
    assert.ok(tokens.some((token) => token.text === "script" && token.scope === "hljs-name"));
  });

  it("leaves unknown and minified files plain", () => {
    assert.equal(colourLines("notes.unknown", ["const a\n"]), undefined);
    assert.equal(colourLines("a.js", ["a;".repeat(MAX_LINE_LENGTH)]), undefined);
  });

  it("spells out characters that cannot be seen", () => {
    assert.equal(revealHidden("a\u202eb\r\tc\u200b"), "a[U+202E]b[U+000D]\tc[U+200B]");
  });
});
