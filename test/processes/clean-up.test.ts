import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { useEngine } from "../support/engine";
import { noise, propertyOptions } from "../support/seeded";
import { assertOneChain, assertVerifies, locksOf } from "./aftermath";
import { succeed } from "./running";

describe("clean-ups in other processes", function () {
  this.timeout(540_000);
  const open = useEngine();

  it("lose no save and trouble no reader, while they drop packs", async () => {
    const kept = noise(20_000, "kept");
    const session = open({ kept });
    await session.save("first");
    const put = (path: string, bytes: Buffer) => {
      fs.writeFileSync(join(session.root, path), bytes);
      fs.renameSync(join(session.root, path), session.path(path));
    };
    const stored = async (ref: string, path: string) =>
      Buffer.from((await session.call("read", { side: { kind: "checkpoint", ref }, path })).bytes);

    const hasDropped = () => session.client.openEngine!.store.history.droppedPacks > 1;

    // Each version is a delta on one that is then deleted.
    const saver = async (path: string) => {
      let last = { path, bytes: noise(20_000, path), id: "" };
      for (let round = 0; round < propertyOptions(4).numRuns || !hasDropped(); round++) {
        assert.ok(round < 200, "no compaction met the saves");
        const bytes = Buffer.concat([last.bytes.subarray(4000), noise(4000, `${path} ${round}`)]);
        put(path, bytes);
        const { id } = await succeed(session, ["save"]);
        if (last.id) {
          assert.deepEqual(await stored(last.id, path), last.bytes);
          await session.call("delete", { ref: last.id });
        }
        last = { path, bytes, id };
      }
      return last;
    };
    let isSaving = true;
    const meanwhile = async (work: () => Promise<void>) => {
      do await work();
      while (isSaving);
    };
    const pruner = async () => assert.deepEqual((await succeed(session, ["prune"])).warnings, []);
    const [saved] = await Promise.all([
      Promise.all(["a", "b", "c"].map(saver)).finally(() => (isSaving = false)),
      meanwhile(pruner),
      meanwhile(pruner),
      meanwhile(async () => {
        assert.deepEqual(await stored("first", "kept"), kept);
        assert.deepEqual((await session.call("verify")).problems, []);
        await pause(20);
      }),
    ]);

    assert.deepEqual((await session.call("overview")).warnings, []);
    for (const { id, path, bytes } of saved) assert.deepEqual(await stored(id, path), bytes);
    assertOneChain(await session.call("list"));
    await assertVerifies(session);
    assert.deepEqual(await locksOf(session), []);
  });
});
