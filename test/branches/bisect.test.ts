import assert from "node:assert/strict";
import { bisect } from "../../src/service/tasks/bisect";
import { useEngine, type Session } from "../support/engine";
import { shell } from "../turns/rig";
import { COMMIT, repository } from "./rig";

describe("bisect among branches", () => {
  const open = useEngine();

  async function search(session: Session, isBad: (text: string) => boolean, good = "start") {
    const branches = new Set<string>();
    const { firstBad } = await bisect({
      good,
      call: (name, input) => session.call(name, input),
      test: async () => Number(isBad(session.read("a"))),
      onProbe: ({ git }) => void branches.add(git.branch),
    });
    return { turn: firstBad.turn?.id, branches: [...branches] };
  }

  it("stays on this branch's work", async () => {
    const { session, git, add } = await repository(open());
    await git("git switch -qc feat");
    await add("Feature", 3, "feature");
    await session.save("good");
    await git(COMMIT, "git switch -q main");
    for (const line of [10, 11, 12]) await add("Fix", line, "fix");
    await session.save("on main");
    await git(COMMIT, "git switch -q feat");
    const turn = await add("Break", 5, "broken");
    await add("More", 7, "more");
    const isBad = (text: string) => text.includes("broken") || !text.includes("feature");
    assert.deepEqual(await search(session, isBad, "good"), { turn, branches: ["feat"] });
    const states = await session.call("bisectStates", { good: "on main" });
    assert.deepEqual(
      states.map(({ checkpoint }) => checkpoint.git.branch),
      ["main", "feat", "feat", "feat", "feat"],
    );
  });

  for (const culprit of ["stashed", "between", "later"])
    it(`is not misled by a stash, when the fault is in the work that was ${culprit}`, async () => {
      const { session, git, add } = await repository(open());
      const turns = { stashed: await add("Stashed", 3, "stashed") };
      await git("git stash -q");
      await add("Harmless", 7, "harmless");
      turns["between"] = await add("Between", 10, "between");
      await git(COMMIT, "git stash pop -q");
      turns["later"] = await add("Later", 15, "later");
      assert.equal((await search(session, (text) => text.includes(culprit))).turn, turns[culprit]);
    });

  it("is not misled by the markers of a conflict", async () => {
    const { session, agent, git, add } = await repository(open());
    await git("git switch -qc other", `sed -i '3a theirs' a; ${COMMIT}`, "git switch -q main");
    await add("Ours", 3, "ours");
    await git(COMMIT, "git merge other || true");
    await agent.turn("Resolve", () => agent.run(`sed -i '/^[<=>]/d' a; ${COMMIT}`));
    const turn = await add("Break", 10, "broken");
    assert.equal((await search(session, (text) => /broken|<<</.test(text))).turn, turn);
  });

  /** The folder is on `main`, where a turn has changed another file. The good checkpoint is on `feat`. */
  async function away() {
    const made = await repository(open({ readme: "old\n" }));
    const { session, agent, git } = made;
    await git("git switch -qc feat");
    await agent.turn("Retry", () => agent.write("retry", "one\ntwo\n"));
    await git(COMMIT);
    const good = await session.save("good");
    await git("git switch -q main");
    await agent.turn("Docs", () => agent.write("readme", "new\n"));
    await git(COMMIT);
    const find = (test: () => boolean) =>
      bisect({
        good: "good",
        call: (name, input) => session.call(name, input),
        test: async () => Number(test()),
      });
    return { ...made, good, find };
  }

  it("names an edit that was saved together with a switch, and takes back only that edit", async () => {
    const { session, git, good, find } = await away();
    await git("git switch -q feat; sed -i s/two/broken/ retry");
    const { firstBad, lastGood, isGits } = await find(() => session.read("retry").includes("broken"));
    assert.deepEqual([lastGood.id, isGits], [good.id, false]);
    await session.call("revert", { what: { kind: "checkpoint", ref: firstBad.id } });
    assert.deepEqual([session.read("retry"), session.read("readme")], ["one\ntwo\n", "old\n"]);
  });

  it("says when git brought the fault", async () => {
    const { session, git, find } = await away();
    await git("git rebase -q main feat");
    const { firstBad, isGits } = await find(() => session.read("readme") === "new\n");
    assert.deepEqual([firstBad.isRebase, isGits], [true, true]);
  });

  for (const commands of [[`${COMMIT}; git switch -q main`], [COMMIT, "git switch -q main"]])
    it(`does not credit a turn with deleting what stays on the branch that it left, in ${commands.length} commands`, async () => {
      const { session, agent, git } = await repository(open());
      await git("git switch -qc feat");
      await agent.turn("Write", () => agent.write("new", "new\n"));
      await agent.turn("Leave", async () => {
        for (const command of commands) await agent.run(command);
      });
      assert.deepEqual((await session.call("turns"))[0].changes, []);
    });

  it("takes `passing` from this branch", async () => {
    const { session, agent, git, add } = await repository(open({ Makefile: "test:\n" }));
    const pass = () =>
      agent.turn("Test", async () => (await agent.start("Bash", { command: "make test" }))());
    await git("git switch -qc feat");
    await add("Feature", 3, "feature");
    await pass();
    await git(COMMIT, "git switch -q main");
    await add("Fix", 10, "fix");
    await pass();
    const branchOfPassing = async () => (await session.call("show", { ref: "passing" })).git.branch;
    assert.equal(await branchOfPassing(), "main");
    shell(session, `${COMMIT}; git switch -q feat`);
    assert.equal(await branchOfPassing(), "feat", "before a checkpoint has seen the switch");
    session.write({ a: "broken\n" });
    const states = await session.call("bisectStates", { good: "passing" });
    assert.deepEqual(
      states.map(({ checkpoint }) => checkpoint?.git.branch),
      ["feat", undefined],
    );
    await session.save();
    assert.equal(await branchOfPassing(), "feat");
  });
});
