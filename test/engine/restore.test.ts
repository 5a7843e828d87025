import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { summarize, useEngine } from "../support/engine";

const PROJECT = {
  "src/app.ts": "export const app = 1;\r\nmixed\n",
  "src/deep/er/file.txt": "deep",
  "bytes.bin": Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
  "large.bin": randomBytes(2 * 1024 * 1024),
  "empty.txt": "",
  "run.sh": { content: "#!/bin/sh\n", mode: 0o755 },
  "secret.key": { content: "key", mode: 0o600 },
  "empty/": { mode: 0o750 },
  "文档/说 明.md": "名字",
  link: { link: "src/app.ts" },
  dangling: { link: "nowhere" },
};

describe("restore", () => {
  const open = useEngine();

  async function wrecked() {
    const session = open(PROJECT);
    const original = session.snapshot();
    const context = { workflow: { phase: "Planning" }, agent: { tasks: [{ title: "Design" }] } };
    const { checkpoint } = await session.call("save", { label: "Good", context });
    session.remove("src/deep", "large.bin", "empty", "link", "empty.txt", "文档");
    session.write({
      "src/app.ts": "wrecked",
      "src/deep": "now a file",
      "link/inner.txt": "now a folder",
      "junk/new.txt": "new",
    });
    fs.chmodSync(session.path("secret.key"), 0o666);
    await session.call("setPhase", { phase: "Testing" });
    session.write({ "bytes.bin": "never saved" });
    return { session, original, checkpoint, wreck: session.snapshot() };
  }

  it("brings back bytes, modes, links, empty folders and the session state, and undo and redo reverse it", async () => {
    const { session, original, checkpoint, wreck } = await wrecked();
    const phase = async () => (await session.call("overview")).workflow.phase;
    const outcome = await session.call("restore", { ref: "Good" });
    assert.deepEqual([session.snapshot(), await phase()], [original, "Planning"]);
    assert.deepEqual((await session.call("status")).changes, []);

    const [result, safety] = await session.call("list");
    assert.deepEqual(
      [result.type, result.id, result.parent, result.source],
      ["restore", outcome.checkpoint.id, safety.id, checkpoint.id],
    );
    assert.deepEqual([safety.type, safety.id], ["safety", outcome.safety]);

    await session.restart();
    await session.call("undo");
    assert.deepEqual([session.snapshot(), await phase()], [wreck, "Testing"]);
    await assert.rejects(session.call("undo"), { code: "NOTHING_TO_DO" });
    await session.call("redo");
    assert.deepEqual([session.snapshot(), await phase()], [original, "Planning"]);
    await assert.rejects(session.call("redo"), { code: "NOTHING_TO_DO" });
    assert.deepEqual(session.notices, []);
  });

  it("previews exactly what it then does, and writes nothing meanwhile", async () => {
    const { session, wreck } = await wrecked();
    const preview = await session.call("restore", { ref: "Good", stage: "preview" });
    assert.deepEqual(
      [session.snapshot(), (await session.call("list")).length, preview.applied],
      [wreck, 2, false],
    );
    assert.deepEqual(
      (await session.call("restore", { ref: "Good", approved: preview.approval })).changes,
      preview.changes,
    );
  });

  it("asks again when the plan has grown since the preview", async () => {
    const { session } = await wrecked();
    const { approval } = await session.call("restore", { ref: "Good", stage: "preview" });
    session.write({ "later.txt": "not in the preview" });
    const before = session.snapshot();
    await assert.rejects(session.call("restore", { ref: "Good", approved: approval }), {
      code: "PLAN_CHANGED",
      message: /later\.txt/,
    });
    assert.deepEqual([session.snapshot(), (await session.call("list")).length], [before, 2]);
  });

  it("restores files alone, or context alone", async () => {
    const { session, original, wreck } = await wrecked();
    const context = await session.call("restore", { ref: "Good", only: "context" });
    assert.deepEqual([session.snapshot(), context.checkpoint.workflow.phase], [wreck, "Planning"]);
    await session.call("undo");
    const files = await session.call("restore", { ref: "Good", only: "files" });
    assert.deepEqual([session.snapshot(), files.checkpoint.workflow.phase], [original, "Testing"]);
  });

  it("restores chosen paths, and nothing else", async () => {
    const { session, wreck } = await wrecked();
    const outcome = await session.call("restore", {
      ref: "Good",
      paths: ["./文档/说 明.md", "junk/", "src/deep/er"],
    });
    assert.deepEqual(summarize(outcome.changes), [
      "deleted junk/new.txt",
      "deleted src/deep",
      "added src/deep/er/file.txt",
      "added 文档/说 明.md",
    ]);
    assert.deepEqual(
      [session.read("src/app.ts"), session.exists("junk"), outcome.stateAfter.workflow.phase],
      ["wrecked", false, "Testing"],
    );
    await session.call("undo");
    assert.deepEqual(session.snapshot(), wreck);
    await assert.rejects(session.call("restore", { ref: "Good", paths: ["typo.txt"] }), {
      code: "UNKNOWN_PATH",
    });
    await assert.rejects(session.call("restore", { ref: "Good", paths: ["../outside"] }), {
      code: "INVALID_INPUT",
    });
  });

  it("touches only the paths that differ", async () => {
    const { session } = await wrecked();
    const before = fs.statSync(session.path("run.sh"));
    await session.call("restore", { ref: "Good" });
    const after = fs.statSync(session.path("run.sh"));
    assert.deepEqual([after.ino, after.ctimeMs], [before.ino, before.ctimeMs]);
  });

  it("uses the safety checkpoint that was prepared for it", async () => {
    const { session, wreck } = await wrecked();
    const prepared = await session.call("restore", { ref: "Good", stage: "prepare", group: "g" });
    assert.deepEqual(session.snapshot(), wreck);
    assert.equal((await session.call("restore", { ref: "Good", group: "g" })).safety, prepared.safety);
    assert.deepEqual(
      (await session.call("list", { group: "g" })).map(({ type }) => type),
      ["restore", "safety"],
    );
  });

  it("says that packages and databases are not rewound", async () => {
    const session = open({ "package-lock.json": "1", "a.txt": "a" });
    await session.save("A");
    session.write({ "package-lock.json": "2", "db/migrations/002.sql": "drop" });
    const { warnings } = await session.call("restore", { ref: "A", stage: "preview" });
    assert.match(
      warnings.map(({ message }) => message).join("\n"),
      /^Installed.*package-lock\.json.*\nDatabases.*002\.sql\.$/,
    );
  });
});
