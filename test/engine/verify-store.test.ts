import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { Pack } from "../../src/store/packs/pack";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine, type Session } from "../support/engine";
import { flip } from "../support/store-damage";

describe("damage to a store's files", () => {
  const open = useEngine();
  const warnings = async (session: Session) =>
    (await session.call("overview")).warnings.map(({ message }) => message);

  async function saved() {
    const content = randomBytes(200_000);
    const session = open({ "sub/a.txt": "a" });
    await session.save("Small");
    session.write({ "blob.bin": content });
    const { id } = await session.save("Large");
    const store = await session.storePath();
    const pack = `${store}/packs/00000001.pack`;
    const inContent = fs.readFileSync(pack).indexOf(content.subarray(100_000, 100_032));
    return { session, content, id, store, pack, inContent };
  }

  function withBadSector(offset: number) {
    return intercept(nodeFileSystem, ({ name, path, args }, proceed) => {
      const [, into, position] = args as [number, Uint8Array, number];
      if (name === "read" && path.endsWith("1.pack") && position <= offset && offset < position + into.length)
        throw systemError("EIO", `read ${path}`);
      return proceed();
    }).fs;
  }

  it("takes a sector that keeps failing as damage, and saves and heals around it", async () => {
    const { session, content, id, inContent } = await saved();
    await session.restart(withBadSector(inContent));
    session.write({ "blob.bin": Buffer.concat([content, Buffer.from("more")]) });
    await session.save("Edited");
    assert.deepEqual((await session.call("verify")).damaged, [id]);
    assert.equal((await session.call("doctor")).ok, false);
    session.write({ "blob.bin": content });
    assert.deepEqual((await session.call("verify", { repair: true })).healed, [id]);
    assert.deepEqual([(await session.call("verify")).problems, await warnings(session)], [[], []]);
  });

  it("does not cut leftovers that it cannot read", async () => {
    const { session, pack } = await saved();
    const { size } = fs.statSync(pack);
    fs.appendFileSync(pack, fs.readFileSync(pack));
    await session.restart(withBadSector(size + 100_000));
    session.write({ b: "b" });
    await session.save();
    assert.deepEqual([fs.statSync(pack).size, (await session.call("verify")).ok], [2 * size, true]);
  });

  const meetings = {
    "a refused restore": (session: Session) => session.call("restore", { ref: "Large" }),
    "a read": (session: Session) =>
      session.call("read", { side: { kind: "checkpoint", ref: "Large" }, path: "blob.bin" }),
  };
  for (const [what, meet] of Object.entries(meetings)) {
    it(`remembers damage met by ${what}, until a verify finds it healed`, async () => {
      const { session, content, pack, inContent } = await saved();
      flip(pack, inContent);
      session.remove("blob.bin");
      await assert.rejects(meet(session), { code: "STORE_DAMAGED" });
      await session.save();
      assert.match(
        (await warnings(session))[0],
        /^Damage was found in 1 checkpoint\. Run `checkpoint verify --repair`/,
      );
      session.write({ "blob.bin": content });
      await session.save();
      assert.doesNotMatch((await warnings(session)).join(), /delete|cannot be restored/);
      assert.deepEqual([(await session.call("verify")).ok, await warnings(session)], [true, []]);
    });
  }

  it("stops warning once the only damaged checkpoint is deleted, and still does not build on it", async () => {
    const { session, pack, inContent } = await saved();
    flip(pack, inContent);
    await session.call("verify");
    await session.call("delete", { ref: "Large" });
    assert.deepEqual([(await session.call("verify")).ok, (await session.call("doctor")).ok], [true, true]);
    await session.save();
    assert.deepEqual((await session.call("verify")).damaged, []);
  });

  it("names a missing store.json, and a repair writes it again", async () => {
    const { session, store } = await saved();
    const manifest = fs.readFileSync(`${store}/store.json`, "utf8");
    fs.rmSync(`${store}/store.json`);
    await assert.rejects(session.save(), {
      code: "STORE_DAMAGED",
      message: /store\.json is missing/,
      hint: /--repair/,
    });
    assert.equal((await session.call("verify", { repair: true })).checked.checkpoints, 2);
    assert.equal(fs.readFileSync(`${store}/store.json`, "utf8"), manifest);
  });

  it("does not repair a half-removed store into an empty one", async () => {
    const { session, store } = await saved();
    for (const file of ["store.json", "journal"]) fs.rmSync(`${store}/${file}`);
    await assert.rejects(session.call("verify", { repair: true }), { code: "STORE_MISSING" });
    assert.equal(fs.existsSync(`${store}/store.json`), false);
  });

  for (const gone of ["packs", "packs/00000001.pack"]) {
    it(`gives a status with a warning, and saves again, when ${gone} has gone`, async () => {
      const { session, store } = await saved();
      await session.call("status");
      fs.rmSync(`${store}/${gone}`, { recursive: true });
      assert.equal((await session.call("status")).warnings[0].code, "STORE_DAMAGED");
      const { checks } = await session.call("doctor");
      assert.deepEqual(
        checks.filter(({ status }) => status === "failed").map(({ name }) => name),
        ["Integrity"],
      );
      const { id } = await session.save("Again");
      assert.equal((await session.call("verify", { repair: true })).damaged.includes(id), false);
    });
  }

  it("fails verify and doctor on settings that cannot be read, with the way out", async () => {
    const { session, store } = await saved();
    fs.writeFileSync(`${store}/config.json`, "{");
    for (const repair of [false, true]) {
      const { ok, damaged, problems } = await session.call("verify", { repair });
      assert.deepEqual([ok, damaged], [false, []]);
      assert.match(problems[0].message, /config\.json.*delete it/);
    }
    assert.match(
      (await session.call("doctor")).checks.find(({ status }) => status === "failed").hint,
      /delete it/,
    );
  });

  for (const part of ["head", "payload"]) {
    it(`reports a spare block with a damaged ${part}, and renews it so that the first copy can go too`, async () => {
      const session = open({ "sub/a.txt": "a" });
      await session.save();
      const packs = `${await session.storePath()}/packs`;
      const file = `${packs}/00000001.pack`;
      const pack = Object.assign(new Pack(nodeFileSystem, packs, 1), { length: fs.statSync(file).size });
      const [first, spare] = pack.blocks();
      pack.close();
      flip(file, spare.offset + (part === "head" ? 30 : spare.head.payloadOffset));
      const { ok, damaged, problems } = await session.call("verify");
      assert.deepEqual([ok, damaged, problems.length], [true, [], 1]);
      const repaired = await session.call("verify", { repair: true });
      assert.deepEqual(repaired.problems, []);
      assert.equal(repaired.repairs[0], `Renewed the spare copy of ${spare.head.objects.size} objects.`);
      flip(file, first.head.payloadOffset);
      assert.match(
        (await session.call("verify")).problems[0].message,
        /cannot read sub\/a\.txt, its list of changes\.$/,
      );
    });
  }
});
