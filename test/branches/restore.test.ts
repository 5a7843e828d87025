import assert from "node:assert/strict";
import { restore as restoreTool } from "../../src/agents/tools/restore-tools";
import { remediesIn } from "../../src/model/remedy";
import type { Outcome } from "../../src/model/results";
import { useEngine, type Session } from "../support/engine";
import { shell } from "../turns/rig";
import { twoBranches } from "./project";

describe("restoring a checkpoint from another branch", () => {
  const open = useEngine();
  const gitOf = (session: Session) => shell(session, "git status -sb; git for-each-ref; git stash list");
  const codes = ({ warnings }: Outcome) => warnings.map(({ code }) => code);
  const switching = (session: Session, ref = "draft") => session.call("restore", { ref, switchBranch: true });

  /** "draft" has uncommitted work on feat. The folder is then on main, which has a new commit. */
  async function project() {
    const session = await twoBranches(open());
    shell(session, "git switch -q feat; echo draft >> lib/1.js");
    await session.save("draft");
    shell(session, "git stash -q; git switch -q main; echo fix >> app.js; git commit -qam fix");
    return session;
  }

  it("says so with both ways out, but not of a branch's own past", async () => {
    const session = await project();
    const plan = await session.call("restore", { ref: "draft", stage: "preview" });
    assert.deepEqual(plan.otherBranch, {
      name: "feat",
      current: "main",
      isPartial: false,
      canSwitch: true,
      canReapply: true,
    });
    assert.deepEqual(codes(plan), ["GIT_MOVED"]);
    assert.match(plan.warnings[0].cause, /taken on feat, and you are on main/);
    assert.deepEqual(
      remediesIn(plan.warnings[0].advice).map(({ kind }) => kind),
      ["restoreOnBranch", "reapply"],
    );

    shell(session, "git switch -q feat");
    assert.equal((await session.call("restore", { ref: "start", stage: "preview" })).otherBranch, undefined);
  });

  it("offers no reapply of a checkpoint that has nothing uncommitted", async () => {
    const session = await project();
    await session.save("clean");
    shell(session, "git switch -q feat");
    const { otherBranch, warnings } = await session.call("restore", { ref: "clean", stage: "preview" });
    assert.equal(otherBranch.canReapply, false);
    assert.deepEqual(
      remediesIn(warnings[0].advice).map(({ kind }) => kind),
      ["restoreOnBranch"],
    );

    shell(session, "git branch -qD main; git stash clear; git reflog expire --expire=now --all; git prune");
    assert.equal(
      (await session.call("restore", { ref: "clean", stage: "preview" })).otherBranch.canReapply,
      false,
    );
  });

  it("names the newest checkpoint of a branch that is given as a REF", async () => {
    const session = await project();
    const { shortId } = await session.call("show", { ref: "draft" });
    await assert.rejects(switching(session, "feat"), { message: /git branch/, hint: new RegExp(shortId) });
  });

  it("says why it cannot switch for some paths", async () => {
    await assert.rejects(open().call("restore", { ref: "latest", switchBranch: true, paths: ["a"] }), {
      message: /switch of branch changes the whole folder/,
    });
  });

  it("goes to that branch, moves none, and pins the work that it leaves", async () => {
    const session = await project();
    shell(session, "echo staged >> notes.md; git add notes.md; echo new > new.txt");
    const [before, refs] = [gitOf(session), shell(session, "git for-each-ref")];
    const outcome = await switching(session);
    assert.equal(shell(session, "git status -sb"), "## feat\n M lib/1.js\n");
    assert.equal(shell(session, "git for-each-ref"), refs);
    assert.deepEqual(codes(outcome), ["WORK_KEPT"]);
    assert.match(outcome.warnings[0].message, /\(new\.txt, notes\.md, what is staged\)/);
    assert.equal((await session.call("show", { ref: "Work left on main" })).pinned, true);

    await session.call("undo");
    assert.equal(gitOf(session), before);
    await session.call("redo");
    const back = await switching(session, "Work left on main");
    const { rows } = await session.call("rows", { work: "others", limit: 2 });
    assert.equal(rows[0].id, back.safety);
    assert.equal(gitOf(session), before);
    assert.equal(session.read("new.txt"), "new\n");

    const again = await switching(session);
    assert.equal((await session.call("show", { ref: "Work left on main (2)" })).id, again.safety);
  });

  it("leaves a branch that has gone on where it is, and brings back one that was deleted", async () => {
    const session = await project();
    const old = shell(session, "git rev-parse feat");
    const tip = shell(
      session,
      "git switch -q feat; echo later > lib/2.js; git commit -qam later; git switch -q main; git rev-parse feat",
    );
    const outcome = await switching(session);
    assert.deepEqual(codes(outcome), ["GIT_MOVED"]);
    assert.equal((await session.call("show", { ref: outcome.safety })).pinned, false);
    assert.equal(
      shell(session, "git rev-parse HEAD; git status -sb"),
      `${tip}## feat\n M lib/1.js\n M lib/2.js\n`,
    );

    shell(session, "git switch -qf main; git branch -qD feat");
    await switching(session);
    assert.equal(shell(session, "git rev-parse HEAD; git status -sb"), `${old}## feat\n M lib/1.js\n`);
  });

  const obstacles = {
    "another worktree has it checked out": "git worktree add -q ../other feat",
    "a git merge is in progress": "git merge -q --no-commit feat",
  };
  for (const [why, command] of Object.entries(obstacles))
    it(`does not go there when ${why}`, async () => {
      const session = await project();
      shell(session, command);
      const before = gitOf(session);
      const plan = await session.call("restore", { ref: "draft", stage: "preview" });
      assert.equal(plan.otherBranch.canSwitch, false);
      await assert.rejects(switching(session), { code: "GIT_UNAVAILABLE", message: new RegExp(why) });
      assert.equal(gitOf(session), before);
    });

  it("is left to the user by an agent's tool, unless it names paths", async () => {
    const session = await project();
    await assert.rejects(restoreTool.run(session.client, { ref: "draft" }, {}), {
      code: "CONFIRMATION_REQUIRED",
      message: /another branch/,
      hint: /--switch/,
    });
    assert.equal(shell(session, "git status -s"), "");
    assert.match(
      await restoreTool.run(session.client, { ref: "draft", paths: ["lib/1.js"] }, {}),
      /another branch/,
    );
    assert.equal(session.read("lib/1.js"), "1\ndraft\n");
  });
});
