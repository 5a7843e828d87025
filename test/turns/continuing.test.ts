// What does and does not begin, end or split a turn.
import assert from "node:assert/strict";
import { summarize, useEngine, type Session } from "../support/engine";
import { LoggedAgent, rewind } from "./logged-agent";
import { Agent } from "./rig";

describe("a turn", () => {
  const open = useEngine();
  const turnsOf = async (session: Session) =>
    (await session.call("turns"))
      .reverse()
      .map(({ prompt, isWorking, changes }) => [prompt, isWorking, ...summarize(changes)]);

  it("goes on when the agent wakes itself, without what changed while it was stopped", async () => {
    const session = open({ a: "1" });
    const agent = new Agent(session);
    await agent.turn("Wait for the job", () => agent.write("first", "1"));
    session.write({ mine: "1" });
    await agent.wake();
    assert.deepEqual(await turnsOf(session), [["Wait for the job", true, "added first"]]);
    await agent.send("PostToolUse", { tool_name: "Bash", tool_input: { command: "true" } });
    await agent.write("second", "2");
    await agent.stop({ last_assistant_message: "All done" });
    assert.deepEqual(await turnsOf(session), [["Wait for the job", false, "added first", "added second"]]);
    assert.equal((await session.call("overview")).latest.agent.message, "All done");
  });

  it("does not take the user's edit when the agent wakes after an interruption that it did not report", async () => {
    const session = open({ a: "1", mine: "1" });
    const agent = new Agent(session, "main", "copilot");
    const command = { tool_name: "Bash", tool_input: { command: "make" } };
    await agent.prompt("Start the job");
    await agent.send("PostToolUse", command);
    session.write({ mine: "2" });
    await agent.send("UserPromptSubmit", { prompt: "<system_notification>\nDone.\n</system_notification>" });
    session.write({ a: "2" });
    await agent.send("PostToolUse", command);
    await agent.stop();
    assert.deepEqual(await turnsOf(session), [["Start the job", false, "modified a"]]);
    assert.deepEqual((await session.call("turns"))[0].unsure, ["mine"]);
  });

  it("keeps its prompt when another hook makes the agent go on after a restore", async () => {
    const session = open({ a: "1" });
    const agent = new Agent(session);
    const first = await agent.turn("First", () => agent.write("a", "2"));
    await agent.turn("Second", () => agent.write("a", "3"));
    await session.call("restore", { ref: first });
    await agent.write("b", "1");
    await agent.stop();
    assert.equal((await session.call("overview")).latest.agent.prompt, "Second");
  });

  it("keeps its prompt when the agent wakes after a restore", async () => {
    const session = open({ a: "1" });
    const agent = new Agent(session);
    const first = await agent.turn("First", () => agent.write("a", "2"));
    await agent.turn("Second", () => agent.write("a", "3"));
    await session.call("restore", { ref: first });
    await agent.wake();
    await agent.stop();
    assert.deepEqual(
      (await turnsOf(session)).map(([prompt]) => prompt),
      ["First", "Second"],
    );
    assert.equal((await session.call("overview")).latest.agent.prompt, "Second");
  });

  it("is open again when an interruption only made the agent take up a waiting prompt", async () => {
    const session = open({ a: "1" });
    const agent = new Agent(session);
    await agent.prompt("Typed meanwhile");
    await agent.send("Interrupt");
    await agent.write("by a subagent", "1", { agent_id: "helper" });
    assert.equal((await turnsOf(session))[0][1], false);
    await agent.write("b", "1");
    assert.equal((await turnsOf(session))[0][1], true);
  });

  it("has the work of a subagent's subagent, which names only its parent", async () => {
    const session = open({ a: "1" });
    const agent = new Agent(session, "main", "copilot");
    await agent.prompt("Delegate");
    await agent.send("SubagentStart", { agent_id: "child", parent_agent_id: "main" });
    session.write({ deep: "1" });
    const grandchild = { session_id: "grandchild", agent_id: "grandchild", parent_agent_id: "child" };
    await agent.send("PostToolUse", { ...grandchild, tool_name: "Write", tool_input: { path: "deep" } });
    assert.deepEqual(await turnsOf(session), [["Delegate", true, "added deep"]]);
  });

  it("is told from its repeat by the agent's own time, whatever comes between", async () => {
    const session = open({ a: "1" });
    const agent = new Agent(session, "main", "copilot");
    const prompt = (timestamp: string) => agent.send("UserPromptSubmit", { prompt: "Again", timestamp });
    await prompt("2030-01-01T00:00:00.000Z");
    await agent.send("SessionStart", { source: "new" });
    await prompt("2030-01-01T00:00:00.000Z");
    assert.equal((await turnsOf(session)).length, 1);
    await prompt("2030-01-01T00:00:01.000Z");
    assert.equal((await turnsOf(session)).length, 2);
  });

  it("begins with the brief in a rewound conversation, even before the agent says that it resumed", async () => {
    const session = open({ a: "1" });
    const agent = new LoggedAgent(session);
    await agent.answers("First", "Did first", { a: "2" });
    const second = await agent.answers("Second", "Did second", { b: "1" });
    const copy = LoggedAgent.resuming(session, await rewind(session, second, { only: "conversation" }));
    assert.match(await copy.send("UserPromptSubmit", { prompt: "Third" }), /last saw them[^#]*`b`/);
    await copy.stop();
    assert.equal(await copy.send("UserPromptSubmit", { prompt: "Fourth" }), undefined);
  });

  it("begins with the brief if its session had ended, even before the agent says that it resumed", async () => {
    const session = open({ a: "1" });
    const agent = new Agent(session);
    await agent.turn("First", () => agent.write("a", "2"));
    await agent.send("SessionEnd");
    assert.match(await agent.send("UserPromptSubmit", { prompt: "Second" }), /^# Session brief/);
  });
});
