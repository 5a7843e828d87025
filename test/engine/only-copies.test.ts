// The clean-up counts versions: none goes within the age limit while something that matters less could go instead.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { useClock } from "../support/clock";
import { summarize, useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { damageObject } from "../support/store-bytes";

const KB = 1024;

describe("the only copy of a version", () => {
  const open = useEngine();
  const clock = useClock();
  const set = (session: Session, key: string, value: string) => session.call("setConfig", { key, value });
  const step = async (session: Session, files = {}, type: "step" | "user" = "step") => {
    session.write(files);
    return (await session.call("save", { type })).checkpoint.id;
  };
  const work = async (session: Session, days: number) => {
    for (let day = 0; day < days; day++) {
      clock.move(1);
      await step(session, { diary: String(Date.now()) });
    }
  };
  const deleted = async (session: Session) => (await session.call("deletedFiles")).map(({ path }) => path);
  const history = async (session: Session, path: string) =>
    (await session.call("fileHistory", { path })).map(({ checkpoint, change }) => [
      change.kind,
      checkpoint.id,
    ]);
  const codes = async (session: Session) => (await session.call("overview")).warnings.map(({ code }) => code);
  const assertSound = async (session: Session) => {
    await session.restart();
    assert.deepEqual((await session.call("verify")).problems, []);
  };

  it("lives for the whole age limit from its deletion, however long the folder lay idle", async () => {
    const session = open();
    const first = await step(session, { notes: "only" });
    clock.move(31);
    session.remove("notes");
    await step(session);
    await work(session, 29);
    assert.deepEqual((await session.call("prune")).removed, []);
    assert.deepEqual(await deleted(session), ["notes"]);
    await work(session, 1);
    assert.deepEqual((await session.call("prune")).removed, [first]);
    assert.deepEqual([await deleted(session), await history(session, "notes")], [[], []]);
  });

  for (const days of [40, -40]) {
    it(`outlives a save with the clock ${days} days out`, async () => {
      const session = open();
      for (const a of ["1", "2", "3"]) await step(session, { a });
      await session.call("restore", { ref: "latest~2" });
      for (const move of [days, -days]) {
        clock.move(move);
        await step(session, { a: String(move) });
        assert.deepEqual((await session.call("prune")).removed, []);
      }
    });
  }

  it("outlives data that is ignored now, whether that is few files or many", async () => {
    const session = open();
    await set(session, "retention.maxSize", "4MB");
    const many = Array.from({ length: 40 }, (_, index) => [`data/${index}`, noise(50 * KB, String(index))]);
    const first = await step(session, { ...Object.fromEntries(many), "data/all": noise(2000 * KB, "all") });
    for (let count = 0; count < 20; count++) await step(session, { source: String(count) });
    await step(session, { ".checkpointignore": "data/\n" });
    const { removed, sizeBytes } = await session.call("prune");
    assert.deepEqual(removed, []);
    assert.ok(sizeBytes < 400 * KB, `${sizeBytes} bytes are left`);
    await assertSound(session);
    assert.ok(summarize((await session.call("show", { ref: first })).skipped).includes("pruned data/all"));
    await session.call("restore", { ref: "latest~10" });
    assert.equal(session.read("source"), "10");
  });

  it("outlives old versions of a large file, whose checkpoints stay and say what they lack", async () => {
    const session = open();
    await set(session, "retention.maxSize", "8MB");
    const large = (count: number) => noise(1200 * KB, String(count));
    const ids: string[] = [];
    for (let count = 0; count < 10; count++) {
      if (count === 2) session.remove("small");
      ids.push(await step(session, { large: large(count), ...(count === 1 && { small: "fourteen bytes" }) }));
    }
    const plan = await session.call("prune", { dryRun: true });
    const done = await session.call("prune");
    const versions = [{ path: "large", count: 5, bytes: 5 * 1200 * KB }];
    assert.deepEqual([plan.versions, done.versions, done.removed], [versions, versions, []]);
    assert.ok(done.sizeBytes < 0.8 * 8 * KB * KB);
    await assertSound(session);
    assert.deepEqual(
      (await session.call("fileHistory", { path: "large" })).map(({ checkpoint, gone }) => [
        checkpoint.id,
        gone,
      ]),
      ids.map((id, index) => [id, index < 5 ? "pruned" : undefined]).reverse(),
    );

    const side = { kind: "checkpoint", ref: ids[1]! } as const;
    await assert.rejects(session.call("read", { side, path: "large" }), /no longer holds large/);
    const { skipped, warnings } = await session.call("restore", { ref: ids[1]! });
    assert.deepEqual([session.read("small"), summarize(skipped)], ["fourteen bytes", ["pruned large"]]);
    assert.match(warnings.map(({ message }) => message).join(), /large.*removed to make room/);

    await step(session, { large: large(1) });
    assert.deepEqual((await session.call("show", { ref: ids[1]! })).skipped, []);
    await session.call("prune");
    await assertSound(session);
  });

  it("outlives other checkpoints under a count, when its file was deleted", async () => {
    const session = open();
    await step(session, { a: "1" });
    await step(session, { small: "only" });
    session.remove("small");
    for (const a of ["2", "3", "4"]) await step(session, { a });
    await set(session, "retention.maxPerThread", "2");
    assert.equal((await session.call("prune")).removed.length, 3);
    assert.deepEqual(await deleted(session), ["small"]);
  });

  it("is found after the checkpoints that added and deleted it have gone", async () => {
    const session = open();
    await set(session, "retention.maxAge", "2d");
    await step(session, { notes: "only", temporary: "" });
    session.remove("temporary");
    const saved = await step(session, { a: "1" }, "user");
    session.remove("notes");
    await work(session, 6);
    assert.ok((await session.call("prune")).removed.length >= 2);
    const next = (await session.call("list")).at(-2)!.id;
    assert.deepEqual(await history(session, "notes"), [
      ["deleted", next],
      ["added", saved],
    ]);
    assert.deepEqual(
      (await session.call("deletedFiles")).map(({ path, checkpoint }) => [path, checkpoint]),
      [["notes", next]],
    );
    await session.call("restore", { ref: `${next}~1`, paths: ["notes"] });
    assert.equal(session.read("notes"), "only");
  });

  it("is found when it came or went while it was ignored", async () => {
    const session = open({ ".checkpointignore": "late\n", late: "1", "early/file": "1" });
    await step(session);
    const swapped = await step(session, { ".checkpointignore": "" });
    await step(session, { ".checkpointignore": "early\n" });
    session.remove("early");
    await step(session, { a: "1" });
    assert.deepEqual(await history(session, "late"), [["added", swapped]]);
    assert.deepEqual(await deleted(session), ["early/file"]);
  });

  it("is found when the checkpoint before it was damaged, so that no change was recorded", async () => {
    const session = open();
    await step(session, { a: "1" });
    await step(session, { a: "2" });
    const store = await session.storePath();
    const trees = [...fs.readFileSync(join(store, "journal"), "utf8").matchAll(/"tree":"(\w+)"/g)];
    damageObject(store, trees.at(-1)![1]!);
    await session.restart();
    const unlisted = await step(session, { a: "3" });
    assert.match(session.notices.join(), /changes cannot be listed/);
    await step(session, { a: "4" });
    assert.equal((await history(session, "a"))[1]![1], unlisted);
  });

  const lowered = {
    "retention.maxSize": "750B",
    "retention.maxAge": "1min",
    "retention.maxPerThread": "1",
    "retention.overrides": '[{"maxPerThread": 1}]',
  };
  for (const [key, value] of Object.entries(lowered)) {
    it(`outlives a lowered ${key} until the user prunes`, async () => {
      const session = open();
      for (const a of ["1", "2", "3"]) await step(session, { a: noise(KB, a) });
      clock.move(1);
      await set(session, key, value);
      assert.deepEqual(await codes(session), ["LIMIT_LOWERED"]);
      assert.ok((await session.call("prune", { dryRun: true })).removed.length > 0);
      assert.deepEqual((await session.call("prune", { ifDue: true })).removed, []);
      assert.ok((await codes(session)).includes("LIMIT_LOWERED"));

      assert.ok((await session.call("prune")).removed.length > 0);
      assert.ok(!(await codes(session)).includes("LIMIT_LOWERED"));
      await step(session, { a: noise(KB, "4") });
      clock.move(1);
      assert.equal((await session.call("prune", { ifDue: true })).removed.length, 1);
    });
  }

  it("needs no second look at a limit that is raised again, or that removes nothing", async () => {
    const session = open();
    for (const a of ["1", "2", "3"]) await step(session, { a });
    for (const value of ["750B", "750MB"]) await set(session, "retention.maxSize", value);
    assert.deepEqual(await codes(session), []);
  });
});
