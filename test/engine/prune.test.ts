import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { thin } from "../../src/history/retention";
import { DEFAULT_CONFIG } from "../../src/model/config";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { lines } from "../travel/agents";

const KB = 1024;
const DAY = 86_400_000;

describe("the limits on age and count", () => {
  const now = 100 * DAY;
  const at = (id: string, type, daysAgo: number, thread = "main") => ({
    id,
    type,
    thread,
    since: now - daysAgo * DAY,
    ...{ hasFiles: true, deleted: false, deletesFiles: false },
  });
  const daily = (days: number, thread = "main") =>
    Array.from({ length: days }, (_, day) => at(`day ${day}`, "user", days - 1 - day, thread));
  const removedBy = (config, checkpoints, kept: string[] = []) => [
    ...thin(checkpoints, new Set(kept), { ...DEFAULT_CONFIG, ...config }, now).removed.keys(),
  ];

  it("remove what is too old, except what the user saved or must be kept", () => {
    const old = ["user", "auto", "phase", "safety", "step"].map((type) => at(type, type, 31));
    const all = [...old, at("replaced later", "auto", 31), ...daily(30)];
    assert.deepEqual(removedBy({}, all, ["step"]).sort(), ["auto", "phase", "safety"]);
    assert.deepEqual(removedBy({ "retention.maxAge": 0 }, all), []);
  });

  it("drop timer, then step, then phase checkpoints, and no safety one", () => {
    const all = ["phase", "safety", "step", "auto", "user"].map((type, index) => at(type, type, 5 - index));
    assert.deepEqual(removedBy({ "retention.maxPerThread": 1 }, all), ["auto", "step", "phase"]);
    assert.deepEqual(removedBy({ "retention.maxPerThread": 4 }, all), ["auto"]);
  });

  it("thin old history down to one an hour, then one a day, before a day goes", () => {
    const minutes = [10, 20, 70, 80, 1450, 1460];
    const all = minutes.map((minute) => at(String(minute), "auto", 3 - minute / 1440));
    assert.deepEqual(removedBy({ "retention.maxPerThread": 1 }, all), ["10", "70", "1450", "20", "80"]);
  });

  it("follow overrides by thread and type, the last one winning", () => {
    const all = [
      at("a", "auto", 3, "try/1"),
      at("b", "step", 3, "try/1"),
      at("c", "auto", 3),
      at("d", "auto", 2),
      at("e", "phase", 40),
      ...daily(2, "try/1"),
    ];
    const overrides = [
      { thread: "try/*", maxAge: DAY },
      { type: "step", maxAge: 5 * DAY },
      { type: "phase", maxAge: 0 },
      { thread: "main", type: "auto", maxPerThread: 1 },
    ];
    assert.deepEqual(removedBy({ "retention.overrides": overrides }, all), ["a", "c"]);
  });
});

