import assert from "node:assert/strict";
import { factsOfRow } from "../../src/model/wording/history-rows";
import { useEngine } from "../support/engine";
import { Agent, shell, undoTurn } from "../turns/rig";
import {
  assertRebuilt,
  assertSound,
  assertUndone,
  bytesOfGit,
  commit,
  populate,
  REMOTE,
  stateOf,
  turnRunning,
  wordsOf,
} from "./rig";

const git = { git: true };

describe("putting back git's own state", () => {
  const open = useEngine();

  const harms = {
    "deletes a branch and a tag, and drops a stash":
      "git branch -D feature; git tag -d v1; git stash drop 'stash@{1}'",
    "amends with all that is uncommitted": "git commit -qa --amend -m amended",
    "stashes and rebases": "git reset -q src/i; git stash -qu; git rebase -q --onto HEAD~2 main feature",
  };
  for (const [harm, command] of Object.entries(harms))
    it(`undoes a turn that ${harm}, once git's copies are gone, and can undo that`, () =>
      assertUndone(populate(open()), command));

  it("only says what differs unless it is asked, and a turn that changed only git is not empty", async () => {
    const session = populate(open());
    const start = await session.save();
    const turn = await turnRunning(session, "git branch -D feature; git stash drop; git branch other");
    const row = await session.call("rowOf", { ref: turn });
    assert.deepEqual(factsOfRow(row), ["Claude Code", "changed git"]);
    const bytes = bytesOfGit(session);
    for (const outcome of [await undoTurn(session, turn), await session.call("restore", { ref: start.id })]) {
      assert.equal(outcome.git?.isIncluded, false);
      assert.deepEqual(wordsOf(outcome).changes, [
        "bring back branch feature (ID)",
        "remove branch other (ID)",
        "bring back stash “On main: newer”",
      ]);
    }
    await undoTurn(session, turn, { ...git, stage: "preview" });
    assert.deepEqual(bytesOfGit(session), bytes);
    await undoTurn(session, turn, git);
    await assert.rejects(undoTurn(session, turn, git), /undone already/);
    await assert.rejects(session.call("undo", { byAgent: true }), { code: "CONFIRMATION_REQUIRED" });
    await assert.rejects(undoTurn(session, turn, { ...git, paths: ["src/a"] }), { code: "INVALID_INPUT" });
  });

  it("shows a turn that changed only git as undone while a write has taken that back", async () => {
    const session = open();
    shell(session, `git init -q -b main; ${commit("a")}; git branch feature`);
    const turn = await turnRunning(session, "git branch -D feature", "git commit -q --amend -m amended");
    const isUndone = async () => (await session.call("rowOf", { ref: turn })).turn?.undone;
    await undoTurn(session, turn);
    assert.equal(await isUndone(), false);
    await undoTurn(session, turn, git);
    assert.equal(await isUndone(), true);
    await session.call("undo");
    assert.equal(await isUndone(), false);
    await session.call("redo");
    await undoTurn(session, await turnRunning(session, commit("b")), git);
    shell(session, commit("c"));
    await session.save();
    assert.equal(await isUndone(), true);
    await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await session.call("prune");
    await session.restart();
    assert.equal((await session.call("turns", { refs: [turn] }))[0].undone, true);
  });

  it("says how HEAD can move with the files, where it can", async () => {
    const session = open();
    shell(session, `git init -q -b main; ${commit("a")}`);
    const { id: ref } = await session.save();
    shell(session, commit("b"));
    const warningFor = async (options: object) =>
      (await session.call("restore", { ref, ...options, stage: "preview" })).warnings[0].message;
    assert.match(await warningFor({}), /HEAD stays where it is.* To move it too, put git's state back/);
    for (const options of [{ paths: ["b"] }, { byAgent: true }])
      assert.doesNotMatch(await warningFor(options), /To move it/);
  });

  it("takes back what git wrote when it is asked after the files were undone", async () => {
    const session = populate(open());
    const before = stateOf(session);
    const turn = await turnRunning(session, "git checkout -q feature", "echo agent >> src/new; rm src/f");
    assert.deepEqual(
      (await undoTurn(session, turn)).skipped.map(({ path }) => path),
      ["src/f"],
    );
    await undoTurn(session, turn, git);
    await assert.rejects(undoTurn(session, turn), /undone already/);
    assert.deepEqual(stateOf(session), before);
  });

  it("keeps what the user did between the turn's commands and afterwards, and says so", async () => {
    const session = populate(open());
    const agent = new Agent(session);
    const turn = await agent.turn("tidy up", async () => {
      await agent.run("git branch -D feature; git stash drop");
      shell(session, "git branch meanwhile");
      await agent.run("git commit -q --amend -m amended");
    });
    shell(session, `git reset -q src/i; git stash push -qm later; ${commit("mine")}; git branch later`);
    const head = shell(session, "git rev-parse HEAD");
    const { changes, left } = wordsOf(await undoTurn(session, turn, git));
    assert.deepEqual(changes, ["bring back branch feature (ID)", "bring back stash “On main: newer”"]);
    assert.match(left.join("\n"), /move branch main from ID to ID: it has changed since/);
    assert.deepEqual(
      shell(
        session,
        "git rev-parse HEAD; git branch --format='%(refname:short)'; git stash list --format=%gs",
      ),
      `${head}feature\nlater\nmain\nmeanwhile\nOn main: later\nOn main: newer\nOn main: older\n`,
    );
  });

  it("can finish or undo a write that git stopped half way", async () => {
    const session = populate(open());
    const before = stateOf(session);
    const turn = await turnRunning(session, `git stash drop; git checkout -qb other; git commit -qam all`);
    const after = stateOf(session);
    for (const [way, state] of [
      ["undo", after],
      ["continueRestore", before],
    ] as const) {
      session.write({ ".git/index.lock": "" });
      const { skipped, warnings } = await undoTurn(session, turn, git);
      assert.match(skipped[0].detail ?? "", /index\.lock/);
      assert.ok(warnings.some(({ code }) => code === "INTERRUPTED"));
      session.remove(".git/index.lock");
      await session.restart();
      await session.call(way);
      assert.deepEqual([stateOf(session), (await session.call("overview")).interrupted], [state, null]);
    }
  });

  describe("after rm -rf .git src", () => {
    it("rebuilds a repository with no remote, whole", () => assertRebuilt(populate(open())));

    it("gives a shallow repository on the same commit, says how to deepen it, and brings back no program", async () => {
      const session = populate(open(), { remote: REMOTE });
      shell(
        session,
        `git config alias.x '!echo'; git config remote.origin.uploadpack git-upload-pack
         git remote add web https://me:token@example.invalid/x; git remote add ext 'ext::sh -c true'`,
      );
      const [before, log] = [stateOf(session), shell(session, "git log; git status -sb")];
      const outcome = await undoTurn(session, await turnRunning(session, "rm -rf .git src"), git);
      assert.deepEqual([stateOf(session), outcome.skipped], [before, []]);
      assertSound(session);
      assert.doesNotMatch(session.read(".git/config"), /alias|uploadpack|token|ext::/);
      const [, command = ""] = /`(git fetch .*)`/.exec(wordsOf(outcome).notes[0]) ?? [];
      shell(session, command);
      assert.equal(shell(session, "git log; git status -sb"), log);
      const undone = await session.call("undo");
      assert.match(wordsOf(undone).left[0], /^remove the repository: /);
    });
  });
});
