import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { addRemote, assertWhole, directoryRemote } from "../sharing/machines";
import { useEngine } from "../support/engine";

describe("sharing beside other features", () => {
  const open = useEngine();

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
