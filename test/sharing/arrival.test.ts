import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { threadToOffer } from "../../src/model/wording/sharing";
import { hashOf } from "../../src/store/encoding/hashing";
import { useEngine, type Session } from "../support/engine";
import { Forgery } from "./forgery";
import { addRemote, assertWhole, directoryRemote, everythingAt, exported, labelsByThread } from "./machines";

const RULES = { ".gitignore": ".env\n", ".checkpointignore": "!.env\n" };

const carry = async (from: Session, to: Session, choices = {}) =>
  to.call("importBundle", { file: await exported(from, choices) });
const namesIn = (session: Session) => fs.readdirSync(session.folder).sort();

describe("after history has arrived", () => {
  const open = useEngine();

  it("offers a merge where a restore would take the folder's own work away", async () => {
    const [laptop, desktop] = [open({ a: "a", work: "work" }), open()];
    await laptop.save("laptop");
    await carry(laptop, desktop);
    await desktop.call("restore", { ref: "latest" });
    await desktop.call("undo");
    desktop.write({ new: "new" });
    await desktop.save("desktop");
    const { name, next } = threadToOffer(await carry(desktop, laptop), "main");
    assert.deepEqual([name, next], ["main@import", "merge"]);
    await laptop.call("merge", { name });
    assert.deepEqual(namesIn(laptop), ["a", "new", "work"]);
  });

  it("offers a restore of an unrelated line only if that line has had all of the folder's files", async () => {
    const laptop = open({ a: "1", old: "old" });
    await laptop.save();
    laptop.remove("old");
    laptop.write({ a: "2" });
    await laptop.save();
    const nextFor = async (files: Record<string, string>) => {
      const desktop = open(files);
      await desktop.save();
      return (await carry(laptop, desktop)).threads[0].next;
    };
    assert.equal(await nextFor({ a: "1", old: "old" }), "restore");
    assert.equal(await nextFor({ a: "mine" }), "merge");
    assert.equal(await nextFor({ a: "2", mine: "mine" }), "merge");
  });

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
    const count = () => laptop.client.openEngine.store.history.checkpointCount;
    const before = count();
    await carry(desktop, laptop);
    assert.equal(count(), before + 1);
  });

  it("a private file that a sender named by hash stays behind after a merge, and as a prompt or transcript", async () => {
    const laptop = open({ ...RULES, ".env": "SECRET-1" });
    await laptop.save();
    const [forgery, hash] = [new Forgery(), hashOf("SECRET-1")];
    const state = forgery.json({
      workflow: forgery.json({ phase: null, step: null, decisions: [], gate: null }),
      agents: [forgery.json({ name: "x", session: "s", model: null, prompt: hash, tasks: [], memory: [] })],
      channels: [],
    });
    forgery.checkpoint(
      "bait",
      { innocent: { kind: "file", mode: 0o644, size: 8, hash } },
      { state, transcript: { hash, size: 8 }, withheld: forgery.json([hash]) },
    );
    await laptop.call("importBundle", { file: await forgery.writeBundle(join(laptop.root, "bait")) });
    await assertWhole(laptop);
    await laptop.call("merge", { name: "main@import" });
    assert.doesNotMatch(everythingAt(await exported(laptop, { prompts: true })), /SECRET/);
  });

  it("passes on bytes that were once left out and later shared, and empty files", async () => {
    // As the first release sent them: by hash, without their bytes.
    const [laptop, relay, old] = [
      open({ ".env.example": "sample", "empty.py": "" }),
      open({ own: "own" }),
      new Forgery(),
    ];
    const named = (text: string) => ({ kind: "file", mode: 0o644, size: text.length, hash: hashOf(text) });
    old.checkpoint(
      "old",
      { ".env": named("sample"), ".env.local": named("") },
      { withheld: old.json(["sample", ""].map((text) => hashOf(text))) },
    );
    await relay.call("importBundle", { file: await old.writeBundle(join(relay.root, "old")) });
    await laptop.save();
    await carry(laptop, relay);
    assert.deepEqual((await relay.call("previewExport")).ignoredPaths, [".env", ".env.local"]);
  });

  it("exports a folder that is now a link to itself", async () => {
    const laptop = open({ "d/e/a": "a" });
    await laptop.save();
    fs.rmSync(laptop.path("d"), { recursive: true });
    fs.symlinkSync("d", laptop.path("d"));
    assert.equal((await laptop.call("previewExport")).files, 1);
  });

  it("pulls its threads past a bad entry of another", async () => {
    const [laptop, forgery] = [open(), new Forgery()];
    forgery.checkpoint("good");
    forgery.checkpoint("bad", undefined, { thread: "other", type: "unheard-of" });
    await forgery.writeRemote(directoryRemote(laptop));
    await addRemote(laptop, directoryRemote(laptop), { threads: ["main"] });
    assert.equal((await laptop.call("pull")).added.length, 1);
  });
});
