import assert from "node:assert/strict";
import * as fs from "node:fs";
import initSqlJs from "sql.js";
import { useEngine } from "../support/engine";

describe("the history", () => {
  const open = useEngine();

  async function history() {
    const session = open({ "a.txt": "0" });
    const first = await session.save("First");
    const planning = (await session.call("setPhase", { phase: "Planning" })).checkpoint;
    session.write({ "src/Ünï.ts": "1" });
    const context = { agent: { name: "claude", session: "s1", prompt: "Add 100% of it's tests" } };
    const step = (await session.call("save", { type: "step", context })).checkpoint;
    const testing = (await session.call("setPhase", { phase: "Testing" })).checkpoint;
    const ids = async (filter = {}) => (await session.call("list", filter)).map(({ id }) => id);
    const idOf = async (ref) => (await session.call("show", { ref })).id;
    return { session, first, planning, step, testing, ids, idOf };
  }

  it("is filtered and paged, newest first", async () => {
    const { first, planning, step, testing, ids } = await history();
    assert.deepEqual(await ids(), [testing.id, step.id, planning.id, first.id]);
    assert.deepEqual(await ids({ limit: 2, before: testing.id }), [step.id, planning.id]);
    assert.deepEqual(await ids({ types: ["user", "step"] }), [step.id, first.id]);
    assert.deepEqual(await ids({ phase: "planning" }), [step.id, planning.id]);
    assert.deepEqual(await ids({ session: "s1" }), [testing.id, step.id]);
    assert.deepEqual(await ids({ path: "src" }), [step.id]);
    assert.deepEqual(await ids({ path: "sr" }), []);
    assert.deepEqual(await ids({ search: "üNÏ" }), [step.id]);
    assert.deepEqual(await ids({ search: "% of it's" }), [testing.id, step.id]);
    assert.deepEqual(await ids({ search: "F_rst" }), []);
    await assert.rejects(ids({ thread: "other" }), { code: "UNKNOWN_REF" });
  });

  it("finds a checkpoint by each kind of REF", async () => {
    const { first, planning, step, testing, idOf } = await history();
    const refs = [
      first.id,
      first.shortId,
      first.id.slice(4, 14),
      "First",
      "latest",
      "main",
      "latest~2",
      "phase:planning",
      `${step.shortId}~1`,
    ];
    const found = [];
    for (const ref of refs) found.push(await idOf(ref));
    assert.deepEqual(
      found,
      [first, first, first, first, testing, testing, planning, step, planning].map(({ id }) => id),
    );
  });

  it("refuses an unknown or ambiguous REF", async () => {
    const { session, idOf } = await history();
    for (const ref of ["nope", "latest~4", "phase:Review", "chk_", "' OR 1=1 --"])
      await assert.rejects(idOf(ref), { code: "UNKNOWN_REF" });
    await session.save("First");
    await assert.rejects(idOf("First"), { code: "AMBIGUOUS_REF", message: /chk_\w+, chk_\w+\.$/ });
  });

  it("keeps labels, pins and deletions across a restart", async () => {
    const { session, first, planning, step, testing, ids, idOf } = await history();
    await session.call("label", { ref: "First", label: "Renamed" });
    await session.call("pin", { ref: "Renamed", pinned: true });
    await assert.rejects(session.call("delete", { ref: first.id }), { code: "CHECKPOINT_IN_USE" });
    await session.call("delete", { ref: step.id });
    await session.restart();
    assert.deepEqual(await ids(), [testing.id, planning.id, first.id]);
    assert.equal((await session.call("show", { ref: "Renamed" })).pinned, true);
    assert.equal(await idOf("latest~1"), planning.id);
    await assert.rejects(idOf(step.id), { message: /was deleted/ });
    assert.deepEqual((await session.call("show", { ref: testing.id })).changes, []);
  });

  it("carries on from the one before when the newest is deleted, in the same phase", async () => {
    const { session, step, idOf } = await history();
    await session.call("delete", { ref: "latest" });
    assert.equal(await idOf("latest"), step.id);
    const next = await session.save();
    assert.deepEqual([next.parent, next.workflow.phase], [step.id, "Testing"]);
  });

  it("is an ordinary SQLite file, with a row for each change and not for each file", async () => {
    const { session, ids } = await history();
    await ids();
    await session.restart();
    const database = new (await initSqlJs()).Database(
      fs.readFileSync(`${await session.storePath()}/checkpoints.db`),
    );
    const values = (sql) => database.exec(sql)[0].values.flat();
    assert.deepEqual(values("PRAGMA integrity_check"), ["ok"]);
    assert.deepEqual(values("SELECT phase FROM checkpoints ORDER BY number"), [
      null,
      "Planning",
      "Planning",
      "Testing",
    ]);
    assert.deepEqual(values("SELECT path FROM changes ORDER BY checkpoint"), ["a.txt", "src/Ünï.ts"]);
  });

  it("is whole when every file that can be rebuilt is lost or garbled", async () => {
    const { session, ids } = await history();
    for (let n = 0; n < 70; n++) {
      session.write({ "a.txt": `version ${n}` });
      await session.save();
    }
    const expected = await ids();
    const store = await session.storePath();
    const files = ["checkpoints.db", "ledger", "stat-cache", "packs/00000001.index"].map(
      (name) => `${store}/${name}`,
    );
    const garble = (path) =>
      fs.writeFileSync(
        path,
        fs.readFileSync(path).map((byte, at) => (at % 97 === 96 ? ~byte : byte)),
      );
    for (const harm of [garble, fs.unlinkSync]) {
      await session.client.close();
      files.forEach((path) => harm(path));
      assert.deepEqual(await ids(), expected);
      assert.deepEqual((await session.call("status")).changes, []);
    }
    await session.call("restore", { ref: "First" });
    assert.equal(session.read("a.txt"), "0");
  });
});
