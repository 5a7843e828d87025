import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { thisProcess } from "../../src/store/disk/lock-owner";
import { useEngine } from "../support/engine";
import { Agent, linesOfTurn, shell, undoTurn } from "../turns/rig";
import {
  addWorktree,
  assertSound,
  attempt,
  blamed,
  changed,
  COMMIT,
  edit,
  FILES,
  inRepository,
  pick,
  prompts,
  skipped,
  warned,
} from "./pick-rig";

describe("picking a worktree's work, in rarer cases", () => {
  const open = useEngine();

  it("tries one attempt, undoes it and takes another", async () => {
    const { main, feat } = await attempt(open);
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
      const { main, feat } = await attempt(open);
      await pick(main, feat);
      shell(main, command);
      assert.deepEqual(changed(await pick(main, feat)), ["modified a.txt", "added new/c.txt"]);
    });

  it("brings again what git took out here, though the new files or an earlier pick's lines stayed", async () => {
    const { main, feat, agent } = await attempt(open);
    await agent.turn("Rename", () => agent.run("mv b.txt z.txt; chmod +x .gitignore"));
    await pick(main, feat);
    shell(main, "git stash -q");
    assert.deepEqual(changed(await pick(main, feat)), [
      "modified .gitignore",
      "modified a.txt",
      "deleted b.txt",
    ]);
    shell(main, COMMIT);
    await agent.turn("Change nine", () => agent.edit("a.txt", "line 9", "nine"));
    await pick(main, feat);
    shell(main, "git restore .");
    await main.save();
    assert.deepEqual(changed(await pick(main, feat)), ["modified a.txt"]);
    assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two", "nine: Change nine"]);
  });

  it("takes back what an agent has withdrawn there, but not what git has put away", async () => {
    const { main, feat, agent } = await attempt(open);
    await agent.turn("Add another", () => agent.write("d.txt", "d\n"));
    await pick(main, feat);
    await agent.turn("Not that", () => agent.run("rm d.txt"));
    shell(feat, "git reset -q --hard main; git clean -qfd");
    const outcome = await pick(main, feat);
    assert.deepEqual(changed(outcome), ["deleted d.txt"]);
    assert.match(warned(outcome), /they stay here: a\.txt(,| and) new\/c\.txt/);
  });

  it("lists one pick in each later checkpoint, and keeps the turns of all", async () => {
    const { main, feat } = await attempt(open);
    const other = addWorktree(main, "other");
    const agent = new Agent(other, "two");
    await agent.turn("Change nine", () => agent.edit("a.txt", "line 9", "nine"));
    for (const each of [feat, other]) await pick(main, each);
    feat.write({ "d.txt": "d\n" });
    await pick(main, feat);
    assert.equal(main.client.openEngine!.store.history.head?.lineage.merges?.length, 1);
    assert.deepEqual(await blamed(main, "a.txt"), ["two: Change two", "nine: Change nine"]);
    await main.call("undo");
    await main.call("undo");
    assert.deepEqual(await prompts(main), ["Change two", "Add a file"]);
  });

  it("takes a filtered file that nobody touched for unchanged", async () => {
    const main = open({ ...FILES, ".gitattributes": "*.txt filter=crypt\n" });
    const setUp = ["clean", "smudge"].map((way) => `git config filter.crypt.${way} 'tr a-z n-za-m'`);
    shell(main, `git init -q -b main; ${setUp.join(";")}; ${COMMIT}`);
    const feat = addWorktree(main, "feat");
    shell(feat, edit("line 2", "LINE 2"));
    main.write({ "b.txt": "mine\n" });
    const listed = (await main.call("worktrees")).map(({ changes }) => changes.map(({ path }) => path));
    assert.deepEqual(listed, [["b.txt"], ["a.txt"]]);
    const outcome = await pick(main, feat);
    assert.deepEqual(
      [outcome.conflicts, main.read("a.txt"), main.read("b.txt")],
      [[], feat.read("a.txt"), "mine\n"],
    );
  });

  it("does not delete what a removed worktree's sparse checkout left out", async () => {
    const main = inRepository(open({ ...FILES, "far/d.md": "d\n" }));
    const feat = addWorktree(main, "feat");
    shell(feat, `git sparse-checkout set near; rm b.txt; ${COMMIT}`);
    await feat.save();
    shell(main, "git worktree remove ../feat");
    assert.deepEqual(changed(await pick(main, feat)), ["deleted b.txt"]);
  });

  for (const how of ["merge --no-edit", "rebase", "merge --no-commit"])
    it(`does not take main's commits for its work after git ${how}`, async () => {
      const { main, feat } = await attempt(open);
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
    const { main, feat } = await attempt(open);
    for (const each of [main, feat]) await each.call("setConfig", { key: "maxFileSize", value: "1KB" });
    feat.write({ big: "x".repeat(2000), "b.txt": "small\n" });
    main.write({ "b.txt": "y".repeat(2000) });
    assert.deepEqual(skipped(await pick(main, feat)), ["too-large big", "too-large b.txt"]);
    feat.write({ big: "now small\n" });
    main.write({ "b.txt": "b\n" });
    assert.deepEqual(changed(await pick(main, feat)), ["modified b.txt", "added big"]);
  });

  it("says that an agent is still at work there, and applies the plan that was agreed to", async () => {
    const { main, feat, agent } = await attempt(open);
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

  it("leaves out the turns of other branches, unless their work was brought over", async () => {
    const { main, feat, agent } = await attempt(open);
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

  it("keeps an earlier pick when the worktree has begun another branch from a newer commit", async () => {
    const { main, feat } = await attempt(open);
    shell(main, `echo more >> b.txt; ${COMMIT}`);
    await pick(main, feat);
    shell(feat, `${COMMIT}; git switch -qc next main; echo d > d.txt`);
    for (const stage of ["preview", "apply"] as const)
      assert.deepEqual(changed(await pick(main, feat, { stage })), ["added d.txt"]);
  });

  it("keeps an earlier pick that the worktree committed just before it began another branch", async () => {
    const main = inRepository(open(FILES));
    const feat = addWorktree(main, "feat");
    feat.write({ "c.txt": "c\n" });
    await pick(main, feat);
    shell(feat, `${COMMIT}; git switch -qc next main; echo d > d.txt`);
    for (const stage of ["preview", "apply"] as const)
      assert.deepEqual(changed(await pick(main, feat, { stage })), ["added d.txt"]);
  });

  it("picks from main into a worktree, without the turns from before they parted", async () => {
    const main = inRepository(open(FILES));
    const agent = new Agent(main);
    await agent.turn("Long ago", () => agent.run(`${edit("line 1", "one")}; ${COMMIT}`));
    const feat = addWorktree(main, "feat", ".worktrees/feat");
    await agent.turn("Since", () => agent.edit("a.txt", "line 5", "five"));
    assert.deepEqual(changed(await pick(feat, main)), ["modified a.txt"]);
    assert.deepEqual([await prompts(feat), (await blamed(feat, "a.txt")).at(-1)], [["Since"], "five: Since"]);

    const back = new Agent(feat, "two");
    const turn = await back.turn("Back", () => back.edit("a.txt", "line 9", "nine"));
    await pick(main, feat);
    assert.deepEqual(await prompts(main), ["Long ago", "Since", "Back"]);
    assert.deepEqual(await blamed(main, "a.txt"), ["one: Long ago", "five: Since", "nine: Back"]);
    assert.deepEqual(await linesOfTurn(main, turn), ["-line 9", "+nine"]);
  });

  it("passes on the turns that the worktree has itself picked", async () => {
    const { main, feat } = await attempt(open);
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
    const { main, feat } = await attempt(open, ".worktrees/feat");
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
    const { main, feat } = await attempt(open);
    await pick(main, feat);
    shell(main, "git worktree remove --force ../feat; git branch -qD feat");
    const again = addWorktree(main, "feat");
    again.write({ "d.txt": "d\n" });
    assert.deepEqual(changed(await pick(main, again)), ["added d.txt"]);
  });

  it("copies a turn whose steps were deleted", async () => {
    const { main, feat, first } = await attempt(open);
    const steps = (await feat.call("list")).filter(({ turn }) => turn?.id === first && turn.role !== "end");
    for (const { id } of steps) await feat.call("delete", { ref: id });
    await pick(main, feat);
    assert.deepEqual(await linesOfTurn(main, first), await linesOfTurn(feat, first));
    assert.deepEqual(await prompts(main), ["Change two", "Add a file"]);
    await assertSound(main);
  });

  it("brings no prompt into a folder that stores none", async () => {
    const { main, feat } = await attempt(open);
    await main.call("setConfig", { key: "agents.prompts", value: "false" });
    await pick(main, feat);
    assert.deepEqual(await prompts(main), [null, null]);
  });

  it("brings no prompt that quotes a secret which only the worktree has", async () => {
    const { main, feat, agent } = await attempt(open);
    main.write({ ".env": "PORT=3000\n" });
    feat.write({ ".env": "PORT=3000\nTOKEN=hunter2hunter2\n" });
    for (const prompt of ["Use TOKEN=hunter2hunter2", "Use PORT=3000"])
      await agent.turn(prompt, async () => {});
    await pick(main, feat);
    assert.deepEqual((await prompts(main)).slice(2), [null, "Use PORT=3000"]);
    assert.deepEqual((await main.call("search", { text: "Use ", byAgent: true })).hits, []);
    await assertSound(main);
  });

  it("leaves out what the user has taken back since, and says so", async () => {
    const { main, feat, first, second } = await attempt(open);
    await pick(main, feat);
    for (const [turn, names] of [
      [first, "a.txt"],
      [second, "a.txt, new/c.txt"],
    ]) {
      await undoTurn(main, turn);
      const outcome = await pick(main, feat);
      assert.deepEqual(changed(outcome), []);
      assert.ok(
        warned(outcome).includes(`has been taken out here, and stays out: ${names}.`),
        warned(outcome),
      );
    }
  });

  it("takes a file that Git LFS keeps for unchanged", async () => {
    const oid = createHash("sha256").update("large").digest("hex");
    const main = inRepository(
      open({ big: `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 5\n` }),
    );
    const feat = addWorktree(main, "feat");
    main.write({ big: "large" });
    feat.write({ big: "larger" });
    assert.deepEqual([changed(await pick(main, feat)), main.read("big")], [["modified big"], "larger"]);
  });

  it("gives unsaved text here the same change", async () => {
    const { main, feat } = await attempt(open);
    const text = `${FILES["a.txt"]}typed\n`;
    const editor = main.connect({ unsaved: async () => [{ path: "a.txt", text }] });
    const { unsaved } = await editor.call("pickWorktree", { folder: feat.folder, restoreUnsaved: true });
    assert.deepEqual(
      unsaved.map((each) => each.text),
      [text.replace("line 2\n", "two\n")],
    );
  });

  it("is refused while this folder is bisected, and takes the last checkpoint of a worktree that is", async () => {
    const { main, feat, first } = await attempt(open);
    const { lease } = await feat.call("bisectStart", { owner: thisProcess() });
    await feat.call("bisectProbe", { lease, ref: first });
    assert.equal(feat.exists("new/c.txt"), false);
    await assert.rejects(pick(feat, main), { code: "FOLDER_BUSY" });
    const outcome = await pick(main, feat);
    assert.deepEqual(changed(outcome), ["modified a.txt", "added new/c.txt"]);
    assert.match(warned(outcome), /in the middle of a restore or a bisect/);
  });

  it("is cleaned up like the folder's own history, and never exported", async () => {
    const { main, feat, agent } = await attempt(open);
    await pick(main, feat);
    const count = async (all: boolean) => (await main.call("list", { all })).length;
    assert.equal((await main.call("previewExport")).checkpoints, await count(false));
    const before = await count(true);
    await main.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await main.call("prune");
    assert.ok((await count(true)) < before);
    await assertSound(main);
    await agent.turn("Change nine", () => agent.edit("a.txt", "line 9", "nine"));
    shell(main, edit("two", "2"));
    assert.deepEqual(changed(await pick(main, feat)), ["modified a.txt"]);
    assert.deepEqual(await blamed(main, "a.txt"), ["nine: Change nine"]);
    await assertSound(main);
  });
});
