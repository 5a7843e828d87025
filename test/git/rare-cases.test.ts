import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { hashOf } from "../../src/store/encoding/hashing";
import { useEngine, type Session } from "../support/engine";
import { damageObject } from "../support/store-bytes";
import { Agent, shell, undoTurn } from "../turns/rig";
import { withNewGit } from "../workspace/scanning";
import {
  assertRebuilt,
  assertSound,
  assertUndone,
  commit,
  populate,
  REMOTE,
  SHRED,
  stateOf,
  turnRunning,
  wordsOf,
  wrapGit,
} from "./rig";

const git = { git: true };

describe("putting back git's own state, in rarer cases", () => {
  const open = useEngine();

  const harms = {
    "expires every reflog, that of the stashes too":
      "git branch -D feature; git reflog expire --expire=now --all",
    "resets hard": "git reset -q --hard HEAD~2",
    "leaves a rebase stopped in a conflict": `git commit -qam wip; ${commit("src/f", "rival")}; git rebase feature || true`,
    "puts a branch in the place of another":
      "git checkout -qb x; git branch -D feature; git branch -m feature/x",
  };
  for (const [harm, command] of Object.entries(harms))
    it(`undoes a turn that ${harm}, and can undo that`, () => assertUndone(populate(open()), command));

  it("takes back the work of an agent that reports no tool calls, and not what came before its prompt", async () => {
    const session = populate(open());
    await session.save();
    shell(session, "git branch mine");
    const before = stateOf(session);
    const turn = await new Agent(session).turn("tidy up", async () =>
      shell(session, `git stash clear; git reset -q --hard HEAD~; git branch -D feature; ${SHRED}`),
    );
    await undoTurn(session, turn, git);
    assert.deepEqual(stateOf(session), before);
  });

  it("only brings back what is gone when a command's end was never reported", async () => {
    const session = populate(open());
    const agent = new Agent(session);
    const turn = await agent.prompt("tidy up");
    await agent.start("Bash", { command: "git branch -D feature" });
    shell(session, "git branch -D feature; git branch mine");
    await agent.prompt("never mind");
    const { changes, left } = wordsOf(await undoTurn(session, turn, git));
    assert.deepEqual(changes, ["bring back branch feature (ID)"]);
    assert.deepEqual(left, ["remove branch mine (ID): it is not known whether the agent changed it"]);
  });

  it("restores a detached HEAD, an unborn one, and an index with conflicts", async () => {
    const session = open({ a: "a" });
    const steps = [
      "git init -q -b main; git add a",
      `git commit -qm a; git checkout -q --detach; ${commit("a", "detached")}`,
      `git branch other; git checkout -q main; ${commit("a", "main")}; git merge other || true; git merge --quit`,
    ];
    const saved = [];
    for (const step of steps) {
      shell(session, step);
      saved.push({ ref: (await session.save()).id, state: stateOf(session) });
    }
    for (const { ref, state } of saved) {
      const { warnings } = await session.call("restore", { ref, ...git });
      assert.deepEqual([stateOf(session), warnings], [state, []]);
      shell(session, "git reflog expire --expire=now --all; git gc -q --prune=now");
    }
  });

  describe("with objects that the store does not have", () => {
    const gone = `${commit("private", "only-copy")}; git rm -q private; git commit -qm gone`;
    const holders = {
      "a branch": [gone, "branch unsaved"],
      "a detached HEAD": [`git checkout -q --detach; ${gone}`, "head unsaved"],
      "the index": ["echo only-copy > private; git add private; echo other > private", "index unsaved"],
    };
    for (const [holder, [command, expected]] of Object.entries(holders))
      it(`leaves ${holder} that alone leads to them, and its preview says so`, async () => {
        const session = open({ ".checkpointignore": "private\n" });
        shell(session, `git init -q -b main; ${commit("a")}`);
        const { id: ref } = await session.save();
        shell(session, `${command}; git tag later main`);
        const blob = shell(session, "echo only-copy | git hash-object --stdin").trim();
        const preview = await session.call("restore", { ref, ...git, stage: "preview" });
        const outcome = await session.call("restore", { ref, ...git, approved: preview.approval });
        assert.ok(outcome.git?.left.some(({ kind, reason }) => `${kind} ${reason}` === expected));
        assert.deepEqual(preview.git, outcome.git);
        assert.equal(shell(session, `${SHRED}; git cat-file blob ${blob}`), "only-copy\n");
      });

    it("leaves a branch whose stored copy is damaged", async () => {
      const [session, large] = [open(), randomBytes(200_000)];
      shell(session, `git init -q -b main; ${commit("a")}`);
      const { id: ref } = await session.save();
      session.write({ large });
      shell(session, "git checkout -qb later; git add large; git commit -qm large; git checkout -q main");
      await session.save();
      damageObject(await session.storePath(), hashOf(large));
      await session.restart();
      await session.call("restore", { ref, ...git });
      shell(session, SHRED);
      if (!shell(session, "git branch").includes("later")) await session.call("undo");
      assert.equal(shell(session, "git cat-file -s later:large"), "200000\n");
    });

    for (const command of ["git add -A", "git add -A; git commit -qm all"])
      it(`takes back \`${command}\` when the folder still has the same bytes`, async () => {
        const session = open({ ".checkpointignore": "private\n", private: "excluded" });
        shell(session, `git init -q -b main; ${commit("a")}`);
        const before = stateOf(session);
        const outcome = await undoTurn(session, await turnRunning(session, command), git);
        assert.deepEqual([outcome.git?.left, stateOf(session)], [[], before]);
      });

    it("takes back an amend on top of a history that is past the budget", async () => {
      const session = open();
      shell(session, "git init -q -b main");
      for (let count = 0; count < 9; count++) {
        session.write({ data: randomBytes(40_000) });
        shell(session, `git add .; git commit -qm ${count}`);
      }
      await session.call("setConfig", { key: "retention.maxSize", value: "2MB" });
      await assertUndone(session, "git commit -q --amend -m amended");
    });
  });

  describe("when git stops at any one of its commands", () => {
    const harms = {
      "changes to refs and stashes": `git stash drop 'stash@{1}'; git branch -D feature; git checkout -qb other
        git branch -qu origin/main; git commit -qam all`,
      "a deleted repository": "rm -rf .git src",
    };
    for (const [harm, command] of Object.entries(harms))
      for (const way of harm.includes("deleted") ? ["continueRestore"] : ["continueRestore", "undo"])
        it(`gets through with ${way}, after ${harm}`, async function () {
          this.timeout(300_000);
          for (let stop = 1; ; stop++) {
            const session = populate(open(), { remote: REMOTE });
            shell(session, "git branch master HEAD~");
            const look = () => [
              stateOf(session),
              shell(session, "git for-each-ref --format='%(refname) %(upstream)'; git remote -v"),
            ];
            let expected = look();
            const turn = await turnRunning(session, command);
            if (way === "undo") expected = look();
            const count = `${session.root}/count`;
            wrapGit(
              session,
              `case "$*" in *hooksPath*) echo >> ${count}; [ $(wc -l < ${count}) = ${stop} ] && exit 128;; esac`,
            );
            if ((await undoTurn(session, turn, git)).skipped.length === 0) return assert.ok(stop > 5);
            const failed = session
              .read("../runs")
              .split("\n")
              .findLast((run) => run.includes("hooksPath"));
            await session.call(way as "undo");
            assert.deepEqual(look(), expected, failed);
          }
        });
  });

  it("keeps the flags of the index entries that it changes", async () => {
    const session = open();
    shell(session, `git init -q -b main; mkdir d; ${commit("d/x", "old")}; ${commit("d/x", "new")}`);
    shell(session, "git sparse-checkout set other");
    const before = stateOf(session);
    await undoTurn(session, await turnRunning(session, "git reset -q --hard HEAD~"), git);
    assert.deepEqual(stateOf(session), before);
  });

  it("records a history in which a folder has become a file", async () => {
    const session = open();
    shell(
      session,
      `git init -q -b main; mkdir -p d/e; ${commit("d/e/x", "x")}; git rm -qr d; ${commit("d")}`,
    );
    await assertRebuilt(session);
    assert.deepEqual(session.notices, []);
  });

  describe("after rm -rf .git src", () => {
    for (const init of ["--object-format=sha256", "--ref-format=reftable"])
      it(`rebuilds a repository that was made with ${init}, and goes on working in it`, async () => {
        const session = populate(
          init.includes("reftable") ? ((await withNewGit(open())) as Session) : open(),
          { init },
        );
        await assertRebuilt(session);
        assert.equal(session.exists(".git/reftable"), init.includes("reftable"));
        await assertUndone(session, "git stash drop 'stash@{1}'; git branch -D feature");
      });

    it("says what to fetch when pushed files are past the budget, and then works", async () => {
      const session = open({ large: randomBytes(300_000) });
      populate(session, { remote: `git add large; git commit -qm large; ${REMOTE}` });
      await session.call("setConfig", { key: "retention.maxSize", value: "2MB" });
      const before = stateOf(session);
      const turn = await turnRunning(session, "rm -rf .git src");
      const first = await undoTurn(session, turn, git);
      assert.deepEqual(
        [session.read("src/c"), first.skipped.map(({ reason }) => reason)],
        ["unpushed\n", ["blocked"]],
      );
      assert.match(wordsOf(first).notes[0], /run `git fetch origin`, and then do the same again/);
      shell(session, "git fetch origin");
      assert.deepEqual((await undoTurn(session, turn, git)).skipped, []);
      assert.deepEqual(stateOf(session), before);
      assertSound(session);
    });

    it("rebuilds a repository that has a submodule, and says that the submodule's own is gone", async () => {
      const session = open();
      shell(
        session,
        `git init -q ../library; (cd ../library; ${commit("l")}); git init -q -b main
         git -c protocol.file.allow=always submodule -q add ../library module; git commit -qm module`,
      );
      const tree = () => shell(session, "git rev-parse HEAD; git ls-files --stage");
      const before = tree();
      const outcome = await undoTurn(session, await turnRunning(session, "rm -rf .git"), git);
      assert.deepEqual([tree(), session.read("module/l"), outcome.skipped], [before, "l\n", []]);
      assert.match(wordsOf(outcome).notes.join(), /repositories of submodules/);
      assertSound(session);
    });

    it("replaces a repository that the agent made in its place", async () => {
      const session = populate(open(), { remote: REMOTE });
      const before = stateOf(session);
      const turn = await turnRunning(session, "rm -rf .git", "git init -q; git add .; git commit -qm fresh");
      await undoTurn(session, turn, git);
      assert.deepEqual([stateOf(session), shell(session, "git remote")], [before, "origin\n"]);
      assertSound(session);
    });

    it("leaves alone a repository that encloses the folder", async () => {
      const session = populate(open());
      shell(session, "cd ..; git init -q -b outer; git commit -q --allow-empty -m outer");
      const before = stateOf(session);
      await undoTurn(session, await turnRunning(session, "rm -rf .git src"), git);
      assert.deepEqual([stateOf(session), shell(session, "git -C .. branch")], [before, "* outer\n"]);
    });
  });

  describe("in other layouts", () => {
    it("neither moves another worktree's branch, nor takes back what was done there", async () => {
      const session = populate(open());
      shell(session, "git worktree add -q ../other feature");
      const start = await session.save();
      const elsewhere = `(cd ../other; ${commit("theirs")}; echo x > theirs; git stash -q)`;
      const turn = await turnRunning(session, `git tag -d v1; ${elsewhere}`);
      const theirs = stateOf(session, "../other").git;
      const outcome = await undoTurn(session, turn, git);
      assert.deepEqual(wordsOf(outcome).changes, ["bring back tag v1 (ID)"]);
      const restored = await session.call("restore", { ref: start.id, ...git });
      assert.deepEqual(
        restored.git?.left.map(({ kind, reason }) => `${kind} ${reason}`),
        ["branch worktree", "stash worktree"],
      );
      assert.deepEqual(
        stateOf(session, "../other").git.filter((line) => !line.includes("tags/v1")),
        theirs,
      );
      assert.equal(
        (
          await session.call("turns", {
            refs: [await turnRunning(session, elsewhere.replaceAll("theirs", "more"))],
          })
        )[0].changesGit,
        undefined,
      );
    });

    const layouts = {
      "a linked worktree":
        "git init -q -b top ../top; cd ../top; git commit -q --allow-empty -m top; git worktree add -q ../project -b main",
      "a submodule's layout":
        "git init -q -b main --separate-git-dir ../module; git commit -q --allow-empty -m top",
    };
    for (const [layout, setUp] of Object.entries(layouts))
      it(`works in ${layout}, and connects it again`, async () => {
        const session = open();
        shell(session, `(${setUp}); ${commit("a")}; echo b > b; git add b`);
        const before = stateOf(session);
        for (const command of ["git commit -q --amend -m amended", "rm .git a"]) {
          await undoTurn(session, await turnRunning(session, command), git);
          assert.deepEqual(stateOf(session), before);
        }
      });

    it("keeps a submodule's commit as it is staged, and a subfolder's neighbours as they are", async () => {
      const session = open({ a: "a", "../outside": "1" });
      const link = (id: string) =>
        `git update-index --add --cacheinfo 160000,${id.repeat(40)},project/module`;
      shell(
        session,
        `cd ..; git init -q; mkdir project/module; git add outside project; ${link("1")}; git commit -qm a; ${link("2")}`,
      );
      const index = () => shell(session, "cd ..; git ls-files --stage; git rev-parse HEAD");
      const before = index();
      const turn = await turnRunning(
        session,
        `echo 2 > ../outside; git commit -q --amend -am b; cd ..; ${SHRED}`,
      );
      const outcome = await undoTurn(session, turn, git);
      assert.deepEqual(
        [index(), session.read("../outside"), outcome.git?.reachesOutside],
        [before, "2\n", true],
      );
    });

    for (const option of ["--depth=1", "--filter=blob:none --sparse"])
      it(`brings back a branch in a clone that was made with ${option}`, async () => {
        const session = open();
        shell(
          session,
          `git init -q -b main ../up; cd ../up; mkdir d; ${commit("d/x", "old")}; ${commit("d/x", "new")}; ${commit("a")}
           git config uploadpack.allowFilter true; git clone -q ${option} file://$PWD ../project; cd ../project
           git checkout -qb mine; ${commit("b")}; git checkout -q main`,
        );
        const before = stateOf(session);
        const turn = await turnRunning(session, `git branch -D mine; ${SHRED}`);
        const { skipped, git: result } = await undoTurn(session, turn, git);
        assert.deepEqual(
          [stateOf(session), skipped, result?.fetch, session.notices],
          [before, [], undefined, []],
        );
        assertSound(session);
      });
  });
});
