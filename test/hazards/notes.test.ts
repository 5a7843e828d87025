// The store's small files about failures and upkeep are shared by every process, so they are changed under the lock.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { Activity } from "../../src/model/activity";
import { noteDamageOf } from "../../src/engine/lookup/known-damage";
import { useEngine, type Session } from "../support/engine";
import { isWrite, Seam } from "./seam";

describe("the store's notes", () => {
  const open = useEngine();
  const failSave = (session: Session) => assert.rejects(session.save(), { code: "FOLDER_REFUSED" });
  const failHook = (session: Session, message: string) =>
    session.call("noteHookFailure", { agent: "claude", message });

  async function refusing() {
    const session = open({ a: "a", b: "b" });
    await session.save();
    await session.call("setConfig", { key: "maxFiles", value: "1" });
    return session;
  }

  it("say that a save failed before its lock is released, so that a later success always clears that", async () => {
    const session = await refusing();
    const seam = await Seam.on(session);
    const calls = await seam.record(() => failSave(session));
    const noted = calls.findLastIndex((call) => isWrite(call) && call.path.includes("/save-failure"));
    const released = calls.findIndex(({ name, path }) => name === "unlink" && path.includes("/locks/"));
    assert.ok(noted >= 0 && noted < released, `noted at call ${noted}, released at ${released}`);
  });

  it("are replaced only under the lock", async () => {
    const session = await refusing();
    const locks = `${await session.storePath()}/locks`;
    const seam = await Seam.on(session);
    const [locked, unlocked] = [new Set<string>(), new Set<string>()];
    seam.before = (call) => {
      if (isWrite(call) && call.path.endsWith(".tmp"))
        (readdirSync(locks).length > 0 ? locked : unlocked).add(basename(call.path, ".tmp"));
    };
    for (const message of ["first", "second"]) {
      await failSave(session);
      await failHook(session, message);
    }
    await session.call("prune");
    await session.call("scrub");
    noteDamageOf(session.client.openEngine.store, (await session.call("overview")).head);
    assert.deepEqual([...unlocked], []);
    for (const note of ["save-failure", "hook-failure", "clean-up", "scrub", "damaged"])
      assert.ok(locked.has(note), note);
  });

  it("keep the first failure, without waiting, while another process has the lock", async () => {
    const session = await refusing();
    const other = session.connect();
    const hookWarning = async () =>
      (await other.call("overview", {})).warnings.find(({ code }) => code === "HOOK_FAILED")?.message;
    await hookWarning();
    await other.openEngine.store.withLock(new Activity(), async () => {
      await failHook(session, "first");
      await failHook(session, "second");
    });
    assert.match(await hookWarning(), /first/);
    await failHook(session, "third");
    assert.match(await hookWarning(), /third/);
  });
});