describe("prune", () => {
  const open = useEngine();
  const set = (session: Session, key: string, value: string) => session.call("setConfig", { key, value });
  const save = async (session: Session, type, label: string, files) => {
    session.write(files);
    return (await session.call("save", { type, label })).checkpoint;
  };
  const labels = async (session: Session) =>
    (await session.call("list", { all: true })).map(({ label }) => label).reverse();
  const assertSound = async (session: Session) => {
    await session.restart();
    assert.deepEqual((await session.call("verify")).problems, []);
    assert.deepEqual(
      (await session.call("overview")).warnings.filter(({ code }) => code === "STORE_DAMAGED"),
      [],
    );
  };

  it("holds the budget, least important first, and a dry run is the same plan", async () => {
    const session = open();
    const types = ["user", "auto", "step", "auto", "step", "step", "auto"];
    for (const [index, type] of types.entries())
      await save(session, type, `${type} ${index}`, { big: noise(200 * KB, String(index)) });
    await set(session, "retention.maxSize", "1.1MB");
    const plan = await session.call("prune", { dryRun: true });
    assert.equal((await labels(session)).length, 7);
    const done = await session.call("prune");
    assert.deepEqual(
      [done.removed, done.reasons, done.warnings],
      [plan.removed, { age: 0, count: 0, size: 3 }, []],
    );
    assert.deepEqual(await labels(session), ["user 0", "step 4", "step 5", "auto 6"]);
    assert.ok(
      Math.abs(done.freedBytes - plan.freedBytes) < 20 * KB &&
        done.freedBytes > 580 * KB &&
        done.sizeBytes < 900 * KB,
    );
    assert.deepEqual((await session.call("prune")).removed, []);
    await assertSound(session);
    const stats = await session.call("stats");
    assert.deepEqual(
      [stats.files[0]!.path, stats.files[0]!.versions, stats.lastCleanUp!.removed, stats.saves.count],
      ["big", 4, 0, 7],
    );
  });

  it("never removes what is pinned, forked from, awaited, or on either side of a failure", async () => {
    const session = open({ a: "0" });
    const step = (label: string) => save(session, "step", label, { a: label });
    const check = async (exitCode: number) => {
      const { run } = await session.call("commandStarted", {
        command: "npm test",
        directory: session.folder,
      });
      await session.call("commandEnded", { run: run!, exitCode, endedAt: Date.now() });
    };
    await step("gate's start");
    await session.call("pin", { ref: (await step("pinned")).id, pinned: true });
    for (const [label, exitCode] of [
      ["passed", 0],
      ["last passed", 0],
      ["first failed", 1],
      ["failed", 1],
    ] as const)
      await step(label).then(() => check(exitCode));
    await step("fork point");
    await session.call("fork", { name: "other", from: "fork point" });
    await session.call("switchThread", { name: "main" });
    await step("dropped");
    session.write({ a: "gate" });
    const gate = await session.call("requestGate", { text: "Ship?" });
    await step("newest");
    await set(session, "retention.maxPerThread", "1");
    await session.call("prune");
    const left = await session.call("list");
    assert.deepEqual(
      left
        .filter(({ type, id }) => type !== "safety" && id !== gate.checkpoint)
        .map(({ label }) => label)
        .reverse(),
      ["gate's start", "pinned", "last passed", "first failed", "fork point", "newest"],
    );
    assert.ok(left.some(({ id }) => id === gate.checkpoint) && left.some(({ type }) => type === "safety"));
    await assertSound(session);
  });

  it("says so when what it may not remove is over the budget, and saving goes on", async () => {
    const session = open();
    for (const index of [1, 2])
      await save(session, "user", `v${index}`, { big: noise(200 * KB, String(index)) });
    await set(session, "retention.maxSize", "300KB");
    assert.deepEqual(
      (await session.call("prune")).warnings.map(({ code }) => code),
      ["OVER_BUDGET"],
    );
    assert.deepEqual(
      (await session.call("overview")).warnings.map(({ code }) => code),
      ["OVER_BUDGET"],
    );
    await save(session, "user", "v3", { big: "small" });
    await set(session, "retention.maxSize", "off");
    assert.deepEqual((await session.call("overview")).warnings, []);
  });

  it("keeps the others' parents, deltas and actors right, and refuses a revert that needs what is gone", async () => {
    const version = (count: number) =>
      lines(
        2000,
        Object.fromEntries(Array.from({ length: count }, (_, index) => [index * 10 + 1, `edit ${index}`])),
      );
    const session = open({ a: version(0) });
    await session.call("save", { type: "auto", label: "v0" });
    for (let count = 1; count <= 70; count++)
      await save(session, count % 10 === 0 ? "user" : "auto", `v${count}`, { a: version(count) });
    await save(session, "auto", "hand", { a: version(71), b: "hand" });
    await save(session, "user", "last", { a: version(72) });
    const before = (await session.call("stats")).deduplication.storedBytes;
    await set(session, "retention.maxPerThread", "1");
    await session.call("prune");
    fs.rmSync(join(await session.storePath(), "checkpoints.db"), { force: true });
    await assertSound(session);

    const left = await session.call("list");
    assert.deepEqual(
      left.map(({ parent }) => parent),
      [...left.slice(1).map(({ id }) => id), null],
    );
    for (const count of [10, 40, 70]) {
      const { bytes } = await session.call("read", {
        side: { kind: "checkpoint", ref: `v${count}` },
        path: "a",
      });
      assert.equal(Buffer.from(bytes).toString(), version(count));
    }
    assert.ok((await session.call("stats")).deduplication.storedBytes < before);
    assert.deepEqual(
      (await session.call("show", { ref: "last" })).changes.map(({ path }) => path),
      ["a"],
    );
    const { changes } = await session.call("compare", {
      from: { kind: "parent", ref: "last" },
      to: { kind: "checkpoint", ref: "last" },
    });
    assert.deepEqual(
      changes.map(({ path }) => path),
      ["a", "b"],
    );
    await assert.rejects(session.call("revert", { what: { kind: "checkpoint", ref: "last" } }), {
      code: "CONTENT_REMOVED",
    });
    const blamed = await session.call("blame", { path: "a" });
    assert.deepEqual([blamed[700]!.checkpoint, blamed[700]!.actor.kind], [null, "unknown"]);
    await assertSound(session);
  });

  it("frees the space of deleted checkpoints with almost no room to spare, or stops cleanly", async () => {
    const session = open({ keep: noise(100 * KB, "keep"), big: noise(3000 * KB, "big") });
    await session.save("held it");
    session.remove("big");
    await session.save("without");
    await session.call("delete", { ref: "held it" });
    const withRoom = (room: number) =>
      session.connect({
        fs: intercept(nodeFileSystem, ({ name, path }, proceed) => {
          const result = proceed();
          if (name === "write" && path.endsWith(".pack") && (room -= result as number) < 0)
            throw systemError("ENOSPC", path);
          return result;
        }).fs,
      });
    await assert.rejects(withRoom(10 * KB).call("prune", {}), { code: "DISK_FULL" });
    assert.deepEqual(
      (await session.call("overview")).warnings.map(({ code }) => code),
      ["CLEAN_UP_FAILED"],
    );
    await assertSound(session);
    assert.ok((await withRoom(120 * KB).call("prune", {})).freedBytes > 2900 * KB);
    assert.deepEqual((await session.call("overview")).warnings, []);
    await assertSound(session);
  });

  it("keeps what a save comes to rest on while it runs", async () => {
    const session = open({ a: noise(50 * KB, "back again") });
    await session.save("old");
    await save(session, "user", "new", { a: "new" });
    await session.call("delete", { ref: "old" });
    const { store } = session.client.openEngine!;
    const transact = store.transact.bind(store);
    store.transact = async (activity, work, options) => {
      session.write({ a: noise(50 * KB, "back again") });
      if (options?.retiring) await session.connect().call("save", { label: "meanwhile" });
      return transact(activity, work, options);
    };
    await session.call("prune");
    assert.deepEqual(await labels(session), ["new", "meanwhile"]);
    await assertSound(session);
  });

  it("lets a reader go on when its pack is dropped under it, and calls nothing damage", async () => {
    const session = open({ kept: noise(50 * KB, "kept"), a: noise(50 * KB, "old") });
    await session.save("old");
    await save(session, "user", "new", { a: "new" });
    const reader = session.connect();
    const { changes } = await reader.call("show", { ref: "old" });
    const [old, kept] = changes.map(({ hash }) => hash!);
    const engine = reader.openEngine!;
    await engine.run(async () => {
      await session.call("delete", { ref: "old" });
      await session.call("prune");
      assert.deepEqual(engine.store.objects.get(kept!), noise(50 * KB, "kept"));
      assert.throws(() => engine.store.objects.get(old!), { code: "CONTENT_REMOVED" });
    });
    await assertSound(session);
  });

  it("refuses bad limits, and takes overrides as people type them", async () => {
    const session = open({ a: "0" });
    for (const [key, value] of [
      ["retention.maxAge", "soon"],
      ["retention.maxSize", "-1"],
      ["retention.overrides", '[{"type": "user"}]'],
      ["retention.overrides", "[{"],
      ["retention.overrides", '[{"maxAge": 5}]'],
    ])
      await assert.rejects(set(session, key!, value!), { code: "INVALID_INPUT" });
    const config = await set(
      session,
      "retention.overrides",
      '[{"thread": "try/*", "maxAge": "2d", "maxPerThread": "off",} /* tries */]',
    );
    assert.deepEqual(config["retention.overrides"], [{ thread: "try/*", maxAge: 2 * DAY, maxPerThread: 0 }]);
  });

  it("lists every store, and removes only one whose folder has gone, even at the second try", async () => {
    const session = open({ a: "0" });
    await session.save();
    const other = join(session.root, "other");
    fs.mkdirSync(other);
    await session.connect({ folder: other }).call("save", {});
    await assert.rejects(session.call("removeStore", { folder: other }), { code: "FOLDER_REFUSED" });
    fs.rmdirSync(other);
    assert.deepEqual(
      (await session.call("stores")).filter(({ isOrphan }) => isOrphan).map(({ folder }) => folder),
      [other],
    );
    const failing = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      if (name === "unlink" && path.endsWith(".pack")) throw systemError("EIO", path);
      return proceed();
    });
    await assert.rejects(session.connect({ fs: failing.fs }).call("removeStore", { folder: other }), {
      code: "IO_ERROR",
    });
    const { store } = await session.call("removeStore", { folder: other });
    assert.deepEqual(
      [fs.existsSync(store), (await session.call("stores")).map(({ folder }) => folder)],
      [false, [session.folder]],
    );
  });
});
