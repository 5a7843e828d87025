import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { useEngine, type Session } from "../support/engine";
import { restore, warningCodes } from "./steps";

const PROJECT = { "README.md": "ours", LICENSE: "MIT", "src/a.ts": "a", "src/b.ts": "b", "src/c.ts": "c" };

describe("hazard: a deleted folder", () => {
  const open = useEngine();

  it("is never saved as empty, and comes back from its history", async () => {
    const session = open(PROJECT);
    const [saved, first] = [session.snapshot(), await session.save()];
    rmSync(session.folder, { recursive: true });
    await session.restart();
    await assert.rejects(session.save(), { code: "FOLDER_MISSING" });
    await restore(session, first, { stage: "preview" });
    assert.equal(session.exists(""), false);
    await restore(session, first);
    assert.deepEqual(session.snapshot(), saved);
  });

  it("comes back when its parents have gone too", async () => {
    const session = open({ "far/down/a": "1" });
    const client = session.connect({ folder: session.path("far/down") });
    await client.call("save", {});
    session.remove("far");
    await client.call("restore", { ref: "latest" });
    assert.equal(session.read("far/down/a"), "1");
  });
});

describe("hazard: a reused path", () => {
  const open = useEngine();
  const other = { "README.md": "theirs", LICENSE: "MIT", "main.py": "p", "lib/x.py": "x", "lib/y.py": "y" };
  function replaceWith(session: Session, files: Record<string, string>) {
    renameSync(session.folder, `${session.folder}-old`);
    session.write(files);
  }

  it("warns of a different project, even once that has been saved, and undo brings it back", async () => {
    const session = open(PROJECT);
    const first = await session.save();
    replaceWith(session, other);
    const before = session.snapshot();
    await session.save();
    assert.deepEqual(warningCodes(await restore(session, first, { stage: "preview" })), ["FOLDER_REPLACED"]);
    await restore(session, first);
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
  });

  it("warns of a different project in the same directory, emptied and refilled", async () => {
    const session = open(PROJECT);
    const first = await session.save();
    session.remove("src");
    session.write(other);
    assert.deepEqual(warningCodes(await restore(session, first, { stage: "preview" })), ["FOLDER_REPLACED"]);
  });

  it("does not warn of a fresh clone of the same project", async () => {
    const session = open(PROJECT);
    const first = await session.save();
    replaceWith(session, { ...PROJECT, "src/a.ts": "a newer commit", "src/d.ts": "d" });
    assert.deepEqual(warningCodes(await restore(session, first, { stage: "preview" })), []);
  });

  it("does not warn when every file was moved", async () => {
    const session = open(PROJECT);
    const first = await session.save();
    session.remove("README.md", "LICENSE", "src");
    session.write(Object.fromEntries(Object.entries(PROJECT).map(([path, text]) => [`app/${path}`, text])));
    assert.deepEqual(warningCodes(await restore(session, first, { stage: "preview" })), []);
  });

  it("does not warn when every file was rewritten in place", async () => {
    const session = open(PROJECT);
    const first = await session.save();
    session.write(Object.fromEntries(Object.keys(PROJECT).map((path) => [path, "reformatted"])));
    assert.deepEqual(warningCodes(await restore(session, first, { stage: "preview" })), []);
  });
});
