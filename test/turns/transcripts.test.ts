import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { describeLack } from "../../src/model/wording/conversation";
import { describeRewound } from "../../src/model/wording/rewind";
import { useEngine } from "../support/engine";
import { assertNoTrace } from "../support/store-bytes";
import { LoggedAgent, rewind } from "./logged-agent";

describe("a log with turns from when prompts were off", () => {
  const open = useEngine();

  function start() {
    const session = open({ a: "0" });
    async function whileOff<T>(key: string, work: () => Promise<T>) {
      await session.call("setConfig", { key, value: "off" });
      const result = await work();
      await session.call("setConfig", { key, value: null });
      return result;
    }
    const read = (ref: string) => session.call("conversation", { ref });
    const assertUnkept = () => assertNoTrace(session.env.CHECKPOINT_HOME, ["UNKEPT"]);
    return { session, agent: new LoggedAgent(session), whileOff, read, assertUnkept };
  }

  it("is not copied once they are on again, though later prompts and other logs are kept", async () => {
    const { session, agent, whileOff, read, assertUnkept } = start();
    const before = await agent.answers("One", "Did one");
    const off = await whileOff("agents.prompts", async () => {
      await agent.answers("UNKEPT two", "UNKEPT reply");
      return agent.answers("UNKEPT three", "UNKEPT reply", { a: "3" });
    });
    const after = await agent.answers("Four", "Did four");
    assertUnkept();
    assert.equal((await read(before)).lack, null);
    assert.deepEqual((await read(after)).messages, [
      { kind: "prompt", text: "Four" },
      { kind: "reply", text: "Did four" },
    ]);
    assert.equal((await read(await new LoggedAgent(session).answers("Other", "Did it"))).lack, null);
    for (const turn of [off, after]) {
      assert.match(describeLack(await read(turn))!, /from when agents\.prompts was off/);
      const preview = await rewind(session, turn, { stage: "preview" });
      assert.match(describeRewound(preview), /from when prompts were not kept/);
    }
  });

  it("is not read live, even in the turn during which they are turned on", async () => {
    const { session, agent, whileOff, read, assertUnkept } = start();
    const turn = await whileOff("agents.prompts", () => agent.prompt("UNKEPT"));
    agent.log("user", "UNKEPT");
    assert.deepEqual((await read(turn)).messages, []);
    await agent.stop();
    assertUnkept();
    await assert.rejects(session.call("transcript", { ref: "latest" }), { hint: /agents\.prompts was off/ });
  });

  it("is not copied under a fork's id, but a rewind to before those turns is", async () => {
    const { session, agent, whileOff, read, assertUnkept } = start();
    await agent.answers("One", "Did one");
    const second = await agent.answers("Two", "Did two");
    await whileOff("agents.prompts", () => agent.answers("UNKEPT", "UNKEPT reply"));
    const fork = new LoggedAgent(session);
    copyFileSync(agent.path, fork.path);
    assert.equal((await read(await fork.answers("Go on", "Went on"))).lack, "prompts-were-off");
    const rewound = LoggedAgent.resuming(session, await rewind(session, second));
    assert.equal((await read(await rewound.answers("Again", "Did it again"))).lack, null);
    assertUnkept();
  });

  it("is not copied after something else is forgotten, or the store is pruned", async () => {
    const { session, agent, whileOff, read, assertUnkept } = start();
    await whileOff("agents.prompts", () => agent.answers("UNKEPT", "UNKEPT reply"));
    const other = new LoggedAgent(session);
    await other.answers("Something else", "Done");
    await session.call("forget", { what: { kind: "session", session: other.id } });
    await session.call("prune", {});
    assert.equal((await read(await agent.answers("Two", "Did two"))).lack, "prompts-were-off");
    assertUnkept();
  });

  it("is copied whole if only transcripts were off", async () => {
    const { agent, whileOff, read } = start();
    const off = await whileOff("agents.transcripts", () => agent.answers("One", "Did one"));
    await agent.answers("Two", "Did two");
    assert.equal((await read(off)).lack, null);
  });
});
