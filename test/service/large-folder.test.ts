import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectFolder } from "../../src/service/clients/connect";
import { connectWarm } from "../../src/service/clients/connect-warm";
import { EngineWorker } from "../../src/service/warm/engine-worker";
import { WarmEngine } from "../../src/service/warm/warm-engine";
import { eventually } from "../host/eventually";
import { Cli } from "../support/cli";
import { summarize, useEngine } from "../support/engine";
import { noise } from "../support/seeded";

describe("a folder large enough for a second thread", () => {
  const open = useEngine();

  it("is saved, compared and restored by the built engine as by one thread", async () => {
    const name = (index: number) => `d${index % 90}/f${index}`;
    const session = open(
      Object.fromEntries(
        Array.from({ length: 8200 }, (_, index) => [
          name(index),
          index % 20 ? `${index}` : noise(5000, `${index}`),
        ]),
      ),
    );
    const before = session.snapshot();
    await sleep(30);
    const worker = new EngineWorker({
      script: join(__dirname, "../../dist/worker.js"),
      environment: session.env,
      onLog: assert.fail,
    });
    try {
      const built = await worker.open({
        folder: session.folder,
        storeParent: join(session.root, "stores"),
        unsaved: () => [],
        onChange: () => {},
      });
      const { checkpoint } = await built.call("save", { label: "first" });
      assert.deepEqual([checkpoint.counts.added, (await session.call("status")).changes], [8200, []]);
      // The second thread starts from the last entry, so those are the ones that it answers for.
      for (const [round, index] of [8189, 8099, 8009, 89].entries()) {
        const path = session.path(name(index));
        const { mtime } = fs.statSync(path);
        if (round === 1) fs.chmodSync(path, 0o600);
        else fs.writeFileSync(path, "x".repeat(String(index).length));
        fs.utimesSync(path, mtime, mtime);
        await sleep(30);
        assert.deepEqual(summarize((await built.call("status", {})).changes), [`modified ${name(index)}`]);
        await built.call("save", {});
      }
      session.remove("d9");
      session.write({ "d89/new": "new" });
      await built.call("restore", { ref: "first" });
      assert.deepEqual(session.snapshot(), before);
    } finally {
      await worker.close();
    }

    assert.equal((await session.call("verify")).ok, true);
    assert.equal((await session.call("show", { ref: "first" })).changes.length, 8200);
    assert.deepEqual(
      (await session.call("list", { path: "d1/f1" })).map(({ label }) => label),
      ["first"],
    );
    assert.deepEqual(
      (await session.call("fileHistory", { path: "d1/f1" })).map(({ change }) => change.kind),
      ["added"],
    );
    assert.equal((await session.call("blame", { path: "d1/f1" }))[0]!.title, "first");
  });
});

describe("the engine that a hook starts", () => {
  const open = useEngine();

  function project(seconds: string) {
    const session = open({ a: "0" });
    const hook = (prompt: string) =>
      new Cli(session).text(["hook", "claude"], {
        input: JSON.stringify({
          hook_event_name: "UserPromptSubmit",
          session_id: "s",
          cwd: session.folder,
          prompt,
        }),
        env: { CHECKPOINT_WARM_SECONDS: seconds },
      });
    const isWarm = (expected: boolean) =>
      eventually(async () => {
        const client = await connectWarm(session.folder, session.env);
        await client?.close();
        assert.equal(client !== undefined, expected);
      });
    return { session, hook, isWarm };
  }

  it("serves the next hook, and ends when it is idle", async () => {
    const { session, hook, isWarm } = project("2");
    hook("One");
    await isWarm(true);
    session.write({ a: "1" });
    hook("Two");
    assert.deepEqual(summarize((await session.call("show", { ref: "latest" })).changes), ["modified a"]);
    await isWarm(false);
  });

  it("ends when its folder is gone", async () => {
    const { session, hook, isWarm } = project("600");
    hook("One");
    await isWarm(true);
    fs.rmSync(session.folder, { recursive: true });
    await isWarm(false);
  });

  it("gives way to an editor, which knows of unsaved text", async () => {
    const { session, hook, isWarm } = project("600");
    hook("One");
    await isWarm(true);
    const unsaved = () => Promise.resolve([{ path: "a", text: "typing" }]);
    const editor = new WarmEngine({
      folder: session.folder,
      environment: session.env,
      unsaved,
      onChange: () => {},
      onNotice: assert.fail,
    });
    try {
      await editor.start();
      const client = await connectFolder({ folder: session.folder, environment: session.env });
      await client.call("save", {}).finally(() => client.close());
      assert.deepEqual((await session.call("show", { ref: "latest" })).unsaved, ["a"]);
    } finally {
      await editor.close();
    }
    await isWarm(false);
  });
});
