import assert from "node:assert/strict";
import { useEngine } from "../support/engine";
import { shell, undoTurn } from "../turns/rig";
import { COMMIT, repository } from "./rig";

describe("the work of another branch", () => {
  const open = useEngine();

  /** A turn on feat, whose tests pass, is committed. The folder is then on main, which no checkpoint has seen yet. */
  async function project() {
    const made = await repository(open({ Makefile: "test:\n" }));
    const { session, agent } = made;
    shell(session, "git switch -qc feat");
    const turn = await agent.turn("Feature", async () => {
      await agent.write("new", "new\n");
      await agent.run("make test");
    });
    shell(session, `${COMMIT}; git switch -q main`);
    return { ...made, turn };
  }

  it("leaves with the switch, even if no checkpoint has seen its commit", async () => {
    const { session } = await project();
    assert.deepEqual((await session.save()).switched, { changeCount: 1 });
  });

  it("lends this branch no test result, and is marked in the brief", async () => {
    const { session, add } = await project();
    assert.deepEqual(await session.call("lastCheck"), { check: null });
    await add("Fix", 3, "fix");
    const { text } = await session.call("brief");
    assert.match(text, /Last check:\*\* none on the work that stands/);
    assert.match(text, /- 1 \(done on the branch `feat`\): Feature\n- 2: Fix/);
    shell(session, `${COMMIT}; git switch -q feat`);
    assert.equal((await session.call("lastCheck")).check.result, "passed");
  });

  it("is not said to be reverted where its changes are absent", async () => {
    const { session, turn } = await project();
    await assert.rejects(undoTurn(session, turn), { message: /made on feat, and the files on main do not/ });
    shell(session, "git merge -q --squash feat; git commit -qm squashed");
    assert.match((await undoTurn(session, turn)).warnings[0].message, /on feat .* only here, on main/);
    assert.equal(shell(session, "git status -s"), " D new\n");
  });

  it("does not stop a change from waiting for review when the folder comes back to it", async () => {
    const { session, git, add } = await repository(open());
    const waiting = async () =>
      (await session.call("review")).files.flatMap(({ hunks }) =>
        hunks.map(({ patch }) => /^\+.*/m.exec(patch)[0]),
      );
    await git("git switch -qc feat");
    await add("Feature", 3, "feature");
    await git("git stash -q", "git switch -q main");
    await add("Fix", 15, "fix");
    await git(COMMIT, "git switch -q feat", "git stash pop -q");
    assert.deepEqual(await waiting(), ["+feature"]);
    await session.call("restore", { ref: "start", switchBranch: true });
    await add("Other", 9, "other");
    await session.call("restore", { ref: "Work left on feat", switchBranch: true });
    assert.deepEqual(await waiting(), ["+feature"]);
    await session.call("restore", { ref: "Work left on main", switchBranch: true });
    assert.deepEqual(await waiting(), ["+other"]);
  });

  it("is undone by a restore that switches to an earlier point of its branch, until that is undone", async () => {
    const { session, git, add } = await repository(open());
    await git("git switch -qc feat");
    const first = await add("First", 3, "first");
    await add("Second", 15, "second");
    await git(COMMIT, "git switch -q main");
    await add("Fix", 9, "fix");
    const undone = async () =>
      (await session.call("turns")).flatMap((each) => (each.undone ? each.prompt : []));
    await session.call("restore", { ref: first, switchBranch: true });
    assert.deepEqual(await undone(), ["Second"]);
    await session.call("undo");
    assert.deepEqual(await undone(), []);
    await session.call("redo");
    assert.deepEqual(await undone(), ["Second"]);
  });

  it("is not undone by a restore that only switches branch, nor by undoing that", async () => {
    const { session, add, turn } = await project();
    await add("Fix", 3, "fix");
    shell(session, COMMIT);
    const undone = async () => (await session.call("turns")).filter((each) => each.undone);
    await session.call("restore", { ref: turn, switchBranch: true });
    assert.deepEqual(await undone(), []);
    assert.doesNotMatch((await session.call("brief")).text, /Undone/);
    await session.call("undo");
    assert.deepEqual(await undone(), []);
    await session.call("restore", { ref: "start", git: true });
    assert.deepEqual(
      (await undone()).map(({ prompt }) => prompt),
      ["Fix"],
    );
  });
});
