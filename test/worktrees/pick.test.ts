import assert from "node:assert/strict";
import { factsOfRow, titleOfRow } from "../../src/model/wording/history-rows";
import { useEngine, type Session } from "../support/engine";
import { LoggedAgent } from "../turns/logged-agent";
import { linesOfTurn, numbered, shell, undoTurn } from "../turns/rig";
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

describe("picking a worktree's work", () => {
  const open = useEngine();

  it("keeps this folder's own work, touches neither git nor the worktree, and is undone and redone", async () => {
    const { main, feat } = await attempt(open);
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
    const { main, feat } = await attempt(open);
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
    const { main, feat, agent } = await attempt(open);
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

  it("keeps them once the worktree and its store have gone, and through a prune", async () => {
    const { main, feat, first, second } = await attempt(open);
    await pick(main, feat);
    shell(main, "git worktree remove --force ../feat; git branch -qD feat");
    await main.call("removeStore", { folder: feat.folder });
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
    const { main, feat, agent } = await attempt(open);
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
    const { main, feat } = await attempt(open);
    feat.write({ "new/c.txt": "a leaked token\n" });
    await pick(main, feat);
    await main.call("undo");
    await main.call("forget", { what: { kind: "path", path: "new/c.txt" } });
    await main.call("forget", { what: { kind: "session", session: "one" } });
    assert.deepEqual(skipped(await pick(main, feat)), ["withheld new/c.txt"]);
    assert.deepEqual([await holds(main, "leaked"), await prompts(main)], [false, [null, null]]);
    await assertSound(main);
  });

  it("shows its turns in the history, with their conversation", async () => {
    const main = inRepository(open(FILES));
    await main.save("start");
    const feat = addWorktree(main, "feat");
    await feat.save("start");
    const turn = await new LoggedAgent(feat).answers("Add c", "I added it", { "c.txt": "c\n" });
    await pick(main, feat);
    const shown = async () =>
      (await main.call("rows", { inherited: true, work: "own", limit: 10 })).rows.map((row) =>
        [titleOfRow(row), ...factsOfRow(row)].join(", "),
      );
    assert.deepEqual(await shown(), [
      "Picked feat",
      "Add c, Claude Code, picked from feat, 1 file +1 −0",
      "start",
    ]);
    const { messages } = await main.call("conversation", { ref: turn });
    assert.deepEqual(
      messages.flatMap((each) => (each.kind === "tool" ? [] : each.text)),
      ["Add c", "I added it"],
    );
    assert.equal((await main.call("show", { ref: "start" })).thread, "main");
    await main.call("undo");
    assert.deepEqual(await shown(), ["Undid: Picked feat", "Picked feat", "start"]);
  });
});
