import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { needsBaseline } from "../../src/model/results";
import { BUNDLE_FORMAT } from "../../src/store/objects/bundle-file";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { digestsOf } from "../format/make-fixture";
import { summarize, useEngine } from "../support/engine";
import { noise } from "../support/seeded";
import { agentIn, lines } from "../travel/agents";
import { assertWhole, exported, labelsByThread } from "./machines";

describe("bundles", () => {
  const open = useEngine();

  it("carries files, session state and unsaved text to another path, and writes nothing until a restore", async () => {
    const laptop = open({
      "src/a.ts": "a\r\n",
      "run.sh": { content: "#!/bin/sh", mode: 0o755 },
      link: { link: "src/a.ts" },
      "empty/": "",
      nothing: "",
      large: noise(2 * PIECE_SIZE + 5, "large"),
    });
    const context = {
      workflow: { phase: "Implementation", step: { index: 2, total: 5 }, decisions: ["Use JWT"] },
      agent: { name: "claude", session: "s", prompt: "Add login", tasks: [{ title: "Form" }] },
      channels: { notes: { a: [1] } },
    };
    const unsaved = () => Promise.resolve([{ path: "src/a.ts", text: "typing" }]);
    const { checkpoint } = await laptop.connect({ unsaved }).call("save", { label: "Work", context });
    const file = await exported(laptop, { prompts: true });

    const desktop = open({ other: "mine" });
    const before = desktop.snapshot();
    const arrived = await desktop.call("importBundle", { file });
    assert.deepEqual(arrived.added, [checkpoint.id]);
    assert.deepEqual(
      arrived.threads.map(({ name, next }) => [name, next]),
      [["main", "restore"]],
    );
    assert.deepEqual(desktop.snapshot(), before);
    assert.equal((await desktop.call("overview")).workflow.phase, null);
    await assertWhole(desktop);

    const editor = desktop.connect({ unsaved: () => Promise.resolve([]) });
    const outcome = await editor.call("restore", { ref: "latest", restoreUnsaved: true });
    assert.deepEqual(desktop.snapshot(), laptop.snapshot());
    assert.deepEqual(
      outcome.unsaved.map(({ path, text }) => [path, text]),
      [["src/a.ts", "typing"]],
    );
    const { workflow, agent, channels } = checkpoint;
    assert.deepEqual(outcome.stateAfter, { workflow, agent, channels });
    await desktop.call("undo");
    assert.deepEqual(desktop.snapshot(), before);
  });

  async function threeAndAFork() {
    const session = open({ a: lines(400) });
    await session.save("one");
    for (const label of ["two", "three"]) {
      session.write({ a: lines(400, { 1: label }), [label]: label });
      await session.save(label);
    }
    await session.call("fork", { name: "idea", from: "two" });
    session.write({ idea: "idea" });
    await session.save("four");
    return session;
  }

  it("keeps threads, changes and authors, and adds nothing the second time", async () => {
    const laptop = await threeAndAFork();
    await agentIn(laptop, "claude").turn("Change it", { idea: "by an agent\n" });
    await laptop.call("pin", { ref: "two", pinned: true });
    const [desktop, file] = [open(), await exported(laptop, { prompts: true })];
    await desktop.call("importBundle", { file });
    const all = await laptop.call("list", { all: true });
    for (const { id } of all) {
      const [here, there] = await Promise.all(
        [laptop, desktop].map((each) => each.call("show", { ref: id })),
      );
      assert.deepEqual({ ...there, sizeBytes: 0, arrivedAt: 0 }, { ...here, sizeBytes: 0, arrivedAt: 0 });
    }
    const journal = join(await desktop.storePath(), "journal");
    const { size } = fs.statSync(journal);
    const again = await desktop.call("importBundle", { file });
    assert.deepEqual(
      [again.added, again.known, again.completed, fs.statSync(journal).size],
      [[], all.length, 0, size],
    );
    await assertWhole(desktop);
  });

  it("takes one checkpoint or one thread, whose missing parent is the edge of history", async () => {
    const laptop = await threeAndAFork();
    const desktop = open();
    await desktop.call("importBundle", { file: await exported(laptop, { ref: "three" }) });
    const three = await desktop.call("show", { ref: "latest" });
    assert.deepEqual(
      [three.parent, summarize(three.changes)],
      [null, ["added a", "added three", "added two"]],
    );
    await assert.rejects(desktop.call("show", { ref: "latest~1" }), { code: "UNKNOWN_REF" });
    await desktop.call("importBundle", { file: await exported(laptop, { thread: "idea" }) });
    await desktop.call("importBundle", { file: await exported(laptop) });
    assert.deepEqual(await labelsByThread(desktop), {
      main: ["three"],
      idea: ["four"],
      "main@import": ["one", "two"],
    });
    await desktop.call("prune");
    await assertWhole(desktop);
  });

  it("joins a line across checkpoints that the sender has removed", async () => {
    const [laptop, desktop] = [open({ a: "1" }), open()];
    await laptop.save("one");
    await desktop.call("importBundle", { file: await exported(laptop) });
    for (const label of ["two", "three", "four"]) {
      laptop.write({ [label]: label });
      await laptop.save(label);
    }
    for (const ref of ["one", "two", "three"]) await laptop.call("delete", { ref });
    await desktop.call("importBundle", { file: await exported(laptop) });
    assert.deepEqual(await labelsByThread(desktop), { main: ["one", "four"] });
    assert.equal((await desktop.call("show", { ref: "four" })).counts.added, 3);
  });

  it("brings back what was deleted here, once", async () => {
    const laptop = await threeAndAFork();
    const file = await exported(laptop);
    for (const ref of ["one", "three"]) await laptop.call("delete", { ref });
    await laptop.call("prune");
    assert.equal((await laptop.call("importBundle", { file })).added.length, 2);
    assert.deepEqual((await laptop.call("importBundle", { file })).added, []);
    assert.deepEqual((await labelsByThread(laptop))["main@import"], ["one", "three"]);
    await laptop.call("restore", { ref: "three" });
    assert.equal(laptop.read("three"), "three");
    await assertWhole(laptop);
  });

  it("points to the folder that a thread was forked into", async () => {
    const laptop = open({ a: "1" });
    await laptop.save();
    const into = join(laptop.root, "side");
    await laptop.call("fork", { name: "idea", into });
    await assert.rejects(exported(laptop, { thread: "idea" }), { hint: `Export it from ${into}.` });
  });

  it("does not pass for protection of the folder that it arrives in", async () => {
    const [laptop, desktop] = [open({ a: "theirs" }), open({ a: "ours" })];
    await laptop.save();
    await desktop.call("importBundle", { file: await exported(laptop) });
    const overview = await desktop.call("overview");
    assert.deepEqual(
      [needsBaseline(overview), overview.warnings.map(({ code }) => code)],
      [true, ["NOT_PROTECTED"]],
    );
    await desktop.save();
    assert.equal(needsBaseline(await desktop.call("overview")), false);
  });

  it("changes no gate, and brings none", async () => {
    const [laptop, desktop] = [open({ a: "1" }), open({ a: "1" })];
    await laptop.call("requestGate", { text: "Theirs" });
    await laptop.call("answerGate", { approved: true });
    await laptop.save("approved");
    const ours = await desktop.call("requestGate", { text: "Ours" });
    await desktop.call("importBundle", { file: await exported(laptop) });
    await desktop.call("restore", { ref: "approved" });
    assert.deepEqual((await desktop.call("overview")).gates, [ours]);
  });

  it("stores a long history in batches, as deltas", async () => {
    const [laptop, desktop] = [open(), open()];
    const text = noise(20_000, "text").toString("hex");
    for (let edit = 0; edit < 120; edit++) {
      laptop.write({ a: `${text}${edit}` });
      await laptop.save(`${edit}`);
    }
    const file = await exported(laptop);
    assert.ok(fs.statSync(file).size < 3 * text.length);
    await desktop.call("importBundle", { file });
    assert.deepEqual(await labelsByThread(desktop), await labelsByThread(laptop));
    await assertWhole(desktop);
  });

  it("replaces only another bundle, never writes in .git, and leaves nothing when it fails", async () => {
    const laptop = open({ "notes.md": "mine", ".git/HEAD": "ref: refs/heads/main\n" });
    await assert.rejects(exported(laptop), { code: "NOTHING_TO_DO" });
    await laptop.save();
    const before = laptop.snapshot();
    for (const path of ["notes.md", ".git/x", "no/such/folder", "."])
      await assert.rejects(laptop.call("exportBundle", { file: laptop.path(path) }), {
        code: "INVALID_INPUT",
      });
    fs.rmSync(join(await laptop.storePath(), "packs/00000001.pack"));
    await laptop.restart();
    await assert.rejects(laptop.call("exportBundle", { file: laptop.path("x") }), { code: "STORE_DAMAGED" });
    assert.deepEqual(laptop.snapshot(), before);
  });

  for (let format = 1; format <= BUNDLE_FORMAT; format++) {
    it(`opens a bundle of format ${format} whole`, async () => {
      const desktop = open();
      const fixture = join(__dirname, `../fixtures/bundle-${format}`);
      const expected = JSON.parse(fs.readFileSync(join(fixture, "expected.json"), "utf8"));
      await desktop.call("importBundle", { file: join(fixture, "work.checkpoint") });
      assert.deepEqual(await labelsByThread(desktop), expected.labels);
      const { stateAfter, skipped } = await desktop.call("restore", { ref: "Last" });
      assert.deepEqual([stateAfter, skipped], [expected.state, expected.skipped]);
      assert.deepEqual(digestsOf(desktop), expected.digests);
      await assertWhole(desktop);
    });
  }
});
