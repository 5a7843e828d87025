import assert from "node:assert/strict";
import { join } from "node:path";
import { useEngine, type Session } from "../support/engine";
import { Agent, saveInEditor, shell } from "../turns/rig";
import { COMMIT, prompts, repository, sessionIn } from "./rig";

describe("blame through git", () => {
  const open = useEngine();

  async function assertLasting(session: Session, expected: string[], path = "a") {
    assert.deepEqual(await prompts(session, path), expected);
    await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await session.call("prune");
    await session.restart();
    assert.deepEqual(await prompts(session, path), expected, "after a prune");
  }

  /** `feat` has two commits and `main` one, each by a turn of its own. The folder is on `main`. */
  async function twoBranches() {
    const made = await repository(open());
    const { agent, git, add } = made;
    await git("git switch -qc feat");
    await agent.turn("New file", async () => {
      await agent.write("new", "one\n\ntwo\n");
      await agent.run(COMMIT);
    });
    await add("Feature", 3, "feature");
    await git(COMMIT, "git switch -q main");
    await add("Fix", 15, "fix");
    await git(COMMIT);
    return made;
  }

  const BOTH = ["feature: Feature", "fix: Fix"];
  const ways: Record<string, [string[], string[]]> = {
    "a switch back": [["git switch -q feat"], ["feature: Feature"]],
    "a merge": [["git merge -q --no-edit feat"], BOTH],
    "a squashed merge": [["git merge -q --squash feat", COMMIT], BOTH],
    "a cherry-pick": [["git cherry-pick feat~ feat"], BOTH],
    "a cherry-pick that makes no commit": [["git cherry-pick -n feat~ feat"], BOTH],
    "a rebase": [["git rebase -q main feat"], BOTH],
    "a rebase that stops": [
      ["GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi main feat", "git rebase --continue"],
      BOTH,
    ],
    "a checkout of the files": [["git checkout -q feat -- a new"], ["feature: Feature"]],
  };
  for (const [name, [commands, expected]] of Object.entries(ways))
    for (const by of ["the user", "a later turn"])
      it(`keeps each line's turn through ${name} by ${by}`, async () => {
        const { session, agent, git } = await twoBranches();
        if (by === "the user") await git(...commands);
        else for (const command of commands) await agent.turn("Git", () => agent.run(command));
        assert.deepEqual(await prompts(session, "new"), ["one: New file", ": New file", "two: New file"]);
        await assertLasting(session, expected);
      });

  it("knows the lines that git has brought back before any checkpoint has them", async () => {
    const { session, git, add } = await twoBranches();
    shell(session, "git switch -q feat; echo typed >> a");
    assert.deepEqual(await prompts(session), ["feature: Feature"]);
    assert.equal((await session.call("blame", { path: "a" })).at(-1).isNew, true);
    assert.equal((await session.call("lineHistory", { path: "a", first: 4, last: 4 })).length, 1);
    await add("Draft", 9, "draft");
    await git("git stash -q");
    shell(session, "git stash pop -q");
    assert.deepEqual(await prompts(session), ["feature: Feature", "draft: Draft"]);
  });

  for (const back of ["pop", "apply"])
    it(`keeps a line's turn through a stash and its ${back}, whoever runs them`, async () => {
      const { session, agent, git, add } = await repository(open());
      await add("Feature", 3, "feature");
      await git("git stash -q");
      await add("Fix", 15, "fix");
      await git(COMMIT, `git stash ${back} -q`);
      assert.deepEqual(await prompts(session), BOTH);
      await agent.turn("Stash", () => agent.run("git stash -q"));
      await agent.turn("Back", () => agent.run(`cd . && git -C . stash ${back} -q`));
      await assertLasting(session, BOTH);
    });

  it("keeps both sides' turns through a conflict, and credits its resolution", async () => {
    const { session, agent, git, add } = await twoBranches();
    await add("Rival", 3, "rival");
    await git(COMMIT, "git merge feat || true");
    await agent.turn("Resolve", () =>
      agent.write(
        "a",
        session
          .read("a")
          .replace(/^[<>].*\n/gm, "")
          .replace("=======", "glue"),
      ),
    );
    await git(COMMIT);
    await assertLasting(session, ["rival: Rival", "glue: Resolve", ...BOTH]);
  });

  it("credits the same line to its own turn on each branch", async () => {
    const { session, git, add } = await repository(open());
    await git("git switch -qc feat");
    await add("There", 3, "same");
    await git(COMMIT, "git switch -q main");
    await add("Here", 3, "same");
    assert.deepEqual(await prompts(session), ["same: Here"]);
    await git(COMMIT, "git switch -q feat");
    assert.deepEqual(await prompts(session), ["same: There"]);
    await add("Later", 9, "later");
    assert.deepEqual(await prompts(session), ["same: There", "later: Later"]);
    await git(COMMIT, "git switch -q main");
    assert.deepEqual(await prompts(session), ["same: Here"]);
  });

  it("does not credit a turn with the common lines of someone else's commit", async () => {
    const { session, agent, git, add } = await repository(open());
    await add("Tried", 3, "function mine() {\n  return null;\n}");
    await agent.turn("Dropped", () => agent.run("git checkout -q a"));
    const theirs = "sed -i '3a function theirs() {\\n  return null;\\n}' a";
    await git(`(git clone -q . ../up; cd ../up; ${theirs}; ${COMMIT}); git pull -q ../up main`);
    const lines = await session.call("blame", { path: "a" });
    assert.deepEqual(
      lines.slice(3, 6).map(({ actor }) => actor.kind),
      ["git", "git", "git"],
    );
  });

  it("keeps a line's turn through reformatting, and credits the line that was really changed", async () => {
    const { session, agent } = await repository(open());
    await agent.turn("First", () => agent.write("b", "if (x) {\n    call('a', b)\n}\n"));
    await agent.turn("Second", () => agent.edit("b", "}\n", "    sum = [1,\n 2]\n    n = 1\n}\n"));
    await agent.turn("Format", () =>
      agent.write("b", 'if(x){\n\tcall(\n"a",\nb,\n);\n\tsum = [1, 2];\n\tn = 2;\n}\n'),
    );
    const first = ["if(x){", "call(", '"a",', "b,", ");"].map((text) => `${text}: First`);
    await assertLasting(session, [...first, "sum = [1, 2];: Second", "n = 2;: Format", "}: First"], "b");
  });

  it("asks a worktree inside the folder about its own files", async () => {
    const { session, git } = await repository(open({ ".gitignore": "trees\n" }));
    await git("git worktree add -q trees/w");
    const folder = session.path("trees/w");
    const there = sessionIn(session, folder);
    const agent = new Agent(there, "two");
    await agent.turn("There", () => agent.write("new", "there\n"));
    assert.deepEqual(await prompts(session, "trees/w/new"), ["there: There"]);
    await assert.rejects(session.call("fileHistory", { path: "trees/w/new" }), {
      message: /is in the worktree .*trees.w,/,
    });
  });

  it("finds the turn of a line that was merged from a worktree, even a removed one", async () => {
    const { session, git, add } = await repository(open());
    await add("Before", 15, "before");
    await git(COMMIT, "git worktree add -q ../w");
    const folder = join(session.root, "w");
    const there = sessionIn(session, folder);
    const agent = new Agent(there, "two");
    await agent.turn("There", () => agent.edit("a", "line 3\n", "line 3\nthere\n"));
    shell(there, COMMIT);
    assert.deepEqual(await prompts(there), ["there: There", "before: Before"]);
    await git("git merge -q w", "git worktree remove ../w");
    assert.deepEqual(await prompts(session), ["there: There", "before: Before"]);
    const lines = await session.call("blame", { path: "a" });
    assert.deepEqual(
      lines.flatMap(({ worktree }) => worktree ?? []),
      [folder],
    );
  });
});

