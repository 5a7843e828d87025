import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { useEngine } from "../support/engine";

describe("agents' events", () => {
  const open = useEngine();

  function project() {
    const session = open({ a: "0" });
    const sender =
      (agent) =>
      async (what, more = {}) =>
        (await session.call("agentEvent", { agent, session: `${agent}-1`, what, ...more })).context;
    const labels = async () => (await session.call("list")).map(({ label }) => label).toReversed();
    return { session, claude: sender("claude"), codex: sender("codex"), labels };
  }

  it("count once when they arrive twice, and again when the same prompt is sent again", async () => {
    const { claude, labels } = project();
    for (let turn = 0; turn < 2; turn++) {
      await Promise.all([
        claude({ kind: "prompt", prompt: "continue" }),
        claude({ kind: "prompt", prompt: "continue" }),
      ]);
      await Promise.all([claude({ kind: "turn-end" }), claude({ kind: "turn-end" })]);
    }
    assert.deepEqual(await labels(), ["Before: continue", "continue", "Before: continue", "continue"]);
  });

  it("count once when the second waits for the first, whose save is slow", async () => {
    const { session, claude, labels } = project();
    const { now } = Date;
    // The event is heard six seconds before its checkpoint is made.
    Date.now = () => now() - 6000;
    const slow = session.connect({ unsaved: async () => ((Date.now = now), []) });
    await slow
      .call("agentEvent", { agent: "claude", session: "claude-1", what: { kind: "prompt", prompt: "Once" } })
      .finally(() => (Date.now = now));
    await session.restart();
    await claude({ kind: "prompt", prompt: "Once" });
    assert.deepEqual(await labels(), ["Before: Once"]);
  });

  describe("that only show an agent to be at work", () => {
    const { now } = Date;
    const setClock = (minutes: number) => (Date.now = () => now() + minutes * 60_000);
    afterEach(() => (Date.now = now));
    const storeOf = (session) => session.client.openEngine.store;
    const atWork = async (session) =>
      (await session.call("overview")).sessions
        .filter(({ isWorking }) => isWorking)
        .map(({ agent }) => agent);

    it("keep its turn open, for other processes too, and add nothing to the journal", async () => {
      const { session, claude } = project();
      await claude({ kind: "prompt", prompt: "A long job" });
      const journal = fs.readFileSync(storeOf(session).journal.path);
      for (const minutes of [10, 20, 30]) {
        setClock(minutes);
        await claude({ kind: "activity" }, { id: `call-${minutes}` });
      }
      await session.restart();
      assert.deepEqual(await atWork(session), ["claude"]);
      assert.deepEqual(fs.readFileSync(storeOf(session).journal.path), journal);
      setClock(46);
      assert.deepEqual(await atWork(session), []);
    });

    for (const [name, spoil] of Object.entries({
      lost: (path) => fs.rmSync(path),
      torn: (path) => fs.truncateSync(path, 20),
      "out of date": (path, old) => fs.writeFileSync(path, old),
    }))
      it(`leave the turn open when their file is ${name}`, async () => {
        const { session, claude } = project();
        await claude({ kind: "session-start", source: "new" });
        const path = storeOf(session).pathOf("heartbeats");
        const old = fs.readFileSync(path);
        setClock(20);
        await claude({ kind: "prompt", prompt: "Go" });
        spoil(path, old);
        assert.deepEqual(await atWork(session), ["claude"]);
      });

    it("count from the new time when the clock is set back", async () => {
      const { session, claude } = project();
      setClock(60);
      await claude({ kind: "prompt", prompt: "Go" });
      setClock(0);
      await claude({ kind: "activity" });
      setClock(16);
      assert.deepEqual(await atWork(session), []);
    });

    it("keep its turn while many short sessions come and go", async () => {
      const { session, claude, codex } = project();
      await claude({ kind: "prompt", prompt: "Run codex on each file" });
      for (let count = 0; count < 30; count++) {
        await codex({ kind: "session-start", source: "new" }, { session: `short-${count}` });
        await claude({ kind: "activity" }, { id: `call-${count}` });
      }
      assert.deepEqual(await atWork(session), ["claude"]);
    });
  });

  it("do not add a turn whose prompt's hook failed to the turn before it", async () => {
    const { session, claude } = project();
    await claude({ kind: "prompt", prompt: "First" });
    await claude({ kind: "turn-end" });
    const { turn: first } = await session.call("show", { ref: "latest" });
    await session.call("noteHookFailure", { agent: "claude", message: "The hook ran out of time." });
    session.write({ a: "1" });
    await claude({ kind: "edit", paths: [session.path("a")] });
    await claude({ kind: "turn-end" });
    const [end, edit] = await session.call("list");
    assert.deepEqual([end.label, edit.turn.id], ["Claude Code turn", end.turn.id]);
    assert.notEqual(end.turn.id, first.id);
  });

  it("move the thread's phase with plan mode only when no other session is at work", async () => {
    const { session, claude, codex } = project();
    const latest = async () => {
      const { type, workflow, agent } = await session.call("show", { ref: "latest" });
      return [type, workflow.phase, agent.name, agent.plan];
    };
    await claude({ kind: "prompt", prompt: "Plan it" }, { planMode: true });
    assert.deepEqual(await latest(), ["phase", "Planning", "claude", undefined]);
    await codex({ kind: "prompt", prompt: "Something else" });
    await claude({ kind: "plan-mode", isOn: false, plan: "1. Do it" });
    assert.deepEqual(await latest(), ["phase", "Planning", "claude", "1. Do it"]);
  });

  it("give the brief after a resume, a compaction or a handoff, once, and not to a fresh conversation", async () => {
    const { session, claude, codex } = project();
    const takes = { takesContext: true };
    assert.equal(await claude({ kind: "session-start", source: "new" }, takes), null);
    assert.equal(await claude({ kind: "prompt", prompt: "Add sign-in" }, takes), null);
    await codex({ kind: "prompt", prompt: "Unrelated" });
    assert.match(await claude({ kind: "session-start", source: "resume" }, takes), /Goal:\*\* Add sign-in/);
    await claude({ kind: "compact" });
    assert.match(await claude({ kind: "activity" }, takes), /^# Session brief/);
    assert.equal(await claude({ kind: "prompt", prompt: "Go on" }, takes), null);
    await session.call("handoff", { agent: "Gemini CLI", note: "Mind the cookies" });
    const gemini = {
      agent: "gemini",
      session: "new",
      what: { kind: "session-start", source: "new" },
      ...takes,
    } as const;
    assert.match((await session.call("agentEvent", gemini)).context, /Go on.*Mind the cookies/s);
    assert.equal((await session.call("agentEvent", { ...gemini, session: "another" })).context, null);
  });

  it("hand work to a conversation that was there before, and not again to a later one", async () => {
    const { session, claude, codex } = project();
    await codex({ kind: "prompt", prompt: "Earlier work" });
    await codex({ kind: "turn-end" });
    await claude({ kind: "prompt", prompt: "Add sign-in" });
    await claude({ kind: "tasks", tasks: [{ title: "Write the form", status: "pending" }] });
    await session.call("handoff", { agent: "codex" });
    const brief = await codex({ kind: "prompt", prompt: "Take over" }, { takesContext: true });
    assert.match(brief, /Write the form/);
    await codex({ kind: "prompt", prompt: "Next week's work" }, { session: "fresh" });
    assert.deepEqual((await session.call("overview")).agent.tasks, []);
  });

  it("keep the memory references that the user added", async () => {
    const { session, claude } = project();
    await claude({ kind: "prompt", prompt: "One" }, { memory: ["CLAUDE.md"] });
    await session.call("editSession", { agent: { memory: ["CLAUDE.md", "docs/auth.md"] } });
    await claude({ kind: "prompt", prompt: "Two" }, { memory: ["CLAUDE.md", "CLAUDE.local.md"] });
    const { memory } = (await session.call("overview")).agent;
    assert.deepEqual(memory, ["CLAUDE.md", "CLAUDE.local.md", "docs/auth.md"]);
  });

  it("start each new session with the tasks of the project's plan as they are now", async () => {
    const { session, claude, codex } = project();
    const plan = (box) => ({ ".kiro/specs/login/tasks.md": `- [${box}] 1. Form\n- [ ] 2. Route\n` });
    session.write(plan(" "));
    await claude({ kind: "prompt", prompt: "One" });
    session.write(plan("x"));
    await claude({ kind: "turn-end" });
    await codex({ kind: "prompt", prompt: "Two" });
    const { name, tasks } = (await session.call("overview")).agent;
    assert.deepEqual([name, tasks.map(({ status }) => status)], ["codex", ["completed", "pending"]]);
  });

  it("name a turn by its own prompt, though a restore during it brought back an older one", async () => {
    const { session, claude, labels } = project();
    await claude({ kind: "prompt", prompt: "First" });
    await claude({ kind: "turn-end" });
    session.write({ a: "1" });
    await claude({ kind: "prompt", prompt: "Go back and try again" });
    await session.call("restore", { ref: "latest~1" });
    await session.restart();
    await claude({ kind: "turn-end" });
    assert.equal((await labels()).at(-1), "Go back and try again");
  });

  it("tell a session once which files a restore took back, unless it was undone", async () => {
    const { session, claude } = project();
    const prompt = (text) => claude({ kind: "prompt", prompt: text }, { takesContext: true });
    await prompt("One");
    session.write({ a: "1", made: "1" });
    await claude({ kind: "turn-end" });
    await session.call("restore", { ref: "latest~1" });
    await session.call("undo");
    assert.equal(await prompt("Two"), null);
    await session.call("redo");
    assert.match(
      await prompt("Three"),
      /did not change with them.*- `a` \(went back\)\n- `made` \(removed\)\n$/s,
    );
    assert.equal(await prompt("Four"), null);
  });

  it("copy no transcript while that is off, and pay only for what was appended", async () => {
    const { session, claude } = project();
    const transcript = join(session.root, "transcript.jsonl");
    fs.writeFileSync(transcript, randomBytes(1_500_000));
    await session.call("setConfig", { key: "agents.transcripts", value: "off" });
    await claude({ kind: "prompt", prompt: "One" }, { transcript });
    await assert.rejects(session.call("transcript", { ref: "latest" }), { hint: /agents\.transcripts/ });
    await session.call("setConfig", { key: "agents.transcripts", value: "on" });
    await claude({ kind: "turn-end" }, { transcript });
    fs.appendFileSync(transcript, randomBytes(1000));
    await claude({ kind: "prompt", prompt: "Two" }, { transcript });
    assert.ok((await session.call("show", { ref: "latest" })).sizeBytes < 3000);
    const { bytes, resume } = await session.call("transcript", { ref: "latest" });
    assert.deepEqual(
      [Buffer.compare(bytes, fs.readFileSync(transcript)), resume],
      [0, "claude --resume claude-1"],
    );
    assert.equal((await session.call("verify")).ok, true);
  });
});
