import assert from "node:assert/strict";
import { checkpointTable } from "../../src/cli/text/checkpoint-table";
import { abridged, advised, renderLine, verbatim, type Line } from "../../src/cli/text/line";
import { advise } from "../../src/model/remedy";
import { spellCommand, type Spell } from "../../src/model/wording/remedy-commands";
import { useEngine } from "../support/engine";

describe("command line: fitting the screen", () => {
  const open = useEngine();
  const at = (columns: number, line: Line, spell?: Spell) =>
    renderLine(line, { hasColour: false, columns, spell });

  it("wraps a sentence under its own start, and never inside a command", () => {
    assert.equal(
      at(30, ["Hint:  ", "Finish it with `checkpoint restore --continue`, or leave it."]),
      "Hint:  Finish it with\n       `checkpoint restore --continue`,\n       or leave it.",
    );
    const command = "checkpoint restore latest -- 'a long name.txt'";
    assert.equal(at(30, `  To get it: ${command}`), `  To get it:\n  ${command}`);
    assert.equal(at(30, ["Undo  ", command]), `Undo  ${command}`);
  });

  it("cuts a title by its width, and leaves alone a file's lines and whatever goes to a pipe", () => {
    const long = "word ".repeat(20).trim();
    assert.equal(at(24, ["id  ", abridged("界".repeat(20))]), `id  ${"界".repeat(9)}…`);
    assert.deepEqual(
      [at(24, verbatim(long)), at(Infinity, long), at(Infinity, abridged(long))],
      [long, long, long],
    );
  });

  it("drops columns of the list only to make room for labels", async () => {
    const session = open({ a: "a" });
    await session.call("save", { label: "x".repeat(60), context: { workflow: { phase: "Implementation" } } });
    const checkpoints = await session.call("list");
    const headingsAt = (room: number) => {
      const lines = checkpointTable(checkpoints, { withThread: false, room }).map((line) => at(room, line));
      assert.ok(lines.every((line) => line.length <= room));
      return lines[0].split(/ +/).join(" ");
    };
    assert.deepEqual([80, 74, 60].map(headingsAt), [
      "ID TYPE PHASE CREATED SIZE LABEL",
      "ID TYPE PHASE CREATED LABEL",
      "ID TYPE CREATED LABEL",
    ]);
  });

  it("spells commands that can be pasted", () => {
    assert.equal(
      spellCommand(["diff", "chk_1~1", "~x", "--", { path: "-it's" }, { path: "" }]),
      "checkpoint diff chk_1~1 '~x' -- './-it'\\''s' .",
    );
    const advice = advise`${"`checkpoint x`"}: run ${{ kind: "undo" }}, or ${{ kind: "relink", from: "/a b", isElsewhere: true }}.`;
    assert.equal(
      at(200, advised(advice), (...words) => spellCommand(["-C", "/$&", ...words])),
      "`checkpoint x`: run `checkpoint -C '/$&' undo`, or `checkpoint relink '/a b'`.",
    );
  });
});
