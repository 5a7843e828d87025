// A purge rewrites the journal, so it must get along with unnoticed damage, pruned versions and a prune under way.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { assertNoTrace } from "../support/store-bytes";
import { flip } from "../support/store-damage";

const KB = 1024;
const SECRET = "PIN=111111";
const large = (count: number) => noise(400 * KB, String(count));
const forget = (session: Session, path: string) => session.call("forget", { what: { kind: "path", path } });

async function assertSound(session: Session) {
  await session.restart();
  assert.deepEqual((await session.call("verify")).problems, []);
}

describe("forget, beside other upkeep", () => {
  const open = useEngine();

  /** The next prune takes the oldest versions of "large". */
  async function overBudget() {
    const session = open({ key: SECRET });
    await session.call("setConfig", { key: "retention.maxSize", value: "2MB" });
    const ids: string[] = [];
    for (let count = 0; count < 7; count++) {
      session.write({ large: large(count), a: String(count) });
      ids.push((await session.call("save", { type: "step" })).checkpoint.id);
    }
    return { session, ids, store: await session.storePath() };
  }

  it("recovers a checkpoint whose record was damaged unnoticed", async () => {
    const session = open({ key: SECRET });
    await session.save("first");
    session.write({ a: "only here" });
    await session.save("middle");
    session.write({ a: "later" });
    await session.save("last");
    for (let count = 0; count < 33; count++)
      await session.call("pin", { ref: "last", pinned: count % 2 === 0 });
    const store = await session.storePath();
    await session.call("list");
    await session.restart();
    flip(join(store, "journal"), "middle");
    await forget(session, "key");
    assertNoTrace(store, [SECRET]);
    await assertSound(session);
    await session.call("restore", { ref: "middle" });
    assert.equal(session.read("a"), "only here");
  });

  it("still holds once the record of the purge is lost", async () => {
    const { session, store } = await overBudget();
    await session.call("prune");
    await forget(session, "key");
    await session.restart();
    flip(join(store, "journal"), '"purged"');
    await session.call("verify", { repair: true });
    session.write({ a: "later" });
    await session.save();
    assertNoTrace(store, [SECRET]);
    await assertSound(session);
  });

  it("leaves no hash of a pruned version", async () => {
    const { session, store } = await overBudget();
    assert.ok((await session.call("prune")).versions.length > 0);
    await forget(session, "large");
    assertNoTrace(store, [0, 1, 2, 3, 4, 5, 6].map(large));
    await assertSound(session);
  });

  it("is not undone by a prune that was planned before it", async () => {
    const { session, store: path } = await overBudget();
    const { store } = session.client.openEngine!;
    const transact = store.transact.bind(store);
    store.transact = async (...args) => {
      store.transact = transact;
      await session.connect().call("forget", { what: { kind: "path", path: "large" } });
      return transact(...args);
    };
    await session.call("prune");
    assertNoTrace(path, [0, 1, 2, 3, 4, 5, 6].map(large));
    await assertSound(session);
  });

  it("is not undone by a merge from a side folder that lists pruned versions", async () => {
    const { session, store } = await overBudget();
    await session.call("prune");
    const into = join(session.root, "side");
    await session.call("fork", { name: "side", into });
    await forget(session, "large");
    fs.writeFileSync(join(into, "b"), "b");
    await session.connect({ folder: into }).call("save", {});
    await session.call("merge", { name: "side" });
    await session.call("prune");
    assertNoTrace(store, [0, 1, 2, 3, 4, 5, 6].map(large));
    await assertSound(session);
  });

  it("leaves no hash of a version that was pruned before a side folder was forked", async () => {
    const { session } = await overBudget();
    await session.call("prune");
    const into = join(session.root, "side");
    await session.call("fork", { name: "side", into });
    const side = session.connect({ folder: into });
    await side.call("forget", { what: { kind: "path", path: "large" } });
    assertNoTrace((await side.call("overview", {})).store, [0, 1, 2, 3, 4, 5, 6].map(large));
  });
});
