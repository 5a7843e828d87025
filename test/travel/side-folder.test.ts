// What comes back from a side folder. test/model/side-folder.test.ts covers long and pruned histories.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../src/store/encoding/hashing";
import { assertWhole } from "../sharing/machines";
import { useEngine } from "../support/engine";
import { noise } from "../support/seeded";
import { damageObject } from "../support/store-bytes";

describe("a merge from a side folder", () => {
  const open = useEngine();

  async function forked() {
    const session = open({ a: "0", b: "0", c: "0" });
    await session.save();
    const into = join(session.root, "side");
    await session.call("fork", { name: "side", into });
    const unsaved = async () => [{ path: "b", text: "still typing" }];
    const write = (name: string, content: string | Buffer) => fs.writeFileSync(join(into, name), content);
    const copyBack = (client = session.client) => client.call("merge", { name: "side", stage: "preview" });
    return { session, into, side: session.connect({ folder: into, unsaved }), write, copyBack };
  }

  it("brings what a sender would hold back, and what is over this folder's limits", async () => {
    const { session, into, side, write } = await forked();
    await session.call("setConfig", { key: "maxFileSize", value: "1KB" });
    await side.call("setConfig", { key: "agents.transcripts", value: "on" });
    const transcript = join(session.root, "transcript");
    fs.writeFileSync(transcript, "The whole conversation");
    const tell = (what) => side.call("agentEvent", { agent: "claude", session: "1", transcript, what });
    await tell({ kind: "prompt", prompt: "Add the key" });
    write(".env", "KEY=1");
    write("large", noise(5000, "large"));
    await tell({ kind: "edit", paths: [join(into, ".env")] });
    await tell({ kind: "turn-end", message: "Added" });
    const [{ id: ref }] = await side.call("list", { limit: 1 });
    await side.call("label", { ref, label: "With the key" });
    await side.call("pin", { ref, pinned: true });
    await side.call("setChannel", { name: "later", value: "set after the checkpoint" });

    await session.call("merge", { name: "side" });
    // What follows from its place in a store may differ.
    const shown = async (client) => {
      const { shortId: _shortId, sizeBytes: _sizeBytes, ...rest } = await client.call("show", { ref });
      return rest;
    };
    assert.deepEqual(await shown(session.client), await shown(side));
    for (const path of [".env", "large"]) {
      const input = { side: { kind: "checkpoint", ref }, path } as const;
      assert.deepEqual(await session.call("read", input), await side.call("read", input));
    }
    assert.deepEqual(await session.call("transcript", { ref }), await side.call("transcript", { ref }));
    assert.deepEqual(
      [session.read(".env"), (await session.call("status")).channels],
      ["KEY=1", { later: "set after the checkpoint" }],
    );
    await assertWhole(session);
  });

  it("copies each checkpoint once when two run together", async () => {
    const { session, side, write, copyBack } = await forked();
    for (const text of ["1", "2", "3"]) {
      write("a", text);
      await side.call("save", { label: text });
    }
    await Promise.all([copyBack(), copyBack(session.connect())]);
    const copied = await session.call("list", { thread: "side", types: ["user"] });
    assert.deepEqual(
      copied.map(({ label }) => label),
      ["3", "2", "1"],
    );
    await assertWhole(session);
  });

  it("mends a copy that has been found damaged here", async () => {
    const { session, side, write, copyBack } = await forked();
    const content = noise(200 * 1024, "alone in its block");
    write("a", content);
    await side.call("save", {});
    write("a", "later");
    await copyBack();
    const store = await session.storePath();
    await session.restart();
    damageObject(store, hashOf(content));
    assert.equal((await session.call("verify")).ok, false);
    await copyBack();
    assert.doesNotMatch(JSON.stringify((await session.call("overview")).warnings), /Damage was found in/);
    assert.deepEqual((await session.call("verify")).damaged, []);
  });

  it("adds nothing that it cannot copy whole", async () => {
    const { session, side, write, copyBack } = await forked();
    const content = noise(200 * 1024, "alone in its block");
    write("a", content);
    await side.call("save", { label: "damaged there" });
    write("a", "later");
    const { store } = await side.call("overview", {});
    await side.close();
    damageObject(store, hashOf(content));
    await assert.rejects(copyBack(), { code: "STORE_DAMAGED" });
    assert.deepEqual(await session.call("list", { thread: "side", types: ["user"] }), []);
    await assertWhole(session);
  });
});
