import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { Activity } from "../../src/model/activity";
import { locateFolder } from "../../src/service/stores/locate";
import { useEngine } from "../support/engine";

describe("a moved folder", () => {
  const open = useEngine();
  const labels = async (client) => (await client.call("list", {})).map(({ label }) => label);

  async function saved() {
    const session = open({ "src/a.txt": "a" });
    await session.save("Before the move");
    return session;
  }

  function copyAndDelete(session) {
    const folder = join(session.root, "other-disk", "project");
    fs.cpSync(session.folder, folder, { recursive: true });
    fs.rmSync(session.folder, { recursive: true });
    return session.connect({ folder });
  }

  it("is found again by itself after a rename, from a directory within it too", async () => {
    const session = await saved();
    const folder = join(session.root, "renamed");
    fs.renameSync(session.folder, folder);
    assert.equal(locateFolder({ directory: join(folder, "src"), environment: session.env }), folder);
    assert.deepEqual(await labels(session.connect({ folder })), ["Before the move"]);
    fs.mkdirSync(session.folder);
    await session.save("Another project");
    assert.deepEqual(await labels(session.client), ["Another project"]);
  });

  it("is offered its history after a copy to another disk, and gets it by relinking", async () => {
    const session = await saved();
    const moved = copyAndDelete(session);
    assert.ok((await moved.call("status", {})).warnings.some(({ code }) => code === "FOLDER_MOVED"));
    assert.deepEqual(
      (await moved.call("orphans", {})).map(({ folder, isLikely }) => [folder, isLikely]),
      [[session.folder, true]],
    );
    assert.equal((await moved.call("relink", { from: session.folder })).displacedTo, null);
    assert.deepEqual([await labels(moved), await moved.call("orphans", {})], [["Before the move"], []]);
    assert.deepEqual((await moved.call("status", {})).warnings, []);
  });

  it("keeps the history that relinking displaces", async () => {
    const session = await saved();
    const moved = copyAndDelete(session);
    await moved.call("save", { label: "After the move" });
    const { displacedTo } = await moved.call("relink", { from: session.folder });
    assert.deepEqual(await labels(moved), ["Before the move"]);
    await moved.call("relink", { from: displacedTo });
    assert.deepEqual(await labels(moved), ["After the move"]);
    await assert.rejects(moved.call("relink", { from: join(session.root, "never") }), {
      code: "UNKNOWN_PATH",
    });
  });

  it("does not take the history of a path that is in use again, but is offered it", async () => {
    const session = await saved();
    const folder = join(session.root, "old");
    fs.renameSync(session.folder, folder);
    session.write({ "other.py": "other" });
    const old = session.connect({ folder });
    assert.deepEqual([await labels(old), (await old.call("orphans", {}))[0].isLikely], [[], true]);
    assert.equal((await session.call("status")).warnings[0].code, "FOLDER_REPLACED");
    assert.equal((await session.call("save")).warnings[0].code, "FOLDER_REPLACED");
    assert.equal((await old.call("orphans", {}))[0].isLikely, true);
  });

  it("warns before restoring over another project from the same template", async () => {
    const named = (prefix, count) =>
      Object.fromEntries(Array.from({ length: count }, (_, n) => [`${prefix}${n}`, `${prefix}${n}`]));
    const session = open({ ...named("template", 6), ...named("one", 2) });
    await session.save("A");
    fs.renameSync(session.folder, join(session.root, "old"));
    const warning = async () =>
      (await session.call("restore", { ref: "A", stage: "preview" })).warnings[0].code;
    assert.equal(await warning(), "FOLDER_MISSING");
    session.write({ ...named("template", 6), ...named("two", 9) });
    assert.equal(await warning(), "FOLDER_REPLACED");
  });

  it("stays a folder of its own when it is moved into another, or onto another's path", async () => {
    const session = await saved();
    const [outer, other] = ["outer", "other"].map((name) => join(session.root, name));
    for (const folder of [outer, other]) {
      fs.mkdirSync(folder);
      await session.connect({ folder }).call("save", {});
    }
    fs.renameSync(session.folder, join(outer, "inner"));
    assert.equal(
      locateFolder({ directory: join(outer, "inner/src"), environment: session.env }),
      join(outer, "inner"),
    );
    fs.rmdirSync(other);
    fs.renameSync(join(outer, "inner"), other);
    assert.equal(
      (await session.connect({ folder: other }).call("status", {})).warnings.at(-1).code,
      "FOLDER_MOVED",
    );
  });

  it("is not taken for empty when the registry is lost", async () => {
    const session = await saved();
    fs.rmSync(join(session.env.CHECKPOINT_HOME, "registry"), { recursive: true });
    assert.deepEqual(await labels(session.connect()), ["Before the move"]);
  });

  it("can start again when its store has vanished, which doctor explains", async () => {
    const session = await saved();
    assert.deepEqual(
      (await session.call("doctor")).checks.filter(({ status }) => status === "failed"),
      [],
    );
    fs.rmSync(await session.storePath(), { recursive: true });
    const { ok, checks } = await session.call("doctor");
    assert.equal(ok, false);
    assert.match(checks.find(({ name }) => name === "Store").hint, /relink --new/);
    await session.call("relink", { from: null });
    await session.save("Fresh");
    assert.deepEqual(await labels(session.client), ["Fresh"]);
  });
});

describe("an engine whose store was replaced", () => {
  const open = useEngine();
  const catalogOf = (engine) => engine.catalog.current(new Activity());
  // sql.js fails in one of these ways once its database is closed.
  const assertClosed = (catalog) => assert.throws(() => catalog.all(), /out of memory|Statement closed/);

  it("is closed when the first save makes the store, and when relinking gives another", async () => {
    const session = open({ "a.txt": "a" });
    await session.call("list");
    const empty = await catalogOf(session.client.openEngine);
    await session.save();
    assertClosed(empty);

    const first = await catalogOf(session.client.openEngine);
    await session.call("relink", { from: null });
    await session.call("list");
    assertClosed(first);
    assert.deepEqual(session.notices, []);
  });

  it("finishes what it was doing, and is closed after that and after any later use", async () => {
    const session = open({ "a.txt": "a" });
    await session.save();
    const engine = session.client.openEngine!;
    const held = await engine.run(async () => {
      const catalog = await catalogOf(engine);
      await session.call("relink", { from: null });
      await session.call("list");
      assert.equal(catalog.all().length, 1);
      return catalog;
    });
    assertClosed(held);
    const later = await engine.run(() => catalogOf(engine));
    assertClosed(later);
  });
});
