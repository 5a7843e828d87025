import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../src/store/encoding/hashing";
import { decodeHead } from "../../src/store/packs/block";
import { summarize, useEngine, type Session } from "../support/engine";
import { flip } from "../support/store-damage";
import { noise } from "../support/seeded";
import { agentIn } from "../travel/agents";
import { addRemote, assertWhole, directoryRemote, exported, labelsByThread, WAYS } from "./machines";

async function readFromTwo(session: Session) {
  return (await session.call("read", { side: { kind: "checkpoint", ref: "two" }, path: "a" })).size;
}

/** Damages every copy of the newest checkpoint's root tree. */
async function damageNewestTree(session: Session) {
  const store = await session.storePath();
  await session.client.close();
  const [, tree] = [...fs.readFileSync(join(store, "journal"), "utf8").matchAll(/"tree":"(\w{64})"/g)].at(-1);
  const pack = join(store, "packs/00000001.pack");
  const bytes = fs.readFileSync(pack);
  for (let at = 0; at < bytes.length;) {
    const head = decodeHead((offset, length) => bytes.subarray(at + offset, at + offset + length));
    const isCompressed = head.codec !== 0;
    if (head.objects.has(tree))
      flip(pack, at + head.payloadOffset + (isCompressed ? 0 : head.objects.get(tree).start));
    at += head.totalLength;
  }
  await session.restart();
  await assert.rejects(readFromTwo(session), { code: "STORE_DAMAGED" });
}

describe("a checkpoint that arrives after a damaged one", () => {
  const open = useEngine();

  /** The desktop has "one" and a damaged "two", and the laptop has gone on to "three". */
  async function machines(carry: (typeof WAYS)["a bundle"]) {
    const [laptop, desktop] = [open({ a: "a", ".env": "1" }), open()];
    for (const label of ["one", "two", "three"]) {
      laptop.write({ [label]: label });
      await laptop.save(label);
      if (label !== "three") await carry(laptop, desktop);
    }
    await damageNewestTree(desktop);
    return { laptop, desktop };
  }

  async function arrival(desktop: Session) {
    const { parent, changes } = await desktop.call("show", { ref: "three" });
    return [
      (await desktop.call("list", { all: true })).find(({ id }) => id === parent).label,
      summarize(changes),
    ];
  }

  for (const [way, carry] of Object.entries(WAYS)) {
    it(`from ${way}: has its true changes, since the sender's copy mends the parent`, async () => {
      const { laptop, desktop } = await machines(carry);
      await carry(laptop, desktop);
      assert.deepEqual(await arrival(desktop), ["two", ["added three"]]);
      assert.equal(await readFromTwo(desktop), 1);
    });
  }

  it("has its true changes when the parent comes back without its secrets", async () => {
    const [laptop, desktop] = [open({ a: "a", ".env": "1" }), open()];
    await laptop.save("two");
    await WAYS["a bundle"](laptop, desktop);
    desktop.write({ a: "a", three: "three" });
    const { safety } = await desktop.call("restore", { ref: "two" });
    await desktop.call("label", { ref: safety, label: "three" });
    await damageNewestTree(laptop);
    await WAYS["a bundle"](desktop, laptop);
    assert.deepEqual(await arrival(laptop), ["two", ["added three"]]);
  });

  it("follows the nearest ancestor that can be read when it comes alone, and says so", async () => {
    const { laptop, desktop } = await machines(WAYS["a bundle"]);
    await desktop.call("importBundle", { file: await exported(laptop, { ref: "three" }) });
    assert.deepEqual(await arrival(desktop), ["one", ["added three", "added two"]]);
    assert.match(desktop.notices.join("\n"), /is damaged, so what followed it is listed against/);
    await desktop.call("restore", { ref: "three" });
    assert.equal(desktop.read("two"), "two");
  });
});

