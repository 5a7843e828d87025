import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { TURN_EXPIRY_MS } from "../../src/engine/lookup/turns";
import { useEngine } from "../support/engine";
import { saveInEditor } from "../turns/rig";

describe("who made a change", () => {
  const open = useEngine();

  async function project() {
    const session = open({ a: "0", b: "0", c: "0", "dir/d": "0" });
    await session.save();
    const agent = (name) => {
      const send = (what) => session.call("agentEvent", { agent: name, session: `${name}-1`, what });
      const edit = async (path, text) => {
        session.write({ [path]: text });
        await send({ kind: "edit", paths: [session.path(path), "/elsewhere/file"] });
      };
      return {
        edit,
        send,
        prompt: (prompt) => send({ kind: "prompt", prompt }),
        end: () => send({ kind: "turn-end" }),
      };
    };
    const actors = async () => {
      const { changes } = await session.call("show", { ref: "latest" });
      const nameOf = (actor) =>
        actor.kind === "agent" ? actor.agent + (actor.inferred ? "?" : "") : actor.kind;
      return Object.fromEntries(changes.map(({ path, actor }) => [path, nameOf(actor)]));
    };
    return { session, claude: agent("claude"), codex: agent("codex"), actors };
  }

  it("is the session whose tool named it, the user for a save, and unknown outside its tool calls", async () => {
    const { session, claude, actors } = await project();
    session.write({ c: "before the prompt" });
    await claude.prompt("Go");
    assert.deepEqual(await actors(), { c: "unknown" });
    await claude.edit("a", "tool");
    assert.deepEqual(await actors(), { a: "claude" });
    const startedAt = Date.now();
    fs.renameSync(session.path("dir"), session.path("moved"));
    await session.call("editorWrite", { action: "rename", paths: ["dir", "moved"], startedAt });
    assert.deepEqual(await actors(), { "moved/d": "user" });
    session.write({ b: "another program" });
    await session.restart();
    await claude.end();
    assert.deepEqual(await actors(), { b: "unknown" });
    const [end, , , start] = await session.call("list");
    assert.deepEqual(
      [end.label, start.label, end.turn.id, end.turn.role],
      ["Go", "Before: Go", start.turn.id, "end"],
    );
  });

  it("is unknown when two that report no tool calls are at work, and else the one open turn", async () => {
    const { session, claude, codex, actors } = await project();
    await claude.prompt("One");
    await codex.prompt("Two");
    session.write({ "dir/d": "someone's shell" });
    await claude.end();
    assert.deepEqual(await actors(), { "dir/d": "unknown" });
    session.write({ a: "only one is left" });
    await codex.end();
    assert.deepEqual(await actors(), { a: "codex?" });
  });

  it("is each of two agents in turn, for a file that both of them edit", async () => {
    const { claude, codex, actors } = await project();
    await claude.prompt("One");
    await codex.prompt("Two");
    await claude.edit("c", "claude");
    assert.deepEqual(await actors(), { c: "claude" });
    await codex.edit("c", "both");
    assert.deepEqual(await actors(), { c: "codex" });
  });

  it("is the user for a save outside any turn, and for what a restore did", async () => {
    const { session, claude, actors } = await project();
    await saveInEditor(session, "a", "user");
    assert.deepEqual(await actors(), { a: "user" });
    await claude.prompt("Go");
    const { warnings } = await session.call("restore", { ref: "latest~2" });
    assert.deepEqual([await actors(), warnings.map(({ code }) => code)], [{ a: "user" }, ["TURN_OPEN"]]);
  });

  it("is no longer an interrupted turn once that has expired, unless it speaks again", async () => {
    const { session, claude, actors } = await project();
    await claude.prompt("Go");
    const { now } = Date;
    Date.now = () => now() + TURN_EXPIRY_MS + 1000;
    try {
      session.write({ a: "much later" });
      await session.save();
      assert.deepEqual(
        [await actors(), (await session.call("overview")).sessions[0].isWorking],
        [{ a: "unknown" }, false],
      );
      session.write({ b: "a long command ended" });
      await claude.end();
      assert.deepEqual(await actors(), { b: "claude?" });
    } finally {
      Date.now = now;
    }
  });

  for (const what of [
    { kind: "session-start", source: "resume" },
    { kind: "session-end" },
    { kind: "compact" },
  ]) {
    it(`is not an expired turn for what changed before a ${what.kind} event`, async () => {
      const { session, claude, actors } = await project();
      await claude.prompt("Interrupted");
      const { now } = Date;
      Date.now = () => now() + TURN_EXPIRY_MS + 1000;
      try {
        session.write({ a: "by hand, much later" });
        await claude.send(what);
        if (what.kind === "session-start") await claude.prompt("The next day");
        assert.deepEqual(await actors(), { a: "unknown" });
      } finally {
        Date.now = now;
      }
    });
  }

  it("is unknown while another session's subagent works on after its turn", async () => {
    const { session, claude, codex, actors } = await project();
    await claude.prompt("Start a subagent");
    await claude.end();
    await codex.prompt("Something else");
    const command = { command: "make", directory: session.folder };
    await claude.send({ kind: "command-start", ...command });
    session.write({ a: "the subagent's shell" });
    await claude.send({ kind: "command-end", ...command, exitCode: 0 });
    assert.deepEqual(await actors(), { a: "unknown" });
    await claude.send({ kind: "subagent-end" });
    session.write({ c: "only one is left" });
    await codex.end();
    assert.deepEqual(await actors(), { c: "codex?" });
  });

  it("is not a turn whose prompt was never heard, for what changed before its first edit", async () => {
    const { session, claude, actors } = await project();
    session.write({ c: "last week" });
    await claude.edit("a", "tool");
    assert.deepEqual(await actors(), { a: "claude", c: "unknown" });
  });

  it("is git for what a checkout or a rebase brought, and not for what was only committed", async () => {
    const { session, claude, actors } = await project();
    const git = (...args) =>
      execFileSync("git", args, { cwd: session.folder, env: session.env, stdio: "pipe" });
    git("init", "-qb", "main");
    git("add", "-A");
    git("commit", "-qm", "first");
    git("checkout", "-qb", "other");
    session.write({ a: "theirs", added: "theirs" });
    session.remove("b");
    git("add", "-A");
    git("commit", "-qm", "theirs");
    git("checkout", "-q", "main");
    await sleep(150);
    await claude.prompt("Commit and rebase");
    session.write({ c: "the agent's" });
    git("commit", "-qam", "ours");
    await session.save();
    assert.deepEqual(await actors(), { c: "claude?" });
    session.write({ untracked: "the agent's" });
    git("rebase", "-q", "other");
    await claude.end();
    assert.deepEqual(await actors(), { a: "git", added: "git", b: "git", untracked: "claude?" });
    assert.equal((await session.call("show", { ref: "latest" })).isRebase, true);
  });
});
