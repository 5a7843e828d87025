import assert from "node:assert/strict";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { TURN_EXPIRY_MS } from "../../src/engine/lookup/turns";
import { MAX_SESSIONS } from "../../src/store/journal/agent-ledger";
import { addRemote, directoryRemote } from "../sharing/machines";
import { intercept } from "../support/disk/intercept";
import { summarize, useEngine } from "../support/engine";
import { Agent, linesOfTurn, numbered, saveInEditor, shell, undoTurn } from "./rig";

const TEXT = numbered(50);
const changed = (...lines: number[]) =>
  lines.reduce((text, line) => text.replace(`line ${line}\n`, `new ${line}\n`), TEXT);

describe("a turn", () => {
  const open = useEngine();
  async function project({ hasGit = false } = {}) {
    const session = open({ a: TEXT, b: "b\n" });
    if (hasGit) shell(session, "git init -qb main; git add -A; git commit -qm first");
    await session.save();
    const turnOf = async (ref) => (await session.call("turns", { refs: [ref] }))[0];
    const editLine = (agent, line) => agent.edit("a", `line ${line}\n`, `new ${line}\n`);
    return { session, agent: new Agent(session), other: new Agent(session, "two"), turnOf, editLine };
  }

  describe("that ran git", () => {
    for (const command of [
      "git reset -q --hard; git clean -qfd",
      "git stash -qu; git stash drop -q",
      "git checkout -qf -b other; git checkout .; rm new",
    ]) {
      it(`gives back the uncommitted work that ${command} destroyed`, async () => {
        const { session, agent } = await project({ hasGit: true });
        session.write({ a: changed(1), new: "untracked\n" });
        const turn = await agent.turn("Clean up", () => agent.run(command));
        assert.equal(session.read("a"), TEXT);
        await undoTurn(session, turn);
        assert.deepEqual([session.read("a"), session.read("new")], [changed(1), "untracked\n"]);
      });
    }

    const withUpstream = async () => {
      const made = await project({ hasGit: true });
      shell(
        made.session,
        "git checkout -qb up; sed -i 's/^line 5$/new 5/' a; git commit -qam up; git checkout -q main",
      );
      return made;
    };
    const PULL = "git pull -q --ff-only . up";
    const ways = {
      "in two calls": async (agent) => (await agent.run(PULL), agent.edit("a", "line 40\n", "new 40\n")),
      "in one command": (agent) => agent.run(`${PULL}; sed -i 's/^line 40$/new 40/' a`),
      "in one command that also commits": (agent) =>
        agent.run(`${PULL}; sed -i 's/^line 40$/new 40/' a; git commit -qam own`),
      "after its own edit": async (agent) => (
        await agent.edit("a", "line 40\n", "new 40\n"),
        agent.run(`${PULL} --autostash`)
      ),
    };
    for (const [way, work] of Object.entries(ways)) {
      it(`leaves the line that it pulled ${way}`, async () => {
        const { session, agent } = await withUpstream();
        const turn = await agent.turn("Pull and edit", () => work(agent));
        assert.equal(session.read("a"), changed(5, 40));
        assert.deepEqual(await linesOfTurn(session, turn), ["-line 40", "+new 40"]);
        const { skipped } = await undoTurn(session, turn);
        assert.deepEqual([session.read("a"), summarize(skipped)], [changed(5), ["other-actor a"]]);
      });
    }

    const afterReset = {
      "edits other lines": (agent) => agent.edit("a", "line 40\n", "new 40\n"),
      "writes the file anew": (agent) => agent.write("a", "anew\n"),
      "deletes the file": (agent) => agent.run("rm a"),
      "edits a file that the commit added": (agent) => agent.run("echo more >> added"),
    };
    for (const [way, work] of Object.entries(afterReset)) {
      it(`leaves the work of a commit that it reset without --hard, and then ${way}`, async () => {
        const { session, agent } = await project({ hasGit: true });
        session.write({ a: changed(1), added: "mine\n" });
        shell(session, "git add -A; git commit -qm mine");
        const turn = await agent.turn("Uncommit", async () => {
          await agent.run("git reset -q HEAD~1");
          await work(agent);
        });
        const { conflicts, skipped } = await undoTurn(session, turn);
        assert.deepEqual([session.read("a"), session.read("added")], [changed(1), "mine\n"]);
        assert.deepEqual([conflicts, skipped], [[], []]);
      });
    }

    it("leaves what a hard reset brought, in a command that also edits", async () => {
      const { session, agent } = await withUpstream();
      const command = "git reset -q --hard up; sed -i 's/^line 40$/new 40/' a";
      await undoTurn(session, await agent.turn("Reset", () => agent.run(command)));
      assert.equal(session.read("a"), changed(5));
    });

    const CLASH = "sed -i 's/^line 5$/other 5/' a; git commit -qam other";
    for (const [stopped, command] of [
      ["git rebase up", "git rebase --abort"],
      ["git merge up", "git checkout b"],
    ]) {
      it(`asks about the uncommitted work that ${command} destroyed after ${stopped} had stopped`, async () => {
        const { session, agent } = await withUpstream();
        shell(session, `${CLASH}; ${stopped} || true`);
        session.write({ b: "uncommitted\n" });
        const turn = await agent.turn("Start again", () => agent.run(command));
        const { conflicts } = await undoTurn(session, turn);
        assert.equal(conflicts.find(({ path }) => path === "b")?.isDoubt, true);
        await undoTurn(session, turn, { take: ["b"], keep: ["a"] });
        assert.equal(session.read("b"), "uncommitted\n");
      });
    }

    it("gives back uncommitted work on top of the commit that it reset to", async () => {
      const { session, agent } = await withUpstream();
      session.write({ a: changed(20) });
      await undoTurn(session, await agent.turn("Reset", () => agent.run("git reset -q --hard up")));
      assert.equal(session.read("a"), changed(5, 20));
    });
  });

  const saves = {
    "in the editor": (session) =>
      saveInEditor(session, "a", session.read("a").replace("line 1\n", "new 1\n")),
    "by another program": (session) => shell(session, "sed -i 's/^line 1$/new 1/' a"),
  };
  for (const [where, save] of Object.entries(saves)) {
    for (const hooks of ["today's", "the first release's"]) {
      it(`leaves a line that was saved ${where} meanwhile, with ${hooks} hooks`, async () => {
        const { session, agent, editLine, turnOf } = await project();
        if (hooks !== "today's") agent.loses = (event, tool) => event === "PreToolUse" && tool !== "Bash";
        const turn = await agent.turn("Edit", async () => {
          await editLine(agent, 20);
          await save(session);
          await editLine(agent, 30);
        });
        assert.deepEqual(await linesOfTurn(session, turn), ["-line 20", "+new 20", "-line 30", "+new 30"]);
        assert.deepEqual((await turnOf(turn)).lines, { added: 2, removed: 2 });
        await undoTurn(session, turn);
        assert.equal(session.read("a"), changed(1));
      });
    }
  }

  const forgiven = {
    "takes the line break with the text that it removes": ["a\nfoo\nb\n", "foo", "", "a\nb\n"],
    "reads curly quotes as straight": ["a\nsay “x”\nb\n", 'say "x"', "bye", "a\nbye\nb\n"],
    "overlooks indentation": ["a\n    x\n    y\nb\n", "x\ny", "z", "a\n    z\nb\n"],
    "overlooks mixed line endings": ["a\r\nx\ny\nb\n", "x\ny", "z", "a\r\nz\nb\n"],
  };
  async function editLoosely([before, old_string, new_string, after]: string[]) {
    const { session, agent } = await project();
    session.write({ b: before });
    const turn = await agent.prompt("Edit");
    const end = await agent.start("Edit", { file_path: "b", old_string, new_string });
    session.write({ b: after });
    await end();
    return { session, outcome: await undoTurn(session, turn) };
  }
  for (const [habit, texts] of Object.entries(forgiven)) {
    it(`gives back the very bytes where its edit tool ${habit}`, async () => {
      const { session, outcome } = await editLoosely(texts);
      assert.deepEqual([session.read("b"), outcome.conflicts, outcome.skipped], [texts[0], [], []]);
    });
  }

  it("asks where its edit tool matched loosely and someone else wrote too", async () => {
    const { session, outcome } = await editLoosely(["a\n\n“x”\n", '"x"', "bye", "mine\n\nbye\n"]);
    assert.deepEqual([session.read("b"), outcome.conflicts[0]?.isDoubt], ["mine\n\nbye\n", true]);
  });

  it("leaves a save in the editor during its command, and takes the rest of that command's work", async () => {
    const { session, agent } = await project();
    const turn = await agent.prompt("Build");
    const end = await agent.start("Bash", { command: "generate" });
    session.write({ a: changed(30), made: "early\n" });
    await saveInEditor(session, "a", changed(1, 30));
    session.write({ b: "late\n" });
    await end();
    await undoTurn(session, turn);
    assert.deepEqual(
      [session.read("a"), session.read("b"), shell(session, "ls")],
      [changed(1), "b\n", "a\nb\n"],
    );
  });

  it("leaves, and names, what was edited by hand after it was interrupted", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.prompt("Edit");
    await editLine(agent, 30);
    session.write({ b: "by hand\n" });
    const { skipped } = await undoTurn(session, turn);
    assert.deepEqual(
      [session.read("a"), session.read("b"), summarize(skipped)],
      [TEXT, "by hand\n", ["other-actor b"]],
    );
  });

  const doubts = {
    "a command that never ended": (agent) => agent.start("Bash", { command: "serve" }),
    "a command in the background": async (agent) => (
      await agent.run("true", { run_in_background: true }),
      agent.stop()
    ),
    "a command that ends in &": async (agent) => (await agent.run("true &"), agent.stop()),
  };
  for (const [cause, work] of Object.entries(doubts)) {
    for (const side of ["keep", "take"]) {
      it(`asks about a change after ${cause}, and can ${side} it`, async () => {
        const { session, agent, editLine } = await project();
        const turn = await agent.prompt("Serve");
        await editLine(agent, 30);
        await work(agent);
        session.write({ a: changed(1, 30) });
        await saveInEditor(session, "a", changed(1, 10, 30));
        const { conflicts } = await undoTurn(session, turn);
        assert.deepEqual(
          [conflicts.map(({ path, isDoubt }) => [path, isDoubt]), session.read("a")],
          [[["a", true]], changed(1, 10, 30)],
        );
        assert.deepEqual((await session.call("turns"))[0].unsure, ["a"]);
        await undoTurn(session, turn, { [side]: ["a"] });
        assert.equal(session.read("a"), side === "keep" ? changed(1, 10) : changed(10));
      });
    }
  }

  it("asks as for a conflict where the change in doubt clashes with later work", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.prompt("Serve");
    await editLine(agent, 30);
    await agent.start("Bash", { command: "serve" });
    session.write({ a: changed(1, 30) });
    await saveInEditor(session, "a", changed(1, 30).replace("new 1\n", "mine\n"));
    const [{ isDoubt, canMark, detail }] = (await undoTurn(session, turn)).conflicts;
    assert.deepEqual([isDoubt, canMark], [undefined, undefined]);
    assert.match(detail, /, and it is not known whether/);
  });

  it("leaves what was saved in an agent's very first turn, before its first tool call", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.prompt("Edit");
    session.write({ a: changed(1) });
    await session.call("save", { type: "auto" });
    await editLine(agent, 30);
    await agent.stop();
    await undoTurn(session, turn);
    assert.equal(session.read("a"), changed(1));
  });

  for (const order of ["before", "after"]) {
    it(`has the edit that an agent in the editor saves ${order} its hook`, async () => {
      const { session } = await project();
      const send = (what) => session.call("agentEvent", { agent: "copilot", session: "chat", what });
      const hook = () => send({ kind: "edit", paths: [session.path("a")] });
      await send({ kind: "prompt", prompt: "Edit" });
      if (order === "after") await hook();
      session.write({ a: changed(30) });
      await session.call("editorWrite", {
        action: "save",
        paths: ["a"],
        startedAt: Date.now(),
        byProgram: true,
      });
      if (order === "before") await hook();
      await saveInEditor(session, "a", changed(1, 30));
      await send({ kind: "turn-end" });
      assert.equal((await session.call("turns"))[0].isInferred, order === "after");
      await undoTurn(session, "latest");
      assert.equal(session.read("a"), changed(1));
    });
  }

  it("asks about what was saved before a command whose start was never heard", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.prompt("Build");
    await editLine(agent, 30);
    session.write({ b: "by hand\n" });
    await session.call("save", { type: "auto" });
    agent.loses = (event) => event === "PreToolUse";
    await agent.run("echo built > c");
    const { conflicts } = await undoTurn(session, turn);
    assert.deepEqual(
      conflicts.map(({ path, isDoubt }) => [path, isDoubt]),
      [["b", true]],
    );
  });

  it("has the files of tools that ran side by side, and were reported only afterwards", async () => {
    const { session, agent, turnOf } = await project();
    session.write({ mine: "before the prompt\n" });
    const turn = await agent.prompt("Both");
    agent.loses = (event) => event === "PreToolUse";
    const ends = [];
    for (const file_path of ["a", "b", "mine"]) ends.push(await agent.start("Write", { file_path }));
    session.write({ a: "one\n", b: "two\n" });
    for (const end of ends) await end();
    assert.deepEqual(summarize((await turnOf(turn)).changes), ["modified a", "modified b"]);
  });

  it("keeps as its own what it committed on a branch and then merged", async () => {
    const { session, agent, editLine } = await project({ hasGit: true });
    const turn = await agent.turn("Branch", async () => {
      await agent.run("git checkout -qb side");
      await editLine(agent, 3);
      for (const command of ["commit -qam work", "checkout -q main", "merge -q side"])
        await agent.run(`git ${command}`);
    });
    assert.deepEqual(await linesOfTurn(session, turn), ["-line 3", "+new 3"]);
    await undoTurn(session, turn);
    assert.equal(session.read("a"), TEXT);
  });

  it("brings back uncommitted work that it committed and later reset away", async () => {
    const { session, agent } = await project({ hasGit: true });
    session.write({ a: changed(1) });
    const turn = await agent.turn("Tidy", async () => {
      await agent.run("git commit -qam work");
      await agent.write("c", "c\n");
      await agent.run("git reset -q --hard HEAD~1");
    });
    await undoTurn(session, turn);
    assert.deepEqual([session.read("a"), session.exists("c")], [changed(1), false]);
  });

  it("names what it may have changed that is not captured", async () => {
    const { session, agent } = await project();
    const ignored = ["edited.log", "gone.log", "notes/deep/plan.log", "same.log"];
    session.write({
      ".gitignore": "*.log\nnotes\n",
      ...Object.fromEntries(ignored.map((path) => [path, "1"])),
    });
    const first = await agent.turn("Only ignored", async () => {
      await agent.write("edited.log", "2");
      await agent.run("rm gone.log; echo 2 > notes/deep/plan.log");
    });
    await assert.rejects(undoTurn(session, first), {
      hint: /cannot come back with the rest: gone.log\. .*: edited.log, notes\/deep\/plan.log\.$/,
    });
    const second = await agent.turn("Both", () => agent.run("echo 2 > b; echo 2 > made.log"));
    const { warnings } = await undoTurn(session, second);
    assert.match(warnings.find(({ code }) => code === "NOT_RESTORED").message, /prompt: made.log\.$/);
  });

  for (const who of ["the same", "another"]) {
    it(`has its own edit of a file that ${who} session edits at the same moment`, async () => {
      const { session, agent, other } = await project();
      const turn = await agent.prompt("One");
      const [second, secondTurn] = who === "another" ? [other, await other.prompt("Two")] : [agent, turn];
      const start = (by, line) =>
        by.start("Edit", { file_path: "a", old_string: `line ${line}\n`, new_string: `new ${line}\n` });
      const ends = [await start(agent, 10), await start(second, 40)];
      session.write({ a: changed(10, 40) });
      for (const end of ends) await end();
      await undoTurn(session, secondTurn);
      assert.equal(session.read("a"), who === "another" ? changed(10) : TEXT);
    });
  }

  it("has only the hunks of its patch", async () => {
    const { session } = await project();
    const codex = new Agent(session, "one", "codex");
    const turn = await codex.prompt("Patch");
    const hunks = "@@\n line 29\n-line 30\n+new 30\n@@ line 35\n-line 40\n+new 40";
    const command = `*** Begin Patch\n*** Update File: a\n${hunks}\n*** Update File: b\n@@\n-b\n+c\n*** End Patch\n`;
    const end = await codex.start("apply_patch", { command });
    session.write({ a: changed(1, 30, 40), b: "c\n" });
    await end();
    await undoTurn(session, turn);
    assert.deepEqual([session.read("a"), session.read("b")], [changed(1), "b\n"]);
  });

  for (const flag of ["--rebase", "--no-rebase --no-edit"]) {
    it(`has the edit that one command commits before it pulls with ${flag}`, async () => {
      const { session, agent } = await project({ hasGit: true });
      shell(session, "git clone -q . ../up; cd ../up; sed -i 's/line 5$/new 5/' a; git commit -qam up");
      const turn = await agent.turn("Push", () =>
        agent.run(`sed -i 's/line 40/new 40/' a; git commit -qam work; git pull -q ${flag} ../up main`),
      );
      await undoTurn(session, turn);
      assert.equal(session.read("a"), changed(5));
    });
  }

  it("is undone once, and not again when the same line has been typed", async () => {
    const { session, agent, turnOf } = await project();
    const turn = await agent.turn("One", () => agent.run("echo one >> a; mv b c"));
    await agent.turn("Two", () => agent.run("echo two >> a; echo more >> c"));
    await undoTurn(session, turn);
    assert.deepEqual([session.read("a"), session.read("b")], [`${TEXT}two\n`, "b\nmore\n"]);
    assert.equal((await turnOf(turn)).undone, true);
    await session.call("undo");
    assert.equal((await turnOf(turn)).undone, false);
    await undoTurn(session, turn);
    session.write({ a: `${TEXT}one\n` });
    await assert.rejects(undoTurn(session, turn), { code: "NOTHING_TO_DO", message: /undone already/ });
  });

  it("loses what was inferred after it was interrupted, once its agent reports a tool call", async () => {
    const { session, agent, editLine, turnOf } = await project();
    const interrupted = await agent.prompt("Never mind");
    session.write({ b: "by hand\n" });
    await agent.turn("Edit", () => editLine(agent, 1));
    assert.deepEqual((await turnOf(interrupted)).changes, []);
  });

  it("is not blamed for lines that it stashed and brought back", async () => {
    const { session, agent, editLine } = await project({ hasGit: true });
    await agent.turn("Write", () => editLine(agent, 1));
    await agent.turn("Stash", async () => (await agent.run("git stash -q"), agent.run("git stash pop -q")));
    assert.equal((await session.call("blame", { path: "a" }))[0].prompt, "Write");
  });

  it("leaves a conflict of its own pull resolved, once the merge is committed", async () => {
    const { session, agent } = await project({ hasGit: true });
    shell(session, "git clone -q . ../up; cd ../up; sed -i 's/line 5$/theirs/' a; git commit -qam up");
    shell(session, "sed -i 's/line 5$/new 5/' a; git commit -qam ours");
    const turn = await agent.turn("Pull", async () => {
      await agent.run("git pull -q --no-rebase ../up main || true");
      await agent.write("a", changed(5, 6));
      await agent.run("git commit -qam merged");
      await agent.edit("a", "line 40\n", "new 40\n");
    });
    const { skipped } = await undoTurn(session, turn);
    assert.deepEqual([session.read("a"), summarize(skipped)], [changed(5, 6), ["other-actor a"]]);
  });

  it("shows no one else's line when the version that parted the two is gone", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.turn("Two edits", async () => {
      await editLine(agent, 10);
      await saveInEditor(session, "a", changed(10, 20));
      await editLine(agent, 30);
    });
    await session.call("delete", { ref: "Saved a" });
    await session.call("prune");
    await session.restart();
    const sides = { from: { kind: "beforeTurn", ref: turn }, to: { kind: "afterTurn", ref: turn } } as const;
    const { changes, skipped } = await session.call("compare", sides);
    assert.deepEqual([changes, summarize(skipped)], [[], ["pruned a"]]);
  });

  it("is sent to a remote again when a change in it is credited later", async () => {
    const { session, agent } = await project();
    const there = open();
    for (const each of [session, there]) await addRemote(each, directoryRemote(session));
    const turn = await agent.prompt("Build");
    const end = await agent.start("Bash", { command: "generate" });
    session.write({ built: "1" });
    await session.call("save", { type: "auto" });
    assert.deepEqual((await session.call("turns"))[0].unsure, ["built"]);
    await session.call("push");
    await end();
    await agent.stop();
    assert.equal((await session.call("push")).updated, 1);
    await there.call("pull");
    assert.deepEqual(summarize((await there.call("turns", { refs: [turn] }))[0].changes), ["added built"]);
  });

  it("asks about a command's changes when git cannot be read", async () => {
    const { session, agent } = await project({ hasGit: true });
    const turn = await agent.prompt("Pull");
    const end = await agent.start("Bash", { command: "git pull" });
    session.write({ a: changed(5) });
    await session.restart(
      intercept(nodeFileSystem, (_call, proceed) => {
        if (new Error().stack.includes("git-part"))
          throw Object.assign(new Error("EIO"), { code: "EIO", syscall: "lstat", errno: -5 });
        return proceed();
      }).fs,
    );
    await end();
    assert.deepEqual((await session.call("turns", { refs: [turn] }))[0].unsure, ["a"]);
  });

  for (const command of ["mv a c", "mv a c; echo more >> c"]) {
    it(`is still there when an earlier turn's \`${command}\` is undone`, async () => {
      const { session, agent, turnOf } = await project();
      const first = await agent.turn("Move", () => agent.run(command));
      const second = await agent.turn("Edit", () => agent.edit("c", "line 3\n", "new 3\n"));
      await undoTurn(session, first);
      assert.deepEqual([(await turnOf(first)).undone, (await turnOf(second)).undone], [true, false]);
      await undoTurn(session, second);
      assert.equal(session.read("a"), TEXT);
    });
  }

  it("keeps its tools' edits after an interruption, when its session seems to report a first call", async () => {
    const { session, agent, editLine, turnOf } = await project();
    const interrupted = await agent.prompt("Interrupted");
    await editLine(agent, 45);
    // Its session is forgotten, like one that the first release recorded.
    for (let count = 0; count < MAX_SESSIONS; count++)
      await new Agent(session, `other-${count}`, "codex").turn("Nothing", async () => {});
    await agent.turn("Later", () => editLine(agent, 1));
    assert.deepEqual(summarize((await turnOf(interrupted)).changes), ["modified a"]);
  });

  it("asks nothing once the agent has said that nothing runs in the background", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.prompt("Serve");
    await editLine(agent, 30);
    await agent.run("true", { run_in_background: true });
    await agent.stop({ background_tasks: [] });
    session.write({ b: "by hand\n" });
    await undoTurn(session, turn);
    assert.deepEqual([session.read("a"), session.read("b")], [TEXT, "by hand\n"]);
  });

  describe("after a subagent was interrupted in a command", () => {
    async function interrupted() {
      const made = await project();
      await made.agent.prompt("Delegate");
      await made.agent.send("SubagentStart", { agent_id: "sub" });
      await made.agent.start("Bash", { command: "serve" }, { agent_id: "sub" });
      return made;
    }
    async function assertOwnsItsCommand({ session, agent }) {
      const { conflicts } = await undoTurn(
        session,
        await agent.turn("Next", () => agent.run("echo new > b")),
      );
      assert.deepEqual([conflicts, session.read("b")], [[], "b\n"]);
    }

    it("owns its commands' work once the agent has said that nothing runs in the background", async () => {
      const made = await interrupted();
      await made.agent.prompt("Never mind");
      await made.agent.stop({ background_tasks: [] });
      await assertOwnsItsCommand(made);
    });

    it("owns its commands' work once that call has expired", async () => {
      const made = await interrupted();
      const { now } = Date;
      Date.now = () => now() + TURN_EXPIRY_MS + 1000;
      try {
        await assertOwnsItsCommand(made);
      } finally {
        Date.now = now;
      }
    });
  });

  it("infers from the open turn for an agent that reports no tool calls, and says so", async () => {
    const { session, agent, turnOf } = await project();
    const turn = await agent.turn("Quiet", async () => session.write({ b: "unreported\n" }));
    assert.equal((await turnOf(turn)).isInferred, true);
    const { warnings } = await undoTurn(session, turn);
    assert.deepEqual([session.read("b"), warnings.map(({ code }) => code)], ["b\n", ["INFERRED"]]);
  });

  it("owns what its subagent writes after the next prompt", async () => {
    const { session, agent } = await project();
    const first = await agent.turn("Delegate", () => agent.send("SubagentStart", { agent_id: "sub" }));
    const second = await agent.turn("Meanwhile", async () => {
      await agent.write("b", "the subagent's\n", { agent_id: "sub" });
      await agent.write("c", "the second turn's\n");
    });
    const turns = await session.call("turns");
    assert.deepEqual(
      turns.map(({ id, prompt, changes }) => [id, prompt, summarize(changes)]),
      [
        [second, "Meanwhile", ["added c"]],
        [first, "Delegate", ["modified b"]],
      ],
    );
  });

  it("is undone although a later one appended right after its lines", async () => {
    const { session, agent } = await project();
    const first = await agent.turn("First", () => agent.run("echo first >> b"));
    await agent.turn("Second", () => agent.run("echo second >> b"));
    await undoTurn(session, first);
    assert.equal(session.read("b"), "b\nsecond\n");
  });

  it("has only its own lines where two agents took turns in one file", async () => {
    const { session, agent, other, editLine } = await project();
    const [one, two] = [await agent.prompt("One"), await other.prompt("Two")];
    for (const line of [10, 11, 12, 13]) await editLine(line % 2 ? other : agent, line);
    assert.deepEqual(await linesOfTurn(session, one), ["-line 10", "+new 10", "-line 12", "+new 12"]);
    await undoTurn(session, two);
    assert.equal(session.read("a"), changed(10, 12));
  });

  it("shows that it removed a line which the user saved between two of its edits", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.prompt("Edit");
    await editLine(agent, 30);
    await saveInEditor(session, "a", `mine\n${changed(30)}`);
    await agent.edit("a", "mine\n", "");
    assert.deepEqual(await linesOfTurn(session, turn), ["-mine", "-line 30", "+new 30"]);
  });

  it("is marked undone by a revert or a restore, and by no later work", async () => {
    const { session, agent, editLine } = await project();
    const undone = async () => (await session.call("turns")).map((turn) => turn.undone).reverse();
    const first = await agent.turn("First", () => editLine(agent, 10));
    await agent.turn("Second", () => editLine(agent, 20));
    await agent.turn("Take the second back", () => agent.edit("a", "new 20\n", "line 20\n"));
    assert.deepEqual(await undone(), [false, false, false]);
    await undoTurn(session, first);
    assert.deepEqual(await undone(), [true, false, false]);
    await session.call("undo");
    assert.deepEqual(await undone(), [false, false, false]);
    await session.call("redo");
    await agent.turn("The first again", () => agent.edit("a", "line 10\n", "other 10\n"));
    assert.deepEqual(await undone(), [true, false, false, false]);
    await session.call("restore", { ref: first });
    assert.deepEqual([(await undone())[0], (await undone())[3]], [false, true]);
  });

  it("has the result of a test only while that ran on its last files", async () => {
    const { agent, editLine, turnOf } = await project();
    const turn = await agent.prompt("Test");
    await editLine(agent, 1);
    await (
      await agent.start("Bash", { command: "npm test" })
    )();
    assert.equal((await turnOf(turn)).check.result, "passed");
    await editLine(agent, 2);
    assert.equal((await turnOf(turn)).check, null);
  });

  it("outlives the thinning of its steps", async () => {
    const { session, agent, editLine } = await project();
    const turn = await agent.turn("Many steps", async () => {
      for (const text of ["1\n", "2\n", "3\n"]) await agent.write("new", text);
      for (const line of [10, 20]) await editLine(agent, line);
      await saveInEditor(session, "a", changed(1, 10, 20));
      for (const line of [30, 40]) await editLine(agent, line);
    });
    const before = [await session.call("turns"), await linesOfTurn(session, turn)];
    const count = (await session.call("list")).length;
    await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await session.call("prune");
    assert.ok((await session.call("list")).length <= count - 5);
    await session.restart();
    assert.deepEqual([await session.call("turns"), await linesOfTurn(session, turn)], before);
    await undoTurn(session, turn);
    assert.deepEqual([session.read("a"), shell(session, "ls")], [changed(1), "a\nb\n"]);
  });
});
