// A fork point can gain a file after the fork. The thread that never had it has not deleted it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { exported } from "../sharing/machines";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";

describe("a merge of a thread whose fork point has gained a file since", () => {
  const open = useEngine();

  async function forkAndWork(session: Session, from: string) {
    const into = join(session.root, "side");
    await session.call("fork", { name: "side", into, from });
    fs.writeFileSync(join(into, "b"), "b");
    fs.rmSync(join(into, "unwanted"));
    await session.connect({ folder: into }).call("save", {});
  }

  async function assertMergeKeeps(session: Session, path: string) {
    await session.save();
    await session.call("merge", { name: "side" });
    const has = (name: string) => fs.existsSync(join(session.folder, name));
    assert.deepEqual([path, "b", "unwanted"].map(has), [true, true, false]);
  }

  it("keeps a pruned version that was stored again", async () => {
    const session = open({ unwanted: "unwanted" });
    const large = (count: number) => noise(400 * 1024, String(count));
    await session.call("setConfig", { key: "retention.maxSize", value: "2MB" });
    for (let count = 0; count < 7; count++) {
      session.write({ large: large(count) });
      await session.call("save", { type: "step" });
    }
    await session.call("prune");
    await forkAndWork(session, "latest~6");
    session.write({ large: large(0) });
    await assertMergeKeeps(session, "large");
  });

  it("keeps a withheld file that was sent later", async () => {
    const [laptop, desktop] = [open({ "conf/.env": "SECRET", unwanted: "unwanted" }), open()];
    const { id } = await laptop.save();
    await desktop.call("importBundle", { file: await exported(laptop) });
    await desktop.call("restore", { ref: id });
    await forkAndWork(desktop, id);
    await desktop.call("importBundle", {
      file: await exported(laptop, { ignored: true }, "full.checkpoint"),
    });
    await desktop.call("restore", { ref: id });
    assert.equal(desktop.read("conf/.env"), "SECRET");
    await assertMergeKeeps(desktop, "conf/.env");
  });
});
