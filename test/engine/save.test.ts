import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { summarize, useEngine } from "../support/engine";

describe("save", () => {
  const open = useEngine();

  it("records what changed, with the SHA-256 of the bytes", async () => {
    const session = open({
      "kept.txt": "kept",
      "edited.txt": "one",
      "gone.txt": "gone",
      "old/name.txt": "moves",
    });
    const first = await session.save();
    session.write({ "edited.txt": "two", "new/name.txt": "moves", "added.txt": "added", "empty/": "" });
    session.remove("gone.txt", "old");
    const second = await session.save("Second");

    assert.match(second.id, /^chk_[0-9a-f]{32}$/);
    assert.equal(second.parent, first.id);
    assert.equal(second.fileCount, 4);
    assert.deepEqual(second.counts, { added: 2, modified: 1, deleted: 1, renamed: 1 });
    const { changes } = await session.call("show", { ref: "Second" });
    assert.deepEqual(summarize(changes), [
      "added added.txt",
      "modified edited.txt",
      "added empty",
      "deleted gone.txt",
      "renamed new/name.txt",
    ]);
    assert.equal(changes[1].hash, createHash("sha256").update("two").digest("hex"));
    assert.equal(changes[4].from, "old/name.txt");
  });

  it("writes nothing in the folder", async () => {
    const session = open({ "a.txt": "a", "sub/b.txt": "b" });
    const stamps = () =>
      ["", "a.txt", "sub", "sub/b.txt"].map((path) => fs.statSync(session.path(path)).ctimeMs);
    const before = [session.snapshot(), stamps()];
    await session.save();
    await session.call("status");
    assert.deepEqual([session.snapshot(), stamps()], before);
  });

  it("makes a user checkpoint always, and the others only when something changed", async () => {
    const session = open({ "a.txt": "a", ".gitignore": "*.log\n" });
    const first = await session.save();
    session.write({ "noise.log": "ignored" });
    const unchanged = await session.call("save", { type: "auto" });
    assert.deepEqual([unchanged.created, unchanged.checkpoint.id], [false, first.id]);
    assert.notEqual((await session.save()).id, first.id);
    assert.equal(
      (await session.call("save", { type: "step", context: { channels: { n: 1 } } })).created,
      true,
    );
    assert.equal(
      (await session.call("save", { type: "step", context: { channels: { n: 1 } } })).created,
      false,
    );
    fs.chmodSync(session.path("a.txt"), 0o755);
    assert.equal((await session.call("save", { type: "auto" })).created, true);
  });

  it("records what it skipped, and never lists a skipped file as deleted", async () => {
    const session = open({
      "grows.bin": "small",
      "node_modules/x/index.js": "",
      ".checkpointignore": ".env\n",
      ".env": "k",
    });
    await session.call("setConfig", { key: "maxFileSize", value: "1KB" });
    await session.save();
    session.write({ "grows.bin": randomBytes(2000) });
    const { created, skipped } = await session.call("save", { type: "auto" });
    assert.equal(created, true);
    assert.deepEqual(summarize(skipped), ["ignored .env", "too-large grows.bin", "dependency node_modules"]);
    const shown = await session.call("show", { ref: "latest" });
    assert.deepEqual([shown.changes, shown.skipped], [[], skipped]);
    await assert.rejects(
      session.call("read", { side: { kind: "checkpoint", ref: "latest" }, path: ".env" }),
      { code: "PATH_SKIPPED" },
    );
  });

  it("stores a file that status hashed first", async () => {
    const session = open({ "a.txt": "one" });
    await session.save();
    session.write({ "a.txt": "two" });
    await new Promise((resume) => setTimeout(resume, 100));
    assert.deepEqual(summarize((await session.call("status")).changes), ["modified a.txt"]);
    await session.restart();
    await session.save();
    const { bytes } = await session.call("read", {
      side: { kind: "checkpoint", ref: "latest" },
      path: "a.txt",
    });
    assert.equal(String(bytes), "two");
  });

  it("carries git's branch and HEAD", async () => {
    const session = open({ "a.txt": "a" });
    const git = (...args) =>
      execFileSync("git", args, { cwd: session.folder, env: session.env }).toString().trim();
    assert.deepEqual((await session.save()).git, { branch: null, head: null });
    git("init", "-qb", "feature/x");
    git("commit", "-qm", "first", "--allow-empty");
    const checkpoint = await session.save();
    assert.deepEqual(checkpoint.git, { branch: "feature/x", head: git("rev-parse", "HEAD") });
    assert.deepEqual(
      (await session.call("list", { branch: "feature/x" })).map(({ id }) => id),
      [checkpoint.id],
    );
  });

  it("makes a phase checkpoint when the phase changes, and only then", async () => {
    const session = open({ "a.txt": "a" });
    await session.call("setPhase", { phase: "planning" });
    const { checkpoint } = await session.call("setPhase", { phase: "Spike 2" });
    assert.deepEqual(
      [checkpoint.type, checkpoint.label, checkpoint.workflow.phase],
      ["phase", "Planning → Spike 2", "Spike 2"],
    );
    assert.equal((await session.call("setPhase", { phase: "Spike 2" })).created, false);
    assert.equal((await session.call("list")).length, 2);
  });

  it("keeps each agent session's context apart", async () => {
    const session = open();
    const save = async (agent) => (await session.call("save", { context: { agent } })).checkpoint.agent;
    await save({ name: "claude", session: "one", tasks: [{ title: "Parse", status: "Done" }] });
    assert.deepEqual((await save({ name: "codex", session: "two", prompt: "Test it" })).tasks, []);
    const back = await save({ session: "one" });
    assert.deepEqual(
      [back.name, back.prompt, back.tasks],
      ["claude", null, [{ title: "Parse", status: "completed" }]],
    );
  });

  it("keeps a channel's value as it is, whatever its keys", async () => {
    const text = '{"__proto__":1,"nested":{"__proto__":[null,2.5]}}';
    const { checkpoint } = await open().call("save", { context: { channels: JSON.parse(text) } });
    assert.equal(JSON.stringify(checkpoint.channels), text);
  });

  it("refuses a malformed context, naming the place", async () => {
    const session = open();
    await assert.rejects(
      session.call("save", { context: { workflow: { step: { index: "1", total: 2 } } } }),
      {
        code: "INVALID_INPUT",
        message: /context\.workflow\.step\.index/,
      },
    );
    assert.equal(fs.existsSync(session.env.CHECKPOINT_HOME), false);
  });

  it("stores a small edit to a large file as a small delta, however many there are", async () => {
    const lines = Array.from({ length: 40_000 }, () => randomBytes(32).toString("hex"));
    const session = open({ "large.txt": lines.join("\n") });
    assert.ok((await session.save()).sizeBytes > 1_000_000);
    const versions = new Map();
    let grown = 0;
    for (let edit = 0; edit < 40; edit++) {
      lines[(edit * 997) % lines.length] = `edit ${edit}`;
      session.write({ "large.txt": lines.join("\n") });
      const { id, sizeBytes } = await session.save();
      grown += sizeBytes;
      if (edit % 13 === 0) versions.set(id, lines.join("\n"));
    }
    assert.ok(grown < 60_000, `grew by ${grown} bytes`);
    await session.restart();
    for (const [ref, text] of versions) {
      const side = { kind: "checkpoint", ref };
      assert.ok(String((await session.call("read", { side, path: "large.txt" })).bytes) === text);
      const range = await session.call("read", { side, path: "large.txt", offset: 1_048_000, length: 2000 });
      assert.equal(String(range.bytes), text.slice(1_048_000, 1_050_000));
    }
  });

  it("stores equal content once", async () => {
    const content = randomBytes(1_500_000);
    const session = open({ "a.bin": content, "b.bin": content });
    assert.ok((await session.save()).sizeBytes < 1_510_000);
    await session.restart();
    session.write({ "c.bin": content });
    assert.ok((await session.save()).sizeBytes < 1000);
  });

  it("lists nothing, and keeps no space, when it is cancelled", async () => {
    const session = open(
      Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`${n}.bin`, randomBytes(1_000_000)])),
    );
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === "reading" && controller.abort();
    await assert.rejects(session.client.call("save", {}, { signal: controller.signal, onProgress }), {
      code: "CANCELLED",
    });
    assert.deepEqual(await session.call("list"), []);
    assert.deepEqual(fs.readdirSync(`${await session.storePath()}/packs`), []);
    assert.equal((await session.call("overview")).saveFailure, null);
    const before = session.snapshot();
    const { id } = await session.save();
    session.remove("0.bin", "39.bin");
    await session.call("restore", { ref: id });
    assert.deepEqual(session.snapshot(), before);
  });

  it("shows a failed save to every process until one succeeds", async () => {
    const session = open({ a: "a", b: "b" });
    await session.call("setPhase", { phase: "Review" });
    await session.call("setConfig", { key: "maxFiles", value: "1" });
    await assert.rejects(session.save(), { code: "FOLDER_REFUSED" });
    await session.call("setPhase", { phase: "Review" });
    await session.restart();
    assert.equal((await session.call("overview")).saveFailure.code, "FOLDER_REFUSED");
    await session.call("setConfig", { key: "MAXFILES", value: null });
    await session.save();
    assert.deepEqual((await session.call("overview")).warnings, []);
  });
});
