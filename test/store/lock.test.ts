import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { Activity } from "../../src/model/activity";
import { Lock } from "../../src/store/disk/lock";
import { formatOwner, thisOwner } from "../../src/store/disk/lock-owner";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { useScratch } from "../support/scratch";

describe("the lock", () => {
  const scratch = useScratch();
  const acquire = (directory, patience = { waitMs: 100, silenceMs: 10_000 }) =>
    Lock.acquire(nodeFileSystem, directory, new Activity(), patience);
  const plant = (directory, owner) =>
    fs.writeFileSync(join(directory, `${formatOwner({ ...thisOwner(), ...owner })}-abc`), "");

  it("admits one holder at a time", async () => {
    const { folder } = scratch();
    const first = await acquire(folder);
    await assert.rejects(acquire(folder), { code: "LOCKED", message: new RegExp(`Process ${process.pid} `) });
    first.release();
    (await acquire(folder)).release();
    assert.deepEqual(fs.readdirSync(folder), []);
  });

  it("clears a dead owner's file, and one whose process id was reused", async () => {
    const { folder } = scratch();
    plant(folder, { pid: spawnSync(process.execPath, ["-e", ""]).pid });
    plant(folder, { started: "1" });
    plant(folder, { boot: "earlier" });
    (await acquire(folder)).release();
    assert.deepEqual(fs.readdirSync(folder), []);
  });

  it("never clears a living owner's file, however old", async () => {
    const { folder } = scratch();
    plant(folder, { thread: 99 });
    fs.utimesSync(join(folder, fs.readdirSync(folder)[0]), 0, 0);
    await assert.rejects(acquire(folder, { waitMs: 200, silenceMs: 10 }), { code: "LOCKED" });
  });

  it("clears an owner in another container only after watching its heartbeat stop", async () => {
    const { folder } = scratch();
    plant(folder, { namespace: "other" });
    await assert.rejects(acquire(folder), { code: "LOCKED" });
    (await acquire(folder, { waitMs: 10_000, silenceMs: 50 })).release();
  });

  it("stops a holder that was taken for dead", async () => {
    const { folder } = scratch();
    const lock = await acquire(folder);
    lock.assertHeld();
    fs.unlinkSync(join(folder, fs.readdirSync(folder)[0]));
    assert.throws(() => lock.assertHeld(), { code: "LOCKED" });
    lock.release();
  });
});
