// An engine may be running when a newer version migrates its store. Here this version plays the older one.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { Activity } from "../../src/model/activity";
import { WarmEngine } from "../../src/service/warm/warm-engine";
import { Lock } from "../../src/store/disk/lock";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { writeDisposable } from "../../src/store/disk/whole-files";
import { FORMAT_VERSION } from "../../src/store/directory/store-directory";
import { hashOf } from "../../src/store/encoding/hashing";
import { snapshotOn } from "../support/disk/files";
import { intercept } from "../support/disk/intercept";
import { Machine } from "../support/disk/machine";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import { useEngine, type Session } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { assertNoTrace, everyByteUnder, hasHash } from "../support/store-bytes";
import { settle } from "../workspace/scanning";
import { formatOf, installReleased } from "./released-machine";

const REFUSAL = { code: "STORE_TOO_NEW", message: /has format \d+, and this version/, hint: /Update/ };

describe("an engine that is running when its store is migrated", () => {
  const open = useEngine();

  /** Returns a function that asserts that neither the store nor the folder has changed since. */
  function migrate(session: Session, store: string) {
    const manifest = { format: FORMAT_VERSION + 1, folder: session.folder };
    fs.writeFileSync(join(store, "store.json"), JSON.stringify(manifest));
    const contents = () => [
      Object.entries(snapshotOf(store)).filter(([path]) => !path.startsWith("locks")),
      session.snapshot(),
    ];
    const before = contents();
    return () => assert.deepEqual(contents(), before);
  }

  it("refuses what it is asked, and closes without writing its caches", async () => {
    const session = open({ a: "1" });
    const engine = new WarmEngine({
      folder: session.folder,
      environment: session.env,
      onChange: () => {},
      onNotice: (line) => session.notices.push(line),
    });
    await engine.start();
    try {
      await engine.call("save", { label: "first" });
      await engine.call("list", {});
      const { store } = await engine.call("overview", {});
      // No automatic checkpoint is under way while the manifest changes.
      const lock = await Lock.acquire(nodeFileSystem, join(store, "locks"), new Activity());
      session.write({ a: "2" });
      const assertUntouched = migrate(session, store);
      lock.release();
      await assert.rejects(engine.call("save", {}), REFUSAL);
      await assert.rejects(engine.call("status", {}), REFUSAL);
      await assert.rejects(engine.call("restore", { ref: "first" }), REFUSAL);
      await assert.rejects(engine.call("prune", {}), REFUSAL);
      await assert.rejects(engine.call("noteHookFailure", { agent: "claude", message: "No" }), REFUSAL);
      await engine.close();
      assertUntouched();
    } finally {
      await engine.close();
    }
  });

  for (const [name, input] of [
    ["save", {}],
    ["restore", { ref: "first" }],
    ["setConfig", { key: "maxFiles", value: "5" }],
    ["forget", { what: { kind: "path", path: "a" } }],
  ] as const)
    it(`refuses a ${name} that was waiting for the migration's lock`, async () => {
      const session = open({ a: "1" });
      await session.save("first");
      session.write({ a: "2" });
      const store = await session.storePath();
      const lock = await Lock.acquire(nodeFileSystem, join(store, "locks"), new Activity());
      let onWaiting: (value?: unknown) => void;
      const waiting = new Promise((resolve) => (onWaiting = resolve));
      const watched = intercept(nodeFileSystem, (call, proceed) => {
        if (call.name === "readdir" && call.path === join(store, "locks")) onWaiting();
        return proceed();
      });
      const client = session.connect({ fs: watched.fs });
      const refused = assert.rejects(client.call(name, input), REFUSAL);
      await waiting;
      const assertUntouched = migrate(session, store);
      lock.release();
      await refused;
      await client.close();
      assertUntouched();
    });

  it("finds its own files unchanged until the manifest turns it away", async () => {
    const machine = installReleased(new Machine(new SimulatedDisk()));
    const store = machine.storePath;
    const readByOld = () =>
      Object.entries(snapshotOn(machine.fs, store)).filter(
        ([path]) => !/^locks|\.(tmp|format-\d+)$/.test(path),
      );
    const before = readByOld();
    const watched = intercept(machine.fs, (_call, proceed) => {
      if (formatOf(machine) === 1) assert.deepEqual(readByOld(), before);
      return proceed();
    });
    await machine.on(watched.fs).call("getConfig");
    assert.equal(formatOf(machine), FORMAT_VERSION);
  });

  // The first release leaves these two files in a store that it has refused.
  it("does not pass off its refusal as a failed save of the newer version", async () => {
    const session = open({ a: "1" });
    await session.save();
    const path = join(await session.storePath(), "save-failure");
    const shownFor = async (code: string) => {
      writeDisposable(nodeFileSystem, path, Buffer.from(JSON.stringify({ code, message: "No.", hint: "" })));
      return (await session.call("overview")).saveFailure?.code;
    };
    assert.deepEqual([await shownFor("IO_ERROR"), await shownFor("STORE_TOO_NEW")], ["IO_ERROR", undefined]);
  });

  it("does no harm by writing its stale stat cache as it closes", async () => {
    const session = open({ a: "1", secret: "hunter2" });
    // A file that has only just been written is not cached.
    await settle();
    await session.save();
    const store = await session.storePath();
    await session.restart();
    const stale = fs.readFileSync(join(store, "stat-cache"));
    await session.call("forget", { what: { kind: "path", path: "secret" } });
    await session.save();
    await session.restart();
    fs.writeFileSync(join(store, "stat-cache"), stale);
    assert.ok(hasHash(everyByteUnder(store), hashOf("hunter2")));

    await session.save();
    assert.deepEqual((await session.call("verify")).problems, []);
    await session.restart();
    assertNoTrace(store, ["hunter2"]);
  });
});
