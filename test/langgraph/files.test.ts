import assert from "node:assert/strict";
import { snapshotOf } from "../support/scratch";
import { collect, on, stepBefore, useGraphs } from "./support";

describe("The saver and the folder", () => {
  const open = useGraphs();

  it("rewinds files on the user's thread, where it can be undone", async () => {
    const session = open({ "mine.txt": "mine" });
    await session.call("setPhase", { phase: "plan" });
    const before = await session.call("list");
    const saver = session.saver();
    const graph = session.line(saver, "a", "b");
    await graph.invoke({}, on());
    assert.deepEqual(await session.call("list"), before);
    const steps = await session.steps();
    assert.deepEqual(
      steps.map(({ thread, type, label, counts }) => `${thread} ${type} ${label} +${counts.added}`),
      ["Input +0", "Start +0", "a +2", "b +1"].map((rest) => `langgraph/t step ${rest}`),
    );

    session.write({ "mine.txt": "never saved" });
    const end = session.snapshot();
    await saver.restoreFiles(await stepBefore(graph, "b"), { dryRun: true });
    assert.deepEqual(session.snapshot(), end);
    await saver.restoreFiles(await stepBefore(graph, "b"));
    assert.deepEqual(Object.keys(session.snapshot()), ["a.txt", "last.txt", "mine.txt"]);
    assert.deepEqual([session.read("last.txt"), session.read("mine.txt")], ["a", "mine"]);
    assert.deepEqual(
      (await session.call("list")).map(({ thread, type, workflow }) => `${thread} ${type} ${workflow.phase}`),
      ["main restore plan", "main safety plan", "main phase plan"],
    );
    assert.deepEqual(await session.steps(), steps);
    assert.deepEqual((await graph.getState(on())).values, { log: ["a", "b"] });

    await session.call("undo", { stage: "apply" });
    assert.deepEqual(session.snapshot(), end);
    await session.assertSound();
  });

  it("writes nothing when state is read", async () => {
    const session = open();
    const graph = session.line(session.saver(), "a", "b");
    const untouched = snapshotOf(session.root);
    assert.deepEqual(await collect(graph.getStateHistory(on())), []);
    assert.deepEqual(snapshotOf(session.root), untouched);

    await graph.invoke({}, on());
    session.write({ "last.txt": "mine" });
    const end = session.snapshot();
    assert.deepEqual((await graph.getState(await stepBefore(graph, "b"))).values, { log: ["a"] });
    assert.deepEqual(session.snapshot(), end);
  });

  it("refuses to restore a step that has no files or is unknown", async () => {
    const session = open();
    const saver = session.saver({ files: false });
    await session.line(saver, "a").invoke({}, on());
    await assert.rejects(saver.restoreFiles(on()), { code: "NOTHING_TO_DO" });
    await assert.rejects(saver.restoreFiles(on("other")), { code: "UNKNOWN_REF" });
    await assert.rejects(saver.restoreFiles({}), { code: "INVALID_INPUT" });
    assert.equal(session.read("a.txt"), "a");
  });

  it("rewinds from a store in memory, and leaves nothing on disk", async () => {
    const session = open();
    const saver = session.saver({ store: "memory" });
    const graph = session.line(saver, "a", "b");
    await graph.invoke({}, on());
    await saver.restoreFiles(await stepBefore(graph, "b"));
    assert.equal(await session.saver({ store: "memory" }).getTuple(on()), undefined);
    await saver.close();
    assert.deepEqual(Object.keys(snapshotOf(session.root)), [
      "home",
      "project",
      "project/a.txt",
      "project/last.txt",
    ]);
  });
});
