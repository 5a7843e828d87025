import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import type { Outcome } from "../../src/model/results";
import { useEngine, type Session } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { Agent, linesOfTurn, numbered, shell, undoTurn } from "../turns/rig";
import { addWorktree, blamed, COMMIT, FILES, inRepository, pick, prompts } from "./pick-rig";

const changed = ({ changes }: Outcome) => changes.map(({ kind, path }) => `${kind} ${path}`);
const skipped = (outcome: Outcome) => outcome.skipped.map(({ reason, path }) => `${reason} ${path}`);
const warned = ({ warnings }: Outcome) => warnings.map(({ message }) => message).join("\n");
const edit = (from: string, to: string) => `sed 's/^${from}$/${to}/' a.txt > t; mv t a.txt`;

describe("picking a worktree's work", () => {
  const open = useEngine();

  /** Two turns in a worktree: one committed, and one not. */
  async function attempt(path?: string) {
    const main = inRepository(open(FILES));
    const feat = addWorktree(main, "feat", path);
    const agent = new Agent(feat);
    const first = await agent.turn("Change two", async () => {
      await agent.edit("a.txt", "line 2\n", "two\n");
      await agent.run(COMMIT);
    });
    const second = await agent.turn("Add a file", () => agent.write("new/c.txt", "c\n"));
    return { main, feat, agent, first, second };
  }

  async function assertSound(session: Session) {
    const { ok, ...rest } = await session.call("verify");
    assert.ok(ok, JSON.stringify(rest));
    assert.deepEqual(session.notices, []);
  }

  describe("as a write", () => {
    it("keeps this folder's own work, touches neither git nor the worktree, and is undone and redone", async () => {
      const { main, feat } = await attempt();
      shell(main, `${edit("line 6", "six")}; ${COMMIT}; ${edit("line 10", "ten")}`);
      const [before, theirs] = [main.snapshot(), feat.snapshot()];
      const preview = await pick(main, feat, { stage: "preview" });
      assert.deepEqual([main.snapshot(), (await main.call("stores")).length], [before, 1]);

      const outcome = await pick(main, feat, { approved: preview.approval });
      assert.deepEqual(changed(outcome), ["modified a.txt", "added new/c.txt"]);
      assert.deepEqual([changed(preview), outcome.warnings], [changed(outcome), []]);
      const merged = numbered(12)
        .replace("line 2\n", "two\n")
        .replace("line 6", "six")
        .replace("line 10", "ten");
      assert.equal(main.read("a.txt"), merged);
      const after = main.snapshot();
      assert.deepEqual(feat.snapshot(), theirs);
      assert.deepEqual(
        (await main.call("threads")).map(({ name }) => name),
        ["main"],
      );
      await main.call("undo");
      assert.deepEqual([main.snapshot(), await prompts(main)], [before, []]);
      await main.call("redo");
      assert.deepEqual([main.snapshot(), await prompts(main)], [after, ["Change two", "Add a file"]]);
      await assertSound(main);
    });

    it("stops at a conflict, copies nothing, and settles it as asked", async () => {
      const { main, feat } = await attempt();
      shell(main, edit("line 2", "mine"));
      await main.save();
      const stopped = await pick(main, feat);
      assert.deepEqual([stopped.applied, stopped.conflicts.map(({ path }) => path)], [false, ["a.txt"]]);
      assert.equal((await main.call("list", { all: true })).length, 1);
      for (const [options, text] of [
        [{ markers: true }, /<<<<<<< current\nmine\n[^]*two\n>>>>>>> feat/],
        [{ take: ["a.txt"] }, /^line 1\ntwo\n/],
        [{ keep: ["a.txt"] }, /^line 1\nmine\n/],
      ] as [object, RegExp][]) {
        await pick(main, feat, options);
        assert.match(main.read("a.txt"), text);
        assert.ok(main.exists("new/c.txt"));
        await main.call("undo");
      }
    });

    it("brings only what is new, and everything after an undo", async () => {
      const { main, feat, agent } = await attempt();
      await pick(main, feat);
      shell(main, `${edit("two", "2")}; rm new/c.txt`);
      await agent.turn("Change nine", () => agent.edit("a.txt", "line 9", "nine"));
      assert.deepEqual(changed(await pick(main, feat)), ["modified a.txt"]);
      assert.deepEqual(await blamed(main, "a.txt"), ["nine: Change nine"]);
      assert.deepEqual(changed(await pick(main, feat)), []);
      assert.deepEqual(await prompts(main), ["Change two", "Add a file", "Change nine"]);
      await main.call("undo");
      await main.call("undo");
      shell(main, `${edit("2", "two")}; echo c > new/c.txt`);
      await main.call("undo");
      assert.deepEqual(changed(await pick(main, feat)), ["modified a.txt", "added new/c.txt"]);
      assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two", "nine: Change nine"]);
      assert.deepEqual(await prompts(main), ["Change two", "Add a file", "Change nine"]);
    });

    it("tries one attempt, undoes it and takes another", async () => {
      const { main, feat } = await attempt();
      const other = addWorktree(main, "other");
      const agent = new Agent(other, "two");
      await agent.turn("Another way", () => agent.edit("a.txt", "line 2\n", "deux\n"));
      await pick(main, feat);
      await main.call("undo");
      assert.deepEqual(changed(await pick(main, other)), ["modified a.txt"]);
      assert.deepEqual(
        [await prompts(main), await blamed(main, "a.txt")],
        [["Another way"], ["deux: Another way"]],
      );
    });

    for (const [how, command] of Object.entries({
      "a hard reset": "git reset -q --hard; git clean -qfd",
      "a checkout": "git checkout -q .; git clean -qfd",
      "a stash": "git stash -qu",
      "a switch of branches": `git switch -qc kept; ${COMMIT}; git switch -q main`,
    }))
      it(`brings everything again after ${how} here`, async () => {
        const { main, feat } = await attempt();
        await pick(main, feat);
        shell(main, command);
        assert.deepEqual(changed(await pick(main, feat)), ["modified a.txt", "added new/c.txt"]);
      });

    for (const how of ["merge --no-edit", "rebase", "merge --no-commit"])
      it(`does not take main's commits for its work after git ${how}`, async () => {
        const { main, feat } = await attempt();
        shell(main, `${edit("line 6", "six")}; ${COMMIT}`);
        shell(feat, `git ${how} -q main 2>&1`);
        shell(main, edit("six", "6"));
        assert.deepEqual((await pick(main, feat)).conflicts, []);
        assert.match(main.read("a.txt"), /two\n[^]*\n6\n/);
        assert.deepEqual(await prompts(main), ["Change two", "Add a file"]);
        assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two"]);
      });

    it("reads the base as a checkout shows it", async () => {
      const files = {
        ...FILES,
        ".gitattributes": "*.txt eol=crlf\n",
        "run.sh": { content: "go\n", mode: 0o755 },
      };
      const main = inRepository(open({ ...files, link: { link: "a.txt" }, "far/d.md": "d\n" }));
      shell(main, "rm a.txt b.txt; git checkout -q .; chmod 600 b.txt");
      const feat = addWorktree(main, "feat");
      shell(feat, "git sparse-checkout set near; rm b.txt; chmod -x run.sh; printf 'end\\r\\n' >> a.txt");
      const outcome = await pick(main, feat);
      assert.deepEqual(changed(outcome), ["modified a.txt", "deleted b.txt", "modified run.sh"]);
      assert.equal(main.read("a.txt"), feat.read("a.txt"));
    });

    it("leaves a submodule as it is", async () => {
      const main = inRepository(open(FILES));
      shell(main, `git init -q sub; cd sub; echo 1 > s; ${COMMIT}; cd ..; ${COMMIT} 2>&1`);
      const feat = addWorktree(main, "feat");
      assert.deepEqual(skipped(await pick(main, feat, { stage: "preview" })), []);
      shell(feat, `git clone -q ../project/sub sub; cd sub; echo 2 > s; ${COMMIT}`);
      const outcome = await pick(main, feat);
      assert.deepEqual([changed(outcome), skipped(outcome)], [[], ["version-control sub"]]);
    });

    it("names what either side skips, and brings it once it can", async () => {
      const { main, feat } = await attempt();
      for (const each of [main, feat]) await each.call("setConfig", { key: "maxFileSize", value: "1KB" });
      feat.write({ big: "x".repeat(2000), "b.txt": "small\n" });
      main.write({ "b.txt": "y".repeat(2000) });
      assert.deepEqual(skipped(await pick(main, feat)), ["too-large big", "too-large b.txt"]);
      feat.write({ big: "now small\n" });
      main.write({ "b.txt": "b\n" });
      assert.deepEqual(changed(await pick(main, feat)), ["modified b.txt", "added big"]);
    });

    it("says that an agent is still at work there, and applies the plan that was agreed to", async () => {
      const { main, feat, agent } = await attempt();
      await agent.prompt("Go on");
      const { approval, ...preview } = await pick(main, feat, { stage: "preview" });
      assert.match(warned({ ...preview, approval }), /In feat, Claude Code is in the middle of a turn/);
      await agent.write("late.txt", "late\n");
      await assert.rejects(pick(main, feat, { approved: approval }), { code: "PLAN_CHANGED" });
      await pick(main, feat);
      await agent.write("later.txt", "later\n");
      await agent.stop();
      await pick(main, feat);
      const [turn] = await main.call("turns");
      assert.deepEqual(await linesOfTurn(main, turn.id), ["+late", "+later"]);
      await undoTurn(main, turn.id);
      assert.deepEqual([main.exists("late.txt"), main.exists("later.txt")], [false, false]);
    });

    it("refuses itself, and a folder that is no worktree", async () => {
      const main = inRepository(open(FILES));
      await assert.rejects(pick(main, main), { code: "INVALID_INPUT" });
      await assert.rejects(main.call("pickWorktree", { folder: main.root }), /is not a worktree/);
      assert.deepEqual(await main.call("stores"), []);
    });
  });

  describe("with its turns", () => {
    it("keeps them once the worktree and its store have gone, and through a prune", async () => {
      const { main, feat, first, second } = await attempt();
      await pick(main, feat);
      await main.call("removeStore", { folder: feat.folder }).catch(async () => {
        shell(main, "git worktree remove --force ../feat; git branch -qD feat");
        rmSync((await main.call("stores")).find(({ folder }) => folder === feat.folder).store, {
          recursive: true,
        });
      });
      await main.call("prune");
      await main.restart();
      await assertSound(main);
      assert.deepEqual(await prompts(main), ["Change two", "Add a file"]);
      assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two"]);
      assert.deepEqual(await blamed(main, "new/c.txt"), ["c: Add a file"]);
      assert.deepEqual(await linesOfTurn(main, first), ["-line 2", "+two"]);
      assert.deepEqual((await main.call("review")).files, []);
      await undoTurn(main, first);
      assert.equal(main.read("a.txt"), FILES["a.txt"]);
      const undone = (await main.call("turns")).map(({ id, undone }) => [id, undone]);
      assert.deepEqual(undone, [
        [second, false],
        [first, true],
      ]);
    });

    it("leaves out the turns of other branches, unless their work was brought over", async () => {
      const { main, feat, agent } = await attempt();
      shell(feat, `${COMMIT}; git switch -qc other main`);
      await agent.turn("Elsewhere", () => agent.run(`echo x > x.txt; ${COMMIT}`));
      await agent.turn("Wanted", () => agent.run(`echo wanted > y.txt; ${COMMIT}`));
      shell(feat, "git switch -q feat");
      await agent.turn("A question", async () => {});
      shell(feat, "git cherry-pick other");
      assert.deepEqual(changed(await pick(main, feat)), ["modified a.txt", "added new/c.txt", "added y.txt"]);
      assert.deepEqual(await prompts(main), ["Change two", "Add a file", "Wanted", "A question"]);
      assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two"]);
      await assertSound(main);

      shell(feat, "git switch -q other");
      assert.deepEqual(changed(await pick(main, feat)), ["added x.txt"]);
      assert.equal((await prompts(main)).length, 5);
    });

    it("picks from main into a worktree, without the turns from before they parted", async () => {
      const main = inRepository(open(FILES));
      const agent = new Agent(main);
      await agent.turn("Long ago", () => agent.run(`${edit("line 1", "one")}; ${COMMIT}`));
      const feat = addWorktree(main, "feat", ".worktrees/feat");
      await agent.turn("Since", () => agent.edit("a.txt", "line 5", "five"));
      assert.deepEqual(changed(await pick(feat, main)), ["modified a.txt"]);
      assert.deepEqual([await prompts(feat), await blamed(feat, "a.txt")], [["Since"], ["five: Since"]]);

      const back = new Agent(feat, "two");
      const turn = await back.turn("Back", () => back.edit("a.txt", "line 9", "nine"));
      await pick(main, feat);
      assert.deepEqual(await prompts(main), ["Long ago", "Since", "Back"]);
      assert.deepEqual(await blamed(main, "a.txt"), ["one: Long ago", "five: Since", "nine: Back"]);
      assert.deepEqual(await linesOfTurn(main, turn), ["-line 9", "+nine"]);
    });

    it("passes on the turns that the worktree has itself picked", async () => {
      const { main, feat } = await attempt();
      const middle = addWorktree(main, "middle");
      const agent = new Agent(middle, "two");
      await agent.turn("Own", () => agent.edit("a.txt", "line 9", "nine"));
      await pick(middle, feat);
      await pick(main, middle);
      assert.deepEqual(await prompts(main), ["Own", "Change two", "Add a file"]);
      assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two", "nine: Own"]);
      assert.deepEqual(
        (await main.call("turns")).filter(({ undone }) => undone),
        [],
      );
    });

    it("picks a removed worktree whose commits git has dropped", async () => {
      const { main, feat } = await attempt(".worktrees/feat");
      shell(
        main,
        `git worktree remove --force .worktrees/feat; git branch -qD feat; ${edit("line 6", "six")}; ${COMMIT}`,
      );
      shell(main, "git reflog expire --expire=now --all; git gc -q --prune=now");
      const outcome = await pick(main, feat);
      assert.deepEqual(changed(outcome), ["modified a.txt", "added new/c.txt"]);
      assert.match(warned(outcome), /has been removed, so its last checkpoint is picked/);
      assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two"]);
    });

    it("does not take a new worktree for the removed one that had its path and branch", async () => {
      const { main, feat } = await attempt();
      await pick(main, feat);
      shell(main, "git worktree remove --force ../feat; git branch -qD feat");
      const again = addWorktree(main, "feat");
      again.write({ "d.txt": "d\n" });
      assert.deepEqual(changed(await pick(main, again)), ["added d.txt"]);
    });

    it("copies a turn whose steps were deleted", async () => {
      const { main, feat, first } = await attempt();
      const steps = (await feat.call("list")).filter(({ turn }) => turn?.id === first && turn.role !== "end");
      for (const { id } of steps) await feat.call("delete", { ref: id });
      await pick(main, feat);
      assert.deepEqual(await linesOfTurn(main, first), await linesOfTurn(feat, first));
      assert.deepEqual(await prompts(main), ["Change two", "Add a file"]);
      await assertSound(main);
    });
  });

  describe("and what is private", () => {
    const holds = async (session: Session, text: string) => {
      const all = await session.call("list", { all: true });
      const read = (ref: string, path: string) =>
        session.call("read", { side: { kind: "checkpoint", ref }, path }).then(
          ({ bytes }) => Buffer.from(bytes).includes(text),
          () => false,
        );
      const paths = [".env", "copy.txt", "new/c.txt"];
      return (await Promise.all(all.flatMap(({ id }) => paths.map((path) => read(id, path))))).includes(true);
    };

    it("leaves ignored files, included ones and copies of them out of the folder and its store", async () => {
      const { main, feat, agent } = await attempt();
      await agent.turn("Configure", () => agent.run("echo TOKEN=hunter2hunter2 > .env"));
      await agent.turn("Copy", () => agent.run("cp .env copy.txt"));
      const outcome = await pick(main, feat);
      assert.match(warned(outcome), /Ignored files are not picked.*: \.env\./);
      assert.deepEqual(skipped(outcome), ["ignored copy.txt"]);
      await feat.call("include", { paths: [".env"] });
      assert.deepEqual(skipped(await pick(main, feat)), ["ignored .env", "ignored copy.txt"]);
      assert.deepEqual([main.exists(".env"), main.exists("copy.txt")], [false, false]);
      assert.equal(await holds(main, "hunter2"), false);
      await assertSound(main);
    });

    it("forgets the copies, and does not pick what was forgotten", async () => {
      const { main, feat } = await attempt();
      feat.write({ "new/c.txt": "a leaked token\n" });
      await pick(main, feat);
      await main.call("undo");
      await main.call("forget", { what: { kind: "path", path: "new/c.txt" } });
      await main.call("forget", { what: { kind: "session", session: "one" } });
      assert.deepEqual(skipped(await pick(main, feat)), ["withheld new/c.txt"]);
      assert.deepEqual([await holds(main, "leaked"), await prompts(main)], [false, [null, null]]);
      await assertSound(main);
    });

    it("brings no prompt into a folder that stores none", async () => {
      const { main, feat } = await attempt();
      await main.call("setConfig", { key: "agents.prompts", value: "false" });
      await pick(main, feat);
      assert.deepEqual(await prompts(main), [null, null]);
    });
  });
});
