import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { isScrubDue } from "../../src/engine/verify/scrub-note";
import { useEngine, type Session } from "../support/engine";
import { flip } from "../support/store-damage";
import { packsOf, scrubRound, silentDisk, unreadableIn } from "./scrub-support";

const MINUTE = 60_000;

describe("the scrub", () => {
  const open = useEngine();
  const realNow = Date.now;
  afterEach(() => void (Date.now = realNow));
  const skipAhead = (ms: number) => {
    const { now } = Date;
    Date.now = () => now() + ms;
  };

  async function saved(files: Record<string, Buffer>) {
    const session = open(files);
    await session.restart(silentDisk);
    const { id } = await session.save("First");
    const store = await session.storePath();
    const [pack] = packsOf(store);
    const rot = (content: Buffer, at = 100) => flip(pack, content.subarray(at, at + 32));
    return { session, id, store, pack, rot };
  }
  const integrity = async (session: Session) =>
    (await session.call("doctor")).checks.find(({ name }) => name === "Integrity");
  async function assertSound(session: Session) {
    assert.deepEqual((await session.call("overview")).warnings, []);
    assert.equal((await integrity(session)).status, "ok");
    assert.deepEqual((await session.call("verify")).problems, []);
  }

  for (const [what, size, at] of [
    ["a file", 2000, 100],
    ["one piece of a large file", 3_000_000, 1_500_000],
  ] as const) {
    it(`mends ${what} in every checkpoint that shares it, and adds no checkpoint`, async () => {
      const data = randomBytes(size);
      const { session, id, store, pack, rot } = await saved({ data });
      rot(data, at);
      session.write({ other: "x" });
      await session.save();
      const before = fs.statSync(pack).size;
      assert.deepEqual((await scrubRound(session.client)).damaged, []);
      assert.deepEqual(unreadableIn(store, id, [["data", data]]), []);
      assert.ok(fs.statSync(pack).size - before < 1_100_000);
      assert.equal((await session.call("list")).length, 2);
      assert.equal((await scrubRound(session.client)).damaged, null, "mended damage is not met again");
      await assertSound(session);
    });
  }

  it("mends a flipped bit anywhere in a pack: trees, spare copies and lists too", async () => {
    const { session, store } = await saved({ "a.txt": randomBytes(90), "sub/b.txt": randomBytes(9) });
    fs.cpSync(store, `${store}-sound`, { recursive: true });
    for (let at = 0; at < fs.statSync(packsOf(`${store}-sound`)[0]).size; at += 97) {
      await session.restart(silentDisk);
      fs.rmSync(store, { recursive: true });
      fs.cpSync(`${store}-sound`, store, { recursive: true });
      flip(packsOf(store)[0], at);
      assert.deepEqual((await scrubRound(session.client)).damaged, [], `byte ${at}`);
      await assertSound(session);
    }
  });

  it("leaves a store that a clean-up can compact", async () => {
    const data = randomBytes(200_000);
    const { session, id, store, pack, rot } = await saved({ data });
    rot(data);
    await scrubRound(session.client);
    await session.call("prune");
    assert.deepEqual([fs.existsSync(pack), unreadableIn(store, id, [["data", data]])], [false, []]);
    await assertSound(session);
  });

  it("mends the newest checkpoint when its pack has gone", async () => {
    const { session, pack } = await saved({ data: randomBytes(2000) });
    fs.rmSync(pack);
    assert.deepEqual((await scrubRound(session.client)).damaged, []);
    await assertSound(session);
  });

  it("reads a bounded amount, the newest checkpoint first, and goes on where any process stopped", async () => {
    const [old, current] = [randomBytes(6_000_000), randomBytes(3_000_000)];
    const { session, rot } = await saved({ old });
    session.remove("old");
    session.write({ current });
    await session.save();
    rot(current, 2_500_000);
    const found = [];
    for (let step = 0; step < 3; step++) {
      let bytes = 0;
      const read = (...args: Parameters<typeof silentDisk.read>) => {
        const count = silentDisk.read(...args);
        bytes += count;
        return count;
      };
      const client = session.connect({ fs: { ...silentDisk, read } });
      found.push((await client.call("scrub", { maxBytes: 1_000_000 })).damaged);
      if (step < 2) assert.ok(bytes > 1_000_000 && bytes < 1_200_000, `it read ${bytes}`);
    }
    assert.deepEqual(found, [null, null, []]);
  });

  it("tells of what it cannot mend in status, saves, doctor and an agent's session, until the bytes are back", async () => {
    const data = randomBytes(2000);
    const { session, id, rot } = await saved({ data });
    session.remove("data");
    await session.save();
    rot(data);
    assert.deepEqual((await scrubRound(session.client)).damaged, [id]);
    const told = /Damage was found in 1 checkpoint\. Run `checkpoint verify --repair`/;
    for (const name of ["save", "status"] as const)
      assert.match((await session.call(name)).warnings[0].message, told);
    const start = {
      agent: "claude",
      session: "s",
      takesContext: true,
      what: { kind: "session-start", source: "new" },
    } as const;
    assert.match((await session.call("agentEvent", start)).context, told);
    assert.equal((await integrity(session)).status, "failed");
    session.write({ "found again": data });
    await scrubRound(session.client);
    await assertSound(session);
  });

  it("finds a lost journal record that the ledger hides, and leaves giving up on it to a repair", async () => {
    const { session, store } = await saved({ a: randomBytes(9) });
    await session.call("label", { ref: "First", label: "Renamed" });
    for (let count = 0; count < 32; count++)
      await session.call("pin", { ref: "latest", pinned: count % 2 === 0 });
    flip(`${store}/journal`, '"Renamed"');
    assert.deepEqual((await session.call("overview")).warnings, []);
    await scrubRound(session.client);
    assert.match((await session.call("overview")).warnings[0].message, /records cannot be read/);
    await session.call("verify", { repair: true });
    await assertSound(session);
  });

  it("is due after an hour, sooner within a round, and never with automatic work off", async () => {
    const { session } = await saved({ data: randomBytes(20_000) });
    const isDue = () => isScrubDue(session.client.openEngine.store);
    const dueAfter = (...minutes: number[]) => minutes.map((each) => (skipAhead(each * MINUTE), isDue()));
    assert.deepEqual(dueAfter(50, 11), [false, true]);
    await session.call("scrub", { maxBytes: 1 });
    assert.deepEqual(dueAfter(4, 2), [false, true]);
    await session.call("scrub");
    assert.deepEqual(dueAfter(110, 11), [false, true]);
    await session.call("setConfig", { key: "auto.enabled", value: "off" });
    assert.equal(isDue(), false);
  });

  it("is due at once when a save finds that something else wrote to a pack", async () => {
    const data = randomBytes(2000);
    const { session, store, rot } = await saved({ data });
    await session.restart();
    await session.save();
    assert.equal(isScrubDue(session.client.openEngine.store), false);
    fs.utimesSync(`${store}/journal`, new Date(), new Date(Date.now() - 1000));
    rot(data);
    await session.save();
    assert.deepEqual((await session.call("scrub", { ifDue: true })).damaged, []);
    skipAhead(10 * MINUTE);
    assert.equal(isScrubDue(session.client.openEngine.store), false);
  });

  it("shows its own failure in doctor, until a step works", async () => {
    const { session } = await saved({ data: randomBytes(2000) });
    const refuse: typeof silentDisk.open = (path, ...rest) => {
      if (path.endsWith(".pack")) throw Object.assign(new Error("too many files"), { code: "EMFILE" });
      return silentDisk.open(path, ...rest);
    };
    await assert.rejects(session.connect({ fs: { ...silentDisk, open: refuse } }).call("scrub", {}));
    assert.match((await integrity(session)).message, /^The last background scrub failed/);
    await session.call("scrub");
    await assertSound(session);
  });

  it("lets doctor find damage that nothing has read, after which a save does not share it", async () => {
    const data = randomBytes(2000);
    const { session, store, rot } = await saved({ data });
    rot(data);
    await session.save();
    assert.equal((await integrity(session)).status, "failed");
    assert.deepEqual(unreadableIn(store, (await session.save()).id, [["data", data]]), []);
  });

  it("does not let a whole new checkpoint hide that older ones lost their pack", async () => {
    const { session, id, pack } = await saved({ data: randomBytes(2000) });
    fs.rmSync(pack);
    session.write({ data: "other" });
    await session.save();
    assert.equal((await integrity(session)).status, "failed");
    assert.deepEqual((await session.call("scrub", { ifDue: true })).damaged, [id]);
  });

  it("does not take an engine's memory of a file for its stored copy, before a restore overwrites it", async () => {
    const first = randomBytes(2000);
    const second = Buffer.concat([first, Buffer.from("more")]);
    const { session, id, store, rot } = await saved({ other: randomBytes(9) });
    for (const data of [first, second]) {
      session.write({ data });
      await session.save();
    }
    rot(first);
    const { safety } = await session.call("restore", { ref: id });
    assert.deepEqual(unreadableIn(store, safety, [["data", second]]), []);
  });

  it("does not take it for a stored copy in a save either, once another process has found it lost", async () => {
    const first = randomBytes(2000);
    const { session, store, rot } = await saved({ data: first });
    session.write({ data: Buffer.concat([first, Buffer.from("more")]) });
    await session.save();
    session.remove("data");
    await session.save();
    rot(first);
    const other = session.connect({ fs: silentDisk });
    await scrubRound(other);
    await other.call("save", {});
    session.write({ data: first });
    assert.deepEqual(unreadableIn(store, (await session.save()).id, [["data", first]]), []);
  });
});
