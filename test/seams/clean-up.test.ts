import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { eventually } from "../host/eventually";
import { assertWhole } from "../sharing/machines";
import { packsOf, unreadableIn } from "../engine/scrub-support";
import { flip } from "../support/store-damage";
import { useEngine, type Session } from "../support/engine";
import { agentIn, lines } from "../travel/agents";
import { useWindows, withoutBursts } from "./editors";

const HOUR = 3_600_000;

const labelsOf = async (session: Session) => (await session.call("list")).map(({ label }) => label);
const keepOne = (session: Session) =>
  session.call("setConfig", { key: "retention.maxPerThread", value: "1" });

describe("a revert after thinning", () => {
  const open = useEngine();

  it("takes back the turn's steps that were removed too, and keeps a later edit", async () => {
    const session = open({ a: lines(30), b: "1" });
    const agent = agentIn(session, "claude");
    await session.save("first");
    await agent.prompt("Go");
    for (const files of [{ a: lines(30, { 2: "agent" }), made: "new" }, { b: "2" }]) {
      await agent.edit(files);
      await session.call("save", { type: "auto" });
    }
    await agent.edit({ a: lines(30, { 2: "agent", 10: "agent" }) });
    const end = await agent.end();
    await session.call("pin", { ref: end.id, pinned: true });
    session.write({ a: lines(30, { 2: "agent", 10: "agent", 25: "hand" }) });
    await session.save("hand");
    await keepOne(session);
    await session.call("prune");
    assert.deepEqual(await labelsOf(session), ["hand", "Go", "Before: Go", "first"]);

    const before = session.snapshot();
    for (const what of [
      { kind: "turn", ref: end.id },
      { kind: "session", session: "claude-1" },
    ] as const) {
      await session.call("revert", { what });
      assert.deepEqual([session.read("a"), session.read("b")], [lines(30, { 25: "hand" }), "1"]);
      assert.equal(session.exists("made"), false);
      await session.call("prune");
      await session.call("undo");
      assert.deepEqual(session.snapshot(), before);
    }
  });
});

describe("a warm engine's own clean-up", () => {
  const real = { date: Date.now, performance: performance.now };
  afterEach(() => {
    Date.now = real.date;
    performance.now = real.performance;
  });
  const { openWindow } = useWindows();
  const open = useEngine();

  function skipAhead(hours: number) {
    for (const clock of [Date, performance]) {
      const now = clock.now.bind(clock);
      clock.now = () => now() + hours * HOUR;
    }
  }

  it("comes with a scrub, which mends damage while the folder has the bytes", async () => {
    const data = randomBytes(2000);
    const session = await withoutBursts(open({ data }));
    const { id } = await session.save();
    const store = await session.storePath();
    const engine = await openWindow(session, [], { role: "hook", unsaved: undefined });
    flip(packsOf(store)[0], data);
    skipAhead(2);
    await engine.automation.catchUp();
    await eventually(() => assert.deepEqual(unreadableIn(store, id, [["data", data]]), []));
    await engine.close();
    assert.deepEqual(session.notices, []);
  });

  it("waits until it is due, then thins and leaves the rest whole", async () => {
    const session = await withoutBursts(open());
    await keepOne(session);
    for (const a of ["1", "2", "3"]) {
      session.write({ a });
      await session.call("save", { type: "auto", label: a });
    }
    const engine = await openWindow(session, [], { role: "hook", unsaved: undefined });
    skipAhead(1);
    await engine.automation.catchUp();
    await eventually(() => assert.ok(engine.idleMs > 0));
    assert.deepEqual(await labelsOf(session), ["3", "2", "1"]);

    skipAhead(6);
    await engine.automation.catchUp();
    await eventually(async () => assert.deepEqual(await labelsOf(session), ["3"]));
    await engine.close();
    await assertWhole(session);
    assert.deepEqual(session.notices, []);
  });
});
