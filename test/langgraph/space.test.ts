import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Annotation, DeltaChannel, END, START, StateGraph } from "@langchain/langgraph";
import type { WorkspaceSaver } from "../../src/langgraph/saver";
import { sizeOnDisk } from "../../src/store/disk/disk-use";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { noise } from "../support/seeded";
import { collect, Log, on, useGraphs, type GraphSession } from "./support";

const text = (length: number, name: string) => noise(length, name).toString("base64");
const packBytes = async (session: GraphSession) =>
  sizeOnDisk(nodeFileSystem, join(await session.storePath(), "packs"));
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

/** Counts from 0 until its list, a delta channel, has `length` numbers. */
function counter(checkpointer: WorkspaceSaver, length: number) {
  const append = (list: number[], writes: number[][]) => list.concat(...writes);
  const numbers = () => new DeltaChannel(append, { snapshotFrequency: 5 });
  return new StateGraph(Annotation.Root({ numbers }))
    .addNode("count", ({ numbers }) => ({ numbers: [numbers.length] }))
    .addEdge(START, "count")
    .addConditionalEdges("count", ({ numbers }) => (numbers.length < length ? "count" : END))
    .compile({ checkpointer })
    .withConfig({ recursionLimit: 100 });
}

describe("The saver's space", () => {
  const open = useGraphs();

  it("stores an unchanged channel once, and of a growing list about what was added", async () => {
    const session = open();
    const graph = new StateGraph(Annotation.Root({ ...Log.spec, document: Annotation<string> }))
      .addNode("say", ({ log }) => ({ log: [text(4000, `message ${log.length}`)] }))
      .addEdge(START, "say")
      .addConditionalEdges("say", ({ log }) => (log.length < 20 ? "say" : END))
      .compile({ checkpointer: session.saver({ files: false }) });
    await graph.invoke({ document: text(100_000, "document") }, on());
    // The document is also the run's input, and each message also a write. Whole copies would take 2.8 MB.
    const size = await packBytes(session);
    assert.ok(size < 2.5 * (100_000 + 20 * 4000), `${size} bytes`);
  });

  const prunings: Record<string, (session: GraphSession) => Promise<unknown>> = {
    keepLatest: (session) => session.saver().prune({ keepLatest: 1 }),
    "the store's limits": async (session) => {
      await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      await session.call("prune");
    },
  };
  for (const [name, prune] of Object.entries(prunings)) {
    it(`rebuilds a delta channel after pruning by ${name}`, async () => {
      const session = open();
      await counter(session.saver({ files: false }), 13).invoke({}, on());
      await prune(session);
      const graph = counter(session.saver({ files: false }), 14);
      const history = await collect(graph.getStateHistory(on()));
      assert.deepEqual(
        history.map(({ values }) => values.numbers),
        [13, 12, 11, 10].map(upTo),
      );
      assert.deepEqual((await graph.invoke({}, on())).numbers, upTo(14));
      await session.assertSound();
    });
  }

  for (const durability of ["sync", "exit"] as const) {
    it(`rebuilds a delta channel that was updated and forked, after pruning, with durability "${durability}"`, async () => {
      const session = open();
      const saver = session.saver({ files: false });
      const graph = counter(saver, 7);
      const assertAfterPruning = async (expected: number[]) => {
        await saver.prune({ keepLatest: 1 });
        assert.deepEqual((await graph.getState(on())).values.numbers, expected);
      };
      await graph.invoke({}, { ...on(), durability });
      await graph.invoke({}, { ...on(), durability });
      await assertAfterPruning(upTo(8));
      await graph.updateState(on(), { numbers: [8] }, "count");
      await assertAfterPruning(upTo(9));
      await graph.updateState(on(), null, END);
      await assertAfterPruning(upTo(9));
      await graph.updateState((await graph.getState(on())).config, undefined, "__copy__");
      await assertAfterPruning(upTo(9));
      await graph.invoke({}, { ...on(), durability });
      await assertAfterPruning(upTo(10));
    });
  }

  it("refuses a step whose delta channel rests on one that was pruned during the run", async () => {
    const session = open();
    const saver = session.saver({ files: false });
    await counter(saver, 13).invoke({}, on());
    const early = (await collect(saver.list(on()))).find(({ metadata }) => metadata!.step === 2)!;
    await session.saver().prune({ keepLatest: 1 });
    const next = { ...early.checkpoint, id: "z" };
    await assert.rejects(saver.put(early.config, next, early.metadata!, {}), {
      code: "UNKNOWN_REF",
      message: /pruned/,
    });
    assert.deepEqual((await counter(saver, 13).getState(on())).values.numbers, upTo(13));
  });

  it("recovers a delta channel's write that the journal has lost", async () => {
    const session = open();
    const saver = session.saver({ files: false });
    await counter(saver, 3).invoke({}, on());
    await saver.getTuple(on());
    await saver.close();
    const path = join(await session.storePath(), "journal");
    const journal = readFileSync(path);
    journal[journal.indexOf('"channel":"numbers"')] ^= 1;
    writeFileSync(path, journal);
    await session.restart();
    assert.match((await session.call("verify", { repair: true })).repairs.join(), /Recovered 1 lost record/);
    assert.deepEqual((await counter(session.saver(), 3).getState(on())).values.numbers, upTo(3));
    assert.equal((await session.call("verify")).ok, true);
  });

  it("applies keepLatest during a long run", async () => {
    const session = open();
    const graph = counter(session.saver({ files: false, keepLatest: 2 }), 52);
    await graph.invoke({}, { ...on(), durability: "async" });
    assert.ok((await session.steps()).length < 12);
    assert.deepEqual((await graph.getState(on())).values.numbers, upTo(52));
    await session.assertSound();
  });

  it("frees the space of a deleted thread and of old steps, and keeps the rest", async () => {
    const session = open({ "mine.txt": "mine" });
    await session.save();
    const saver = session.saver();
    const graph = new StateGraph(Annotation.Root({ document: Annotation<string> }))
      .addNode("replace", ({ document }) => ({ document: document.slice(0, 8) }))
      .addEdge(START, "replace")
      .compile({ checkpointer: saver });
    for (const thread of ["t", "gone"]) await graph.invoke({ document: text(100_000, thread) }, on(thread));

    const full = await packBytes(session);
    await saver.deleteThread("gone");
    assert.ok((await packBytes(session)) < full - 100_000);
    assert.equal(await saver.getTuple(on("gone")), undefined);
    assert.equal((await session.steps()).length, 3);

    await session.saver().prune({ keepLatest: 1 });
    assert.ok((await packBytes(session)) < 10_000);
    assert.deepEqual((await graph.getState(on())).values, { document: text(100_000, "t").slice(0, 8) });
    assert.deepEqual(await graph.invoke({ document: "again" }, on("gone")), { document: "again" });
    await session.assertSound();
  });
});
