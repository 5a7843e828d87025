import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { useEngine, type Session } from "../support/engine";
import { shell, undoTurn } from "../turns/rig";
import { makeRepository, Traveller, turnsIn } from "./hook-rig";

const FILES = { "a.txt": "a\n", "b.txt": "b\n", ".gitignore": ".env\n", Makefile: "test:\n\t@true\n" };

const at = (session: Session, path: string) => session.connect({ folder: resolve(session.folder, path) });
const recover = (session: Session, path: string) =>
  session.call("recoverWorktree", { folder: resolve(session.folder, path) });

describe("an agent's work in worktrees", () => {
  const open = useEngine();
  function start(...worktrees: string[]) {
    const session = makeRepository(open(FILES));
    for (const path of worktrees) shell(session, `git worktree add -q ${path}`);
    return { session, agent: new Traveller(session) };
  }

  for (const path of [".worktrees/w", "../w"])
    it(`is kept when one turn makes, edits, tests and removes ${path}`, async () => {
      const { session, agent } = start();
      const folder = resolve(session.folder, path);
      await agent.prompt("Try it");
      await agent.run(`git worktree add -q -b try ${path}`);
      await agent.write(`${path}/new.txt`, "new\n");
      await agent.run(`sed -i s/a/A/ ${path}/a.txt; echo KEY=1 > ${folder}/.env`);
      await agent.run(`cd ${path} && make test`);
      shell(session, `echo mine > ${path}/b.txt`);
      await agent.run(`git worktree remove --force ${path}`);
      assert.deepEqual(await turnsIn(session, path), ["Try it: .env a.txt new.txt"]);
      await agent.stop();

      assert.deepEqual([await turnsIn(session, "."), agent.messages], [["Try it:"], []]);
      const checks = async (where: string) =>
        (await at(session, where).call("list", {})).flatMap(({ check }) => check?.result ?? []);
      assert.deepEqual([await checks(path), await checks(".")], [["passed"], []]);
      const [turn] = await session.call("turns", {});
      // Beside the folder, the turn changed no file of it.
      const said = await undoTurn(session, turn.id, { stage: "preview" }).then(
        ({ warnings }) => warnings.map(({ message }) => message).join(),
        ({ hint }) => hint,
      );
      assert.match(said, new RegExp(`The worktree ${folder} was removed.*worktrees recover ${folder}`));
      await recover(session, path);
      assert.equal(
        shell(session, `cd ${path}; git branch --show-current; cat a.txt b.txt new.txt .env`),
        "try\nA\nmine\nnew\nKEY=1\n",
      );
    });

  it("follows a shell that moves in the middle of a turn, and back", async () => {
    const { session, agent } = start();
    await agent.prompt("First");
    await agent.run("git worktree add -q .worktrees/w");
    await agent.run("echo main > a.txt && cd .worktrees/w", { stays: true });
    await agent.run("echo w > b.txt");
    await agent.send("UserPromptSubmit", { prompt: "And be quick" });
    await agent.stop();
    await agent.prompt("Second");
    await agent.write("c.txt", "c\n");
    await agent.write(join(session.folder, "d.txt"), "d\n");
    // The user interrupts it, which is not reported.
    await agent.run("cd ../..", { stays: true });
    await agent.prompt("Third");
    await agent.stop();
    assert.deepEqual(await turnsIn(session, "."), ["First: a.txt", "Second: d.txt", "Third:"]);
    assert.deepEqual(await turnsIn(session, ".worktrees/w"), ["First: b.txt", "Second: c.txt"]);
  });

  it("keeps two agents apart, and gives no turn to one that only reads", async () => {
    const { session, agent } = start(".worktrees/x", "../y");
    const other = new Traveller(session, "two", join(session.root, "y"));
    await agent.prompt("One");
    await other.prompt("Two");
    const meanwhile = () => other.run(`echo 2 > a.txt; git -C ${session.folder} mv b.txt c.txt`);
    await agent.run("cd .worktrees/x && cp ../../../y/b.txt a.txt 2>&1", { meanwhile });
    await other.run(`cat ${session.folder}/.worktrees/x/a.txt; git -C ../project/.worktrees/x diff`);
    await other.stop();
    assert.deepEqual(await turnsIn(session, ".worktrees/x"), ["One: a.txt", "one is at work"]);
    await agent.stop();
    assert.deepEqual(await turnsIn(session, "../y"), ["Two: a.txt"]);
    assert.deepEqual(await turnsIn(session, "."), ["One:", "Two: c.txt"]);
  });

  it("gives a subagent's worktree the prompt that started it, and ends that with the subagent", async () => {
    const { session, agent } = start();
    const inside = { agent_id: "helper", cwd: session.path(".claude/worktrees/h") };
    await agent.prompt("Delegate");
    shell(session, `git worktree add -q ${inside.cwd}`);
    await agent.send("SubagentStart", inside);
    await agent.write("a.txt", "1\n", inside);
    await agent.stop();
    await agent.prompt("Something else");
    await agent.write("b.txt", "2\n", inside);
    await agent.send("SubagentStop", inside);
    assert.deepEqual(await turnsIn(session, inside.cwd), ["Delegate: a.txt b.txt"]);
  });

  it("credits an agent that reports its tools only afterwards", async () => {
    const { session, agent } = start();
    agent.isLate = true;
    await agent.prompt("Late");
    await agent.run("git worktree add -q ../w");
    await agent.write("../w/a.txt", "late\n");
    await agent.run("git worktree remove --force ../w");
    await agent.stop();
    assert.deepEqual([await turnsIn(session, "../w"), agent.messages], [["Late: a.txt"], []]);
  });

  it("says so when a single command makes, edits and removes one", async () => {
    const { session, agent } = start();
    await agent.prompt("At once");
    await agent.run("git worktree add -q ../w && echo x > ../w/a.txt && git worktree remove --force ../w");
    assert.match(agent.messages.join(), /\/w was removed before it could be saved/);
    const [turn] = await session.call("turns", {});
    assert.deepEqual(
      turn.outside.map(({ noCopy }) => noCopy),
      ["unsaved-worktree"],
    );
  });

  it("keeps both when a turn uses one path twice, and no words that the main folder does not keep", async () => {
    const { session, agent } = start("../w");
    await at(session, "../w").call("save", {});
    await session.call("setConfig", { key: "agents.prompts", value: "false" });
    await agent.prompt("Secret");
    await agent.write("../w/a.txt", "first\n");
    await agent.run("git worktree remove --force ../w && git worktree add -q -b again ../w");
    await agent.write("../w/b.txt", "second\n");
    await agent.stop();
    assert.deepEqual(await turnsIn(session, "../w"), ["null: b.txt"]);
    assert.deepEqual(await turnsIn(session, "../w.earlier-1"), ["null: a.txt"]);
    await recover(session, "../w.earlier-1");
    assert.equal(readFileSync(join(session.root, "w.earlier-1/a.txt"), "utf8"), "first\n");
  });
});
