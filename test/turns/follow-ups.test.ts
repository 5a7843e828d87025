// Messages that the user sends while the agent works. The payloads and log entries are as the real agents gave them.
import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { Payload } from "../../src/agents/hooks/payload";
import { translate } from "../../src/agents/hooks/translate";
import type { AgentName } from "../../src/model/agents";
import { Rig } from "../agents/hook-rig";
import { replay } from "../agents/recorded-payloads";
import { useEngine, type Session } from "../support/engine";
import { LoggedAgent, rewind } from "./logged-agent";
import { Agent, undoTurn } from "./rig";

const ADDED = "  - Added while the agent worked: ";

/** Claude Code reports a message when it is sent, and notes in its log what becomes of it. */
class Claude extends LoggedAgent {
  private entriesLogged = 0;

  override append(entry: object) {
    const timestamp = new Date(Date.now() + this.entriesLogged++).toISOString();
    super.append({ ...entry, ...("message" in entry && { promptId: this.promptId }), timestamp });
  }

  async begin(prompt: string) {
    const turn = await this.prompt(prompt);
    this.log("user", prompt);
    return turn;
  }

  async queue(content: string) {
    await this.followUp(content);
    this.operation("enqueue", { content });
  }

  takeIn(content: string) {
    this.operation("remove", { content, reason: "absorbed_mid_turn" });
    this.append({ type: "attachment", attachment: { type: "queued_command", prompt: content } });
  }

  /** No hook runs for it. */
  runQueued(...prompts: string[]) {
    prompts.forEach(() => this.operation("dequeue"));
    this.promptId = `queued-${this.entriesLogged}`;
    for (const prompt of prompts) this.log("user", prompt);
  }

  operation(operation: string, fields = {}) {
    this.append({ type: "queue-operation", operation, ...fields });
  }

  async finish(reply: string) {
    this.log("assistant", reply);
    await this.stop({ prompt_id: this.promptId, last_assistant_message: reply });
  }
}

async function rowsOf(session: Session) {
  const turns = (await session.call("turns")).reverse();
  return turns.map(({ prompt, changes, unsure }) => [
    prompt,
    ...changes.map(({ path }) => path),
    ...unsure.map((path) => `maybe ${path}`),
  ]);
}

async function promptsInBrief(session: Session) {
  const { text } = await session.call("brief", {});
  return text.match(/^(- \d+| {2}- Added).*/gm).map((line) => line.replace(/^- \d+.*: /, ""));
}

async function saidIn(session: Session, ref: string) {
  const { messages } = await session.call("conversation", { ref });
  return messages.flatMap((each) => (each.kind === "tool" ? [] : each.text));
}

