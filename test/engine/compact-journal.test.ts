import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { compactJournal } from "../../src/engine/upkeep/compact-journal";
import { Activity } from "../../src/model/activity";
import { JOURNAL_START } from "../../src/store/journal/records";
import { useClock } from "../support/clock";
import { useEngine, type Session } from "../support/engine";
import { assertNoTrace, everyByteUnder, openStore } from "../support/store-bytes";
import { flip } from "../support/store-damage";

describe("compacting the journal", () => {
  const open = useEngine();
  const clock = useClock();
  let count = 0;

  async function work(session: Session, steps: number) {
    const ids: string[] = [];
    while (ids.length < steps) {
      session.write({ [`src/${count % 3}`]: `version ${count++}` });
      ids.push((await session.call("save", { type: "step" })).checkpoint.id);
    }
    return ids;
  }

  async function start(steps = 60) {
    const session = open({ a: "a" });
    await session.call("save", { type: "auto" });
    await session.call("setConfig", { key: "retention.maxPerThread", value: "5" });
    const ids = await work(session, steps);
    const store = await session.storePath();
    const sizes = async () => {
      await session.call("list");
      await session.restart();
      const sizeOf = (name: string) => fs.statSync(join(store, name)).size;
      return { journal: sizeOf("journal"), catalog: sizeOf("checkpoints.db") };
    };
    const rows = async () => {
      await session.call("list");
      return (await session.client.openEngine!.catalog.current(new Activity())).count();
    };
    return { session, ids, store, journal: join(store, "journal"), sizes, rows };
  }

  it("leaves only its id of each pruned checkpoint, in the journal and in the catalog", async () => {
    const { session, ids, sizes } = await start(100);
    const full = await sizes();
    await session.call("prune");
    const once = await sizes();
    assert.ok(
      once.journal < full.journal / 4 && once.catalog < full.catalog * 0.6,
      JSON.stringify([full, once]),
    );
    await work(session, 100);
    await session.call("prune");
    const twice = await sizes();
    assert.ok(twice.journal - once.journal < 100 * 60, "a second round adds 60 bytes for each");
    assert.ok(twice.catalog - once.catalog <= 3 * 4096);
    await assert.rejects(session.call("show", { ref: ids[10]! }), /was deleted/);
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("waits in the background until it would halve the journal", async () => {
    const { session, journal } = await start(100);
    await session.call("setConfig", { key: "retention.maxPerThread", value: "70" });
    const engine = session.client.openEngine!;
    const isReplacedBy = async (work: () => Promise<unknown>) => {
      const before = fs.readFileSync(journal);
      await work();
      return !fs.readFileSync(journal).subarray(0, before.length).equals(before);
    };
    const inBackground = () => {
      clock.move(0.3);
      return session.call("prune", { ifDue: true });
    };
    await session.call("prune");
    assert.equal(await isReplacedBy(inBackground), false);
    // No checkpoint is removed, so only the journal has grown.
    const ref = engine.store.history.head!.id;
    const relabel = (times: number) =>
      engine.store.transact(new Activity(), ({ commit }) =>
        commit(Array.from({ length: times }, () => ({ kind: "label", id: ref, label: "x".repeat(100) }))),
      );
    await relabel(200);
    assert.equal(await isReplacedBy(inBackground), false);
    await relabel(600);
    assert.equal(await isReplacedBy(inBackground), true);
  });

  it("lets another process, which has read the old journal, go on saving", async () => {
    const { session, store } = await start();
    const other = session.connect();
    await other.call("list", {});
    await session.call("prune");
    session.write({ a: "later" });
    const { checkpoint } = await other.call("save", {});
    await other.close();
    assert.equal((await session.call("list"))[0]!.id, checkpoint.id);
    assert.deepEqual((await session.call("verify")).problems, []);
    assert.deepEqual(
      fs.readdirSync(store).filter((name) => name.includes("until")),
      [],
    );
  });

  it("stops a reader that is part of the way through the old journal", async () => {
    const { store: path } = await start(1);
    const { journal, history } = openStore(path);
    const records = (label: string) =>
      Array.from({ length: 30 }, (_, index) => ({
        seq: index + 1,
        packs: {},
        events: [{ kind: "label" as const, id: history.head!.id, label: label.repeat(100_000) }],
      }));
    journal.replace(records("a"));
    const reader = journal.after(JOURNAL_START);
    reader.next();
    journal.replace(records("b"));
    assert.doesNotMatch(JSON.stringify([...reader]), /bbbbbbbbbbbbbbbbbbbbbbbb/);
  });

  it("refuses while a record is lost, even if the ledger does not know it", async () => {
    const { session, ids, journal } = await start();
    await session.call("list");
    await session.restart();
    flip(journal, ids[2]!);
    const damaged = fs.readFileSync(journal);
    await assert.rejects(session.call("prune"), { code: "STORE_DAMAGED" });
    assert.ok(fs.readFileSync(journal).subarray(0, damaged.length).equals(damaged));
    await session.call("verify", { repair: true });
    await session.call("prune");
    assert.ok(fs.statSync(journal).size < damaged.length / 2);
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("does not trust a catalog that was made while a record could not be read", async () => {
    const { session, ids, store, journal } = await start(3);
    await session.client.close();
    fs.rmSync(join(store, "checkpoints.db"), { force: true });
    const whole = fs.readFileSync(journal);
    flip(journal, ids[0]!);
    await session.restart();
    await session.call("list");
    await session.restart();
    fs.writeFileSync(journal, whole);
    fs.rmSync(join(store, "ledger"), { force: true });
    assert.equal((await session.call("list")).length, 3);
    await compactJournal(session.client.openEngine!, Infinity, new Activity());
    assert.equal((await session.call("list")).length, 4);
  });

  for (const kind of ["repair", "thread", "gate", "summary", "recover", "fold"])
    it(`loses nothing with its first ${kind} record, after a repair`, async () => {
      const { session, ids, store, journal } = await start(40);
      await session.call("requestGate", { text: "Go on?" });
      await session.call("prune");
      const observe = async () => [
        await session.call("list"),
        await session.call("gate"),
        await session.call("show", { ref: ids[10]! }).catch(({ message }) => message),
      ];
      const before = await observe();
      await session.restart();
      flip(journal, `"kind":"${kind}"`);
      fs.rmSync(join(store, "ledger"), { force: true });
      assert.match((await session.call("verify")).problems[0]!.message, /lost 1 record/);
      await session.call("verify", { repair: true });
      assert.deepEqual(await observe(), before);
      assert.deepEqual((await session.call("verify")).problems, []);
    });

  it("keeps for 90 days the tombstones that another store may send a merge of", async () => {
    const { session, rows } = await start(40);
    const file = join(session.root, "all.checkpoint");
    await session.call("exportBundle", { file });
    await work(session, 70);
    await session.call("prune");
    const shared = await rows();
    assert.ok(shared > 41 && shared < 50, `${shared} rows`);
    clock.move(91);
    await session.call("prune");
    assert.ok((await rows()) < 12);
    const { added } = await session.call("importBundle", { file });
    assert.ok(added.length >= 39, "what was removed comes back");
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("keeps a side folder's thread one line at home, however long ago it was last merged", async () => {
    const { session } = await start(0);
    const into = join(session.root, "side");
    await session.call("fork", { name: "side", into });
    const side = session.connect({ folder: into });
    const steps = async (many: number) => {
      for (let step = 0; step < many; step++) {
        fs.writeFileSync(join(into, "a"), `version ${count++}`);
        await side.call("save", { type: "step" });
      }
    };
    await steps(2);
    await session.call("merge", { name: "side" });
    await steps(40);
    clock.move(100);
    await side.call("setConfig", { key: "retention.maxPerThread", value: "2" });
    await side.call("prune", {});
    await session.call("merge", { name: "side" });
    const line = await session.call("list", { thread: "side" });
    assert.ok(line.length > 2);
    assert.deepEqual(
      line.slice(0, -1).map(({ parent }) => parent),
      line.slice(1).map(({ id }) => id),
    );
  });

  it("lets forget find a file whose versions are all in folded checkpoints but one", async () => {
    const { session, store } = await start(0);
    const versions = Array.from({ length: 40 }, (_, index) => `SECRET ${index} of forty`);
    for (const [index, key] of versions.entries()) {
      session.write({ key });
      await session.call("save", { type: index === 5 ? "user" : "step" });
    }
    session.remove("key");
    session.write({ moved: versions.at(-1)! });
    await session.call("save", { type: "step" });
    session.remove("moved");
    await work(session, 10);
    await session.call("prune");
    assert.ok(openStore(store).history.replacedAt > 0);
    await session.call("forget", { what: { kind: "path", path: "moved" } });
    await session.restart();
    assertNoTrace(store, versions);
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  for (const holder of ["a later session state", "the ledger"])
    it(`lets forget find an agent session that only ${holder} still holds`, async () => {
      const { session, store } = await start(0);
      const [first] = await session.call("list");
      const transcript = join(session.root, "transcript");
      fs.writeFileSync(transcript, "It is 123456");
      const send = (id: string, what) =>
        session.call("agentEvent", { agent: "claude", session: id, transcript, what });
      await send("early", { kind: "prompt", prompt: "The pin is 123456" });
      await send("early", { kind: "turn-end" });
      if (holder === "the ledger") await session.call("restore", { ref: first!.id });
      await session.call("save", { type: "step", context: { agent: { session: "late", prompt: "Go on" } } });
      await work(session, 40);
      for (const { id } of (await session.call("list")).slice(1)) await session.call("delete", { ref: id });
      await session.call("prune");
      assert.ok(openStore(store).history.replacedAt > 0);
      assert.ok(everyByteUnder(store).includes("123456"));
      await session.call("forget", { what: { kind: "session", session: "ear" } });
      await session.restart();
      assertNoTrace(store, [JSON.stringify("The pin is 123456"), "It is 123456"]);
    });
});
