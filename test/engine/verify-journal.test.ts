import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { summarize, useEngine, type Session } from "../support/engine";
import { flip } from "../support/store-damage";

describe("a journal that has lost records", () => {
  const open = useEngine();
  const labels = async (session: Session) => (await session.call("list")).map(({ label }) => label);

  /** Three checkpoints, which the saved catalog knows. */
  async function history() {
    const session = open();
    const contents = ["A", "B", "C"].map(() => randomBytes(200_000));
    const ids = [];
    for (const [at, label] of ["A", "B", "C"].entries()) {
      session.write({ [`${label}.bin`]: contents[at], name: label });
      await session.call("setStep", { step: { index: at + 1, total: 3 } });
      ids.push((await session.save(label)).id);
    }
    const store = await session.storePath();
    await labels(session);
    await session.restart();
    return { session, store, ids, contents };
  }

  const losses = {
    "its last record is damaged": (store: string) => flip(`${store}/journal`, '"label":"C"'),
    "it is emptied": (store: string) => fs.truncateSync(`${store}/journal`),
    "it is deleted": (store: string) => fs.rmSync(`${store}/journal`),
  };
  for (const [how, lose] of Object.entries(losses)) {
    it(`recovers the newest checkpoint as the head when ${how}`, async () => {
      const { session, store, ids, contents } = await history();
      session.remove("C.bin");
      lose(store);
      const { ok, healed, repairs } = await session.call("verify", { repair: true });
      assert.deepEqual([ok, healed.at(-1)], [true, ids[2]]);
      assert.match(repairs.join("\n"), /^Recovered \d lost records? from the catalog: .*C\.$/m);
      await session.restart();
      const { head, workflow, warnings } = await session.call("overview");
      assert.deepEqual([head, workflow.step.index, warnings], [ids[2], 3, []]);
      assert.deepEqual(await labels(session), ["C", "B", "A"]);
      await session.call("restore", { ref: "C" });
      assert.deepEqual(fs.readFileSync(session.path("C.bin")), contents[2]);
      assert.deepEqual(
        fs.readdirSync(store).filter((name) => name.includes(".until-")),
        [],
      );
    });
  }

  it("keeps the old catalog through later lists and saves, and lets later records stand", async () => {
    const { session, store, ids } = await history();
    flip(`${store}/journal`, '"label":"C"');
    const later = await session.save("D");
    await session.call("label", { ref: "A", label: "Renamed" });
    assert.deepEqual(await labels(session), ["D", "B", "Renamed"]);
    await session.restart();
    assert.deepEqual((await session.call("verify")).damaged, [ids[2]]);
    await session.call("verify", { repair: true });
    assert.deepEqual(await labels(session), ["D", "C", "B", "Renamed"]);
    assert.equal((await session.call("overview")).head, later.id);
  });

  it("does not let an engine that is behind save its catalog over the one that knows more", async () => {
    const { session, store } = await history();
    await session.save("D");
    await labels(session);
    const other = session.connect();
    await other.call("save", { label: "E" });
    await other.call("list", {});
    await other.close();
    flip(`${store}/journal`, '"label":"E"');
    await session.restart();
    await session.call("verify", { repair: true });
    assert.deepEqual(await labels(session), ["E", "D", "C", "B", "A"]);
  });

  it("says where the loss is when no catalog knows what it was", async () => {
    const { session, store } = await history();
    fs.rmSync(`${store}/checkpoints.db`);
    flip(`${store}/journal`, '"label":"C"');
    const { repairs } = await session.call("verify", { repair: true });
    assert.match(repairs[0], /^Gave up on 1 lost record\. The loss began after B\./);
  });

  it("never cuts a pack, so that what follows a bad block can be recovered", async () => {
    const { session, store, ids, contents } = await history();
    const pack = `${store}/packs/00000001.pack`;
    fs.truncateSync(`${store}/journal`, fs.readFileSync(`${store}/journal`).indexOf('"label":"B"'));
    flip(pack, contents[1].subarray(5000, 5032));
    const before = fs.readFileSync(pack);
    session.remove("B.bin", "C.bin");
    await session.call("pin", { ref: "A", pinned: true });
    await session.save("D");
    assert.ok(fs.readFileSync(pack).equals(before));
    assert.deepEqual((await session.call("verify", { repair: true })).damaged, ids.slice(1));
    await session.call("restore", { ref: "C", paths: ["C.bin"] });
    assert.deepEqual(fs.readFileSync(session.path("C.bin")), contents[2]);
  });

  for (const event of ["write-begin", "write-end"]) {
    for (const repairsFirst of [false, true]) {
      it(`trusts no earlier undo and keeps the holds after a lost ${event}${repairsFirst ? " and a repair" : ""}`, async () => {
        const session = open({ a: "1" });
        await session.save("Plain");
        session.write({ a: "2" });
        await session.call("restore", { ref: "Plain" });
        session.write({ ".gitignore": "secret\n", secret: "key" });
        const { safety } = await session.call("restore", { ref: "Plain" });
        const store = await session.storePath();
        await session.restart();
        flip(`${store}/journal`, fs.readFileSync(`${store}/journal`).lastIndexOf(event));

        await assert.rejects(session.call("undo"), { code: "STORE_DAMAGED", hint: /safety checkpoint/ });
        if (repairsFirst) {
          const { repairs } = await session.call("verify", { repair: true });
          assert.match(repairs.join("\n"), /^Cleared undo and redo/m);
          await session.restart();
        }
        const { undo, interrupted } = await session.call("overview");
        assert.deepEqual([undo, interrupted], [null, null]);
        assert.deepEqual(summarize((await session.call("save")).skipped), ["held-back secret"]);
        if (event === "write-begin") return;
        await session.call("restore", { ref: safety });
        assert.equal(session.read(".gitignore"), "secret\n");
      });
    }
  }
});