describe("the history of some lines", () => {
  const open = useEngine();

  async function historyOf(session: Session, first: number, last = first, text?: string) {
    const versions = await session.call("lineHistory", { path: "a", first, last, text });
    const turns = new Map((await session.call("turns")).map(({ id, prompt }) => [id, prompt]));
    return versions.map(({ checkpoint, change: { actor } }) =>
      actor.kind === "agent" ? turns.get(actor.turn) : actor.kind === "user" ? "you" : checkpoint.label,
    );
  }

  it("has each change of those lines, and nothing that was done elsewhere or by git", async () => {
    const { session, agent, git, add } = await repository(open());
    await git("git switch -qc feat");
    await add("Add", 3, "cap = 1");
    await add("Elsewhere", 15, "other");
    await saveInEditor(session, "a", session.read("a").replace("cap = 1", "cap = 2"));
    await git("git stash -q", "git switch -q main");
    await add("On main", 3, "cap = 9");
    await git(COMMIT, "git switch -q feat", "git stash pop -q");
    await agent.turn("Format", () => agent.edit("a", "cap = 2", "  cap=2;"));
    await agent.turn("Remove", () => agent.edit("a", "line 5\n", ""));
    await agent.turn("Raise", () => agent.edit("a", "cap=2", "cap=3"));

    assert.deepEqual(await historyOf(session, 4), ["Raise", "you", "Add"]);
    assert.deepEqual(await historyOf(session, 3, 6), ["Raise", "Remove", "you", "Add", "start"]);
    const typed = `new\n${session.read("a").replace("cap=3", "cap=4")}`;
    assert.deepEqual(await historyOf(session, 5, 5, typed), ["Raise", "you", "Add"]);
    assert.deepEqual(await historyOf(session, 1, 1, typed), []);
    await assert.rejects(historyOf(session, 99), { code: "INVALID_INPUT", message: "a has only 21 lines." });
    await assert.rejects(historyOf(session, 5, 4), { message: "Line 5 comes after line 4." });
  });
});
