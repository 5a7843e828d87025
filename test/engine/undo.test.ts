import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { summarize, useEngine } from "../support/engine";

describe("undo", () => {
  const open = useEngine();

  it("goes further back each time, and a new restore ends what could be redone", async () => {
    const session = open();
    for (const version of ["one", "two", "three"]) {
      session.write({ file: version });
      await session.save(version);
    }
    await session.call("restore", { ref: "two" });
    await session.call("restore", { ref: "one" });
    const seen = [];
    for (const step of ["undo", "undo", "redo", "redo", "undo"] as const) {
      await session.call(step);
      seen.push(session.read("file"));
    }
    assert.deepEqual(seen, ["two", "three", "two", "one", "two"]);
    await session.call("restore", { ref: "three" });
    await assert.rejects(session.call("redo"), { code: "NOTHING_TO_DO" });
  });

  it("keeps later edits, in other files and in other lines", async () => {
    const session = open({ "a.txt": "1\r\n2\r\n3\r\n4\r\n5", "made/by-restore.txt": "x" });
    await session.save("A");
    session.write({ "a.txt": "one\r\n2\r\n3\r\n4\r\n5" });
    session.remove("made");
    await session.call("restore", { ref: "A" });
    session.write({ "a.txt": "1\r\n2\r\n3\r\n4\r\nfive", "made/later.txt": "later" });
    const preview = await session.call("undo", { stage: "preview" });
    assert.deepEqual(summarize(preview.changes), ["modified a.txt", "deleted made/by-restore.txt"]);
    await session.call("undo");
    assert.deepEqual(
      [session.read("a.txt"), session.read("made/later.txt")],
      ["one\r\n2\r\n3\r\n4\r\nfive", "later"],
    );
  });

  it("writes nothing when a later edit conflicts", async () => {
    const session = open({ "a.txt": "saved\n", "b.txt": "saved\n" });
    await session.save("A");
    session.write({ "a.txt": "wrecked\n", "b.txt": "wrecked\n" });
    await session.call("restore", { ref: "A" });
    session.write({ "a.txt": "edited later\n" });
    const before = [session.snapshot(), await session.call("list")];
    const outcome = await session.call("undo");
    assert.deepEqual([outcome.applied, outcome.conflicts.map(({ path }) => path)], [false, ["a.txt"]]);
    assert.deepEqual([session.snapshot(), await session.call("list")], before);
  });

  it("keeps the parts of the session state that were set later", async () => {
    const session = open();
    await session.call("save", {
      label: "A",
      context: { workflow: { phase: "Planning" }, channels: { a: 1 } },
    });
    await session.call("save", {
      context: { workflow: { phase: "Testing", decisions: ["Old"] }, channels: { a: 2, b: 2 } },
    });
    await session.call("restore", { ref: "A" });
    await session.call("save", { context: { workflow: { decisions: ["New"] }, channels: { a: 3 } } });
    const { workflow, channels } = (await session.call("undo")).stateAfter;
    assert.deepEqual(
      [workflow.phase, workflow.decisions.map(({ text }) => text), channels],
      ["Testing", ["Old", "New"], { a: 3, b: 2 }],
    );
  });

  it("reverses each agent session on its own, and leaves later decisions as they are", async () => {
    const session = open();
    const save = (context, label?) => session.call("save", { label, context });
    await save({ agent: { session: "one", prompt: "old" }, workflow: { decisions: ["MySQL"] } }, "A");
    await save({ agent: { session: "one", prompt: "new" } });
    await session.call("restore", { ref: "A" });
    await save({ agent: { session: "two" }, workflow: { decisions: ["PostgreSQL"] } });
    const { agent, workflow } = (await session.call("undo")).stateAfter;
    assert.deepEqual([agent.session, workflow.decisions.map(({ text }) => text)], ["two", ["PostgreSQL"]]);
    assert.equal((await save({ agent: { session: "one" } })).checkpoint.agent.prompt, "new");
  });

  async function restoredTwice() {
    const session = open({ a: "one" });
    await session.save("one");
    session.write({ a: "two", x: "x" });
    await session.save("two");
    session.write({ a: "three" });
    await session.call("restore", { ref: "two" });
    return { session, last: await session.call("restore", { ref: "one" }) };
  }

  it("can be tried again after something that is not captured was in the way", async () => {
    const { session } = await restoredTwice();
    execFileSync("mkfifo", [session.path("x")]);
    assert.deepEqual(
      (await session.call("undo")).conflicts.map(({ path }) => path),
      ["x"],
    );
    session.remove("x");
    await session.call("undo");
    assert.deepEqual([session.read("a"), session.read("x")], ["two", "x"]);
  });

  it("never reverses another write than the one that was previewed", async () => {
    const { session } = await restoredTwice();
    const { approval } = await session.call("undo", { stage: "preview" });
    await session.connect().call("undo", {});
    await assert.rejects(session.call("undo", { approved: approval }), { code: "PLAN_CHANGED" });
  });

  it("does not fall through to an older write when a safety checkpoint is deleted", async () => {
    const { session, last } = await restoredTwice();
    await session.call("delete", { ref: last.safety });
    await assert.rejects(session.call("undo"), { code: "NOTHING_TO_DO" });
  });

  it("does not capture what was put in a file after it became ignored", async () => {
    const { session } = await restoredTwice();
    session.write({ ".gitignore": "a\n", a: "secret" });
    assert.deepEqual(
      (await session.call("undo")).conflicts.map(({ path }) => path),
      ["a"],
    );
    assert.equal((await session.call("list", { limit: 1 }))[0].type, "restore");
  });

  it("leaves a file that an unfinished restore never wrote", async () => {
    const session = open({ a: "saved", b: "saved" });
    await session.save("A");
    session.write({ a: "wrecked", b: "wrecked" });
    const rename = (from, to) =>
      nodeFileSystem.rename(from, to === session.path("a") ? session.path("no/such/place") : to);
    await session.restart({ ...nodeFileSystem, rename });
    assert.deepEqual(summarize((await session.call("restore", { ref: "A" })).skipped), ["unwritable a"]);
    session.write({ a: "edited" });
    await session.call("undo");
    assert.deepEqual([session.read("a"), session.read("b")], ["edited", "wrecked"]);
  });

  it("removes a file that the restore made, though the rules now ignore it", async () => {
    const session = open({ "out/made.txt": "made" });
    await session.save("A");
    session.remove("out");
    session.write({ ".gitignore": "out/\n" });
    const before = session.snapshot();
    await session.call("restore", { ref: "A", paths: ["out"] });
    assert.equal(session.read("out/made.txt"), "made");
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
  });
});

