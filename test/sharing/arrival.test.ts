import assert from "node:assert/strict";
import * as fs from "node:fs";
import { useEngine, type Session } from "../support/engine";
import { assertWhole, exported, labelsByThread } from "./machines";

const RULES = { ".gitignore": ".env\n", ".checkpointignore": "!.env\n" };

const carry = async (from: Session, to: Session, choices = {}) =>
  to.call("importBundle", { file: await exported(from, choices) });
const namesIn = (session: Session) => fs.readdirSync(session.folder).sort();

describe("after history has arrived", () => {
  const open = useEngine();

  it("a folder that saves without restoring does not take the sender's work back", async () => {
    const [laptop, desktop] = [open({ a: "a", work: "work" }), open({ a: "a", mine: "mine" })];
    await laptop.save("laptop");
    await carry(laptop, desktop);
    const { warnings } = await desktop.call("save", { label: "desktop" });
    assert.match(warnings[0].message, /now the thread "main@arrived"/);
    await carry(desktop, laptop);
    await laptop.call("merge", { name: "main@import" });
    assert.deepEqual(namesIn(laptop), ["a", "mine", "work"]);
    await laptop.save("merged");
    await carry(laptop, desktop);
    assert.deepEqual(await labelsByThread(desktop), {
      main: ["desktop"],
      "main@arrived": ["laptop", "merged"],
    });
    await assertWhole(desktop);
  });

  it("nor does one that switches thread or restores one path, and a merge says what to do first", async () => {
    const laptop = open({ a: "a", b: "b" });
    await laptop.save("main's");
    await laptop.call("fork", { name: "try" });
    for (const leave of [
      (desktop: Session) => desktop.call("switchThread", { name: "try" }),
      (desktop: Session) => desktop.call("restore", { ref: "latest", paths: ["a"] }),
    ]) {
      const desktop = open();
      await carry(laptop, desktop);
      await assert.rejects(desktop.call("merge", { name: "try" }), /does not yet have the files/);
      await leave(desktop);
      await desktop.call("undo");
      assert.deepEqual([namesIn(desktop), (await desktop.call("overview")).thread], [[], "main"]);
      await desktop.call("switchThread", { name: "main@arrived" });
      assert.deepEqual(namesIn(desktop), ["a", "b"]);
      await assertWhole(desktop);
    }
  });

  it("a line that the folder has worked on stays put, even when its own checkpoints are deleted", async () => {
    const [laptop, desktop] = [open({ a: "a" }), open({ a: "a" })];
    await laptop.save("first");
    await carry(laptop, desktop);
    await desktop.call("delete", { ref: (await desktop.save("own")).id });
    laptop.write({ b: "b" });
    await laptop.save("second");
    await carry(laptop, desktop);
    assert.deepEqual(await labelsByThread(desktop), { main: ["first"], "main@import": ["second"] });
  });

  it("of two lines under one name, a third machine gets the newer under that name", async () => {
    const [laptop, desktop, third] = [open({ a: "a" }), open({ a: "a" }), open()];
    await laptop.save("base");
    await carry(laptop, desktop);
    desktop.write({ b: "b" });
    await desktop.save("older");
    await carry(desktop, laptop);
    await laptop.call("merge", { name: "main@import" });
    await laptop.save("newest");
    await carry(laptop, third);
    assert.deepEqual(await labelsByThread(third), { main: ["base", "newest"], "main@import": ["older"] });
  });

  it("one that comes both as itself and as brought back is added once", async () => {
    const [laptop, desktop] = [open({ a: "a" }), open()];
    const { id } = await laptop.save("gone");
    await laptop.save("kept");
    await carry(laptop, desktop);
    await laptop.call("delete", { ref: id });
    const [revived] = (await carry(desktop, laptop)).added;
    await carry(laptop, desktop);
    await laptop.call("delete", { ref: revived });
    const count = () => laptop.client.openEngine.store.ledger.checkpointCount;
    const before = count();
    await carry(desktop, laptop);
    assert.equal(count(), before + 1);
  });

  it("passes on bytes that were once left out and later shared", async () => {
    const [laptop, relay] = [open({ ...RULES, ".env": "sample" }), open({ own: "own" })];
    await laptop.save();
    await carry(laptop, relay);
    laptop.write({ ".env.example": "sample" });
    await laptop.save();
    await carry(laptop, relay);
    assert.deepEqual((await relay.call("previewExport")).ignoredPaths, [".env"]);
  });
});
