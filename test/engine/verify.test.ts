import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { useEngine } from "../support/engine";
import { flip } from "../support/store-damage";

describe("verify and repair", () => {
  const open = useEngine();

  async function flipIn(session, file, where) {
    flip(`${await session.storePath()}/${file}`, where);
  }

  async function damagedHistory() {
    const content = randomBytes(200_000);
    const session = open({ "a.txt": "a" });
    const before = await session.save();
    session.write({ "data/blob.bin": content });
    const first = await session.save("First");
    session.write({ "a.txt": "b" });
    const second = await session.save("Second");
    await flipIn(session, "packs/00000001.pack", content.subarray(5000, 5032));
    return { session, content, before, first, second };
  }

  it("passes a sound store, and an empty one", async () => {
    const session = open({ "a.txt": "a" });
    assert.equal((await session.call("verify", { repair: true })).ok, true);
    await session.save();
    const { ok, damaged, checked } = await session.call("verify");
    assert.deepEqual([ok, damaged, checked.checkpoints], [true, [], 1]);
  });

  it("names exactly the checkpoints that use a damaged object, and a restore of one writes nothing", async () => {
    const { session, first, second } = await damagedHistory();
    const { ok, damaged, problems } = await session.call("verify");
    assert.deepEqual([ok, damaged], [false, [first.id, second.id]]);
    assert.match(problems[0].message, /^First: cannot read data\/blob\.bin\.$/);
    session.remove("data");
    const before = session.snapshot();
    await assert.rejects(session.call("restore", { ref: "First" }), {
      code: "STORE_DAMAGED",
      message: /data\/blob\.bin/,
    });
    assert.deepEqual(session.snapshot(), before);
  });

  it("heals an object from the folder, under any name", async () => {
    const { session, content, first, second } = await damagedHistory();
    fs.renameSync(session.path("data/blob.bin"), session.path("moved.bin"));
    const { ok, healed } = await session.call("verify", { repair: true });
    assert.deepEqual([ok, healed], [true, [first.id, second.id]]);
    await session.restart();
    session.remove("moved.bin");
    await session.call("restore", { ref: "First" });
    assert.deepEqual(fs.readFileSync(session.path("data/blob.bin")), content);
    assert.deepEqual((await session.call("overview")).warnings, []);
  });

  it("says so when the bytes are gone, until those checkpoints are deleted", async () => {
    const { session, first, second } = await damagedHistory();
    session.remove("data");
    const { ok, damaged } = await session.call("verify", { repair: true });
    assert.deepEqual([ok, damaged], [false, [first.id, second.id]]);
    await session.save();
    assert.match((await session.call("overview")).warnings[0].message, /^Damage was found in 2 checkpoints/);
    for (const ref of damaged) await session.call("delete", { ref });
    assert.deepEqual((await session.call("overview")).warnings, []);
    assert.equal((await session.call("verify")).ok, true);
  });

  it("makes a new checkpoint whole once any process has seen the damage", async () => {
    const { session } = await damagedHistory();
    const read = { side: { kind: "checkpoint", ref: "First" }, path: "data/blob.bin" } as const;
    await assert.rejects(session.connect().call("read", read), { code: "STORE_DAMAGED" });
    assert.equal((await session.call("doctor")).ok, false);
    await session.save();
    assert.equal((await session.call("verify")).ok, true);
  });

  it("never lets a safety checkpoint rely on damage that no one has seen", async () => {
    const { session, content, before } = await damagedHistory();
    await session.call("restore", { ref: before.id });
    assert.equal(session.exists("data"), false);
    await session.call("undo");
    assert.deepEqual(fs.readFileSync(session.path("data/blob.bin")), content);
  });

  it("heals a flipped bit anywhere in a pack, while the folder is as it was saved", async () => {
    const session = open({ "a.txt": "text ".repeat(50), "sub/b.txt": "b" });
    await session.call("save", { context: { workflow: { phase: "Testing" }, agent: { prompt: "Hello" } } });
    const store = await session.storePath();
    fs.cpSync(store, `${store}-sound`, { recursive: true });
    for (let at = 0; at < fs.statSync(`${store}-sound/packs/00000001.pack`).size; at += 61) {
      await session.client.close();
      fs.rmSync(store, { recursive: true });
      fs.cpSync(`${store}-sound`, store, { recursive: true });
      await flipIn(session, "packs/00000001.pack", at);
      assert.equal((await session.call("verify", { repair: true })).ok, true, `byte ${at}`);
      assert.equal((await session.call("show", { ref: "latest" })).agent.prompt, "Hello");
    }
  });

  it("loses only the files of a damaged block, and not the trees that were beside them", async () => {
    const content = randomBytes(2000);
    const session = open({ "kept.txt": "kept" });
    await session.save();
    session.write({ "small.bin": content });
    await session.save("Damaged");
    session.remove("small.bin", "kept.txt");
    const later = await session.save();
    await flipIn(session, "packs/00000001.pack", content.subarray(500, 532));
    assert.equal((await session.call("verify")).damaged.includes(later.id), false);
    await session.call("restore", { ref: "Damaged", paths: ["kept.txt"] });
    assert.equal(session.read("kept.txt"), "kept");
  });

  async function threeCheckpoints() {
    const session = open();
    const ids = [];
    for (const label of ["One", "Two", "Three"]) {
      session.write({ file: label });
      ids.push((await session.save(label)).id);
    }
    return { session, ids, labels: async () => (await session.call("list")).map(({ label }) => label) };
  }

  it("reads on past a damaged journal record, and names the checkpoint that was lost", async () => {
    const { session, ids, labels } = await threeCheckpoints();
    await flipIn(session, "journal", '"Two"');
    await session.restart();
    assert.deepEqual(await labels(), ["Three", "One"]);
    assert.deepEqual((await session.call("verify")).damaged, [ids[1]]);
    const { ok, healed, repairs } = await session.call("verify", { repair: true });
    assert.deepEqual([ok, healed], [true, []]);
    assert.match(repairs[0], /^Gave up on 1 lost record/);
    await session.call("restore", { ref: "One" });
    assert.equal(session.read("file"), "One");
  });

  it("recovers lost records from a catalog that still has them, in their places", async () => {
    const { session, ids, labels } = await threeCheckpoints();
    await session.call("label", { ref: "One", label: "Renamed" });
    await session.save("Four");
    await labels();
    await session.restart();
    await flipIn(session, "journal", '"Two"');
    await flipIn(session, "journal", '"Renamed"');
    assert.deepEqual((await session.call("verify", { repair: true })).healed, [ids[1]]);
    await session.restart();
    assert.deepEqual(await labels(), ["Four", "Three", "Two", "Renamed"]);
    await session.call("restore", { ref: "Two" });
    assert.equal(session.read("file"), "Two");
  });

  it("tells a damaged last record from a torn one", async () => {
    const { session, labels } = await threeCheckpoints();
    fs.appendFileSync(`${await session.storePath()}/journal`, '\x1e0123456789abcdef{"seq":4,');
    assert.equal((await session.call("verify")).ok, true);
    await flipIn(session, "journal", '"Three"');
    assert.equal((await session.call("overview")).warnings[0].code, "STORE_DAMAGED");
    await session.save("Four");
    assert.deepEqual([await labels(), (await session.call("verify")).ok], [["Four", "Two", "One"], false]);
  });

  it("saves everything again when a pack has gone", async () => {
    const { session, ids } = await threeCheckpoints();
    fs.rmSync(`${await session.storePath()}/packs/00000001.pack`);
    await session.save("Four");
    assert.deepEqual((await session.call("verify")).damaged, ids);
    session.remove("file");
    await session.call("restore", { ref: "Four" });
    assert.equal(session.read("file"), "Three");
  });
});