describe("unsaved text", () => {
  const open = useEngine();

  it("is saved beside the tree, comes back for an editor, and what it replaces comes back on undo", async () => {
    const session = open({ "a.txt": "disk", "b.txt": "disk", ".gitignore": ".env\n", ".env": "disk" });
    let unsaved = [
      { path: "a.txt", text: "typed before" },
      { path: ".env", text: "secret" },
    ];
    session.client = session.connect({ unsaved: async () => unsaved });
    await session.save("A");
    assert.deepEqual((await session.call("show", { ref: "A" })).unsaved, ["a.txt"]);
    assert.equal(
      String((await session.call("read", { side: { kind: "checkpoint", ref: "A" }, path: "a.txt" })).bytes),
      "disk",
    );

    unsaved = [{ path: "b.txt", text: "typed after" }];
    assert.deepEqual((await session.call("restore", { ref: "A", restoreUnsaved: true })).unsaved, [
      { path: "b.txt", expected: "typed after", text: null },
      { path: "a.txt", expected: null, text: "typed before" },
    ]);
    unsaved = [{ path: "a.txt", text: "typed before" }];
    assert.deepEqual((await session.call("undo", { restoreUnsaved: true })).unsaved, [
      { path: "a.txt", expected: "typed before", text: null },
      { path: "b.txt", expected: null, text: "typed after" },
    ]);
  });
});
