import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { openRemote } from "../../src/remotes/open-remote";
import { hashOf } from "../../src/store/encoding/hashing";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { summarize, useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { addRemote, assertWhole, directoryRemote, everythingAt, exported } from "./machines";

const LARGE = noise(PIECE_SIZE + 100, "large");

async function pruneTo(session: Session, value: string) {
  await session.call("setConfig", { key: "retention.maxSize", value });
  await session.call("prune");
}

describe("sharing a checkpoint that a prune took a version from", () => {
  const open = useEngine();

  /** The remote has the only copy of `path` in the checkpoint "old". */
  async function pushedThenPruned(path = "large") {
    const [laptop, desktop] = [open({ [path]: LARGE, a: "only in old" }), open()];
    const url = directoryRemote(laptop);
    for (const machine of [laptop, desktop]) await addRemote(machine, url);
    const old = (await laptop.call("save", { type: "step", label: "old" })).checkpoint;
    laptop.remove(path);
    laptop.write({ a: "new" });
    await laptop.save("new");
    await laptop.call("push");
    await pruneTo(laptop, "800KB");
    assert.deepEqual(summarize((await laptop.call("show", { ref: old.id })).skipped), [`pruned ${path}`]);
    const damage = async (bytes: string | Buffer) => {
      const remote = await openRemote({ url });
      await remote.putObjects(new Map([[hashOf(bytes), Buffer.from("rot")]])).finally(() => remote.close());
    };
    const restored = async () => {
      assert.deepEqual((await desktop.call("pull")).damaged, []);
      await desktop.call("restore", { ref: old.id });
      await assertWhole(desktop);
      return fs.readdirSync(desktop.folder);
    };
    return { laptop, old, damage, restored };
  }

  it("leaves the remote's copy in a checkpoint that is labelled again", async () => {
    const { laptop, old, restored } = await pushedThenPruned();
    await laptop.call("label", { ref: old.id, label: "renamed" });
    assert.equal((await laptop.call("push")).updated, 1);
    assert.deepEqual(await restored(), ["a", "large"]);
  });

  it("leaves the remote's copy in a checkpoint that is mended", async () => {
    const { laptop, old, damage, restored } = await pushedThenPruned();
    await damage("only in old");
    assert.deepEqual((await laptop.call("push")).mended, [old.id]);
    assert.deepEqual(await restored(), ["a", "large"]);
  });

  it("mends the rest when the remote has lost that version too", async () => {
    const { laptop, old, damage, restored } = await pushedThenPruned();
    await damage(LARGE.subarray(PIECE_SIZE));
    assert.deepEqual((await laptop.call("push")).mended, [old.id]);
    assert.deepEqual(await restored(), ["a"]);
  });

  it("sends no hash of a private one", async () => {
    const { laptop, old, restored } = await pushedThenPruned("vault.kdbx");
    await laptop.call("label", { ref: old.id, label: "renamed" });
    await laptop.call("push");
    assert.deepEqual(await restored(), ["a"]);
    const hash = Buffer.from(hashOf(LARGE), "hex").toString("latin1");
    assert.ok(!everythingAt(join(laptop.root, "remote")).includes(hash));
  });

  it("still knows which of its files were ignored", async () => {
    const rules = `notes\n#${noise(8000, "rules").toString("hex")}\n`;
    const laptop = open({ "old/.gitignore": rules, "old/notes": "SECRET", a: "a" });
    for (let index = 0; index < 300; index++) laptop.write({ [`old/${index}`]: noise(5000, `${index}`) });
    await laptop.call("include", { paths: ["old/notes"] });
    const old = (await laptop.call("save", { type: "step", label: "old" })).checkpoint;
    laptop.remove("old");
    await laptop.save("new");
    await pruneTo(laptop, "1.3MB");
    const skipped = summarize((await laptop.call("show", { ref: old.id })).skipped);
    assert.ok(skipped.some((each) => each.startsWith("pruned ")));
    assert.doesNotMatch(everythingAt(await exported(laptop)), /SECRET/);
  });
});
