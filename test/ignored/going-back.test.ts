import assert from "node:assert/strict";
import { restore, stored } from "../hazards/steps";
import { summarize, useEngine } from "../support/engine";
import { Agent, saveInEditor, shell, undoTurn } from "../turns/rig";

const PROJECT = {
  ".gitignore": ".env\nnotes/\n*.db\n*.log\n",
  ".env": "KEY=old",
  "notes/n.md": "mine",
  "notes/deep/plan.md": "plan",
  "src/a.ts": "1",
  "src/.env": "INNER=old",
};

describe("restoring, with ignored files", () => {
  const open = useEngine();
  async function changed() {
    const session = open(PROJECT);
    const first = await session.save();
    const before = session.snapshot();
    session.write({ ".env": "KEY=rotated", "src/.env": "INNER=new", "src/a.ts": "2", "new.db": "rows" });
    session.remove("notes");
    return { session, first, before, after: session.snapshot() };
  }

  it("names those that differ, and leaves them", async () => {
    const { session, first } = await changed();
    const outcome = await restore(session, first);
    assert.deepEqual(summarize(outcome.changes), ["modified src/a.ts"]);
    assert.deepEqual(summarize(outcome.ignored), [
      "modified .env",
      "deleted new.db",
      "added notes/deep/plan.md",
      "added notes/n.md",
      "modified src/.env",
    ]);
    assert.deepEqual(summarize(outcome.skipped), ["ignored .env", "ignored new.db", "ignored src/.env"]);
    assert.deepEqual([session.read(".env"), session.exists("notes")], ["KEY=rotated", false]);
    assert.equal((await session.call("save", { type: "auto" })).created, false);
  });

  it("writes them when asked, which undo and redo reverse", async () => {
    const { session, first, before, after } = await changed();
    const { ignored, checkpoint } = await restore(session, first, { ignored: true });
    assert.deepEqual([session.snapshot(), ignored], [before, []]);
    assert.equal(checkpoint.fileCount, 2);
    for (const [step, expected] of [
      ["undo", after],
      ["redo", before],
    ] as const) {
      assert.equal((await session.call(step)).checkpoint.fileCount, 2);
      assert.deepEqual(session.snapshot(), expected);
      assert.equal((await session.call("save", { type: "auto" })).created, false);
    }
  });

  it("restores one that is named, and none that is merely in a named folder", async () => {
    const { session, first } = await changed();
    const outcome = await restore(session, first, { paths: ["src", "notes/n.md"] });
    assert.deepEqual(summarize(outcome.changes), ["added notes/n.md", "modified src/a.ts"]);
    assert.deepEqual(summarize(outcome.ignored), ["modified src/.env"]);
    await restore(session, first, { paths: [".env", "notes"] });
    const texts = [".env", "notes/deep/plan.md", "src/.env"].map((path) => session.read(path));
    assert.deepEqual(texts, ["KEY=old", "plan", "INNER=new"]);
  });

  it("keeps what it replaces, though no checkpoint had it", async () => {
    const { session, first } = await changed();
    const { safety } = await restore(session, first, { ignored: true });
    assert.equal(await stored(session, safety, ".env"), "KEY=rotated");
  });

  it("names what is gone and was never captured", async () => {
    const session = open({ ...PROJECT, "src/run.log": "x", "notes/big": "x".repeat(6e6), "here.log": "x" });
    const first = await session.save();
    shell(session, "rm -r src notes");
    for (const ignored of [false, true]) {
      const { skipped } = await restore(session, first, { ignored, stage: "preview" });
      assert.deepEqual(summarize(skipped.filter(({ lost }) => lost)).sort(), [
        "ignored src/run.log",
        "too-large notes/big",
      ]);
      assert.ok(!skipped.some(({ path }) => path === "src/.env" || path === "notes"));
    }
  });

  it("does not call one lost that a switch merely leaves", async () => {
    const session = open({ ...PROJECT, "run.log": "x" });
    await session.save();
    await session.call("fork", { name: "idea" });
    session.remove("notes", "run.log");
    const { skipped } = await session.call("switchThread", { name: "main" });
    assert.deepEqual(summarize(skipped.filter(({ lost }) => lost)), ["ignored run.log"]);
  });

  it("says nothing of one that has become ignored and is the same", async () => {
    const session = open({ "a.txt": "1" });
    const first = await session.save();
    session.write({ ".gitignore": "a.txt" });
    const { warnings, ignored } = await restore(session, first);
    assert.deepEqual([warnings, ignored], [[], []]);
  });
});

