import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { Seam, type Call } from "../hazards/seam";
import { stored } from "../hazards/steps";
import { moments } from "../processes/running";
import { addRemote, assertWhole, directoryRemote } from "../sharing/machines";
import { useEngine } from "../support/engine";
import { noise } from "../support/seeded";
import { lines } from "../travel/agents";

describe("sharing beside other features", () => {
  const open = useEngine();

  it("pushes whole checkpoints, whichever read of the packs another process's prune comes before", async () => {
    const [session, other] = [open({ doomed: noise(200_000, "doomed"), kept: lines(500) }), open()];
    const doomed = await session.save();
    session.remove("doomed");
    session.write({ kept: lines(500, { 1: "a delta on what goes" }) });
    await session.save("kept");
    const remote = join(session.root, "remote");
    await addRemote(session, directoryRemote(session));
    const store = await session.storePath();
    const [before, after] = ["before", "after"].map((name) => join(session.root, name));
    await session.restart();
    fs.cpSync(store, before, { recursive: true });
    await session.call("delete", { ref: doomed.id });
    assert.ok((await session.call("prune")).freedBytes > 100_000);
    await session.restart();
    fs.cpSync(store, after, { recursive: true });
    /** At once, as it looks to a process that was stopped meanwhile. */
    const become = (copy: string) => {
      for (const name of fs.readdirSync(store, { recursive: true, encoding: "utf8" }))
        if (!fs.existsSync(join(copy, name))) fs.rmSync(join(store, name));
      fs.cpSync(copy, store, { recursive: true });
    };

    const isOnPacks = ({ name, path }: Call) => path.includes("/packs/") && name !== "close";
    const afresh = async () => {
      const seam = await Seam.on(session);
      become(before);
      fs.rmSync(remote, { recursive: true, force: true });
      return seam;
    };
    const reads = (await (await afresh()).record(() => session.call("push"))).filter(isOnPacks).length;
    assert.ok(reads > 5);
    for (const nth of moments(6, 0, reads - 1)) {
      let left = nth;
      const isMoment = (call: Call) => isOnPacks(call) && left-- === 0;
      await (
        await afresh()
      ).interrupt(
        isMoment,
        () => become(after),
        () => session.call("push"),
      );
      assert.deepEqual((await session.call("overview")).warnings, [], `at read ${nth}`);
      await other.call("relink", { from: null });
      await addRemote(other, directoryRemote(session));
      await other.call("pull");
      await assertWhole(other);
      assert.equal(await stored(other, "kept", "kept"), session.read("kept"));
    }
  });

  it("merges a side thread whose checkpoints were imported first, and again later", async () => {
    const session = open({ a: "1", b: "1" });
    await session.save("first");
    const [into, file] = [join(session.root, "side"), join(session.root, "side.checkpoint")];
    await session.call("fork", { name: "side", into });
    const side = session.connect({ folder: into });
    fs.writeFileSync(join(into, "a"), "2");
    await side.call("save", {});
    await side.call("exportBundle", { file });
    await session.call("importBundle", { file });
    await session.call("merge", { name: "side" });
    assert.equal(session.read("a"), "2");

    session.write({ a: "3" });
    await session.call("merge", { name: "side" });
    fs.writeFileSync(join(into, "b"), "2");
    await session.call("merge", { name: "side" });
    assert.deepEqual([session.read("a"), session.read("b")], ["3", "2"]);
    await assertWhole(session);
  });

  it("keeps a renamed folder's remote, and what was forgotten stays so after a pull and a repair", async () => {
    const session = open({ a: "1", secret: "hunter2" });
    await session.save("first");
    await addRemote(session, directoryRemote(session));
    await session.call("push");
    session.remove("secret");
    const folder = join(session.root, "renamed");
    fs.renameSync(session.folder, folder);
    const renamed = session.connect({ folder });
    const { checkpoint } = await renamed.call("save", {});
    await renamed.call("forget", { what: { kind: "path", path: "secret" } });
    assert.deepEqual((await renamed.call("push", {})).pushed, [checkpoint.id]);
    assert.deepEqual((await renamed.call("pull", {})).added, []);
    await renamed.call("verify", { repair: true });
    await assert.rejects(
      renamed.call("read", { side: { kind: "checkpoint", ref: "first" }, path: "secret" }),
      {
        code: "PATH_SKIPPED",
      },
    );
  });
});
