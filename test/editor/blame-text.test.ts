import assert from "node:assert/strict";
import type { BlameLine } from "../../src/model/travel";
import { hoverOf } from "../../src/vscode/blame/blame-text";

const line: BlameLine = {
  line: 1,
  text: "",
  checkpoint: "chk_1234ab",
  shortId: "chk_1234",
  title: "Step",
  createdAt: null,
  actor: { kind: "agent", agent: "claude", session: "s", turn: "t", inferred: true },
  prompt: "![x](https://example.com)\n\n# <b>",
  isNew: false,
};

describe("the blame hover", () => {
  const file = { folder: "/project", path: "a (100%25).txt" };

  it("keeps a prompt as text", () => {
    assert.deepEqual(hoverOf(line, file, "t").split("\n\n").slice(0, 2), [
      "**Claude Code (inferred)**",
      "!\\[x\\](https\\://example.com) # \\<b>",
    ]);
  });

  it("passes an odd path to its commands", () => {
    const [, query] = /showSelectionHistory\?([^()]*)\)$/.exec(hoverOf(line, file, "t"));
    assert.deepEqual(JSON.parse(decodeURIComponent(decodeURIComponent(query))), [{ ...file, line: 1 }]);
  });

  it("does not offer to undo another turn, whose checkpoint caught the line", () => {
    assert.deepEqual(hoverOf(line, file, "other").match(/(?<=command:checkpoint\.)\w+/g), [
      "compareWithPrevious",
      "revert",
      "showSelectionHistory",
    ]);
  });

  it("names the worktree of a turn that this folder does not have, and links to none", () => {
    const hover = hoverOf({ ...line, worktree: "/work_trees/*try*" }, file, "t");
    assert.match(hover, /, in the worktree \\\*try\\\*\n/);
    assert.doesNotMatch(hover, /Turn/);
  });
});
