import assert from "node:assert/strict";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { Annotation, DeltaChannel, StateGraph } from "@langchain/langgraph";
import { WorkspaceSaver } from "../../src/langgraph/saver";
import { channelChanges, describeChannel, partsOf } from "../../src/model/wording/channel-changes";
import type { Json } from "../../src/model/session-state";
import { useEngine } from "../support/engine";

const lines = (before: Record<string, Json>, after: Record<string, Json>) =>
  channelChanges(before, after).map(({ name, changes }) => [
    name,
    ...changes.map((change) => `${change.name ?? ""}|${change.before}|${change.after}`),
  ]);

describe("a graph's channels", () => {
  it("show only the messages that were added, with their tool calls", () => {
    const asked = new HumanMessage("Add <b>it</b>");
    const answer = new AIMessage({
      content: [{ type: "text", text: "Done" }],
      tool_calls: [{ id: "1", name: "write", args: { path: "a" } }],
    });
    const [before, after] = JSON.parse(JSON.stringify([[asked], [asked, answer]]));
    assert.deepEqual(lines({ goal: "x", messages: before }, { goal: "x", messages: after }), [
      ["messages", 'AI|null|Done\nwrite({"path": "a"})'],
      ["goal"],
    ]);
    assert.deepEqual(partsOf(before), [{ name: "Human", text: "Add <b>it</b>" }]);
    assert.equal(describeChannel(before), "1 message, the last from Human: Add <b>it</b>");
  });

  it("tell apart repeats, a list that slid, members, and a channel that went", () => {
    assert.deepEqual(
      lines(
        { repeats: [1], window: [1, 2], map: { a: 1, b: 2 }, gone: "x" },
        { repeats: [1, 1], window: [2, 3], map: { b: 3, a: 1 } },
      ),
      [
        ["repeats", "|null|1"],
        ["window", "|1|null", "|null|3"],
        ["map", "b|2|3"],
        ["gone", "|x|null"],
      ],
    );
  });

  const open = useEngine();

  it("show a delta channel's updates, before, at and after a snapshot", async () => {
    const session = open();
    const home = process.env.CHECKPOINT_HOME;
    process.env.CHECKPOINT_HOME = session.client.registry.home;
    const saver = new WorkspaceSaver({ folder: session.folder, files: false });
    if (home === undefined) delete process.env.CHECKPOINT_HOME;
    else process.env.CHECKPOINT_HOME = home;
    const append = (list: string[], updates: string[][]) => [...list, ...updates.flat()];
    await new StateGraph(Annotation.Root({ log: new DeltaChannel(append, { snapshotFrequency: 2 }) }))
      .addSequence(["a", "b", "c"].map((name): [string, () => object] => [name, () => ({ log: [name] })]))
      .addEdge("__start__", "a")
      .compile({ checkpointer: saver })
      .invoke({}, { configurable: { thread_id: "t" } });
    await saver.close();
    const shown = [];
    for (const { id: ref } of await session.call("list", { thread: "langgraph/t", limit: 3 })) {
      const { from, to } = await session.call("compare", {
        from: { kind: "parent", ref },
        to: { kind: "checkpoint", ref },
      });
      const [{ value, changes }] = channelChanges(from.state.channels, to.state.channels);
      shown.unshift([value, ...changes.map(({ before, after }) => `${before}|${after}`)]);
    }
    assert.deepEqual(shown, [
      [undefined, "null|a"],
      [["a", "b"], "null|b"],
      [undefined, "null|c"],
    ]);
  });

  it("never hide a change that no part shows", () => {
    assert.deepEqual(lines({ order: [1, 2] }, { order: [2, 1], empty: [], constructor: null }), [
      ["order", "|[1, 2]|[2, 1]"],
      ["empty", "|null|[]"],
      ["constructor", "|null|null"],
    ]);
  });
});
