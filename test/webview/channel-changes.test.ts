import assert from "node:assert/strict";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { channelChanges, partsOf } from "../../src/model/channel-changes";
import type { Json } from "../../src/model/session-state";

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

  it("never hide a change that no part shows", () => {
    assert.deepEqual(lines({ order: [1, 2] }, { order: [2, 1], empty: [], constructor: null }), [
      ["order", "|[1, 2]|[2, 1]"],
      ["empty", "|null|[]"],
      ["constructor", "|null|null"],
    ]);
  });
});
