import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { useEngine } from "../support/engine";
import { MARKER, plan, spec, tasks } from "./spec-kit";

describe("following a project's own files", () => {
  const open = useEngine();

  async function specKit(files = {}) {
    const session = open({ ...MARKER, ...files });
    await session.save("Baseline");
    let count = 1;
    /** Gives the checkpoints that are new since the last time, oldest first. */
    const follow = async (changes = {}) => {
      session.write(changes);
      await session.call("followPlan");
      const all = await session.call("list");
      const fresh = all.slice(0, all.length - count).toReversed();
      count = all.length;
      return fresh.map(({ type, label }) => `${type} ${label}`);
    };
    const git = (...args) =>
      execFileSync("git", args, { cwd: session.folder, env: session.env, stdio: "pipe" });
    return { session, follow, git };
  }

  it("makes a phase checkpoint at each stage and a step checkpoint at each tick, once", async () => {
    const { session, follow } = await specKit();
    assert.deepEqual(await follow(spec), ["phase Start of Planning"]);
    assert.deepEqual(await follow(plan), ["phase Planning → Architecture"]);
    assert.deepEqual(await follow(tasks(0)), []);
    assert.deepEqual(await follow(tasks(1)), [
      "phase Architecture → Implementation",
      "step Done: T001 Table",
    ]);
    const { workflow, agent } = await session.call("overview");
    assert.deepEqual([workflow.step, agent.tasks.length], [{ index: 2, total: 3, title: "T002 Route" }, 3]);
    await session.restart();
    assert.deepEqual(await follow(), []);
    assert.deepEqual(await follow(tasks(3)), ["step Done: T002 Route and 1 more"]);
  });

  it("takes up a project that is half-way, and leaves a phase that was set by hand", async () => {
    const { session, follow } = await specKit({ ...spec, ...plan, ...tasks(1) });
    assert.equal((await session.call("show", { ref: "Baseline" })).workflow.phase, "Implementation");
    await session.call("setPhase", { phase: "Testing" });
    assert.deepEqual(await follow(tasks(2)), ["phase Implementation → Testing", "step Done: T002 Route"]);
    assert.equal((await session.call("overview")).workflow.phase, "Testing");
  });

  it("fires nothing when a restore or its undo swaps the files", async () => {
    const { session, follow } = await specKit(spec);
    await follow({ ...plan, ...tasks(2) });
    await session.call("restore", { ref: "Baseline", only: "files" });
    assert.deepEqual(
      (await follow()).map((row) => row.split(" ")[0]),
      ["safety", "restore"],
    );
    await session.call("undo");
    assert.deepEqual(
      (await follow()).map((row) => row.split(" ")[0]),
      ["safety", "restore"],
    );
    assert.deepEqual(await follow(tasks(3)), ["step Done: T003 Form"]);
  });

  it("fires nothing when git swaps the files, and does for an edit that is committed at once", async () => {
    const { session, follow, git } = await specKit(spec);
    git("init", "-qb", "main");
    git("add", "-A");
    git("commit", "-qm", "spec");
    git("checkout", "-qb", "feature");
    session.write({ ...plan, ...tasks(1) });
    git("add", "-A");
    git("commit", "-qm", "work");
    assert.deepEqual(await follow(), ["phase Planning → Implementation", "step Done: T001 Table"]);
    git("checkout", "-q", "main");
    assert.deepEqual(await follow(), []);
    assert.equal((await session.call("overview")).workflow.phase, "Planning");
    git("checkout", "-q", "feature");
    assert.deepEqual(await follow(), []);
    assert.equal((await session.call("overview")).workflow.phase, "Implementation");
  });

  it("saves, keeps the old phase and asks, when the next one is gated", async () => {
    const { session, follow } = await specKit({
      ".checkpoint.json": '{ "gates": ["Architecture"] }',
      ...spec,
    });
    assert.deepEqual(await follow(plan), ["step Approval requested: Move to Architecture"]);
    assert.equal((await session.call("overview")).workflow.phase, "Planning");
    await session.call("answerGate", { approved: true });
    assert.deepEqual(await follow(), ["phase Planning → Architecture"]);
  });

  it("cannot go round a gate by skipping its stage, asks again after a rejection, and catches up on approval", async () => {
    const { session, follow } = await specKit({
      ".checkpoint.json": '{ "gates": ["Architecture"] }',
      ...spec,
    });
    const asked = "step Approval requested: Move to Architecture";
    assert.deepEqual(await follow({ ...plan, ...tasks(0) }), [asked]);
    await session.call("answerGate", { approved: false });
    assert.deepEqual(await follow(), []);
    assert.deepEqual(await follow(tasks(1)), [asked, "step Done: T001 Table"]);
    await session.call("answerGate", { approved: true });
    assert.deepEqual(await follow(), [
      "phase Planning → Architecture",
      "phase Architecture → Implementation",
    ]);
  });

  it("still follows a tick that came just before a restore of another file, and the brief has it at once", async () => {
    const { session, follow } = await specKit({ other: "1", ...spec, ...plan, ...tasks(0) });
    session.write({ other: "2", ...tasks(1) });
    await session.call("restore", { ref: "Baseline", paths: ["other"] });
    assert.match((await session.call("brief")).text, /Implementation, step 2 of 3/);
    assert.deepEqual((await follow()).slice(2), [
      "phase Architecture → Implementation",
      "step Done: T001 Table",
    ]);
  });

  it("does nothing when it is switched off", async () => {
    const { session, follow } = await specKit();
    await session.call("setConfig", { key: "auto.tasks", value: "off" });
    assert.deepEqual(await follow({ ...spec, ...tasks(1) }), []);
    assert.equal((await session.save()).workflow.phase, null);
  });
});
