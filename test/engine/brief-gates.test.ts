import assert from "node:assert/strict";
import { briefAfterCompaction, fieldOf, says, sectionOf } from "../support/brief";
import { useEngine } from "../support/engine";
import { Agent, shell, undoTurn } from "../turns/rig";
import { MARKER, plan, spec, tasks } from "./spec-kit";

describe("the brief, where it could mislead", () => {
  const open = useEngine();

  function working(files = {}) {
    const session = open({ a: "0", ...files });
    const read = async () => (await session.call("brief")).text;
    const answer = async (approved: boolean, note?: string) => {
      await session.call("requestGate", { text: "Ready?" });
      return session.call("answerGate", { approved, note });
    };
    return { session, agent: new Agent(session), read, answer };
  }

  it("offers no task to continue with while its phase is shut", async () => {
    const gates = { ".checkpoint.json": '{ "gates": ["Implementation"] }' };
    const { session, read, answer } = working({ ...MARKER, ...gates, ...spec, ...plan, ...tasks(0) });
    const lines = async () => {
      const text = await read();
      return ["Gate", "Continue with", "Next task, once that is approved"].map((name) => fieldOf(text, name));
    };
    const shut = "Implementation needs the user's approval, which this work does not have";
    assert.deepEqual(await lines(), [shut, undefined, "T001 Table"]);
    await answer(true);
    assert.deepEqual(await lines(), [undefined, "T001 Table", undefined]);

    session.write({
      ".specify/feature.json": '{"feature_directory": "specs/2"}',
      "specs/2/tasks.md": "- [ ] Other",
    });
    await session.save();
    assert.deepEqual(await lines(), [shut, undefined, "Other"]);
    assert.match(fieldOf(await read(), "Approval"), /it was about `specs\/001-login`/);
  });

  it("gives each undone turn the first note that rejected it, and none if it was approved after all", async () => {
    const { session, agent, read, answer } = working();
    await session.save("Start");
    await says(agent, "First try", "Done", { a: "1" });
    await answer(false, "Unbounded");
    await says(agent, "Second try", "Done", { b: "1" });
    await answer(false, "Never cleared");
    await session.call("restore", { ref: "Start" });
    assert.match(
      sectionOf(await read(), "Undone"),
      /Second try\n.*Never cleared\n.*Prompt 1.*\n.*Unbounded$/,
    );
    await session.call("undo");
    await answer(true);
    await session.call("restore", { ref: "Start" });
    assert.doesNotMatch(sectionOf(await read(), "Undone"), /reason/);
  });

  it("finds the goal and what remains among small talk", async () => {
    const { agent } = working();
    await says(agent, "hi there", "Hello");
    await says(agent, "What does this project do, in a few words?", "It matches globs");
    await says(agent, "Build a pluggable store. No new dependencies.", "Remaining: backends.", { a: "1" });
    await says(agent, "ok thanks", "You are welcome");
    const text = await briefAfterCompaction(agent);
    assert.match(fieldOf(text, "Goal"), /Build a pluggable store\. No new dependencies\.$/);
    assert.match(sectionOf(text, "The agent's earlier message"), /after prompt 3\s+Remaining: backends/);
  });

  it("marks an agent's decision of an undone turn, and agrees with the status about the check", async () => {
    const { session, agent, read } = working({ "package.json": "{}" });
    const check = async () => {
      const { run } = await session.call("commandStarted", {
        command: "npm test",
        directory: session.folder,
      });
      await session.call("commandEnded", { run, exitCode: 0, endedAt: run.startedAt });
    };
    await session.call("decide", { text: "Use files", byAgent: true });
    const turn = await agent.turn("Add a cache", async () => {
      await session.call("decide", { text: "Use Redis", byAgent: true });
      await agent.write("a", "1");
      await check();
    });
    assert.equal((await session.call("lastCheck")).check.isCurrent, true);
    await undoTurn(session, turn);
    assert.match(sectionOf(await read(), "Decisions"), /- Use Redis \(work .* undone since\)\n- Use files$/);
    assert.deepEqual(await session.call("lastCheck"), { check: null });
  });

  it("names the branch that is checked out now", async () => {
    const { session, agent, read } = working();
    shell(session, "git init -qb main && git add . && git commit -qm one && git checkout -qb work");
    await says(agent, "Build the table", "The table is there", { a: "1" });
    shell(session, "git commit -qam two && git checkout -q main");
    const text = await read();
    assert.equal(fieldOf(text, "Branch"), "`main`");
    assert.match(sectionOf(text, "The agent's closing"), /said on the branch `work`/);
  });
});
