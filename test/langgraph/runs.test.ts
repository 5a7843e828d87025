import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Command, interrupt, Send, START, StateGraph } from "@langchain/langgraph";
import { emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import { collect, Log, on, stepBefore, useGraphs } from "./support";

describe("Graphs on the saver", () => {
  const open = useGraphs();

  it("resumes in new processes after SIGKILL and after an interrupt, and runs no finished node again", async () => {
    const session = open();
    const run = (mode: string) => {
      const args = [join(__dirname, "program.mjs"), session.folder, mode];
      const result = spawnSync(process.execPath, args, {
        env: session.env,
        encoding: "utf8",
        timeout: 50_000,
      });
      assert.equal(result.stderr, "");
      return result;
    };
    const waiting = async () =>
      (await session.steps()).filter(({ graph }) => graph!.isWaiting).map(({ label }) => label);

    assert.equal(run("crash").signal, "SIGKILL");
    assert.equal(session.read("ran.txt"), "first quick ");
    assert.deepEqual(await waiting(), []);

    assert.equal(JSON.parse(run("resume").stdout).__interrupt__[0].value, "Go on?");
    assert.equal(session.read("ran.txt"), "first quick slow ");
    assert.deepEqual(await waiting(), ["quick, slow"]);

    assert.deepEqual(JSON.parse(run("answer").stdout), { log: ["first", "quick", "slow", "yes"] });
    assert.equal(session.read("ran.txt"), "first quick slow yes ");
    assert.deepEqual(await waiting(), []);
    const labels = (await session.steps()).map(({ label }) => label);
    assert.deepEqual(labels, ["Input", "Start", "first", "quick, slow", "ask"]);
    await session.assertSound();
  });

  it("replays from an earlier step", async () => {
    const session = open();
    const graph = session.line(session.saver(), "a", "b", "c");
    await graph.invoke({}, on());
    assert.deepEqual(await graph.invoke(null, await stepBefore(graph, "b")), { log: ["a", "b", "c"] });
    assert.deepEqual(session.ran, ["a", "b", "c", "b", "c"]);
  });

  it("keeps forks of one step apart, though their channel versions are the same", async () => {
    const session = open();
    const graph = session.line(session.saver(), "a", "b");
    await graph.invoke({}, on());
    const [from, ends] = [await stepBefore(graph, "b"), [(await graph.getState(on())).config]];
    for (const word of ["left", "right"]) {
      await graph.invoke(null, await graph.updateState(from, { log: [word] }, "a"));
      ends.push((await graph.getState(on())).config);
    }
    const reader = session.line(session.saver(), "a", "b");
    const logs = await Promise.all(ends.map(async (end) => (await reader.getState(end)).values.log.join()));
    assert.deepEqual(logs, ["a,b", "a,left,b", "a,right,b"]);
    assert.equal((await session.steps()).filter(({ label }) => label === "State update").length, 2);
  });

  for (const durability of ["sync", "async", "exit"] as const) {
    it(`resumes inside a subgraph after pruning, with durability "${durability}"`, async () => {
      const session = open();
      const build = (checkpointer = session.saver()) => {
        const inner = new StateGraph(Log)
          .addNode("work", () => (session.ran.push("work"), { log: ["work"] }))
          .addNode("ask", () => ({ log: [interrupt<string, string>("Go on?")] }))
          .addEdge(START, "work")
          .addEdge("work", "ask");
        return new StateGraph(Log)
          .addNode("inner", inner.compile())
          .addEdge(START, "inner")
          .compile({ checkpointer });
      };
      await build().invoke({}, { ...on(), durability });
      const labels = (await session.steps()).map(({ label }) => label);
      assert.ok(labels.includes(durability === "exit" ? "inner › Step 1" : "inner › work"), labels.join());
      const { removed } = await session.saver().prune({ keepLatest: 1 });
      assert.equal(removed, durability === "exit" ? 0 : 1);
      await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      await session.call("prune");
      assert.deepEqual(await build().invoke(new Command({ resume: "yes" }), on()), { log: ["work", "yes"] });
      assert.deepEqual(session.ran, ["work"]);
      assert.ok((await session.steps()).every(({ graph }) => !graph!.isWaiting));
    });
  }

  it("runs only the parallel task that failed again", async () => {
    const session = open();
    const graph = new StateGraph(Log)
      .addNode("work", async ({ log: [name] }) => {
        const isFirstTry = !session.ran.includes(name!);
        session.ran.push(name!);
        if (name !== "y" || !isFirstTry) return { log: [name!] };
        await setTimeout(20);
        throw new Error("y failed");
      })
      .addConditionalEdges(START, () => ["x", "y", "z"].map((name) => new Send("work", { log: [name] })))
      .compile({ checkpointer: session.saver() });
    await assert.rejects(graph.invoke({}, on()), /y failed/);
    assert.deepEqual(await graph.invoke(null, on()), { log: ["x", "y", "z"] });
    assert.deepEqual(session.ran, ["x", "y", "z", "y"]);
  });

  for (const [durability, count] of [
    ["sync", 4],
    ["async", 4],
    ["exit", 1],
  ] as const) {
    it(`saves a run with durability "${durability}"`, async () => {
      const session = open();
      const saver = session.saver();
      await session.line(saver, "a", "b").invoke({}, { ...on(), durability });
      const history = await collect(session.line(session.saver(), "a", "b").getStateHistory(on()));
      assert.deepEqual([history.length, history[0]!.values], [count, { log: ["a", "b"] }]);
      const end = session.snapshot();
      session.remove("a.txt");
      await saver.restoreFiles(on());
      assert.deepEqual(session.snapshot(), end);
    });

    it(`keeps channels that a later run leaves alone, with durability "${durability}"`, async () => {
      const graph = new StateGraph(Log)
        .addNode("idle", () => ({}))
        .addNode("rest", () => ({}))
        .addEdge(START, "idle")
        .addEdge("idle", "rest")
        .compile({ checkpointer: open().saver({ files: false }) });
      await graph.invoke({ log: ["once"] }, { ...on(), durability });
      await graph.invoke({}, { ...on(), durability });
      assert.deepEqual((await graph.getState(on())).values, { log: ["once"] });
    });
  }

  it("gives writes back by task path, task and index, even thousands of them", async () => {
    const session = open();
    const saver = session.saver();
    const config = await saver.put(on(), emptyCheckpoint(), { source: "input", step: -1, parents: {} }, {});
    const many = Array.from({ length: 3000 }, (_, index) => index);
    await saver.putWrites(config, [["c", "last"]], "a", "path-2");
    await saver.putWrites(
      config,
      many.map((index) => ["c", index]),
      "z",
      "path-1",
    );
    await saver.putWrites(config, [["c", "first"]], "y", "path-1");
    await saver.putWrites(config, [["c", "a repeat"]], "y", "path-1");
    await session.call("prune");
    const { pendingWrites } = (await session.saver().getTuple(config))!;
    assert.deepEqual(
      pendingWrites!.map(([, , value]) => value),
      ["first", ...many, "last"],
    );
    await session.assertSound();
  });

  it("keeps odd thread ids apart", async () => {
    const session = open();
    const saver = session.saver({ files: false });
    const graph = session.line(saver, "a");
    const ids = [
      "main",
      "a:b",
      "a%3ab",
      "../x",
      "é 😀\n",
      "'; --",
      "__proto__",
      "a",
      "A",
      "a\0b",
      "a\0c",
      "x".repeat(2000),
    ];
    for (const id of ids) await graph.invoke({ log: [id] }, { ...on(id), durability: "exit" });
    await saver.deleteThread("a:b");
    await saver.deleteThread("a\0c");
    for (const id of ids) {
      const { values, config } = await graph.getState(on(id));
      assert.deepEqual(values, id === "a:b" || id === "a\0c" ? {} : { log: [id, "a"] });
      assert.equal(config.configurable!.thread_id, id);
    }
    await assert.rejects(graph.invoke({}, on("x".repeat(2001))), /at most 2000/);
    await session.assertSound();
  });
});
