// A clean-up deletes, so whatever else happens meanwhile must not make it take what is needed.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { Survey } from "../../src/engine/upkeep/survey";
import { Activity } from "../../src/model/activity";
import { hashOf } from "../../src/store/encoding/hashing";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { Store } from "../../src/store/store";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { lines } from "../travel/agents";

const KB = 1024;

async function assertSound(session: Session) {
  await session.restart();
  assert.deepEqual((await session.call("overview")).warnings, []);
  assert.deepEqual((await session.call("verify")).problems, []);
}

/** Leaves enough that nothing needs for the next prune to rewrite the pack. */
async function leaveWaste(session: Session, name = "waste") {
  session.write({ waste: noise(100 * KB, name) });
  const { id } = await session.save();
  session.remove("waste");
  await session.save();
  await session.call("delete", { ref: id });
}

/** Runs `work` once, when the session's own engine is about to take the lock to retire a pack. */
function beforeCompaction(session: Session, work: () => Promise<unknown>) {
  const { store } = session.client.openEngine!;
  const transact = store.transact.bind(store);
  store.transact = async (activity, inside, options) => {
    if (options?.retiring) {
      store.transact = transact;
      await work();
    }
    return transact(activity, inside, options);
  };
}

describe("a clean-up", () => {
  const open = useEngine();

  it("keeps a save whose blocks took the place of an abandoned one's", async () => {
    const session = open({ a: "a" });
    await leaveWaste(session);
    const engine = session.client.openEngine!;
    const activity = new Activity();
    const survey = await engine.store.transact(activity, ({ objects }) => {
      objects.put(noise(300 * KB, "abandoned"));
      objects.flush();
      return Survey.take(engine, activity);
    });
    session.write({ a: noise(200 * KB, "saved") });
    await session.save();
    await survey.mark(survey.entries);
    assert.equal(await survey.compact(({ waste }) => waste > 0), 0);
    assert.equal(engine.store.history.droppedPacks, 1);
    await assertSound(session);
  });

  it("takes nothing that it could not read just then", async () => {
    const session = open({ alone: noise(130 * KB, "alone"), large: Buffer.alloc(PIECE_SIZE + 1, "large") });
    await leaveWaste(session);
    const [store, copy] = [await session.storePath(), join(session.root, "copy")];
    await session.client.close();
    fs.cpSync(store, copy, { recursive: true });
    const outcomes = new Set<string>();
    for (let first = 0, reads = Infinity; first < reads; first++) {
      fs.rmSync(store, { recursive: true });
      fs.cpSync(copy, store, { recursive: true });
      reads = 0;
      // A read that fails is tried again at once, so it takes two failures to hide a block.
      const flaky = intercept(nodeFileSystem, ({ name, path }, proceed) => {
        if (name === "read" && path.endsWith("1.pack") && [0, 1].includes(reads++ - first))
          throw systemError("EIO", path);
        return proceed();
      });
      const client = session.connect({ fs: flaky.fs });
      const { warnings } = await client.call("prune", {});
      outcomes.add(warnings[0]?.code ?? "done");
      await client.close();
      await session.restart();
      assert.deepEqual((await session.call("verify")).problems, [], `after read ${first} failed`);
      await session.client.close();
    }
    assert.deepEqual([...outcomes].sort(), ["STORE_DAMAGED", "done"]);
  });

  it("keeps the pieces of a forgotten file that is included again while it runs", async () => {
    const large = Buffer.alloc(PIECE_SIZE + 1, "large");
    const session = open({ large });
    await session.save();
    await session.call("forget", { what: { kind: "path", path: "large" } });
    await leaveWaste(session);
    beforeCompaction(session, async () => {
      const other = session.connect();
      await other.call("include", { paths: ["large"] });
      await other.call("save", {});
    });
    await session.call("prune");
    await assertSound(session);
    const { bytes } = await session.call("read", {
      side: { kind: "checkpoint", ref: "latest" },
      path: "large",
    });
    assert.ok(large.equals(bytes));
  });

  it("calls nothing damage when another one has dropped what it took for needed", async () => {
    const session = open({ a: lines(200), ballast: noise(100 * KB, "ballast") });
    await session.save("base");
    await leaveWaste(session);
    await session.call("prune");
    // The delta goes into another pack than its base.
    const { store } = session.client.openEngine!;
    await store.transact(new Activity(), ({ commit }) => commit([]), { retiring: { pack: 0, sealed: 2 } });
    session.write({ a: lines(201) });
    await session.save("delta");
    session.write({ a: "unlike" });
    await session.save();
    await leaveWaste(session, "more");
    beforeCompaction(session, async () => {
      const other = session.connect();
      for (const { id } of (await other.call("list", {})).slice(1)) await other.call("delete", { ref: id });
      const survey = await Survey.take(other.openEngine!, new Activity());
      const packs = survey.packs();
      survey.packs = () => packs.filter(({ number }) => number === 2);
      await survey.mark(survey.entries);
      await survey.compact(() => true);
    });
    assert.deepEqual((await session.call("prune")).warnings, []);
    await assertSound(session);
  });

  it("tells a reader in its own process that content was removed, and not that it is damaged", async () => {
    const session = open({ a: "a" });
    await leaveWaste(session);
    const engine = session.client.openEngine!;
    const { store } = engine;
    await engine.run(async () => {
      await session.call("prune");
      const read = () => store.objects.get(hashOf(noise(100 * KB, "waste")));
      await store.transact(new Activity(), () => assert.throws(read, { code: "CONTENT_REMOVED" }), {
        retiring: { pack: 2, sealed: 2 },
      });
    });
    await assertSound(session);
  });

  it("lets a reader find what moved while it was listing the packs", async () => {
    const session = open({ a: "kept" });
    await leaveWaste(session);
    const store = await session.storePath();
    const [before, after] = [join(session.root, "before"), join(session.root, "after")];
    fs.cpSync(store, before, { recursive: true });
    await session.call("prune");
    await session.client.close();
    fs.renameSync(store, after);
    fs.renameSync(before, store);
    const racing = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      const result = proceed();
      if (name === "readdir" && path.endsWith("packs") && fs.existsSync(after)) {
        fs.renameSync(store, before);
        fs.renameSync(after, store);
      }
      return result;
    });
    const reader = new Store({ fs: racing.fs, path: store, exists: true, onNotice: assert.fail });
    reader.refresh();
    assert.equal(reader.quietObjects.get(hashOf("kept")).toString(), "kept");
    reader.packs.rest();
  });

  it("keeps the base of a merge after the thread between the two has been deleted", async () => {
    const session = open({ a: "before", b: "0" });
    await session.save();
    session.write({ a: "at the fork" });
    await session.call("save", { type: "step", label: "base" });
    await session.call("fork", { name: "between", from: "base" });
    await session.call("fork", { name: "last" });
    session.write({ b: "1" });
    await session.call("switchThread", { name: "main" });
    await session.call("deleteThread", { name: "between" });
    session.write({ a: "before" });
    await session.save();
    await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await session.call("prune");
    await session.call("merge", { name: "last" });
    assert.deepEqual([session.read("a"), session.read("b")], ["before", "1"]);
  });

  it("counts the age of a side folder's first checkpoint from its arrival", async () => {
    const session = open({ a: "0" });
    const { id } = await session.save();
    const [into, forkedAt] = [join(session.root, "side"), new Date().toISOString()];
    await session.call("fork", { name: "side", from: id, into });
    const side = session.connect({ folder: into });
    await side.call("list", {});
    const catalog = await side.openEngine!.catalog.current(new Activity());
    assert.ok(catalog.byId(id)!.arrival!.at >= forkedAt);
  });

  it("leaves the start of a phase where it was, in a rebuilt catalog too", async () => {
    const session = open({ a: "0" });
    await session.save();
    const { checkpoint } = await session.call("setPhase", { phase: "Testing" });
    await session.call("decide", { text: "Only the checkpoint that goes has this state" });
    session.write({ waste: noise(100 * KB, "waste") });
    const { id } = await session.save();
    session.remove("waste");
    await session.call("decide", { text: "Another" });
    await session.save();
    await session.call("delete", { ref: id });
    await session.call("prune");
    await session.call("verify", { repair: true });
    assert.equal((await session.call("requestGate", { text: "Done?" })).since, checkpoint.id);
  });

  it("starts a phase that was entered twice at the second time, though all between was compacted away", async () => {
    const session = open({ a: "0" });
    await session.call("setPhase", { phase: "Testing" });
    const between = [(await session.call("setPhase", { phase: "Planning" })).checkpoint.id];
    for (let count = 0; count < 60; count++) between.push((await session.save(`${count}`.repeat(60))).id);
    const { checkpoint } = await session.call("setPhase", { phase: "Testing" });
    for (const ref of between) await session.call("delete", { ref });
    for (let count = 0; count < 2; count++) await session.call("prune");
    assert.ok(session.client.openEngine!.store.history.replacedAt > 0);
    assert.equal((await session.call("requestGate", { text: "Done?" })).since, checkpoint.id);
  });
});
