// The built library, as a program loads it. Build it with `node esbuild.mjs library cli`.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as Library from "../../src/service/library/library";
import { WarmEngine } from "../../src/service/warm/warm-engine";
import { Cli, summarise } from "../support/cli";
import { snapshotOf, useScratch, type Declared } from "../support/scratch";

const LIBRARY_PATH = join(__dirname, "../../dist/library.cjs");
const { openWorkspace, CheckpointError } = createRequire(__filename)(LIBRARY_PATH) as typeof Library;

function refused(call: Promise<unknown>, code: string, message = /./) {
  return assert.rejects(call, (error) => {
    assert.ok(error instanceof CheckpointError, String(error));
    assert.equal(error.code, code, error.message);
    assert.match(error.message, message);
    assert.match(error.hint, /\w/);
    return true;
  });
}

const labels = (checkpoints: { label: string }[]) => checkpoints.map(({ label }) => label);

describe("the library", () => {
  const opened: { close(): Promise<void> }[] = [];
  const environment = process.env;
  afterEach(async () => {
    for (const each of opened.splice(0)) await each.close();
    process.env = environment;
  });
  const makeScratch = useScratch();

  async function open(files: Record<string, Declared>, options?: Library.OpenOptions) {
    const scratch = makeScratch(files);
    process.env = { ...scratch.env };
    const workspace = await openWorkspace(scratch.folder, options);
    opened.push(workspace);
    return { scratch, workspace };
  }

  it("carries history by a bundle, and by a remote once a push has been agreed to", async () => {
    const { scratch, workspace } = await open({ a: "1" });
    const { checkpoint } = await workspace.save();
    const file = join(scratch.env.HOME, "work.checkpoint");
    assert.equal((await workspace.previewExport({ ref: "latest" })).files, 1);
    await workspace.exportBundle(file);
    const cli = new Cli(scratch);
    cli.json(["remote", "add", "usb", pathToFileURL(fs.mkdtempSync(join(scratch.env.HOME, "usb"))).href]);
    await refused(workspace.push(), "CONFIRMATION_REQUIRED");
    cli.json(["push", "--yes"]);
    const later = await workspace.save();
    assert.deepEqual((await workspace.push({ remote: "usb" })).pushed, [later.checkpoint.id]);
    assert.deepEqual((await workspace.pull()).added, []);

    const other = await open({});
    assert.deepEqual((await other.workspace.importBundle(file)).added, [checkpoint.id]);
  });

  for (const store of ["disk", "memory"] as const) {
    describe(`with its store ${store === "disk" ? "on disk" : "in memory"}`, () => {
      it("saves, and reads the history", async () => {
        const bytes = Buffer.from([0, 255, 10]);
        const { scratch, workspace } = await open({ a: "1", "b.bin": bytes }, { store });
        assert.deepEqual([workspace.folder, await workspace.list()], [scratch.folder, []]);
        await workspace.save({ label: "A", context: { workflow: { decisions: ["Use tabs"] } } });
        assert.equal((await workspace.save({ type: "step" })).created, false);
        scratch.write({ a: "2" });
        const { checkpoint, state } = await workspace.setPhase("build");
        assert.deepEqual([checkpoint.type, state.workflow.phase], ["phase", "build"]);
        scratch.write({ c: "3" });

        assert.deepEqual(labels(await workspace.list()), [checkpoint.label, "A"]);
        assert.deepEqual(labels(await workspace.list({ types: ["user"] })), ["A"]);
        assert.deepEqual(summarise((await workspace.show("latest")).changes), ["modified a"]);
        assert.deepEqual(summarise((await workspace.status()).changes), ["added c"]);
        assert.deepEqual(summarise((await workspace.diff("A")).changes), ["added c", "modified a"]);
        assert.deepEqual(summarise((await workspace.diff("A", { to: "latest" })).changes), ["modified a"]);
        assert.deepEqual(summarise((await workspace.diff("A", { paths: ["c"] })).changes), ["added c"]);
        (await workspace.read("A", "b.bin")).fill(7);
        assert.deepEqual(await workspace.read("A", "b.bin"), new Uint8Array(bytes));
        assert.match(await workspace.brief({ ref: "A" }), /Use tabs/);
      });

      it("restores, undoes, redoes and reverts", async () => {
        const { scratch, workspace } = await open({ a: "1", b: "1" }, { store });
        const both = () => scratch.read("a") + scratch.read("b");
        await workspace.save({ label: "A" });
        scratch.write({ a: "2" });
        await workspace.save({ label: "B" });
        scratch.write({ b: "3" });

        const plan = await workspace.restore("A", { dryRun: true });
        assert.deepEqual([plan.applied, plan.changes.length, both()], [false, 2, "23"]);
        assert.deepEqual([(await workspace.restore("A")).applied, both()], [true, "11"]);
        assert.deepEqual([(await workspace.undo()).applied, both()], [true, "23"]);
        assert.deepEqual([(await workspace.redo()).applied, both()], [true, "11"]);
        await workspace.undo();
        await refused(workspace.revert("B", { turn: true }), "UNKNOWN_REF", /turn/);
        assert.deepEqual([(await workspace.revert("B")).applied, both()], [true, "13"]);
        await workspace.restore("B", { paths: ["b"] });
        assert.equal(both(), "11");
      });

      it("forks, switches and merges threads, and reports a conflict", async () => {
        const { scratch, workspace } = await open({ a: "base\n" }, { store });
        await workspace.save();
        assert.equal((await workspace.fork("idea")).thread, "idea");
        scratch.write({ a: "idea\n" });
        await workspace.switchThread("main");
        assert.equal(scratch.read("a"), "base\n");
        scratch.write({ a: "main\n" });
        const { applied, conflicts } = await workspace.merge("idea");
        assert.deepEqual(
          [applied, conflicts.map(({ path }) => path), scratch.read("a")],
          [false, ["a"], "main\n"],
        );
        await workspace.merge("idea", { take: ["a"] });
        assert.equal(scratch.read("a"), "idea\n");

        await workspace.fork("side", { into: join(scratch.root, "side") });
        assert.deepEqual(snapshotOf(join(scratch.root, "side")), scratch.snapshot());
        assert.deepEqual(
          (await workspace.threads()).map(({ name }) => name),
          ["idea", "main", "side"],
        );
      });

      it("labels, pins, deletes and prunes", async () => {
        const { scratch, workspace } = await open({ a: "1" }, { store });
        await workspace.save({ label: "A" });
        scratch.write({ a: "2" });
        await workspace.save({ label: "B" });
        assert.equal((await workspace.label("A", "Old")).label, "Old");
        assert.equal((await workspace.pin("Old")).pinned, true);
        await refused(workspace.delete("Old"), "CHECKPOINT_IN_USE");
        assert.equal((await workspace.pin("Old", { pinned: false })).pinned, false);
        await workspace.delete("Old");
        assert.equal((await workspace.prune({ dryRun: true })).applied, false);
        assert.equal((await workspace.prune()).applied, true);
        assert.deepEqual(labels(await workspace.list()), ["B"]);
        assert.equal(Buffer.from(await workspace.read("B", "a")).toString(), "2");
      });

      it("tells of its own changes, until told to stop", async () => {
        const { workspace } = await open({ a: "1" }, { store });
        let calls = 0;
        const stop = workspace.onChange(() => calls++);
        await workspace.save();
        await new Promise(setImmediate);
        assert.notEqual(calls, 0);
        stop();
        calls = 0;
        await Promise.all([new Promise<void>((told) => workspace.onChange(told)), workspace.save()]);
        assert.equal(calls, 0);
      });
    });
  }

  it("writes nothing to disk for a store in memory, which no other workspace sees", async () => {
    const { scratch, workspace } = await open({ a: "1" }, { store: "memory" });
    const before = snapshotOf(scratch.root);
    await workspace.save({ label: "A" });
    await workspace.prune();
    assert.deepEqual(labels(await workspace.list()), ["A"]);
    const { store } = await workspace.status();
    const other = await openWorkspace(scratch.folder, { store: "memory" });
    opened.push(other);
    assert.deepEqual(await other.list(), []);
    await workspace.close();
    assert.deepEqual(snapshotOf(scratch.root), before);
    assert.equal(fs.existsSync(store.slice(0, store.indexOf("home"))), false);
  });

  it("gives each failure a code", async () => {
    const { scratch, workspace } = await open({ a: "1" });
    await refused(openWorkspace(scratch.path("gone")), "FOLDER_MISSING");
    await refused(openWorkspace(scratch.env.HOME), "FOLDER_REFUSED");
    assert.equal(fs.existsSync(scratch.env.CHECKPOINT_HOME), false);
    await workspace.save();
    await refused(workspace.show("nope"), "UNKNOWN_REF", /nope/);
    await refused(workspace.read("latest", "b"), "UNKNOWN_PATH");
    await refused(workspace.undo(), "NOTHING_TO_DO");
    await workspace.close();
    await refused(workspace.list(), "ENGINE_STOPPED");
    assert.throws(() => workspace.onChange(() => {}), { code: "ENGINE_STOPPED" });
  });

  it("refuses a misspelt, private or ill-typed option, and changes nothing", async () => {
    const { scratch, workspace } = await open({ a: "1" });
    await workspace.save({ label: "A" });
    scratch.write({ a: "2" });
    const mistakes: [Promise<unknown>, RegExp][] = [
      [openWorkspace(scratch.folder, { stor: "memory" } as never), /"stor"/],
      [openWorkspace(scratch.folder, { store: "ram" } as never), /"ram"/],
      [openWorkspace(scratch.folder, { onNotice: true } as never), /onNotice/],
      [openWorkspace(undefined as never), /No folder/],
      [workspace.save("A label" as never), /options of save/],
      [workspace.save({ type: "safety" } as never), /type/],
      [workspace.restore("A", { dryrun: true } as never), /"dryrun"/],
      [workspace.restore("A", { dryRun: 0 } as never), /dryRun/],
      [workspace.restore("A", { stage: "preview" } as never), /"stage"/],
      [workspace.restore("A", { signal: new AbortController() } as never), /signal/],
      [workspace.restore("A", { onProgress: true } as never), /onProgress/],
      [workspace.restore("A", null as never), /options of restore/],
      [workspace.read("A", "a", { offset: 1 } as never), /"offset"/],
      [workspace.fork("b", { into: 1 } as never), /into/],
      [workspace.read("A", "../a"), /path/],
    ];
    await Promise.all(mistakes.map(([call, message]) => refused(call, "INVALID_INPUT", message)));
    assert.throws(() => workspace.onChange(undefined as never), { code: "INVALID_INPUT" });
    assert.deepEqual([scratch.read("a"), labels(await workspace.list({ all: true }))], ["2", ["A"]]);
  });

  it("does nothing for a call that was cancelled already", async () => {
    const { scratch, workspace } = await open({ a: "1" });
    await workspace.save({ label: "A" });
    scratch.write({ a: "2" });
    const signal = AbortSignal.abort();
    await refused(workspace.save({ signal }), "CANCELLED");
    await refused(workspace.restore("A", { signal }), "CANCELLED");
    await refused(workspace.label("A", "B", { signal }), "CANCELLED");
    await refused(workspace.list({ signal }), "CANCELLED");
    assert.deepEqual([scratch.read("a"), labels(await workspace.list())], ["2", ["A"]]);
  });

  it("reports progress, can be cancelled meanwhile, and outlasts a listener that throws", async () => {
    const { workspace } = await open({ a: "1" }, { store: "memory" });
    await workspace.save({ label: "A" });
    const controller = new AbortController();
    const stages: string[] = [];
    const warned = once(process, "warning");
    // Calls that overlap wait for their turn, which is progress however fast the machine is.
    await Promise.all([
      workspace.save({ label: "B" }),
      refused(
        workspace.save({
          label: "Cancelled",
          signal: controller.signal,
          onProgress: ({ stage }) => (stages.push(stage), controller.abort()),
        }),
        "CANCELLED",
      ),
      workspace.save({ label: "C", onProgress: () => assert.fail("No display") }),
    ]);
    assert.deepEqual([stages, labels(await workspace.list())], [["waiting"], ["C", "B", "A"]]);
    assert.match((await warned)[0].message, /No display/);
  });

  it("finishes running calls before it closes", async () => {
    const { workspace } = await open({ a: "1" });
    let isSaved = false;
    void workspace.save().then(() => (isSaved = true));
    await workspace.close();
    await new Promise(setImmediate);
    assert.ok(isSaved);
  });

  it("tells of a save by another process", async () => {
    const { scratch, workspace } = await open({ a: "1" });
    const told = new Promise<void>((listener) => workspace.onChange(listener));
    new Cli(scratch).text(["save", "Elsewhere"]);
    await told;
    assert.deepEqual(labels(await workspace.list()), ["Elsewhere"]);
  });

  it("keeps an editor's unsaved text in a save and in a safety checkpoint", async () => {
    const { scratch, workspace } = await open({ a: "1" });
    await workspace.save({ label: "A" });
    const editor = new WarmEngine({
      folder: scratch.folder,
      environment: scratch.env,
      unsaved: async () => [{ path: "a", text: "typed" }],
      onChange: () => {},
      onNotice: assert.fail,
    });
    opened.push(editor);
    await editor.start();
    const { checkpoint } = await workspace.save();
    const { safety } = await workspace.restore("A");
    for (const id of [checkpoint.id, safety!]) assert.deepEqual((await workspace.show(id)).unsaved, ["a"]);
    await refused(workspace.restore("nope"), "UNKNOWN_REF");
  });

  it("lets a program exit that never closes it", () => {
    const scratch = makeScratch({ a: "1" });
    const program = `require(process.argv[1]).openWorkspace(".").then(async (workspace) => {
      const stop = workspace.onChange(() => {});
      await workspace.save({ label: "A" });
      await workspace.restore("A");
      stop();
      console.log((await workspace.list({ types: ["user"] })).length);
    })`;
    const { status, stdout, stderr } = spawnSync(process.execPath, ["-e", program, LIBRARY_PATH], {
      cwd: scratch.folder,
      env: scratch.env,
      encoding: "utf8",
      timeout: 50_000,
    });
    assert.deepEqual([status, stdout, stderr], [0, "1\n", ""]);
  });
});
