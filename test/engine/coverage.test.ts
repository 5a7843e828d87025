import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { summarize, useEngine } from "../support/engine";

describe("coverage", () => {
  const open = useEngine();

  async function project() {
    const session = open({
      ".gitignore": ".env*\n*.local.json\nbuild/\n*.log\n",
      ".env.local": "KEY=1",
      ".claude/settings.local.json": "{}",
      "build/out.js": "",
      "debug.log": "",
      "video.bin": "x".repeat(2000),
      "other.bin": "y".repeat(2000),
    });
    execFileSync("mkfifo", [session.path("pipe")]);
    await session.call("setConfig", { key: "maxFileSize", value: "1KB" });
    return session;
  }

  it("says what is not protected, why, and whether it can be included", async () => {
    const { unprotected, kept } = await (await project()).call("coverage");
    assert.deepEqual(summarize(kept), ["ignored .claude/settings.local.json", "ignored .env.local"]);
    assert.deepEqual(
      unprotected.map(({ path, reason, canInclude, isDirectory, size }) => [
        path,
        reason,
        canInclude,
        isDirectory,
        size,
      ]),
      [
        ["other.bin", "too-large", true, false, 2000],
        ["video.bin", "too-large", true, false, 2000],
        ["build", "ignored", true, true, null],
        ["debug.log", "ignored", true, false, 0],
        ["pipe", "special", false, false, null],
      ],
    );
  });

  it("suggests small ignored configuration once, if it is not kept", async () => {
    const session = await project();
    assert.deepEqual((await session.call("status")).suggestions, []);
    await session.call("setConfig", { key: "keepIgnored", value: "off" });
    assert.deepEqual((await session.call("status")).suggestions, [
      ".claude/settings.local.json",
      ".env.local",
    ]);
    await session.call("markOffered", { paths: [".env.local"] });
    assert.deepEqual((await session.call("coverage")).suggestions, [".claude/settings.local.json"]);
  });

  it("protects what is included, and only that, without writing in the folder", async () => {
    const session = await project();
    const before = session.snapshot();
    await session.call("include", { paths: [".env.local", "video.bin", "build/out.js"] });
    const { skipped } = await session.call("save", { label: "A" });
    assert.deepEqual(summarize(skipped), [
      "ignored .claude/settings.local.json",
      "ignored debug.log",
      "too-large other.bin",
      "special pipe",
    ]);
    session.remove(".env.local", "video.bin", "build");
    await session.call("restore", { ref: "A" });
    assert.deepEqual(session.snapshot(), before);
  });

  it("refuses to include what is missing or cannot be captured", async () => {
    const session = await project();
    await assert.rejects(session.call("include", { paths: [".env.local", "typo"] }), {
      code: "UNKNOWN_PATH",
    });
    await assert.rejects(session.call("include", { paths: ["pipe"] }), { code: "PATH_SKIPPED" });
    assert.deepEqual((await session.call("getConfig")).include, []);
  });
});
