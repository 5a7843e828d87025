import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { attempt, Folder, run, save, useNewHistory, useWindow } from "./window";

describe("bundles and remotes", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);
  const outside = () => fs.mkdtempSync(join(process.env.HOME, "sharing-"));

  it("exports after asking, and imports into another history without writing to the folder", async () => {
    const file = join(outside(), "work.checkpoint");
    folder.write({ "a.txt": "sent" });
    const ref = await save("To send");
    assert.ok((await attempt("export", { ref, file })).error, "it asks first");
    assert.equal(fs.existsSync(file), false);
    await run("export", { ref, file, confirm: false });

    folder.write({ "a.txt": "mine" });
    await run("startNewHistory", { confirm: false });
    assert.deepEqual((await run("import", { file })).added, [ref]);
    assert.equal(folder.read("a.txt"), "mine");
  });

  it("lets no argument skip the first push's question", async () => {
    const url = outside();
    const ref = await save("To push");
    assert.ok((await attempt("addRemote", { url, mirror: true, confirm: false })).error);
    assert.ok((await attempt("push", { confirm: false })).error);
    assert.ok((await attempt("manageRemotes", { mirror: true, confirm: false })).error);
    const [{ name, mirror, approved }] = await folder.cli("remote");
    assert.deepEqual([name, mirror, approved, fs.readdirSync(url)], ["origin", false, false, []]);

    await folder.cli("push", "--yes");
    const next = await save("Later");
    assert.deepEqual((await run("push", { confirm: false })).pushed, [next]);
    await run("startNewHistory", { confirm: false });
    await run("addRemote", { url, confirm: false });
    assert.deepEqual((await run("pull")).added.slice(-2), [ref, next]);

    await folder.cli("push", "--yes");
    assert.deepEqual((await run("push", { check: true, confirm: false })).mended, []);
    fs.rmSync(url, { recursive: true });
    assert.equal((await attempt("pull")).error.code, "REMOTE_LOST");
    assert.ok((await attempt("push", { confirm: false })).error, "it asks before it starts afresh");
    assert.equal(fs.existsSync(url), false);
  });

  it("keeps a typed password out of the store, and gives it only to the URL that it was typed for", async () => {
    let heard = "";
    const refuser = createServer((socket) =>
      socket
        .on("error", () => socket.destroy())
        .on("data", (bytes) => {
          heard += String(bytes);
          socket.write(
            "-WRONGPASS invalid username-password pair\r\n".repeat(String(bytes).split(/^\*/m).length - 1),
          );
        }),
    ).listen(0, "127.0.0.1");
    await once(refuser, "listening");
    const place = `127.0.0.1:${(refuser.address() as AddressInfo).port}`;
    const heardAtPull = async () => {
      heard = "";
      assert.equal((await attempt("pull")).error.code, "REMOTE_DENIED");
      return heard;
    };
    try {
      const added = await run("addRemote", { url: `redis://:hunter2@${place}`, confirm: false });
      assert.equal(added.url, `redis://${place}`);
      assert.match(await heardAtPull(), /hunter2/);

      await folder.cli("remote", "remove", "origin");
      await folder.cli("remote", "add", "origin", `redis://${place}/1`);
      assert.doesNotMatch(await heardAtPull(), /hunter2/);
      await run("setRemotePassword", { password: "swordfish", confirm: false });
      assert.match(await heardAtPull(), /swordfish/);

      await run("manageRemotes", { remove: true, confirm: false });
      await run("addRemote", { url: `redis://${place}/1`, confirm: false });
      assert.doesNotMatch(await heardAtPull(), /swordfish/);
    } finally {
      refuser.close();
    }
  });
});
