import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { connectFolder } from "../../src/service/clients/connect";
import { EngineWorker } from "../../src/service/warm/engine-worker";
import { LocalClient } from "../../src/service/clients/local-client";
import { addRemote, directoryRemote } from "../sharing/machines";
import { useEngine } from "../support/engine";

describe("the engine in a worker thread", () => {
  const workers = [];
  afterEach(() => Promise.all(workers.splice(0).map((worker) => worker.close())));
  const open = useEngine();

  async function start(session, options = {}, script = resolve("dist/worker.js")) {
    const worker = new EngineWorker({
      script,
      environment: session.env,
      onLog: (line) => session.notices.push(line),
    });
    workers.push(worker);
    const defaults = {
      folder: session.folder,
      storeParent: join(session.root, "storage"),
      unsaved: () => [],
      onChange: () => {},
    };
    return { worker, editor: await worker.open({ ...defaults, ...options }) };
  }

  it("answers other processes on its socket, and adds unsaved text to their safety checkpoints", async () => {
    const bytes = Buffer.from([0, 10, 255]);
    const session = open({ "a.bin": bytes });
    await session.save("A\u2028B");
    const { worker } = await start(session, { unsaved: () => [{ path: "a.bin", text: "typed" }] });
    const remote = await connectFolder({ folder: session.folder, environment: session.env });
    const { safety } = await remote.call("restore", { ref: "A\u2028B" });
    assert.deepEqual((await session.call("show", { ref: safety })).unsaved, ["a.bin"]);
    assert.deepEqual(
      (await remote.call("read", { side: { kind: "checkpoint", ref: "latest" }, path: "a.bin" })).bytes,
      bytes,
    );
    await assert.rejects(remote.call("show", { ref: "nope" }), {
      code: "UNKNOWN_REF",
      hint: /checkpoint list/,
    });

    await worker.close();
    await assert.rejects(remote.call("list", {}), { code: "ENGINE_STOPPED" });
    assert.ok(
      (await connectFolder({ folder: session.folder, environment: session.env })) instanceof LocalClient,
    );
  });

  it("notices a save made straight to the store", async () => {
    const session = open({ a: "a" });
    let onChange;
    const changed = new Promise((resolve) => (onChange = resolve));
    const { editor } = await start(session, { onChange });
    const { id } = await session.save();
    await changed;
    assert.equal((await editor.call("overview", {})).head, id);
  });

  it("moves a store to the chosen location, and other processes follow", async () => {
    const session = open({ a: "a" });
    await session.call("setConfig", { key: "maxFileSize", value: "20 mb" });
    await session.call("setConfig", { key: "auto.burst", value: "off" });
    await session.save("A");
    await addRemote(session, directoryRemote(session));
    await session.call("push");
    const remotes = await session.call("remotes");
    const old = await session.storePath();
    const storeLocation = join(session.root, "elsewhere");
    await start(session, { storeLocation });
    assert.deepEqual([dirname(await session.storePath()), fs.existsSync(old)], [storeLocation, false]);
    assert.deepEqual(await session.call("remotes"), remotes);
    session.remove("a");
    await session.call("restore", { ref: "A" });
    assert.deepEqual(
      [session.read("a"), (await session.call("getConfig")).maxFileSize],
      ["a", 20 * 1024 * 1024],
    );
  });

  it("starts again, and frees the lock, when its thread dies in a save", async () => {
    const session = open({ a: "a" });
    const fuse = join(session.root, "fuse");
    const script = join(session.root, "dying-worker.js");
    fs.writeFileSync(
      script,
      `const fs = require("node:fs"), { fsyncSync } = fs;
       fs.fsyncSync = (descriptor) => (fs.existsSync(${JSON.stringify(fuse)}) ? process.exit(1) : fsyncSync(descriptor));
       require(${JSON.stringify(resolve("dist/worker.js"))});`,
    );
    await session.call("setConfig", { key: "auto.enabled", value: "off" });
    const { editor } = await start(session, {}, script);
    await editor.call("save", {});
    fs.writeFileSync(fuse, "");
    await assert.rejects(editor.call("save", {}), { code: "ENGINE_STOPPED" });
    fs.unlinkSync(fuse);
    assert.deepEqual(fs.readdirSync(join(await session.storePath(), "locks")), []);
    assert.equal((await editor.call("save", {})).created, true);
  });
});
