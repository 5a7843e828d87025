import assert from "node:assert/strict";
import { useEngine } from "../support/engine";

const WORKFLOW = `\ufeff{\r
  // Ours.\r
  "phases": ["Discovery", "Build"],\r
  "channels": {\r
    "notes": { "default": [], "reducer": "append" },\r
    "budget": { "default": { "max": 5 }, "reducer": "merge", "schema": { "properties": { "max": { "type": "number" } } } },\r
  },\r
}`;

describe("the session state", () => {
  const open = useEngine();

  it("changes without a checkpoint, survives a restart, and rides on the next one", async () => {
    const session = open({ a: "a" });
    await session.save("A");
    await session.call("setStep", { step: { index: 12, total: 25, title: "Sign-in" } });
    await session.call("decide", { text: "Use cookies" });
    await session.call("editSession", {
      agent: { name: "claude", tasks: [{ title: "Test" }], memory: ["AGENTS.md"] },
    });
    await session.restart();
    assert.equal((await session.call("list")).length, 1);
    const { checkpoint, created } = await session.call("save", { type: "auto" });
    assert.deepEqual(
      [created, checkpoint.workflow.step, checkpoint.workflow.decisions[0].text, checkpoint.agent.memory],
      [true, { index: 12, total: 25, title: "Sign-in" }, "Use cookies", ["AGENTS.md"]],
    );
  });

  it("is kept by the safety checkpoint even if no checkpoint held it", async () => {
    const session = open({ a: "a" });
    await session.save("A");
    await session.call("decide", { text: "Never saved", byAgent: true });
    assert.deepEqual((await session.call("restore", { ref: "A" })).stateAfter.workflow.decisions, []);
    assert.equal((await session.call("undo")).stateAfter.workflow.decisions[0].text, "Never saved");
  });

  it("uses the declared phases, defaults and reducers", async () => {
    const session = open({ ".checkpoint.json": WORKFLOW });
    assert.deepEqual((await session.call("overview")).channels, { notes: [], budget: { max: 5 } });
    assert.equal((await session.call("setPhase", { phase: "build" })).checkpoint.workflow.phase, "Build");
    await session.call("setChannel", { name: "notes", value: "one" });
    await session.call("save", { context: { channels: { notes: ["two"], budget: { spent: 1 }, free: 1 } } });
    assert.deepEqual((await session.call("overview")).channels, {
      notes: ["one", "two"],
      budget: { max: 5, spent: 1 },
      free: 1,
    });
    await session.call("setChannel", { name: "notes", value: ["only"], replace: true });
    assert.deepEqual((await session.call("clearChannel", { name: "budget" })).channels, {
      notes: ["only"],
      budget: { max: 5 },
      free: 1,
    });
  });

  it("refuses a wrong value by its place, and saves the files all the same", async () => {
    const session = open({ ".checkpoint.json": WORKFLOW });
    await assert.rejects(session.call("setChannel", { name: "budget", value: { max: "lots" } }), {
      code: "INVALID_INPUT",
      message: /budget.*max/,
    });
    const { checkpoint, warnings } = await session.call("save", {
      context: { channels: { budget: { max: "lots" }, notes: "kept" } },
    });
    assert.deepEqual(
      [checkpoint.fileCount, checkpoint.channels],
      [1, { notes: ["kept"], budget: { max: 5 } }],
    );
    assert.deepEqual(
      warnings.map(({ code }) => code),
      ["VALUE_REFUSED"],
    );
  });

  it("names the place of a mistake in the file, and goes on saving", async () => {
    const session = open({ ".checkpoint.json": '{\n  "phases": ["A" "B"]\n}' });
    const { created, warnings } = await session.call("save");
    assert.equal(created, true);
    assert.match(warnings[0].message, /^\.checkpoint\.json:2:18: /);
    assert.deepEqual((await session.call("status")).warnings, warnings);
  });

  it("does not replace a gathered list while a mistake may be hiding its reducer", async () => {
    const session = open({ ".checkpoint.json": WORKFLOW });
    await session.call("setChannel", { name: "notes", value: "one" });
    session.write({ ".checkpoint.json": WORKFLOW.replace("append", "apend") });
    await assert.rejects(session.call("setChannel", { name: "notes", value: "two" }), {
      message: /\.checkpoint\.json:5:/,
    });
    assert.deepEqual((await session.call("overview")).channels.notes, ["one"]);
  });

  it("makes an agent's change of phase a phase checkpoint, where that stretch begins", async () => {
    const session = open();
    await session.call("setPhase", { phase: "Testing" });
    await session.call("setPhase", { phase: "Review" });
    const { checkpoint } = await session.call("save", {
      type: "step",
      context: { workflow: { phase: "Testing" } },
    });
    assert.deepEqual([checkpoint.type, checkpoint.label], ["phase", "Review → Testing"]);
    assert.equal((await session.call("requestGate", { text: "Done?" })).since, checkpoint.id);
  });

  it("reads older checkpoints in the new shape, and in the old one when the file is restored too", async () => {
    const session = open({ ".checkpoint.json": "{}" });
    await session.call("save", { label: "Old", context: { channels: { budget: { max: 3 } } } });
    session.write({
      ".checkpoint.json": JSON.stringify({
        version: 2,
        renames: [{ version: 2, from: "budget.max", to: "budget.limit" }],
      }),
    });
    assert.deepEqual((await session.call("show", { ref: "Old" })).channels, { budget: { limit: 3 } });
    // Under the new version the old name is free to mean something else.
    await session.call("setChannel", { name: "budget", value: { limit: 4, max: "new meaning" } });
    const channels = async () => (await session.call("overview")).channels;
    assert.deepEqual(await channels(), { budget: { limit: 4, max: "new meaning" } });
    await session.call("restore", { ref: "Old", only: "context" });
    assert.deepEqual(await channels(), { budget: { limit: 3 } });
    await session.call("restore", { ref: "Old" });
    assert.deepEqual(await channels(), { budget: { max: 3 } });
    await session.call("undo");
    await session.call("undo");
    assert.deepEqual(await channels(), { budget: { limit: 4, max: "new meaning" } });
  });

  it("changes phase without a checkpoint when that is switched off", async () => {
    const session = open({ a: "a" });
    await session.save();
    await session.call("setConfig", { key: "auto.phase", value: "off" });
    const { created, state } = await session.call("setPhase", { phase: "Testing" });
    assert.deepEqual(
      [created, state.workflow.phase, (await session.call("overview")).workflow.phase],
      [false, "Testing", "Testing"],
    );
  });
});
