import assert from "node:assert/strict";
import { Activity } from "../../src/model/activity";
import { hashOf } from "../../src/store/encoding/hashing";
import type { JournalEvent } from "../../src/store/journal/records";
import { useEngine } from "../support/engine";
import { openStore } from "../support/store-bytes";

describe("two checkpoints with one id or number", () => {
  const open = useEngine();

  async function start() {
    const session = open({ a: "a" });
    await session.save();
    const store = openStore(await session.storePath());
    const head = store.history.head!;
    const idOf = (index: number) => (index < 0 ? head.id : `chk_${hashOf(String(index)).slice(0, 32)}`);
    const adopt = (index: number): JournalEvent => ({
      kind: "adopt",
      checkpoint: { ...head, id: idOf(index), parent: idOf(index - 1), thread: "side" },
    });
    return { session, store, head, idOf, adopt };
  }

  it("are refused before anything is appended", async () => {
    const { session, store, head, adopt } = await start();
    await session.save("second");
    store.refresh();
    const { position } = store.history;
    const catalog = await session.client.openEngine!.catalog.current(new Activity());
    for (const groups of [
      [[adopt(0)], [{ kind: "adopt", checkpoint: head } as const]],
      [[adopt(0)], [adopt(0)]],
    ])
      await assert.rejects(
        store.transact(new Activity(), (transaction) => transaction.adopt(groups, catalog)),
        /already has one with that id/,
      );
    await assert.rejects(
      store.transact(new Activity(), ({ commit }) => commit([adopt(0)])),
      /without a check of its id/,
    );
    assert.deepEqual(openStore(store.path).history.position, position);
  });

  it("are all listed, once each, when format 1's merge of a side folder wrote them", async () => {
    const { session, store, idOf, adopt } = await start();
    let { seq } = store.history.position;
    const append = (events: JournalEvent[]) => store.journal.append({ seq: ++seq, packs: {}, events });
    const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);
    // The first record's numbers run into the second's, which hid those checkpoints. So the next merge copied them again.
    append(range(0, 1040).map(adopt));
    append(range(1040, 1050).map(adopt));
    append(range(1040, 1052).map(adopt));
    const listed = await session.call("list", { thread: "side", limit: 2000 });
    assert.deepEqual(listed.map(({ id }) => id).reverse(), range(0, 1052).map(idOf));
    const { problems, checked } = await session.call("verify");
    assert.deepEqual([problems, checked.checkpoints], [[], 1053]);
  });
});
