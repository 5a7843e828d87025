import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { summarize, useEngine } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { agentIn, lines } from "./agents";

describe("threads", () => {
  const open = useEngine();

  async function project(files = {}) {
    const session = open({ a: lines(20), ...files });
    await session.save("start");
    const on = async (name: string) => void (await session.call("switchThread", { name }));
    const threadNow = async () => (await session.call("overview")).thread;
    return { session, on, threadNow };
  }

  it("keeps the base of the next merge, from a deletion as from a prune", async () => {
    const { session, on } = await project();
    await session.call("fork", { name: "b" });
    session.write({ added: "by b" });
    await on("main");
    const { source: merged } = await session.call("merge", { name: "b" });
    session.remove("added");
    await on("b");
    session.write({ later: "by b" });
    await on("main");
    await assert.rejects(session.call("delete", { ref: merged.id }), {
      code: "CHECKPOINT_IN_USE",
      message: /next merge starts from there/,
    });
    await session.call("merge", { name: "b" });
    assert.deepEqual(Object.keys(session.snapshot()), ["a", "later"]);
  });

  for (const isGone of [false, true]) {
    it(`brings nothing back that both had from a third thread${isGone ? ", since deleted" : ""}`, async () => {
      const { session, on } = await project();
      await session.call("fork", { name: "b" });
      session.write({ added: "by b", edited: "1", dropped: "1", a: lines(20, { 3: "b" }) });
      await session.save();
      await on("main");
      await session.call("fork", { name: "c" });
      await session.call("merge", { name: "b" });
      session.write({ later: "by c", edited: "2" });
      session.remove("dropped");
      await on("main");
      await session.call("merge", { name: "b" });
      session.remove("added");
      session.write({ a: lines(20) });
      if (isGone) await session.call("deleteThread", { name: "b" });
      await session.call("prune");
      await session.call("merge", { name: "c" });
      assert.deepEqual(Object.keys(session.snapshot()), ["a", "edited", "later"]);
      assert.deepEqual([session.read("a"), session.read("edited")], [lines(20), "2"]);
      assert.deepEqual((await session.call("verify")).problems, []);
    });
  }

  it("forks from a checkpoint with its state, and keeps unsaved work on the thread that is left", async () => {
    const { session, on, threadNow } = await project();
    await session.call("setPhase", { phase: "Testing" });
    session.write({ a: "never saved", b: "new" });
    const onMain = session.snapshot();
    const { thread, stateAfter } = await session.call("fork", {
      name: "other",
      from: "start",
      context: { channels: { way: 2 } },
    });
    assert.deepEqual([thread, stateAfter.workflow.phase, stateAfter.channels], ["other", null, { way: 2 }]);
    assert.deepEqual(session.snapshot(), { a: `file 644 ${lines(20)}` });
    session.write({ c: "other's" });
    const onOther = session.snapshot();

    await session.restart();
    await on("main");
    assert.deepEqual(session.snapshot(), onMain);
    const { workflow, channels } = await session.call("overview");
    assert.deepEqual([workflow.phase, channels], ["Testing", {}]);
    await session.call("undo");
    assert.deepEqual(
      [await threadNow(), session.snapshot(), (await session.call("overview")).channels],
      ["other", onOther, { way: 2 }],
    );
    await session.call("redo");
    assert.deepEqual([await threadNow(), session.snapshot()], ["main", onMain]);
    const { changes } = await session.call("compare", {
      from: { kind: "checkpoint", ref: "main" },
      to: { kind: "checkpoint", ref: "other" },
    });
    assert.deepEqual(summarize(changes), ["modified a", "deleted b", "added c"]);
    const inherited = await session.call("list", { thread: "other", inherited: true });
    assert.deepEqual(
      inherited.filter((each) => each.thread === "main").map(({ label }) => label),
      ["start"],
    );
  });

  it("carries the editor's unsaved text with its thread", async () => {
    const { session } = await project();
    let texts = [{ path: "a", text: "typing" }];
    const editor = session.connect({ unsaved: () => Promise.resolve(texts) });
    const left = await editor.call("fork", { name: "other", from: "start", restoreUnsaved: true });
    assert.deepEqual(left.unsaved, [{ path: "a", expected: "typing", text: null }]);
    texts = [];
    const back = await editor.call("switchThread", { name: "main", restoreUnsaved: true });
    assert.deepEqual(back.unsaved, [{ path: "a", expected: null, text: "typing" }]);
  });

  it("leaves both threads whole when a switch is interrupted and undone", async () => {
    const { session, on } = await project({ b: "main" });
    const onMain = session.snapshot();
    await session.call("fork", { name: "other" });
    session.write({ a: "other", b: "other" });
    const onOther = session.snapshot();
    const failing = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      if (name === "rename" && path.endsWith("project/b")) throw systemError("EIO", path);
      return proceed();
    });
    await session.connect({ fs: failing.fs }).call("switchThread", { name: "main" });
    await assert.rejects(on("other"), { code: "FOLDER_BUSY" });
    await session.call("undo");
    assert.deepEqual(session.snapshot(), onOther);
    await on("main");
    assert.deepEqual(session.snapshot(), onMain);
  });

  it("merges from the common ancestor, again later, and anew after an undo", async () => {
    const { session, on } = await project({ gone: "x", moved: lines(9).replaceAll("line", "row") });
    await session.call("fork", { name: "other" });
    session.remove("gone");
    fs.renameSync(session.path("moved"), session.path("here"));
    await agentIn(session, "codex").turn("Theirs", { a: lines(20, { 3: "theirs" }) });
    await on("main");
    session.write({ a: lines(20, { 17: "ours" }), moved: `${session.read("moved")}ours\n` });
    const moved = session.read("moved");
    const before = session.snapshot();
    const after = { a: `file 644 ${lines(20, { 3: "theirs", 17: "ours" })}`, here: `file 644 ${moved}` };

    const { checkpoint } = await session.call("merge", { name: "other" });
    assert.deepEqual(session.snapshot(), after);
    assert.equal(checkpoint!.merged, (await session.call("show", { ref: "other" })).id);
    assert.equal((await session.call("blame", { path: "a" }))[2]!.prompt, "Theirs");
    assert.deepEqual(
      (await session.call("threads")).map(({ merged }) => merged),
      [false, true],
    );
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
    await session.call("merge", { name: "other" });
    assert.deepEqual(session.snapshot(), after);

    session.write({ a: lines(20, { 3: "reworked", 17: "ours" }) });
    await on("other");
    session.write({ a: lines(20, { 3: "theirs", 10: "later" }) });
    await on("main");
    await session.call("merge", { name: "other" });
    assert.equal(session.read("a"), lines(20, { 3: "reworked", 10: "later", 17: "ours" }));
    await on("other");
    await session.call("merge", { name: "main" });
    assert.equal(session.read("a"), lines(20, { 3: "reworked", 10: "later", 17: "ours" }));
  });

  it("stops at conflicts, and takes markers or a side", async () => {
    const { session, on } = await project();
    await session.call("fork", { name: "other" });
    session.write({ a: lines(20, { 3: "theirs" }), both: "theirs\n", clash: "file" });
    await on("main");
    session.write({ a: lines(20, { 3: "ours" }), both: "ours\n", "clash/inner": "x" });
    const before = session.snapshot();
    const { conflicts } = await session.call("merge", { name: "other" });
    assert.deepEqual(
      [conflicts.map(({ path }) => path), session.snapshot()],
      [["a", "both", "clash"], before],
    );
    await session.call("merge", { name: "other", markers: true, keep: ["a"], take: ["clash"] });
    assert.deepEqual(
      ["a", "both", "clash"].map((path) => session.read(path)),
      [lines(20, { 3: "ours" }), "<<<<<<< main\nours\n=======\ntheirs\n>>>>>>> other\n", "file"],
    );
  });

  it("merges the session state by the chosen strategy, and never a gate", async () => {
    const { session, on } = await project();
    const save = (channels, decisions) =>
      session.call("save", { context: { channels, workflow: { decisions } } });
    await save({ list: [1], object: { a: 1 }, value: 0 }, []);
    await session.call("fork", { name: "other" });
    await save({ list: [1, 2], object: { a: 1, b: 2 }, value: "theirs", only: true }, ["theirs"]);
    await session.call("requestGate", { text: "Theirs?" });
    await on("main");
    await save({ list: [1, 3], object: { c: 3 }, value: "ours" }, ["ours"]);
    const preview = (state) => session.call("merge", { name: "other", state, stage: "preview" });

    const merged = await preview("merge");
    assert.deepEqual(merged.stateAfter.channels, {
      list: [1, 3, 2],
      object: { c: 3, b: 2 },
      value: "ours",
      only: true,
    });
    assert.deepEqual(merged.stateAfter.workflow.decisions.map(({ text }) => text).sort(), ["ours", "theirs"]);
    assert.match(merged.warnings[0]!.message, /channels\.value/);
    const overwritten = await preview("overwrite");
    assert.deepEqual(
      [overwritten.stateAfter.channels.value, overwritten.stateAfter.workflow.gate],
      ["theirs", null],
    );
    assert.deepEqual((await preview("preserve")).stateAfter, merged.stateBefore);
    const refused = await session.call("merge", { name: "other", state: "error" });
    assert.deepEqual(
      [refused.applied, refused.conflicts.map(({ path }) => path)],
      [false, ["channels.value"]],
    );
    assert.deepEqual((await session.call("overview")).gates, []);
  });

  it("renames and deletes, keeping what another thread was forked from", async () => {
    const { session, on, threadNow } = await project();
    await session.call("fork", { name: "one" });
    session.write({ b: "shared" });
    await session.save("shared");
    await session.save("dropped");
    await session.call("fork", { name: "two", from: "shared" });
    await session.call("renameThread", { name: "one", to: "first" });
    await session.call("undo");
    assert.equal(await threadNow(), "first");
    await assert.rejects(session.call("deleteThread", { name: "first" }), /The folder is on/);
    await assert.rejects(session.call("delete", { ref: "shared" }), /was forked from/);
    await on("main");
    await session.call("pin", { ref: "dropped", pinned: true });
    await assert.rejects(session.call("deleteThread", { name: "first" }), /is pinned/);
    await session.call("pin", { ref: "dropped", pinned: false });
    await session.call("deleteThread", { name: "first" });

    await assert.rejects(session.call("show", { ref: "dropped" }), { code: "UNKNOWN_REF" });
    assert.equal((await session.call("show", { ref: "shared" })).thread, "two");
    await session.call("fork", { name: "first" });
    assert.equal((await session.call("list")).length, 1);
    await session.call("merge", { name: "two" });
    assert.equal(session.read("b"), "shared");
    const listed = await session.call("list", { all: true });
    assert.equal((await session.call("verify", { repair: true })).checked.checkpoints, listed.length);
    assert.deepEqual(await session.call("list", { all: true }), listed);
  });

  it("refuses bad names and a gated start, and changes nothing", async () => {
    const { session, on } = await project({
      ".checkpoint.json": '{"phases": ["Plan", {"name": "Ship", "gated": true}]}',
    });
    for (const name of ["main", "latest", "a~1", "phase:x", "-f", " "])
      await assert.rejects(session.call("fork", { name }), { code: "INVALID_INPUT" });
    await assert.rejects(session.call("fork", { name: "x", context: { workflow: { phase: "ship" } } }), {
      code: "GATE_PENDING",
    });
    await assert.rejects(on("nowhere"), { code: "UNKNOWN_REF" });
    await assert.rejects(session.call("merge", { name: "main" }), { code: "INVALID_INPUT" });
    assert.equal((await session.call("list", { all: true })).length, 1);
  });

  it("forks into a directory, and merges what an agent did there", async () => {
    const { session, on } = await project({
      large: Buffer.alloc(1_200_000, "large"),
      ".gitignore": "kept\n",
      kept: "1",
    });
    await session.call("include", { paths: ["kept"] });
    const into = join(session.root, "side");
    for (const place of [session.path("inner"), session.root, "relative"])
      await assert.rejects(session.call("fork", { name: "side", into: place }), { code: "FOLDER_REFUSED" });
    await session.call("fork", { name: "side", into, stage: "preview" });
    assert.equal(fs.existsSync(into), false);
    await session.call("fork", { name: "side", into, context: { channels: { way: 2 } } });
    assert.deepEqual(snapshotOf(into), session.snapshot());
    await assert.rejects(session.call("fork", { name: "again", into }), /not an empty directory/);
    await assert.rejects(on("side"), /lives in/);

    const side = session.connect({ folder: into });
    const there = await side.call("status", {});
    assert.deepEqual(
      [there.thread, there.threadCount, there.channels, there.changes, there.undo],
      ["side", 1, { way: 2 }, [], null],
    );
    assert.notEqual(there.store, await session.storePath());
    fs.writeFileSync(join(into, "a"), lines(20, { 3: "theirs" }));
    await side.call("save", { label: "theirs" });
    await side.call("save", { label: "deleted there" });
    fs.writeFileSync(join(into, "kept"), "not saved there");
    await side.call("save", {});
    await side.call("delete", { ref: "deleted there" });
    fs.appendFileSync(join(into, "large"), "more");
    session.write({ a: lines(20, { 17: "ours" }) });
    await session.call("merge", { name: "side" });
    assert.deepEqual(
      ["a", "kept"].map((path) => session.read(path)),
      [lines(20, { 3: "theirs", 17: "ours" }), "not saved there"],
    );
    assert.ok(session.read("large").endsWith("more"));
    assert.deepEqual(
      [(await session.call("show", { ref: "theirs" })).thread, (await session.call("overview")).thread],
      ["side", "main"],
    );

    const count = (await session.call("list", { thread: "side" })).length;
    fs.rmSync(into, { recursive: true });
    const again = await session.call("merge", { name: "side" });
    assert.deepEqual(
      [again.changes, again.warnings[0]!.code, (await session.call("list", { thread: "side" })).length],
      [[], "SIDE_FOLDER", count],
    );
    assert.equal((await session.call("verify")).ok, true);
  });

  it("does not take a directory that rewrote every file for another project", async () => {
    const { session } = await project({});
    const into = join(session.root, "side");
    await session.call("fork", { name: "side", into });
    for (const name of fs.readdirSync(into)) fs.writeFileSync(join(into, name), "rewritten");
    assert.deepEqual((await session.call("merge", { name: "side" })).warnings, []);
  });

  it("stores ten threads of one tree about once", async () => {
    const { session } = await project({
      noise: Buffer.from(Array.from({ length: 20_000 }, (_, index) => Math.sin(index)).join()),
    });
    for (let count = 0; count < 10; count++)
      await session.call("fork", { name: `try ${count}`, from: "start" });
    const sizes = (await session.call("list", { all: true })).map(({ sizeBytes }) => sizeBytes);
    const first = sizes.pop()!;
    assert.ok(sizes.reduce((sum, size) => sum + size) < first / 20);
  });
});
