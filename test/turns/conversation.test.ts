import assert from "node:assert/strict";
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { useClock } from "../support/clock";
import { useEngine } from "../support/engine";
import { LoggedAgent } from "./logged-agent";

describe("a turn's conversation", () => {
  const open = useEngine();
  const clock = useClock();

  function start() {
    const session = open();
    const read = (ref: string) => session.call("conversation", { ref });
    const outline = async (ref: string) =>
      (await read(ref)).messages.map((each) =>
        each.kind === "tool" ? each.name : `${each.kind}: ${each.text}`,
      );
    return { session, agent: new LoggedAgent(session), read, outline };
  }

  it("has the prompt, each call with its result, and the reply, and nothing of other turns", async () => {
    const { agent, read } = start();
    await agent.answers("One", "Did one", { a: "a" }, { isLate: true });
    const turn = await agent.answers("Two", "Did two", { "b.txt": "x\ny\n" }, { isLate: true });
    await agent.answers("Three", "Did three");
    const call = { name: "Write", subject: "b.txt", input: "file_path: b.txt\ncontent:\n  x\n  y" };
    assert.deepEqual(await read(turn), {
      turn,
      agent: "claude",
      messages: [
        { kind: "prompt", text: "Two" },
        { kind: "tool", ...call, result: "Wrote b.txt", hasFailed: false },
        { kind: "reply", text: "Did two" },
      ],
      omitted: null,
      lack: null,
    });
  });

  it("passes over torn lines and what the agent says in the user's name, and shows a command as typed", async () => {
    const { agent, outline } = start();
    const turn = await agent.prompt("/review the parser");
    agent.log("user", "<command-name>/review</command-name>\n<command-args>the parser</command-args>");
    agent.append('{"type":"assistant","message":{"cont');
    agent.log("assistant", "Started a subagent");
    await agent.stop();
    agent.log("user", "<task-notification>done</task-notification>");
    agent.log("assistant", "It is fine");
    await agent.answers("Next", "Yes");
    assert.deepEqual(await outline(turn), [
      "prompt: /review the parser",
      "reply: Started a subagent",
      "reply: It is fine",
    ]);
  });

  it("keeps the ends of a long text and of a long turn, and a call that never ended", async () => {
    const { agent, read } = start();
    const turn = await agent.prompt("Go");
    agent.log("user", "Go");
    for (let at = 0; at < 1200; at++) agent.log("assistant", `Reply ${at}`);
    const command = `start ${"😀".repeat(9000)} end.`;
    agent.log("assistant", [{ type: "tool_use", id: "1", name: "Bash", input: { command } }]);
    await agent.stop();
    const { messages, omitted } = await read(turn);
    assert.deepEqual([messages.length, omitted], [1000, { count: 202, at: 500 }]);
    const { input, result } = messages.at(-1);
    assert.match(input, /^command: start 😀+\n… [\d,]+ characters left out …\n😀+ end\.$/u);
    assert.equal(result, null);
  });

  it("has what the hooks reported, and says why, when the log is not understood or not kept", async () => {
    const { session, agent, read, outline } = start();
    agent.log = () => agent.append("not JSON");
    const unread = await agent.answers("One", "Did one");
    await session.call("setConfig", { key: "agents.transcripts", value: "off" });
    const unkept = await agent.answers("Two", "Did two");
    assert.deepEqual([(await read(unread)).lack, (await read(unkept)).lack], ["unreadable", "off"]);
    assert.deepEqual(await outline(unread), ["prompt: One", "reply: Did one"]);
    assert.deepEqual(await outline(unkept), ["prompt: Two", "reply: Did two"]);
  });

  it("is found in a later copy, for a turn from before copies were kept", async () => {
    const { session, agent, outline } = start();
    await session.call("setConfig", { key: "agents.transcripts", value: "off" });
    await agent.answers("One", "Did one");
    const turn = await agent.answers("Two", "Did two", { a: "a" });
    await session.call("setConfig", { key: "agents.transcripts", value: "on" });
    await agent.answers("Three", "Did three");
    assert.deepEqual(await outline(turn), ["prompt: Two", "Write", "reply: Did two"]);
  });

  it("follows a running turn in the agent's own log, and is in the copy once that log is deleted", async () => {
    const { agent, outline } = start();
    await agent.answers("One", "Did one");
    const turn = await agent.prompt("Two");
    assert.deepEqual(await outline(turn), ["prompt: Two"]);
    agent.log("user", "Two");
    agent.log("assistant", "Working");
    assert.deepEqual(await outline(turn), ["prompt: Two", "reply: Working"]);
    await agent.stop();
    rmSync(agent.path);
    assert.deepEqual(await outline(turn), ["prompt: Two", "reply: Working"]);
  });

  it("stays its own session's when that ends long after an interruption, while another is active", async () => {
    const { session, agent } = start();
    await agent.prompt("One");
    agent.log("user", "One");
    clock.move(1);
    await new LoggedAgent(session).answers("Other", "Did other");
    session.write({ a: "a" });
    await agent.send("SessionEnd");
    const { agent: active, transcript } = await session.call("show", { ref: "latest" });
    assert.deepEqual([active.session, transcript.size], [agent.id, statSync(agent.path).size]);
  });

  it("goes from the file that a killed opencode left, with any forget", async () => {
    const { session, agent } = start();
    await agent.answers("One", "Did one");
    const left = join(session.env.CHECKPOINT_HOME, "opencode/left.jsonl");
    mkdirSync(dirname(left));
    writeFileSync(left, "One");
    const what = { kind: "session", session: agent.id } as const;
    await session.call("forget", { what, dryRun: true });
    assert.ok(existsSync(left));
    await session.call("forget", { what });
    assert.ok(!existsSync(left));
  });

  it("is gone with its session", async () => {
    const { session, agent, read } = start();
    const turn = await agent.answers("One", "Did one", { a: "a" });
    await session.call("forget", { what: { kind: "session", session: agent.id } });
    assert.deepEqual((await read(turn)).messages, []);
  });
});
