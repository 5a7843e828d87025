import assert from "node:assert/strict";
import type { Checkpoint } from "../../src/model/checkpoint";
import { dayTitle, Grouping, type GroupBy } from "../../src/vscode/history/grouping";

function checkpoint(id: string, type: string, phase: string | null, more: object = {}) {
  const createdAt = new Date(2026, 2, 10, 12).toISOString();
  return { id, type, label: null, pinned: false, createdAt, workflow: { phase }, ...more } as Checkpoint;
}

/** "Phase: a b+c", where b and c are folded together. */
function outline(checkpoints: Checkpoint[], by: GroupBy = "phase") {
  return new Grouping()
    .sections(checkpoints, { by, now: new Date(2026, 2, 10, 18) })
    .map(
      ({ title, entries }) =>
        `${title}: ${entries.map((entry) => entry.checkpoints.map(({ id }) => id).join("+")).join(" ")}`,
    );
}

describe("grouping the history", () => {
  it("makes a section of each stretch of a phase", () => {
    const history = ["Build", "Test", "Build", "Build", null].map((phase, at) =>
      checkpoint(`${at}`, "user", phase),
    );
    assert.deepEqual(outline(history), ["Build: 0", "Test: 1", "Build: 2 3", "No phase: 4"]);
  });

  it("puts a write's safety checkpoint in its row, unless that caught changes", () => {
    const counts = { added: 0, modified: 0, deleted: 0, renamed: 0 };
    const history = [
      checkpoint("a", "restore", "P", { parent: "b" }),
      checkpoint("b", "safety", "P", { counts }),
      checkpoint("c", "restore", "P", { parent: "d" }),
      checkpoint("d", "safety", "P", { counts: { ...counts, added: 1 } }),
    ];
    assert.deepEqual(outline(history), ["P: a+b c d"]);
  });

  it("goes by day until there is a phase", () => {
    const history = [checkpoint("a", "user", null), checkpoint("b", "user", null)];
    assert.deepEqual(outline(history), outline(history, "day"));
  });

  it("folds timer and safety checkpoints, but not pinned or named ones, nor across sections", () => {
    const history = [
      checkpoint("a", "auto", "B"),
      checkpoint("b", "safety", "B", { label: "Before a restore" }),
      checkpoint("c", "auto", "B", { pinned: true }),
      checkpoint("d", "auto", "B"),
      checkpoint("e", "auto", "A"),
      checkpoint("f", "auto", "A"),
      checkpoint("g", "auto", "A", { label: "Baseline" }),
    ];
    assert.deepEqual(outline(history), ["B: a+b c d", "A: e+f g"]);
  });

  it("keeps a checkpoint with a check in sight", () => {
    const history = [..."abcd"].map((id) =>
      checkpoint(id, "auto", "A", id === "c" ? { check: { result: "failed" } } : {}),
    );
    assert.deepEqual(outline(history), ["A: a+b c d"]);
  });

  it("gives each turn one row where its newest checkpoint is, and each session one section", () => {
    const turn = (id: string, agent: string, session: string) => ({ turn: { id, agent, session } });
    const uuid = "0a1b2c3d-0000-4000-8000-000000000000";
    const [first, second, other] = [
      turn("1", "claude", uuid),
      turn("2", "claude", uuid),
      turn("3", "codex", "s"),
    ];
    const history = [second, other, first, {}, other, first].map((more, at) =>
      checkpoint("abcdef"[at], "step", "A", more),
    );
    assert.deepEqual(outline(history), ["A: a b+e c+f d"]);
    assert.deepEqual(outline(history, "session"), [
      "Claude Code 0a1b2c3d: a c+f",
      "Codex s: b+e",
      "Outside any turn: d",
    ]);
  });

  it("gives each rebase one row, and keeps what the user saved during it in sight", () => {
    const history = [..."abcdef"].map((id) =>
      checkpoint(id, id === "b" ? "user" : "step", "A", { isRebase: id !== "d" }),
    );
    assert.deepEqual(outline(history), ["A: a+c b d e+f"]);
  });

  it("divides days at local midnight", () => {
    const times = [new Date(2026, 2, 10, 0, 1), new Date(2026, 2, 9, 23, 59), new Date(2026, 2, 8)];
    const history = times.map((time, at) =>
      checkpoint(`${at}`, "auto", "A", { createdAt: time.toISOString() }),
    );
    assert.deepEqual(outline(history, "day"), ["Today: 0", "Yesterday: 1", "Sunday, March 8: 2"]);
    assert.equal(dayTitle(new Date(2025, 0, 1).toISOString(), times[0]), "Wednesday, January 1, 2025");
  });

  it("keeps the ids of sections and folds that grow at either end", () => {
    const grouping = new Grouping();
    const [a, b, c, d] = [..."abcd"].map((id) => checkpoint(id, "auto", "A"));
    const [before] = grouping.sections([b, c], { by: "phase" });
    const [added, after] = grouping.sections([checkpoint("new", "phase", "B"), a, b, c, d], { by: "phase" });
    assert.deepEqual([after.id, after.entries[0].id], [before.id, before.entries[0].id]);
    assert.notEqual(added.id, after.id);
  });

  it("gives different ids to the parts of a fold that a pin divides", () => {
    const grouping = new Grouping();
    const history = [..."abcde"].map((id) => checkpoint(id, "auto", "A"));
    grouping.sections(history, { by: "phase" });
    const [{ entries }] = grouping.sections(history.with(2, { ...history[2], pinned: true }), {
      by: "phase",
    });
    assert.equal(new Set(entries.map(({ id }) => id)).size, 3);
  });
});
