import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Activity } from "../../src/model/activity";
import { treeOf } from "../../src/model/tree";
import { hashOf } from "../../src/store/encoding/hashing";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { decodeTree } from "../../src/store/encoding/tree-codec";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { assertNoTrace, damageObject, everyByteUnder, openStore } from "../support/store-bytes";
import { flip } from "../support/store-damage";
import { lines } from "../travel/agents";

const SECRETS = ["PIN=111111", "PIN=222222", "PIN=333333"];
const WASTE = noise(200_000, "waste");
const what = { kind: "path" as const, path: "conf/.env" };

describe("forget and prune on a damaged store", () => {
  const open = useEngine();

  /** The checkpoint "old" is the only one with some files. A deleted one has left waste. */
  async function history() {
    const session = open({ "conf/.env": SECRETS[0]!, "docs/page": "first page", text: lines(100) });
    await session.save("first");
    session.write({
      "conf/.env": SECRETS[1]!,
      "docs/page": "only in old",
      large: Buffer.alloc(PIECE_SIZE + 1, "large"),
    });
    await session.call("setPhase", { phase: "Old" });
    const unsaved = () => Promise.resolve([{ path: "conf/.env", text: "PIN=unsaved" }]);
    await session.connect({ unsaved }).call("save", { label: "old" });
    session.write({ "conf/.env": SECRETS[2]!, "docs/page": "last page", waste: WASTE });
    session.remove("large");
    await session.call("setPhase", { phase: "New" });
    session.remove("waste");
    await session.save("last");
    const engine = session.client.openEngine!;
    const all = await engine.run(async () => (await engine.catalog.current(new Activity())).all());
    for (const { id, label } of all)
      if (!["first", "old", "last"].includes(label!)) await session.call("delete", { ref: id });
    const old = all.find(({ label }) => label === "old")!;
    const root = decodeTree(engine.store.objects.get(old.tree!));
    const store = await session.storePath();
    await session.client.close();
    return { session, store, old, root };
  }

  type History = Awaited<ReturnType<typeof history>>;

  /** Takes one object out of a store and nothing else, as damage would if it had blocks of its own. */
  async function lose({ session, store }: History, ...hashes: string[]) {
    const opened = openStore(store);
    const held = hashes.map((hash) => opened.objects.get(hash));
    const [pack] = opened.packs.all;
    const others = [...pack!.blocks()]
      .flatMap(({ head }) => [...head.objects.keys()])
      .filter((hash) => !hashes.includes(hash));
    await opened.transact(
      new Activity(),
      ({ objects, commit }) => {
        for (const hash of others) objects.put(opened.objects.get(hash));
        commit([{ kind: "drop-pack", pack: pack!.number }]);
        opened.deletePack(pack!.number);
      },
      { retiring: { pack: pack!.number, sealed: pack!.number } },
    );
    opened.packs.rest();
    await session.restart();
    return async () => {
      const again = openStore(store);
      await again.transact(
        new Activity(),
        ({ objects, commit }) => (held.forEach((bytes) => objects.put(bytes)), commit([])),
      );
      again.packs.rest();
      await session.restart();
    };
  }

  const damaged = async (session: Session) => (await session.call("verify")).damaged;

  const LOSSES: Record<string, (made: History) => string[]> = {
    "a root tree": ({ old }) => [old.tree!],
    "the secret's directory": ({ root }) => [treeOf(root.get("conf"))!],
    "another directory": ({ root }) => [treeOf(root.get("docs"))!],
    "a session state": ({ old }) => [old.state],
    "a list of unsaved texts": ({ old }) => [old.unsaved!],
    "a root tree and its list of changes": ({ old }) => [old.tree!, old.changes ?? old.tree!],
  };
  for (const [name, hashesOf] of Object.entries(LOSSES)) {
    it(`prunes without ${name}, and keeps all that its healing needs`, async () => {
      const made = await history();
      const { session, store, old } = made;
      const heal = await lose(made, ...hashesOf(made));
      assert.deepEqual(await damaged(session), [old.id]);
      assert.ok((await session.call("prune")).freedBytes > WASTE.length * 0.9);
      await session.call("stats");
      assert.ok(!everyByteUnder(store).includes(WASTE));
      await heal();
      assert.deepEqual((await session.call("verify")).problems, []);
    });

    it(`forgets without ${name}, and harms no other checkpoint`, async () => {
      const made = await history();
      const { session, store, old } = made;
      await lose(made, ...hashesOf(made));
      await session.call("forget", { what });
      assertNoTrace(store, [...SECRETS, "PIN=unsaved"], [old.tree!, old.unsaved!]);
      assert.deepEqual(
        (await damaged(session)).filter((id) => id !== old.id),
        [],
      );
      assert.ok(everyByteUnder(store).includes("only in old"));
    });
  }

  it("rebuilds a lost tree that named the secret from the checkpoint before", async () => {
    const session = open({ "conf/.env": SECRETS[0]!, a: "1" });
    await session.save();
    session.write({ "conf/.env": SECRETS[1]!, a: "2" });
    await session.save("old");
    const { tree } = session.client.openEngine!.store.history.threads[0]!.head!;
    session.write({ a: "3" });
    await session.save();
    const store = await session.storePath();
    await lose({ session, store } as History, tree!);
    await session.call("forget", { what });
    assertNoTrace(store, SECRETS, [tree!]);
    await session.call("restore", { ref: "old" });
    assert.deepEqual([session.read("a"), await damaged(session)], ["2", []]);
  });

  for (const part of ["tree", "changes"] as const) {
    it(`works out a checkpoint's lost ${part} beside a pruned version`, async () => {
      const session = open({ "conf/.env": SECRETS[0]! });
      await session.call("setConfig", { key: "retention.maxSize", value: "2MB" });
      const records = [];
      for (const [a, version] of [0, 0, 0, 1, 2, 3, 4, 5, 6].entries()) {
        session.write({ a: String(a), large: noise(400 * 1024, String(version)) });
        await session.call("save", { type: "step" });
        records.push(session.client.openEngine!.store.history.threads[0]!.head!);
      }
      assert.ok((await session.call("prune")).versions.length > 0);
      const store = await session.storePath();
      await lose({ session, store } as History, part === "tree" ? records[1]!.tree! : records[3]!.changes!);
      if (part === "tree") await session.call("forget", { what });
      else await session.call("verify", { repair: true });
      assert.deepEqual(await damaged(session), []);
    });
  }

  it("does not take back a copy of the secret when a remote heals the directory that hid it", async () => {
    const session = open({ key: SECRETS[0]!, "docs/copy": SECRETS[0]!, "docs/page": "page" });
    await session.save("old");
    const { objects, history } = session.client.openEngine!.store;
    const docs = treeOf(decodeTree(objects.get(history.recentTree!)).get("docs"))!;
    session.remove("docs");
    await session.save();
    fs.mkdirSync(join(session.root, "remote"));
    await session.call("addRemote", {
      name: "backup",
      url: pathToFileURL(join(session.root, "remote")).href,
    });
    await session.call("changeRemote", { name: "backup", approved: true });
    await session.call("push");
    const store = await session.storePath();
    await lose({ session, store } as History, docs);
    await session.call("forget", { what: { kind: "path", path: "key" } });
    await session.call("verify", { repair: true });
    assert.ok(!everyByteUnder(store).includes(SECRETS[0]!));
    await session.call("prune");
    assertNoTrace(store, SECRETS, [docs]);
    assert.deepEqual(await damaged(session), []);
  });

  for (const part of ["payload", "table"] as const) {
    it(`gets past a block with a damaged ${part}, and keeps a whole delta on it`, async () => {
      const base = noise(200_000, "base");
      const session = open({ data: base, "conf/.env": SECRETS[0]! });
      await session.save("first");
      session.write({ data: Buffer.concat([base, Buffer.from("more")]), waste: WASTE });
      const { id } = await session.save();
      session.remove("waste");
      await session.save("delta");
      await session.call("delete", { ref: id });
      const store = await session.storePath();
      damageObject(store, hashOf(base), part);
      await session.restart();
      assert.ok((await session.call("prune")).freedBytes > WASTE.length * 0.9);
      await session.call("forget", { what });
      assertNoTrace(store, SECRETS);
      session.write({ data: base });
      await session.call("verify", { repair: true });
      assert.deepEqual(await damaged(session), []);
    });

    it(`purges a secret in a block with a damaged ${part}`, async () => {
      const secret = noise(200_000, "secret");
      const session = open({ "conf/.env": secret, a: "a" });
      await session.save();
      const store = await session.storePath();
      damageObject(store, hashOf(secret), part);
      await session.restart();
      await session.call("forget", { what });
      assertNoTrace(store, [secret, secret.subarray(1000, 1100)]);
      assert.deepEqual((await session.call("verify")).problems, []);
    });
  }

  it("goes on when a pack is missing", async () => {
    const { session, store } = await history();

    fs.rmSync(join(store, "packs", "00000001.pack"));
    await session.restart();
    await session.save("after");
    await session.call("prune");
    await session.call("forget", { what });
    assertNoTrace(store, SECRETS.slice(2));
    await session.call("restore", { ref: "after" });
  });

  it("repairs a journal that has lost a record, and then forgets", async () => {
    const { session, store, old } = await history();
    flip(join(store, "journal"), '"label":"old"');
    fs.rmSync(join(store, "ledger"), { force: true });
    await session.restart();
    await session.call("forget", { what });
    assertNoTrace(store, SECRETS, [old.tree!]);
    assert.deepEqual((await session.call("verify")).problems, []);
  });
});