describe("a message that is sent during a turn", () => {
  const open = useEngine();

  function start() {
    const session = open();
    return { session, agent: new Claude(session) };
  }

  function sender(session: Session, agent: AgentName) {
    return async (payload: object) => {
      for (const event of translate(agent, new Payload(payload), session.folder, session.env).events)
        await session.call("agentEvent", event);
    };
  }

  for (const [agent, field] of [
    ["claude", "prompt_id"],
    ["codex", "turn_id"],
  ] as const)
    it(`is part of the turn whose id ${agent} repeats, and leaves the running command to that turn`, async () => {
      const session = open();
      const { sample } = replay(agent, session.folder, "one");
      const send = (kind: string, changes: object = {}, id = "first") =>
        sender(session, agent)(sample(kind, { [field]: id, ...changes }));
      await send("UserPromptSubmit", { prompt: "A" });
      await send("PreToolUse Bash", { tool_use_id: "call" });
      session.write({ early: "" });
      await send("UserPromptSubmit", { prompt: "B" });
      await send("UserPromptSubmit", { prompt: "B" });
      session.write({ late: "" });
      await send("PostToolUse Bash", { tool_use_id: "call" });
      // The user has interrupted it, and no hook said so.
      await send("UserPromptSubmit", { prompt: "C" }, "second");
      assert.deepEqual(await rowsOf(session), [["A", "early", "late"], ["C"]]);
      assert.deepEqual(await promptsInBrief(session), ["A", `${ADDED}B`, "C"]);
    });

  it("is in the turn's conversation, and is undone and rewound with it", async () => {
    const { session, agent } = start();
    await agent.answers("First", "Done");
    const turn = await agent.begin("A");
    await agent.write("a", "a");
    await agent.queue("B");
    agent.takeIn("B");
    await agent.write("b", "b");
    await agent.finish("Did both");
    assert.deepEqual(await rowsOf(session), [["First"], ["A", "a", "b"]]);
    assert.deepEqual(await saidIn(session, turn), ["A", "B", "Did both"]);

    await undoTurn(session, turn);
    assert.deepEqual([session.exists("a"), session.exists("b")], [false, false]);
    const outcome = await rewind(session, turn);
    assert.equal(outcome.prompt, "A");
    assert.deepEqual(LoggedAgent.resuming(session, outcome).texts, ["First", "Done"]);
  });

  it("begins the next turn if Claude Code held it back, together with any others that it held", async () => {
    const { session, agent } = start();
    const first = await agent.begin("A");
    await agent.queue("Taken");
    agent.takeIn("Taken");
    await agent.write("a", "a");
    await agent.queue("B");
    await agent.queue("C");
    await agent.finish("Did A");
    agent.runQueued("B", "C");
    await agent.write("b", "b");
    await agent.finish("Did B and C");
    assert.deepEqual(await rowsOf(session), [
      ["A", "a"],
      ["B", "b"],
    ]);
    assert.deepEqual(await promptsInBrief(session), ["A", `${ADDED}Taken`, "B", `${ADDED}C`]);
    const [{ id, isWorking }] = await session.call("turns");
    assert.equal(isWorking, false);
    assert.deepEqual(await saidIn(session, first), ["A", "Taken", "Did A"]);
    assert.deepEqual(await saidIn(session, id), ["B", "C", "Did B and C"]);
    assert.deepEqual(LoggedAgent.resuming(session, await rewind(session, id)).texts, ["A", "Did A"]);
    assert.deepEqual([session.exists("a"), session.exists("b")], [true, false]);
  });

  it("begins the next turn after an interruption, whose hook Claude Code does not wait for", async () => {
    const { session, agent } = start();
    const first = await agent.begin("A");
    agent.log("assistant", "Starting A");
    await agent.queue("B");
    const prompt_id = agent.promptId;
    agent.runQueued("B");
    agent.log("assistant", "Starting B");
    await agent.send("Interrupt", { prompt_id, source: "user", reason: "stop" });
    await agent.write("b", "b");
    await agent.finish("Did B");
    assert.deepEqual(await rowsOf(session), [["A"], ["B", "b"]]);
    const [{ id }] = await session.call("turns");
    assert.deepEqual(await saidIn(session, first), ["A", "Starting A"]);
    assert.deepEqual(await saidIn(session, id), ["B", "Starting B", "Did B"]);
    assert.deepEqual(LoggedAgent.resuming(session, await rewind(session, id)).texts, ["A", "Starting A"]);
  });

  it("makes no turn of one that the user took back, or of what else is in Claude Code's queue", async () => {
    const { session, agent } = start();
    await agent.begin("A");
    await agent.queue("B");
    agent.operation("popAll", { content: "B" });
    agent.operation("enqueue", { content: "/compact" });
    agent.operation("enqueue", {
      content: "<task-notification>\n<status>completed</status>\n</task-notification>",
    });
    await agent.finish("Did A");
    assert.deepEqual(await rowsOf(session), [["A"]]);
    assert.deepEqual(await promptsInBrief(session), ["A"]);
  });

  it("outlasts a restore during the turn", async () => {
    const session = open();
    const { checkpoint } = await session.call("save", {});
    const agent = new Agent(session);
    await agent.prompt("A");
    await agent.write("a", "a");
    await agent.followUp("B");
    await session.call("restore", { ref: checkpoint.id });
    await agent.followUp("C");
    await agent.write("c", "c");
    await agent.stop();
    assert.deepEqual(await promptsInBrief(session), ["A", `${ADDED}B`, `${ADDED}C`]);
  });

  it("is not stored while prompts are off, and still begins a turn if it was held back", async () => {
    const { session, agent } = start();
    await session.call("setConfig", { key: "agents.prompts", value: "off" });
    await agent.begin("A");
    await agent.queue("Private words");
    await agent.finish("Did A");
    assert.deepEqual(await rowsOf(session), [[null], [null]]);
    assert.doesNotMatch(await new Rig(session).everythingStored(), /Private words/);
  });

  it("leaves the machine only with the prompts, and is forgotten with its session", async () => {
    const [session, other] = [open(), open()];
    const agent = new Agent(session);
    await agent.turn("A", () => agent.followUp("Private words"));
    for (const prompts of [false, true]) {
      const file = join(session.root, `bundle-${prompts}`);
      await session.call("exportBundle", { file, prompts });
      await other.call("importBundle", { file });
      assert.equal(/Private words/.test(await new Rig(other).everythingStored()), prompts);
    }
    await session.call("forget", { what: { kind: "session", session: agent.id } });
    assert.doesNotMatch(await new Rig(session).everythingStored(), /Private words/);
  });

  it("is read from the log of Copilot CLI, which runs no hook for it", async () => {
    const session = open();
    const { sample, logPath } = replay("copilot", session.folder, "one");
    const send = sender(session, "copilot");
    const sent = [
      ["Earlier", "idle"],
      ["Of that turn", "steering"],
      ["A", "idle"],
      ["B", "steering"],
    ];
    const lines = sent.map(
      ([content, delivery]) => `${JSON.stringify({ type: "user.message", data: { content, delivery } })}\n`,
    );
    await send(sample("UserPromptSubmit", { prompt: "A" }));
    session.write({ [relative(session.folder, logPath)]: lines.join("") });
    await send(sample("Stop"));
    assert.deepEqual(await promptsInBrief(session), ["A", `${ADDED}B`]);
  });
});

describe("text that is pasted into Claude Code's prompt", () => {
  const open = useEngine();
  const pasted = (id: string, text: string) =>
    `\n\n<pasted_content id="${id}">\n${text}\n</pasted_content id="${id}">\n`;

  it("is recorded without Claude Code's tags, and its turn is found in the log", async () => {
    const session = open();
    const agent = new Claude(session);
    await agent.answers("First", "Done");
    const turn = await agent.begin(`${pasted("e980", "one $1\n  two")}\n and${pasted("0f6f", "three")}`);
    await agent.queue(`Also${pasted("a7e2", "four")}`);
    agent.takeIn(`Also${pasted("a7e2", "four")}`);
    await agent.finish("Read it");
    const typed = "one $1\n  two\n\n and\n\nthree";
    assert.deepEqual(await saidIn(session, turn), [typed, "Also\n\nfour", "Read it"]);
    const outcome = await rewind(session, turn);
    assert.equal(outcome.prompt, typed);
    assert.deepEqual(LoggedAgent.resuming(session, outcome).texts, ["First", "Done"]);
  });
});
