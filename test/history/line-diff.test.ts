import assert from "node:assert/strict";
import fc from "fast-check";
import { diffLines, isBinary, splitLines } from "../../src/history/line-diff";
import type { LineEdit } from "../../src/model/diff-results";

function applied(before: string[], after: string[], edits: LineEdit[]) {
  return edits.reduceRight(
    (lines, edit) => [
      ...lines.slice(0, edit.beforeStart),
      ...after.slice(edit.afterStart, edit.afterStart + edit.afterCount),
      ...lines.slice(edit.beforeStart + edit.beforeCount),
    ],
    before,
  );
}

describe("line diff", () => {
  it("splits at line feeds only, and keeps the endings", () => {
    assert.deepEqual(splitLines("a\r\nb\rc\n\nd"), ["a\r\n", "b\rc\n", "\n", "d"]);
    assert.deepEqual(splitLines(""), []);
  });

  it("gives one edit for each run of changed lines", () => {
    assert.deepEqual(diffLines([..."abcde"], [..."aXYcd"]), {
      edits: [
        { beforeStart: 1, beforeCount: 1, afterStart: 1, afterCount: 2 },
        { beforeStart: 4, beforeCount: 1, afterStart: 5, afterCount: 0 },
      ],
      approximate: false,
    });
    assert.deepEqual(diffLines([..."ab"], [..."ab"]).edits, []);
  });

  it("gives edits that turn any text into any other, with or without time to look", () => {
    const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "\n", "a"), { maxLength: 30 });
    fc.assert(
      fc.property(lines, lines, fc.constantFrom(-1, 60_000), (before, after, timeLimit) => {
        assert.deepEqual(applied(before, after, diffLines(before, after, timeLimit).edits), after);
      }),
      { numRuns: 500 },
    );
  });

  it("says when time ran out, and still leaves out the common ends", () => {
    assert.deepEqual(diffLines([..."<abcd>"], [..."<dcba>"], -1), {
      edits: [{ beforeStart: 1, beforeCount: 4, afterStart: 1, afterCount: 4 }],
      approximate: true,
    });
  });

  it("calls a file binary when it has a NUL near its start", () => {
    assert.equal(isBinary(Buffer.from("a\0b")), true);
    assert.equal(isBinary(Buffer.from("é\xff\n")), false);
    assert.equal(isBinary(Buffer.from("a".repeat(8000) + "\0")), false);
  });
});