describe("undoing a turn, with ignored files", () => {
  const open = useEngine();
  async function project() {
    const session = open({ ...PROJECT, "dev.db": "rows" });
    await session.save();
    return { session, agent: new Agent(session), before: session.snapshot() };
  }
  const isUndone = async (session) => (await session.call("turns"))[0].undone;

  const destructions: Record<string, (agent: Agent) => Promise<unknown>> = {
    "a command deleted": (agent) => agent.run("rm .env"),
    "an edit tool overwrote": (agent) => agent.write("notes/n.md", "the agent's"),
    "an edit tool made": (agent) => agent.write("notes/new/x.md", "the agent's"),
    "a command moved": (agent) => agent.run("mv .env notes/env"),
    "a command moved into sight": (agent) => agent.run("mv notes/n.md n.md"),
    "went with their folders": (agent) => agent.run("rm -r notes src"),
    "went with the rules": (agent) => agent.run("rm -r notes src .env .gitignore dev.db"),
    "one command deleted and another made again": async (agent) => {
      await agent.run("rm dev.db");
      await agent.run("echo empty > dev.db");
    },
  };
  for (const [name, work] of Object.entries(destructions)) {
    it(`takes back the ones that ${name}`, async () => {
      const { session, agent, before } = await project();
      const turn = await agent.turn("Go", () => work(agent));
      const after = session.snapshot();
      const { ignored, warnings, checkpoint } = await undoTurn(session, turn);
      assert.deepEqual([session.snapshot(), ignored, warnings], [before, [], []]);
      assert.deepEqual([await isUndone(session), checkpoint.fileCount], [true, 2]);
      await session.call("undo");
      assert.deepEqual(session.snapshot(), after);
    });
  }

  it("names a repository inside the folder that was changed or deleted, and not one that was only read", async () => {
    const { session, agent } = await project();
    shell(session, "git init -q inner; cd inner; echo 1 > a; git add a; git commit -qm a; git branch spare");
    const { id } = await session.save();
    const undoing = async (command: string) =>
      undoTurn(session, await agent.turn("Go", () => agent.run(command)));
    await assert.rejects(undoing("touch inner/a; git -C inner status"), {
      hint: "There is nothing to take back.",
    });
    await assert.rejects(undoing("git -C inner branch -D spare"), {
      hint: /changed since .*: inner\/\.git\.$/,
    });
    assert.match((await undoing("rm -rf inner")).warnings[0].message, /cannot come back.*: inner\/\.git\.$/);
    const { skipped } = await session.call("restore", { ref: id });
    assert.deepEqual(summarize(skipped.filter(({ lost }) => lost)), ["git inner/.git"]);
  });

  it("offers those that a command wrote", async () => {
    const { session, agent, before } = await project();
    const turn = await agent.turn("Go", () => agent.run("echo 2 | tee src/a.ts dev.db made.db"));
    const outcome = await undoTurn(session, turn);
    assert.deepEqual(summarize(outcome.changes), ["modified src/a.ts"]);
    assert.deepEqual(summarize(outcome.ignored), ["modified dev.db", "deleted made.db"]);
    assert.equal(await isUndone(session), true);
    assert.deepEqual((await undoTurn(session, "latest", { ignored: true })).ignored, []);
    assert.deepEqual(session.snapshot(), before);
    await assert.rejects(undoTurn(session, turn), { code: "NOTHING_TO_DO" });
  });

  it("offers them when the turn changed nothing else, and takes back one that is named", async () => {
    const { session, agent } = await project();
    const turn = await agent.turn("Go", () => agent.run("echo 2 | tee .env dev.db"));
    assert.deepEqual(summarize((await session.call("turns"))[0].changes), [
      "modified .env",
      "modified dev.db",
    ]);
    assert.equal((await undoTurn(session, turn, { stage: "preview" })).ignored.length, 2);
    await undoTurn(session, turn, { paths: [".env"] });
    assert.deepEqual([session.read(".env"), session.read("dev.db")], ["KEY=old", "2\n"]);
  });

  it("brings back a file that was made just before the prompt", async () => {
    const { session, agent } = await project();
    session.write({ "notes/fresh.md": "typed elsewhere" });
    await undoTurn(session, await agent.turn("Go", () => agent.run("rm notes/fresh.md")));
    assert.equal(session.read("notes/fresh.md"), "typed elsewhere");
  });

  it("asks before it replaces a file that the user has made again", async () => {
    const { session, agent } = await project();
    const turn = await agent.turn("Go", () => agent.run("rm .env"));
    await saveInEditor(session, ".env", "KEY=rotated");
    assert.deepEqual((await undoTurn(session, turn)).conflicts[0].path, ".env");
    assert.equal(session.read(".env"), "KEY=rotated");
  });

  it("neither asks about nor takes back what the user's program wrote meanwhile", async () => {
    const { session, agent } = await project();
    const turn = await agent.turn("Go", async () => {
      await agent.write("src/a.ts", "2");
      session.write({ "dev.db": "more rows" });
      await agent.write("src/a.ts", "3");
    });
    const { conflicts, skipped } = await undoTurn(session, turn);
    assert.deepEqual([conflicts, skipped, session.read("dev.db")], [[], [], "more rows"]);
  });

  it("names one that was over a limit when it went", async () => {
    const { session, agent } = await project();
    const turn = await agent.turn("Go", async () => {
      await agent.run("head -c 6000000 /dev/zero >> notes/n.md");
      await agent.run("rm notes/n.md");
    });
    await assert.rejects(undoTurn(session, turn), { hint: /part of the time.*: notes\/n\.md\./ });
  });
});
