import assert from "node:assert/strict";
import fc from "fast-check";
import { diffLines, isBinary, splitLines } from "../../src/history/line-diff";
import type { LineEdit } from "../../src/model/diff-results";

function applied(before: string[], after: string[], edits: LineEdit[]) {
  let done = 0;
  const lines = edits.flatMap(({ beforeStart, beforeCount, afterStart, afterCount }) => {
    const same = before.slice(done, beforeStart);
    done = beforeStart + beforeCount;
    return [...same, ...after.slice(afterStart, afterStart + afterCount)];
  });
  return [...lines, ...before.slice(done)];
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

  it("gives edits that turn any text into any other, however soon the search gives up", () => {
    const lines = fc.array(fc.constantFrom("a\n", "a\n", "b\n", "\n", ..."abcdefgh"), { maxLength: 30 });
    fc.assert(
      fc.property(lines, lines, fc.constantFrom(0, 2, 1000), (before, after, maxEdits) => {
        assert.deepEqual(applied(before, after, diffLines(before, after, maxEdits).edits), after);
      }),
      { numRuns: 500 },
    );
  });

  it("says when it gave up, and still leaves out the common ends", () => {
    assert.deepEqual(diffLines([..."<aabb>"], [..."<bbaa>"], 1), {
      edits: [{ beforeStart: 1, beforeCount: 4, afterStart: 1, afterCount: 4 }],
      approximate: true,
    });
  });

  it("finds each of very many edits, among lines that repeat or that have moved", () => {
    const repeated = Array.from({ length: 30_000 }, (_, at) => `${at % 3}`);
    const renamed = repeated.map((line) => line.replace("1", "one"));
    const numbered = Array.from({ length: 30_000 }, (_, at) => `${at}`);
    const swapped = numbered.map((_, at) => `${at + [1, -1, 0, 0, 0, 0][at % 6]}`);
    for (const [before, after] of [
      [repeated, renamed],
      [numbered, swapped],
    ]) {
      const { edits, approximate } = diffLines(before, after);
      assert.deepEqual([edits.length, approximate], [10_000, false]);
      assert.deepEqual(applied(before, after, edits), after);
    }
  });

  it("calls a file binary when it has a NUL near its start", () => {
    assert.equal(isBinary(Buffer.from("a\0b")), true);
    assert.equal(isBinary(Buffer.from("é\xff\n")), false);
    assert.equal(isBinary(Buffer.from("a".repeat(8000) + "\0")), false);
  });
});
