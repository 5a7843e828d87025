import assert from "node:assert/strict";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Rewinding } from "../../src/agents/rewind/rewinding";
import { engineStopped } from "../../src/service/socket/rpc";
import { titleOfRow } from "../../src/model/wording/history-rows";
import { briefAfterCompaction, briefOnStart, says, sectionOf } from "../support/brief";
import { summarize, useEngine } from "../support/engine";
import { damageObject } from "../support/store-bytes";
import { logCount, LoggedAgent, logsOf, rewind } from "./logged-agent";
import { Agent } from "./rig";

const promptsIn = (brief: string) => brief.match(/(?<=^- \d+(?: \((?:still|after).*\))?: ).*/gm) ?? [];

describe("rewinding to before a turn", () => {
  const open = useEngine();

  async function threeTurns() {
    const session = open({ "app.js": "app\n" });
    await session.save();
    const agent = new LoggedAgent(session);
    const turns = [];
    for (const word of ["alpha", "bravo", "charlie"])
      turns.push(await agent.answers(`Add ${word}`, `Did ${word}`, { [word]: word }, { isLate: true }));
    return { session, agent, turns, files: () => Object.keys(session.snapshot()) };
  }

  it("gives a private copy under a new id, with a reply that was logged late and no queued prompt", async () => {
    const { session, agent, turns, files } = await threeTurns();
    const before = agent.entries;
    const outcome = await rewind(session, turns[1]);
    const copy = LoggedAgent.resuming(session, outcome);
    assert.deepEqual(outcome.resume, { argv: ["claude", "--resume", copy.id], cwd: session.folder });
    assert.deepEqual(
      [outcome.operation, outcome.prompt, files()],
      ["rewind", "Add bravo", ["alpha", "app.js"]],
    );
    assert.deepEqual(copy.texts, ["Add alpha", "Did alpha"]);
    assert.deepEqual([...new Set(copy.entries.map(({ sessionId }) => sessionId))], [copy.id]);
    assert.equal(statSync(copy.path).mode & 0o777, 0o600);
    assert.deepEqual(agent.entries, before);
    assert.deepEqual(outcome.stateAfter.agent, {
      ...outcome.stateAfter.agent,
      session: copy.id,
      prompt: null,
    });
    assert.ok(!("rewoundTo" in outcome.stateAfter.agent));
  });

  it("changes nothing in a preview, or when the plan has grown since", async () => {
    const { session, turns } = await threeTurns();
    const plan = await rewind(session, turns[2], { stage: "preview" });
    assert.deepEqual([summarize(plan.changes), plan.resume], [["deleted charlie"], null]);
    session.write({ late: "late" });
    const before = session.snapshot();
    await assert.rejects(rewind(session, turns[2], { approved: plan.approval }), { code: "PLAN_CHANGED" });
    assert.deepEqual([session.snapshot(), logCount(session)], [before, 1]);
  });

  it("changes nothing when the copy cannot be made", async () => {
    const { session, turns } = await threeTurns();
    rmSync(logsOf(session), { recursive: true });
    writeFileSync(logsOf(session), "");
    const before = session.snapshot();
    await assert.rejects(rewind(session, turns[1]), /Claude Code could not be given a copy/);
    assert.deepEqual(session.snapshot(), before);
  });

  it("is undone with the user's own edits and the original conversation, and redone", async () => {
    const { session, agent, turns } = await threeTurns();
    session.write({ "app.js": "mine\n" });
    const before = session.snapshot();
    const { stateAfter } = await rewind(session, turns[1]);
    const undone = await session.call("undo");
    assert.deepEqual([session.snapshot(), undone.stateAfter.agent.session], [before, agent.id]);
    assert.deepEqual(promptsIn((await session.call("brief")).text), [
      "Add alpha",
      "Add bravo",
      "Add charlie",
    ]);
    assert.deepEqual((await session.call("redo")).stateAfter, stateAfter);
  });

  it("names the later changes that others made, and is listed under its prompt", async () => {
    const { session, agent, turns } = await threeTurns();
    const others = async (only?: "conversation") =>
      (await rewind(session, turns[1], { stage: "preview", only })).warnings.find(
        ({ code }) => code === "OTHERS_WORK",
      )?.message;
    assert.equal(await others(), undefined);
    await says(new Agent(session, "other"), "Add zulu", "Did zulu", { zulu: "z" });
    session.write({ charlie: "mine" });
    await agent.answers("Add delta", "Did delta", { delta: "d" });
    session.write({ unsaved: "mine" });
    assert.match(await others(), /go back too: charlie, unsaved(,| and) zulu\.$/);
    assert.equal(await others("conversation"), undefined);
    await rewind(session, turns[1]);
    assert.equal(
      titleOfRow((await session.call("rows", { limit: 1 })).rows[0]),
      "Rewound to “Before: Add bravo”",
    );
  });

  it("takes back only the files, and tells the conversation that goes on", async () => {
    const { session, agent, turns, files } = await threeTurns();
    const { resume, conversation, stateAfter } = await rewind(session, turns[1], { only: "files" });
    assert.deepEqual(
      [resume, conversation, logCount(session), files()],
      [null, null, 1, ["alpha", "app.js"]],
    );
    assert.equal(stateAfter.agent.prompt, "Add charlie");
    assert.match(await agent.send("UserPromptSubmit", { prompt: "Next" }), /`bravo` \(removed\)/);
  });

  it("takes back only the conversation, and names the files that it has not seen, once", async () => {
    const { session, turns, files } = await threeTurns();
    await session.call("setPhase", { phase: "Review" });
    const outcome = await rewind(session, turns[1], { only: "conversation" });
    assert.deepEqual([files().length, outcome.stateAfter.workflow.phase], [4, "Review"]);
    const copy = LoggedAgent.resuming(session, outcome);
    const unseen = (brief: string) =>
      sectionOf(brief, "Files that have changed since").match(/(?<=`)\w+(?=`)/g);
    assert.deepEqual(unseen(await briefOnStart(copy, "resume")), ["bravo", "charlie"]);
    await copy.answers("Add delta", "Did delta", { delta: "d" });
    assert.equal(unseen(await briefAfterCompaction(copy)), null);
  });

  it("never tells a copy of what it was rewound over, through more rewinds and a restore", async () => {
    const { session, turns } = await threeTurns();
    await says(new Agent(session, "other"), "Add zulu", "Did zulu", { zulu: "z" });
    let copy = LoggedAgent.resuming(session, await rewind(session, turns[1]));
    await copy.answers("Add delta", "Did delta", { delta: "d" });
    const last = await copy.answers("Add echo", "Did echo", { echo: "e" });
    copy = LoggedAgent.resuming(session, await rewind(session, last));
    assert.deepEqual(copy.texts, ["Add alpha", "Did alpha", "Add delta", "Did delta"]);
    await copy.answers("Add foxtrot", "Did foxtrot", { foxtrot: "f" });
    let brief = await briefAfterCompaction(copy);
    assert.deepEqual(promptsIn(brief), ["Add alpha", "Add delta", "Add foxtrot"]);
    assert.doesNotMatch(brief, /bravo|charlie|echo|zulu|seems to continue|handed/i);

    await session.call("restore", { ref: turns[0] });
    brief = await briefAfterCompaction(copy);
    assert.match(sectionOf(brief, "Undone"), /Add foxtrot[^]*Add delta|Add delta[^]*Add foxtrot/);
    assert.doesNotMatch(brief, /bravo|charlie|echo|zulu/);
  });

  it("tells the same words apart by where the log stood, also after a turn that got no answer", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    await agent.answers("continue", "First");
    const second = await agent.answers("continue", "Second");
    await agent.prompt("continue");
    agent.log("user", "continue");
    const fourth = await agent.answers("continue", "Fourth");
    const textsBefore = async (turn: string) =>
      LoggedAgent.resuming(session, await rewind(session, turn)).texts;
    assert.deepEqual(await textsBefore(second), ["continue", "First"]);
    assert.deepEqual(await textsBefore(fourth), ["continue", "First", "continue", "Second", "continue"]);
  });

  it("leaves out a branch that the agent itself had gone back over", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    await agent.answers("One", "Did one");
    const { leaf } = agent;
    await agent.answers("Dropped", "Did dropped");
    agent.leaf = leaf;
    const turn = await agent.answers("Two", "Did two");
    assert.deepEqual(promptsIn(await briefAfterCompaction(agent)), ["One", "Two"]);
    const copy = LoggedAgent.resuming(session, await rewind(session, turn));
    assert.deepEqual(copy.texts, ["One", "Did one"]);
    const brief = await briefOnStart(copy, "resume");
    assert.deepEqual(promptsIn(brief), ["One"]);
    assert.doesNotMatch(brief, /dropped/i);
  });

  it("cuts where the log stood at the prompt when it lags, and works while the turn is open", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    await agent.answers("One", "Did one");
    const turn = await agent.prompt("Two");
    await agent.write("two", "2");
    const plan = await rewind(session, turn, { stage: "preview" });
    assert.ok(plan.warnings.some(({ code }) => code === "TURN_OPEN"));
    await agent.stop();
    assert.deepEqual(LoggedAgent.resuming(session, await rewind(session, turn)).texts, ["One", "Did one"]);
  });

  it("starts a new conversation for the first turn, which hears of no other", async () => {
    const session = open();
    await says(new Agent(session, "old"), "Add zulu to the project", "Did zulu", { zulu: "z" });
    const turn = await new LoggedAgent(session).answers("Add alpha", "Did alpha", { alpha: "a" });
    const { resume, conversation } = await rewind(session, turn);
    assert.deepEqual([resume.argv, conversation.noCopy, logCount(session)], [["claude"], "first", 1]);
    const told = await new Agent(session, "new").send("UserPromptSubmit", { prompt: "Add bravo" });
    assert.deepEqual(promptsIn(told), ["Add bravo"]);
    assert.doesNotMatch(told, /alpha/);
  });

  it("gives the brief to the next new conversation, and to no other, when the log cannot be read", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    agent.log = (_type, content) => agent.append(`<said>${content}</said>`);
    await agent.answers("Add alpha", "Did alpha", { alpha: "a" });
    const { resume, conversation } = await rewind(session, await agent.answers("Add bravo", "Did bravo"));
    assert.deepEqual([resume.argv, conversation.noCopy], [["claude"], "unreadable"]);
    const greet = (id: string) => new Agent(session, id).send("UserPromptSubmit", { prompt: `I am ${id}` });
    assert.equal(await greet(agent.id), undefined);
    assert.deepEqual(promptsIn(await greet("new")), ["Add alpha", "I am new"]);
    assert.equal(await greet("later"), undefined);
  });

  it("keeps that brief from a conversation that began after the turn and goes on", async () => {
    const session = open();
    await says(new Agent(session, "first"), "Add alpha", "Did alpha", { alpha: "a" });
    const turn = await says(new Agent(session, "first"), "Add bravo", "Did bravo");
    const other = new Agent(session, "other");
    await says(other, "Add zulu", "Did zulu");
    await rewind(session, turn);
    assert.equal(await other.send("UserPromptSubmit", { prompt: "More zulu" }), undefined);
    assert.deepEqual(promptsIn(await briefAfterCompaction(other)), ["Add zulu", "More zulu"]);
    const told = await new Agent(session, "new").send("UserPromptSubmit", { prompt: "I am new" });
    assert.deepEqual(promptsIn(told), ["Add alpha", "I am new"]);
  });

  it("gives no agent a log that came from another machine", async () => {
    const { session, turns } = await threeTurns();
    const file = join(session.root, "history.checkpoint");
    await session.call("exportBundle", { file, prompts: true, ignored: true });
    const other = open();
    await other.call("importBundle", { file });
    await other.call("restore", { ref: "latest" });
    const { conversation, resume } = await rewind(other, turns[1]);
    assert.deepEqual([conversation.noCopy, resume.argv], ["arrived", ["claude"]]);
  });

  it("gives no agent a log that another machine has added to", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    await agent.answers("One", "Did one");
    const turn = await agent.answers("Two", "Did two");
    const [other, file] = [open(), join(session.root, "history.checkpoint")];
    const there = new LoggedAgent(other, agent.id);
    for (const entry of agent.entries) there.append(JSON.stringify(entry).replace("Did one", "Not ours"));
    await there.answers("Three", "Did three");
    await other.call("exportBundle", { file, prompts: true, ignored: true });
    await session.call("importBundle", { file });
    assert.deepEqual(LoggedAgent.resuming(session, await rewind(session, turn)).texts, ["One", "Did one"]);
  });

  it("tells the same words apart when the agent logs a prompt before its hook", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    const turns = [];
    for (const reply of ["First", "Second", "Third"]) {
      agent.log("user", "continue");
      turns.push(await agent.prompt("continue"));
      agent.log("assistant", reply);
      await agent.stop();
    }
    const { texts } = LoggedAgent.resuming(session, await rewind(session, turns[1]));
    assert.deepEqual(texts, ["continue", "First"]);
  });

  it("cuts at the prompt when the agent has rewritten its log during the turn", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    await agent.answers("One", "Did one ".repeat(150));
    const turn = await agent.prompt("Two");
    rmSync(agent.path);
    agent.leaf = null;
    agent.log("user", "One");
    agent.log("assistant", "In short");
    agent.log("user", "Two");
    for (let step = 0; step < 8; step++) agent.log("assistant", "Doing two");
    await agent.stop();
    assert.deepEqual(LoggedAgent.resuming(session, await rewind(session, turn)).texts, ["One", "In short"]);
  });

  it("still takes back the files, and shows the prompt, when the transcript is damaged", async () => {
    const { session, agent, turns, files } = await threeTurns();
    rmSync(agent.path);
    const { transcript } = await session.call("show", { ref: turns[2] });
    damageObject(await session.storePath(), transcript.hash);
    await session.restart();
    const { lack, messages } = await session.call("conversation", { ref: turns[2] });
    assert.deepEqual([lack, messages[0]], ["damaged", { kind: "prompt", text: "Add charlie" }]);
    const { conversation } = await rewind(session, turns[2]);
    assert.deepEqual([conversation.noCopy, files()], ["damaged", ["alpha", "app.js", "bravo"]]);
  });

  it("does not take the files further back than the turn when its start is gone", async () => {
    const { session, turns, files } = await threeTurns();
    const ofTurn = async (id: string) => (await session.call("list")).filter(({ turn }) => turn?.id === id);
    await session.call("delete", { ref: (await ofTurn(turns[2])).at(-1).id });
    assert.deepEqual(summarize((await rewind(session, turns[2], { stage: "preview" })).changes), [
      "deleted charlie",
    ]);
    for (const { id } of await ofTurn(turns[1])) await session.call("delete", { ref: id });
    await assert.rejects(rewind(session, turns[2]), { code: "UNKNOWN_REF" });
    const outcome = await rewind(session, turns[2], { only: "conversation" });
    assert.deepEqual([files().length, LoggedAgent.resuming(session, outcome).texts.at(-1)], [4, "Did bravo"]);
  });

  it("keeps the copy when the engine stops in the middle, so that the rewind can be finished", async () => {
    const { session, turns } = await threeTurns();
    const place = { folder: session.folder, environment: session.env };
    const rewinding = await Rewinding.prepare((name, given) => session.call(name, given), turns[1], place);
    const stopping = rewinding.write({ stage: "apply" }, async (given) => {
      await session.call("rewind", given);
      throw engineStopped("it was killed");
    });
    await assert.rejects(stopping, { code: "ENGINE_STOPPED" });
    const copy = new LoggedAgent(session, (await session.call("show", { ref: "latest" })).agent.session);
    assert.deepEqual(copy.texts, ["Add alpha", "Did alpha"]);
  });

  it("never gives the log of another session, even if a checkpoint has it under this one's name", async () => {
    const session = open();
    const [agent, other] = [new LoggedAgent(session), new LoggedAgent(session)];
    await other.answers("Theirs", "Did theirs ".repeat(500));
    await agent.answers("One", "Did one");
    const turn = await agent.answers("Two", "Did two");
    await agent.send("PreCompact", { trigger: "auto", transcript_path: other.path });
    assert.deepEqual(LoggedAgent.resuming(session, await rewind(session, turn)).texts, ["One", "Did one"]);
  });

  it("refuses a checkpoint that is in no turn", async () => {
    const session = open({ a: "a" });
    await assert.rejects(rewind(session, (await session.save()).id), { code: "UNKNOWN_REF" });
  });
});
