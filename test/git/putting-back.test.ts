import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { factsOfRow } from "../../src/model/wording/history-rows";
import { useEngine } from "../support/engine";
import { Agent, shell, undoTurn } from "../turns/rig";
import { withNewGit } from "../workspace/scanning";
import {
  assertSound,
  bytesOfGit,
  commit,
  populate,
  REMOTE,
  SHRED,
  stateOf,
  turnRunning,
  wordsOf,
} from "./rig";

const git = { git: true };

describe("putting back git's own state", () => {
  const open = useEngine();

  const harms = {
    "deletes a branch and a tag": "git branch -D feature; git tag -d v1",
    "drops the older stash": "git stash drop 'stash@{1}'",
    "amends with all that is uncommitted": "git commit -qa --amend -m amended",
    "resets hard": "git reset -q --hard HEAD~2",
    "stashes and rebases": "git reset -q src/i; git stash -qu; git rebase -q --onto HEAD~2 main feature",
    "leaves a rebase stopped in a conflict": `git commit -qam wip; ${commit("src/f", "rival")}; git rebase feature || true`,
    "puts a branch in the place of another":
      "git checkout -qb x; git branch -D feature; git branch -m feature/x",
  };
  for (const [harm, command] of Object.entries(harms))
    it(`undoes a turn that ${harm}, once git's copies are gone, and can undo that`, async () => {
      const session = populate(open());
      const before = stateOf(session);
      const turn = await turnRunning(session, `${command}; ${SHRED}`);
      const after = stateOf(session);
      const outcome = await undoTurn(session, turn, git);
      assert.deepEqual([outcome.conflicts, outcome.git?.left, outcome.skipped], [[], [], []]);
      assert.deepEqual(stateOf(session), before);
      assert.ok(!session.exists(".git/rebase-merge"));
      assertSound(session);
      shell(session, SHRED);
      await session.call("undo");
      assert.deepEqual(stateOf(session), after);
      await session.call("redo");
      assert.deepEqual([stateOf(session), session.notices], [before, []]);
    });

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
    const kinds = {
      "with no remote": {},
      "with SHA-256 ids": { init: "--object-format=sha256" },
      "with reftable": { init: "--ref-format=reftable" },
    };
    for (const [kind, options] of Object.entries(kinds))
      it(`rebuilds a repository ${kind}, whole`, async () => {
        const session = open();
        if (kind.includes("reftable")) await withNewGit(session);
        populate(session, options);
        const describe = () => [
          stateOf(session),
          shell(session, "git log --all"),
          session.exists(".git/reftable"),
        ];
        const before = describe();
        await undoTurn(session, await turnRunning(session, "rm -rf .git src"), git);
        assert.deepEqual(describe(), before);
        assertSound(session);
        await undoTurn(
          session,
          await turnRunning(session, "git stash drop 'stash@{1}'; git branch -D feature"),
          git,
        );
        assert.deepEqual(describe(), before);
      });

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
