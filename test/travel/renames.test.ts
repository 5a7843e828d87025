import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import type { Change } from "../../src/model/checkpoint";
import { nameOfWrite } from "../../src/vscode/writes/write-text";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine } from "../support/engine";
import { lines } from "./agents";

const live = { from: { kind: "checkpoint", ref: "start" }, to: { kind: "folder" } } as const;
const saved = { ...live, to: { kind: "checkpoint", ref: "moved" } } as const;
const listed = (changes: Change[]) => changes.map(({ kind, from, path }) => `${from ?? kind} > ${path}`);

describe("a file that is moved and edited", () => {
  const open = useEngine();

  async function moved(edits: Record<number, string> = { 2: "two", 18: "eighteen" }) {
    const session = open({ "old name": lines(20), ".checkpointignore": "secret\n", secret: "s" });
    await session.save("start");
    const before = session.snapshot();
    session.remove("old name");
    session.write({ "dir/new name": { content: lines(20, edits), mode: 0o755 } });
    return { session, before };
  }

  it("is one rename, with the likest file, and its patch applies in git", async () => {
    const { session, before } = await moved();
    session.write({ copy: lines(20, { 1: "a", 5: "b", 9: "c" }), other: lines(20).toUpperCase() });
    const { changes, bytes } = await session.call("patch", live);
    assert.deepEqual(listed(changes), ["added > copy", "old name > dir/new name", "added > other"]);
    const after = session.snapshot();
    const gitApply = (...flags: string[]) =>
      execFileSync("git", ["apply", ...flags], { cwd: session.folder, env: session.env, input: bytes });
    gitApply("--reverse");
    assert.deepEqual(session.snapshot(), before);
    gitApply();
    assert.deepEqual(session.snapshot(), after);
  });

  it("is found among too many files to compare each with each, when it keeps its name", async () => {
    const filesIn = (folder: string, last: string) =>
      Object.fromEntries(
        Array.from({ length: 110 }, (_, at) => [`${folder}/${at}`, `the text of file ${at}\n${last}\n`]),
      );
    const session = open(filesIn("a", "x"));
    await session.save("start");
    session.remove("a");
    session.write(filesIn("b", "y"));
    const { changes } = await session.call("compare", live);
    assert.deepEqual(
      changes.map(({ from }) => from),
      changes.map(({ path }) => path.replace("b/", "a/")),
    );
  });

  it("is still listed when it cannot be read a second time", async () => {
    const { session } = await moved();
    let opened = 0;
    const { fs } = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      if (name === "open" && path === session.path("dir/new name") && ++opened > 1)
        throw systemError("EACCES", path);
      return proceed();
    });
    const { changes } = await session.connect({ fs }).call("compare", live);
    assert.deepEqual(listed(changes), ["added > dir/new name", "deleted > old name"]);
  });

  it("has a hunk reverted and restored under either name, and is reverted around later work", async () => {
    const { session } = await moved();
    await session.save("moved");
    const names = { ...saved, path: "dir/new name", oldPath: "old name" };
    const diff = await session.call("diffFile", names);
    assert.ok(diff.content === "text");
    const hunk = { ...diff.edits[0]!, beforeHash: diff.before.hash, afterHash: diff.after.hash };
    // With this much more text, the file is no longer like the one that it came from.
    const later = lines(40).toUpperCase();
    session.write({ "dir/new name": lines(20, { 2: "two", 18: "eighteen" }) + later });
    const { skipped } = await session.call("applyChange", { ...names, hunk, reverse: true });
    assert.deepEqual([session.read("dir/new name"), skipped], [lines(20, { 18: "eighteen" }) + later, []]);
    await session.call("applyChange", { ...names, hunk });
    assert.equal(session.read("dir/new name"), lines(20, { 2: "two", 18: "eighteen" }) + later);

    await session.call("applyChange", { ...names, reverse: true });
    assert.deepEqual([session.read("old name"), session.exists("dir/new name")], [lines(20) + later, false]);
    await session.call("applyChange", { ...names, hunk });
    assert.equal(session.read("old name"), lines(20, { 2: "two" }) + later);
  });

  it("keeps its history, and the blame of the lines that it kept", async () => {
    const { session } = await moved({ 2: "two" });
    await session.save("moved");
    const path = "dir/new name";
    const blamed = await session.call("blame", { path });
    assert.deepEqual(
      blamed.slice(0, 3).map(({ title }) => title),
      ["start", "moved", "start"],
    );
    const versions = await session.call("fileHistory", { path });
    assert.deepEqual(
      versions.map(({ checkpoint, change }) => `${checkpoint.label}: ${change.path}`),
      ["moved: dir/new name", "start: old name"],
    );
  });

  it("merges when two threads made the same move, and each write is named for its undo", async () => {
    const { session } = await moved({ 2: "two" });
    const names: string[] = [];
    const noteName = async (stack: "undo" | "redo" = "undo") =>
      names.push(nameOfWrite((await session.call("overview"))[stack]));
    await session.call("fork", { name: "other", from: "start" });
    await noteName();
    session.remove("old name");
    session.write({ "dir/new name": lines(20, { 18: "eighteen" }) });
    await session.call("switchThread", { name: "main" });
    await noteName();
    const { conflicts, checkpoint } = await session.call("merge", { name: "other" });
    assert.deepEqual(conflicts, []);
    assert.equal(session.snapshot()["dir/new name"], `file 755 ${lines(20, { 2: "two", 18: "eighteen" })}`);
    await session.call("undo");
    await noteName("redo");
    await session.call("redo");
    await session.call("revert", { what: { kind: "checkpoint", ref: checkpoint.id } });
    await noteName();
    await session.call("restore", { ref: "start" });
    await noteName();
    assert.deepEqual(names, ["the fork", "the switch", "the merge", "the revert", "the restore"]);
  });
});
