import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { holdsOnlyCopy } from "../../src/model/storage";
import { useEngine } from "../support/engine";
import { shell } from "../turns/rig";
import { makeRepository, Traveller, turnsIn } from "./hook-rig";

describe("rare cases of removed worktrees", () => {
  const open = useEngine();
  function start(setUp: string) {
    const session = makeRepository(
      open({
        "a.txt": "a\n",
        "web/b.txt": "b\n",
        "fill.sh": 'for each in ../w*/; do echo "$1" > "$each/a.txt"; done\n',
        ".gitignore": ".env\n.worktrees\n",
      }),
    );
    shell(session, setUp);
    const pathOf = (path: string) => resolve(session.folder, path);
    const at = (path: string) => session.connect({ folder: pathOf(path) });
    const recovered = async (path: string) => {
      await session.call("recoverWorktree", { folder: pathOf(path) });
      return readFileSync(pathOf(`${path}/a.txt`), "utf8");
    };
    return { session, pathOf, at, recovered, agent: new Traveller(session) };
  }

  it("saves what a script writes in one that it does not name, by the end of the turn", async () => {
    const { session, agent, recovered } = start("git worktree add -q ../w1");
    await agent.prompt("Fill them");
    await agent.run("git worktree add -q ../w2");
    await agent.run("sh fill.sh script");
    // The turn has made this one, so it is saved after each script.
    shell(session, "git worktree remove --force ../w2");
    await agent.stop();
    shell(session, "git worktree remove --force ../w1");
    assert.deepEqual([await recovered("../w1"), await recovered("../w2")], ["script\n", "script\n"]);
  });

  it("saves ahead for an agent that gives no notice of a removal", async () => {
    const { agent, recovered } = start(
      "git worktree add -q ../mine; echo mine > ../mine/a.txt; git worktree add -q ../w",
    );
    Object.assign(agent, { named: "copilot", isLate: true });
    await agent.prompt("Tidy up");
    await agent.run("git worktree remove --force ../mine");
    await agent.run("sh fill.sh script");
    await agent.run("git worktree remove --force ../w");
    assert.deepEqual([await recovered("../mine"), await recovered("../w")], ["mine\n", "script\n"]);
  });

  it("saves none for an agent whose folder has agents turned off", async () => {
    const { session, agent } = start("git worktree add -q ../w");
    await session.call("setConfig", { key: "auto.agents", value: "false" });
    await agent.prompt("Fill it");
    await agent.run("sh fill.sh script");
    await agent.stop();
    assert.equal((await session.call("stores", {})).length, 1);
  });

  it("saves after a terminal's command, unless the worktree takes no automatic checkpoints", async () => {
    const { session, at, recovered } = start("git worktree add -q ../w; git worktree add -q ../w-off");
    await session.save();
    await at("../w-off").call("setConfig", { key: "auto.enabled", value: "false" });
    shell(session, "sh fill.sh typed");
    await session.call("saveWorktrees", {
      after: { command: "sh fill.sh typed", directory: session.folder },
    });
    shell(session, "git worktree remove --force ../w");
    assert.deepEqual([await recovered("../w"), await at("../w-off").call("list", {})], ["typed\n", []]);
  });

  it("gives a turn the edits of the command that adds the worktree", async () => {
    const { session, agent, at, pathOf } = start("true");
    await agent.prompt("At once");
    await agent.run(
      "git worktree add -q ../w && cd ../w && mkdir d && echo x | tee -a a.txt d/c.txt && rm -r web",
    );
    await agent.stop();
    assert.deepEqual(await turnsIn(session, "../w"), ["At once: a.txt d/c.txt web/b.txt"]);
    const [turn] = await at("../w").call("turns", {});
    await at("../w").call("restore", { ref: turn.before });
    assert.equal(shell(session, "git -C ../w status --porcelain"), "");
    await at("../w").call("restore", { ref: turn.after });
    assert.equal(readFileSync(pathOf("../w/a.txt"), "utf8"), "a\nx\n");
  });

  it("keeps the prompt when the agent's own worktree is removed and made again", async () => {
    const { session, agent, pathOf } = start("git worktree add -q .worktrees/w");
    agent.cwd = pathOf(".worktrees/w");
    await agent.prompt("Start over");
    await agent.write("a.txt", "first\n");
    await agent.run("cd ../..", { stays: true });
    await agent.run("git worktree remove -f w && git worktree add -q -b again .worktrees/w");
    await agent.run("cd .worktrees/w", { stays: true });
    await agent.write("c.txt", "second\n");
    await agent.stop();
    assert.deepEqual(
      [await turnsIn(session, ".worktrees/w.earlier-1"), await turnsIn(session, ".worktrees/w")],
      [["Start over: a.txt"], ["Start over: c.txt"]],
    );
    assert.deepEqual(agent.messages, []);
  });

  it("counts an ignored file or a submodule's as the only copy, unless the main folder has the same", async () => {
    const { session, at } = start(`echo K > .env
      git init -q ../lib; echo l > ../lib/l.txt; git -C ../lib add .; git -C ../lib commit -qm lib
      git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib
      for w in same notes module; do
        git worktree add -q ../$w; cp .env ../$w; git -C ../$w -c protocol.file.allow=always submodule -q update --init
      done; echo mine >> ../notes/.env; echo mine >> ../module/lib/l.txt`);
    for (const name of ["same", "notes", "module"]) await at(`../${name}`).call("save", {});
    shell(session, "rm -rf ../same ../notes ../module; git worktree prune");
    const kept = (await session.call("stores", {})).filter(holdsOnlyCopy);
    assert.deepEqual(kept.flatMap(({ worktree }) => [...worktree.uncommitted, ...worktree.ignored]).sort(), [
      ".env",
      "lib/l.txt",
    ]);
  });

  it("changes no registration in a preview, when another worktree has taken the path", async () => {
    const { session, at, pathOf, recovered } = start("git worktree add -q ../w; echo first > ../w/a.txt");
    await at("../w").call("save", {});
    shell(session, "git worktree remove --force ../w; git worktree add -q -b second ../w");
    const registry = () => readdirSync(join(session.env.CHECKPOINT_HOME, "registry"));
    const before = registry();
    const preview = (path: string) =>
      session.call("recoverWorktree", { folder: pathOf(path), stage: "preview" });
    await assert.rejects(preview("../w"), { hint: /recover \S+w\.earlier-1/ });
    assert.ok((await preview("../w.earlier-1")).changes.some(({ path }) => path === "a.txt"));
    assert.deepEqual(registry(), before);
    assert.equal(await recovered("../w.earlier-1"), "first\n");
  });

  it("does not take one that git has moved for a removed one", async () => {
    const { session, at, pathOf } = start("git worktree add -q ../w; echo work > ../w/a.txt");
    await at("../w").call("save", {});
    await session.save();
    shell(session, "git worktree move ../w ../moved");
    assert.deepEqual((await session.call("status")).warnings, []);
    assert.ok((await session.call("stores", {})).every(({ isOrphan }) => !isOrphan));
    await assert.rejects(session.call("recoverWorktree", { folder: pathOf("../w") }), /was moved to/);
    assert.deepEqual(
      (await session.call("worktrees", {})).map(({ folder }) => folder),
      [session.folder, pathOf("../moved")],
    );
  });

  it("recovers one after the main folder was renamed", async () => {
    const { session, at, pathOf } = start("git worktree add -q .worktrees/in; git worktree add -q ../out");
    for (const path of [".", ".worktrees/in", "../out"]) {
      shell(session, `echo work > ${path}/a.txt`);
      await at(path).call("save", {});
    }
    shell(session, "git worktree remove -f in; git worktree remove -f out; mv ../project ../renamed");
    const main = at("../renamed");
    await main.call("status", {});
    for (const path of ["../renamed/.worktrees/in", "../out"]) {
      await main.call("recoverWorktree", { folder: pathOf(path) });
      assert.equal(readFileSync(pathOf(`${path}/a.txt`), "utf8"), "work\n");
    }
    assert.equal(existsSync(session.folder), false);
  });

  for (const [name, setUp, own, other] of [
    [
      "a bare repository",
      "git clone -q --bare . ../r.git; cd ../r.git; git worktree add -q ../one main; git worktree add -q ../w",
      "../one",
      "../w",
    ],
    ["a part of a checkout", "git worktree add -q ../w", "web", "../w/web"],
  ])
    it(`keeps the user's settings, and the work, in a worktree of ${name}`, async () => {
      const { session, at, pathOf } = start(setUp);
      await at(own).call("setConfig", { key: "keepIgnored", value: "false" });
      const agent = new Traveller(session, "one", pathOf(own));
      await agent.prompt("Go");
      await agent.write(pathOf(`${other}/new.txt`), "new\n");
      await agent.run(`git worktree remove --force ${pathOf("../w")}`);
      assert.equal((await at(other).call("getConfig", {})).keepIgnored, false);
      await at(own).call("recoverWorktree", { folder: pathOf(other) });
      assert.equal(readFileSync(pathOf(`${other}/new.txt`), "utf8"), "new\n");
    });
});
