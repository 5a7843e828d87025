import assert from "node:assert/strict";
import type { HistoryRow } from "../../src/model/history-rows";
import { dayTitle, Sections, type GroupBy } from "../../src/vscode/history/sections";

function row(id: string, phase: string | null, { at = new Date(2026, 2, 10, 12), turn = undefined } = {}) {
  const checkpoint = { createdAt: at.toISOString(), workflow: { phase } };
  return { id, first: checkpoint, last: checkpoint, turn } as HistoryRow;
}

function outline(rows: HistoryRow[], by: GroupBy = "phase") {
  return new Sections()
    .of(rows, by, new Date(2026, 2, 10, 18))
    .map(({ title, rows }) => `${title}: ${rows.map(({ id }) => id).join(" ")}`);
}

describe("the History view's sections", () => {
  it("makes a section of each stretch of a phase", () => {
    const history = ["Build", "Test", "Build", "Build", null].map((phase, at) => row(`${at}`, phase));
    assert.deepEqual(outline(history), ["Build: 0", "Test: 1", "Build: 2 3", "No phase: 4"]);
  });

  it("goes by day until there is a phase", () => {
    assert.deepEqual(outline([row("a", null), row("b", null)]), ["Today: a b"]);
  });

  it("gives each session one section", () => {
    const claude = { agent: "claude", session: "0a1b2c3d-0000-4000-8000-000000000000" };
    const history = [claude, { agent: "codex", session: "s" }, undefined, claude].map((turn, at) =>
      row("abcd"[at], "A", { turn }),
    );
    assert.deepEqual(outline(history, "session"), [
      "Claude Code 0a1b2c3d: a d",
      "Codex s: b",
      "Outside any turn: c",
    ]);
  });

  it("divides days at local midnight", () => {
    const times = [new Date(2026, 2, 10, 0, 1), new Date(2026, 2, 9, 23, 59), new Date(2026, 2, 8)];
    const history = times.map((at, index) => row(`${index}`, "A", { at }));
    assert.deepEqual(outline(history, "day"), ["Today: 0", "Yesterday: 1", "Sunday, March 8: 2"]);
    assert.equal(dayTitle(new Date(2025, 0, 1).toISOString(), times[0]), "Wednesday, January 1, 2025");
  });

  it("keeps the id of a section that grows at either end, and gives its parts different ones", () => {
    const sections = new Sections();
    const [a, b, c, d] = [..."abcd"].map((id) => row(id, "A"));
    const [before] = sections.of([b, c], "phase");
    const [added, after] = sections.of([row("new", "B"), a, b, c, d], "phase");
    assert.equal(after.id, before.id);
    assert.notEqual(added.id, after.id);
    assert.equal(new Set(sections.of([a, row("b", "B"), c], "phase").map(({ id }) => id)).size, 3);
  });
});