describe("a checkpoint that is damaged here", () => {
  const open = useEngine();
  const only = noise(200_000, "only");

  async function damageFile(session: Session) {
    flip(join(await session.storePath(), "packs/00000001.pack"), only.subarray(100, 140));
    await session.restart();
  }

  for (const [part, damage] of Object.entries({ "a file": damageFile, "its tree": damageNewestTree })) {
    async function machines(beforeDamage?: (laptop: Session) => Promise<unknown>) {
      const laptop = open({ a: "a" });
      await laptop.save("one");
      laptop.write({ only });
      const two = await laptop.save("two");
      await beforeDamage?.(laptop);
      laptop.remove("only");
      await damage(laptop);
      laptop.write({ three: "3" });
      await laptop.save("three");
      return { laptop, desktop: open(), two };
    }

    it(`in ${part} is named by an export, which holds the others in their line`, async () => {
      const { laptop, desktop, two } = await machines();
      await laptop.call("previewExport");
      const { file, damaged } = await laptop.call("exportBundle", { file: join(laptop.root, "b") });
      assert.deepEqual(
        damaged.map(({ id }) => id),
        [two.id],
      );
      await desktop.call("importBundle", { file });
      assert.deepEqual(await labelsByThread(desktop), { main: ["one", "three"] });
      await assertWhole(desktop);
      await assert.rejects(exported(laptop, { ref: "two" }), { code: "STORE_DAMAGED" });
    });

    it(`in ${part} is named by each push, which sends the others, and it too once it is mended`, async () => {
      let file: string;
      const { laptop, desktop, two } = await machines(async (laptop) => (file = await exported(laptop)));
      for (const each of [laptop, desktop]) await addRemote(each, directoryRemote(laptop));
      await laptop.call("previewPush");
      for (const count of [2, 0]) {
        const { pushed, damaged, warnings } = await laptop.call("push");
        assert.deepEqual(
          [pushed.length, damaged.map(({ id }) => id), warnings.map(({ code }) => code)],
          [count, [two.id], ["STORE_DAMAGED"]],
        );
      }
      await laptop.call("probeRemote");
      await desktop.call("pull");
      assert.deepEqual(await labelsByThread(desktop), { main: ["one", "three"] });
      await laptop.call("importBundle", { file });
      assert.deepEqual((await laptop.call("push")).pushed, [two.id]);
    });

    for (const [way, carry] of Object.entries(WAYS))
      it(`in ${part} is mended when it comes again from ${way}`, async () => {
        const [laptop, desktop] = [open({ a: "a", only }), open()];
        await laptop.save("two");
        await carry(laptop, desktop);
        await damage(desktop);
        if (way === "a remote") await desktop.call("verify");
        assert.equal((await carry(laptop, desktop)).arrived.completed, 1);
        assert.deepEqual((await desktop.call("verify")).damaged, []);
        assert.equal((await carry(laptop, desktop)).arrived.completed, 0);
      });
  }
});

describe("a repair from a remote that was not sent everything", () => {
  const open = useEngine();

  it("fetches a damaged file, and nothing that was forgotten", async () => {
    const lost = noise(200_000, "lost");
    const laptop = open({ ".env": "1", note: "FORGOTTEN" });
    await agentIn(laptop, "claude").turn("Prompt", {});
    laptop.write({ a: lost });
    await laptop.save("two");
    await WAYS["a remote"](laptop, open());
    laptop.remove("a", "note");
    await laptop.call("forget", { what: { kind: "path", path: "note" } });
    const packs = join(await laptop.storePath(), "packs");
    flip(
      join(
        packs,
        fs.readdirSync(packs).find((name) => name.endsWith(".pack")),
      ),
      lost.subarray(1000, 1020),
    );
    await laptop.restart();
    assert.equal((await laptop.call("verify")).ok, false);
    await laptop.call("verify", { repair: true });
    await assertWhole(laptop);
    assert.equal(laptop.client.openEngine.store.objects.holds(hashOf("FORGOTTEN")), false);
  });

  it("says how to get a checkpoint whose listing it cannot mend", async () => {
    const laptop = open({ ".env": "1", a: "a" });
    await laptop.save("two");
    await WAYS["a remote"](laptop, open());
    laptop.remove(".env");
    await damageNewestTree(laptop);
    const { repairs } = await laptop.call("verify", { repair: true });
    assert.match(
      repairs.join("\n"),
      /"origin" has chk_\w+ without what was withheld.*pull into an empty folder/,
    );
  });
});
