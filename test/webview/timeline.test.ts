import assert from "node:assert/strict";
import { WORKSPACE, type TimelinePoint } from "../../src/model/pages/review";
import { filterChanges } from "../../src/webview/file-filter";
import { chartOf } from "../../src/webview/timeline/chart";
import { factsOf } from "../../src/webview/timeline/point-text";
import { moved, select, sidesOf, type Move } from "../../src/webview/timeline/selection";

function point(id: string, parent: string | null, more: Partial<TimelinePoint> = {}): TimelinePoint {
  const blank = { merged: null, phase: null, check: null, facts: [] };
  return {
    ...blank,
    id,
    parent,
    title: id,
    type: "user",
    createdAt: "2026-01-01",
    thread: "main",
    size: 1,
    ...more,
  };
}

describe("review page: timeline", () => {
  // a ─ b ─── d ─── f ─ workspace
  //      ╲ c ─── e ╱
  const points = [
    point("a", null),
    point("b", "a", { phase: "Planning" }),
    point("c", "b", { phase: "Planning", thread: "idea" }),
    point("d", "b", { phase: "Testing", type: "turn", facts: ["Codex", "undone"] }),
    point("e", "c", { phase: "Testing", thread: "idea" }),
    point("f", "d", { phase: "Planning", merged: "e", size: 3, check: { kind: "test", result: "failed" } }),
  ];
  const chart = chartOf({ points, hasOlder: false, thread: "main", head: "f" });
  const spot = (id: string) => chart.byId.get(id) ?? assert.fail(id);
  const walk = (from: string, move: Move): string[] => {
    const next = moved(chart, from, move);
    return next ? [next.id, ...walk(next.id, move)] : [];
  };

  it("draws threads as lanes, joined where they fork and merge", () => {
    assert.deepEqual(
      chart.spots.map(({ lane }) => lane),
      [0, 0, 1, 0, 1, 0, 0],
    );
    assert.deepEqual(
      chart.links.map(({ kind, from, to }) => `${kind} ${from.id}${to.id}`),
      ["fork bc", "merge ef"],
    );
  });

  it("gives each lane its own phases, with one hue for each phase", () => {
    assert.deepEqual(
      chart.bands.map(({ lane, phase, hue, start, end }) => `${lane} ${phase}${hue} ${start}-${end}`),
      ["0 Planning0 1-2", "0 Testing3 3-4", "0 Planning0 5-6", "1 Planning0 2-3", "1 Testing3 4-4"],
    );
  });

  it("gives the folder a lane when its thread has no checkpoint yet", () => {
    const { links, lanes } = chartOf({
      points: points.slice(0, 2),
      hasOlder: false,
      thread: "new",
      head: "a",
    });
    assert.deepEqual(
      lanes.map(({ thread }) => thread),
      ["main", "new"],
    );
    assert.deepEqual(
      links.map(({ from, to }) => [from.id, to.id]),
      [["a", WORKSPACE]],
    );
  });

  it("says in words what it draws", () => {
    assert.deepEqual(factsOf(chart, spot("f")).slice(0, -1), [
      "f",
      "3 changes",
      "Test failed",
      "Planning",
      "thread main",
      "merges idea",
    ]);
    assert.deepEqual(factsOf(chart, spot("d")).slice(0, 3), ["d", "Codex", "undone"]);
  });

  it("steps along a thread, through its fork and its merge", () => {
    assert.deepEqual(walk("a", "forward"), ["b", "d", "f", WORKSPACE]);
    assert.deepEqual(walk("c", "forward"), ["e", "f", WORKSPACE]);
    assert.deepEqual(walk("e", "back"), ["c", "b", "a"]);
    assert.deepEqual([walk("f", "down"), walk("f", "up")], [["e"], []]);
  });

  it("compares two points oldest first, and the folder alone with the checkpoint that it goes on from", () => {
    const one = select(spot("e"));
    assert.deepEqual(sidesOf(chart, one), { from: undefined, to: "e" });
    const two = select(spot("a"), one);
    assert.deepEqual(sidesOf(chart, two), { from: "a", to: "e" });
    assert.deepEqual(sidesOf(chart, select(spot(WORKSPACE), two)), { from: "e", to: WORKSPACE });
    assert.deepEqual(select(spot("e"), two), one);
    assert.deepEqual(sidesOf(chart, select(spot(WORKSPACE))), { from: "f", to: WORKSPACE });
  });
});

describe("review page: file filter", () => {
  it("needs every word, leaves out those after !, and knows a rename's old path", () => {
    const changes = [
      { kind: "added", path: "src/Cart.ts" },
      { kind: "added", path: "test/cart.test.ts" },
      { kind: "renamed", path: "src/basket.ts", from: "lib/cart.ts" },
    ] as const;
    const left = ["", "!", "cart SRC", "cart !test/ !lib", ".*"].map((filter) =>
      filterChanges(changes, filter),
    );
    assert.deepEqual(left, [[0, 1, 2], [0, 1, 2], [0, 2], [0], []]);
  });
});
