import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { summarize, useEngine } from "../support/engine";
import { restore, stored, warningCodes } from "./steps";

describe("hazard: ignore rules roll back", () => {
  const open = useEngine();

  const rules: Record<string, Record<string, string>> = {
    ".gitignore": { ".gitignore": "data/\n" },
    ".checkpointignore": { ".checkpointignore": "data/\n" },
    "a cache tag": { "data/CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55" },
  };
  for (const [name, rule] of Object.entries(rules)) {
    it(`leaves, and never takes for project files, what ${name} covered`, async () => {
      const session = open({ a: "1" });
      const first = await session.save();
      session.write({ ...rule, "data/x": "precious" });
      await restore(session, first);
      await session.restart();
      await restore(session, first);
      const { checkpoint, skipped } = await session.call("save");
      assert.equal(session.read("data/x"), "precious");
      assert.deepEqual(summarize(skipped), [name === "a cache tag" ? "dependency data" : "held-back data"]);
      // What git ignored goes on being kept in private. What the user or a tool kept out of the store stays out.
      if (name === ".gitignore") assert.equal(await stored(session, checkpoint.id, "data/x"), "precious");
      else await assert.rejects(stored(session, checkpoint.id, "data/x"), { code: "PATH_SKIPPED" });
    });
  }

  it("keeps the files of a folder that ignored itself", async () => {
    const session = open({ "sub/a": "1" });
    const first = await session.save();
    session.write({ "sub/.gitignore": "*.db\n", "sub/new/.gitignore": "*\n!.gitignore\n" });
    session.write({ "sub/x.db": "rows", "sub/new/y": "more" });
    await restore(session, first);
    const again = await restore(session, first);
    assert.deepEqual(summarize(again.skipped), ["held-back sub/new/y", "held-back sub/x.db"]);
    assert.deepEqual([session.read("sub/x.db"), session.read("sub/new/y")], ["rows", "more"]);
  });

  it("holds back when only the rule file is restored, and through undo and redo", async () => {
    const session = open({ ".gitignore": "" });
    const first = await session.save();
    session.write({ ".gitignore": ".env\n", ".env": "secret" });
    await restore(session, first, { paths: [".gitignore"] });
    assert.deepEqual(summarize((await session.call("undo")).skipped), ["held-back .env"]);
    assert.deepEqual(summarize((await session.call("status")).skipped), ["ignored .env"]);
    await session.call("redo");
    assert.deepEqual(summarize((await session.call("save")).skipped), ["held-back .env"]);
    assert.equal(session.read(".env"), "secret");
  });

  it("gives back, on undo, a file that the restored rules would ignore", async () => {
    const session = open({ ".gitignore": "out/\n" });
    const first = await session.save();
    session.write({ ".gitignore": "", "out/report": "days of work" });
    const before = session.snapshot();
    await restore(session, first);
    assert.equal(session.exists("out"), false);
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
  });

  it("does not replace a file that has become ignored, and says so", async () => {
    const session = open({ ".env": "sample" });
    const first = await session.save();
    session.write({ ".gitignore": ".env\n", ".env": "secret" });
    for (let time = 0; time < 2; time++) {
      const outcome = await restore(session, first);
      assert.ok(warningCodes(outcome).includes("NOT_RESTORED"));
      assert.equal(outcome.skipped.find(({ path }) => path === ".env")?.notRestored, true);
      assert.equal(session.read(".env"), "secret");
    }
  });
});

describe("hazard: deleting what was never stored", () => {
  const open = useEngine();
  const large = "x".repeat(2000);
  async function withLimit(files: Record<string, string>) {
    const session = open(files);
    await session.call("setConfig", { key: "maxFileSize", value: "1KB" });
    return { session, first: await session.save() };
  }

  it("keeps and lists a new file over the size limit, with its folder", async () => {
    const { session, first } = await withLimit({ a: "1" });
    session.write({ "out/dump": large, "out/small": "2" });
    assert.deepEqual(summarize((await restore(session, first)).skipped), ["too-large out/dump"]);
    assert.deepEqual([session.read("out/dump"), session.exists("out/small")], [large, false]);
  });

  it("keeps a file that has grown past the limit, on restore and on undo", async () => {
    const { session, first } = await withLimit({ a: "1", b: "1" });
    session.write({ a: large, b: "2" });
    assert.deepEqual(warningCodes(await restore(session, first)), ["NOT_RESTORED"]);
    session.write({ b: large });
    assert.deepEqual(
      (await session.call("undo")).conflicts.map(({ path }) => path),
      ["b"],
    );
    assert.deepEqual([session.read("a"), session.read("b")], [large, large]);
  });

  it("does not delete a file that was too large for the checkpoint and has shrunk", async () => {
    const { session, first } = await withLimit({ a: large, b: "1" });
    session.write({ a: "small" });
    assert.deepEqual(summarize((await restore(session, first)).skipped), ["too-large a"]);
    assert.equal(session.read("a"), "small");
  });

  it("does not put a file in place of a folder that holds uncaptured content", async () => {
    const { session, first } = await withLimit({ out: "a file", b: "1" });
    session.remove("out");
    session.write({ "out/deep/dump": large, "out/small": "2" });
    const before = session.snapshot();
    assert.deepEqual(summarize((await restore(session, first)).skipped), ["blocked out"]);
    assert.deepEqual(session.snapshot(), before);
  });
});

describe("hazard: skipped read as absent", () => {
  const open = useEngine();

  it("leaves alone everything outside an allow-list", async () => {
    const session = open({ ".gitignore": "/*\n!/plugin/\n", "plugin/a.php": "1", "site/index.php": "site" });
    const first = await session.save();
    session.write({ "plugin/a.php": "2", "site/index.php": "edited", "site/new.php": "new" });
    assert.deepEqual(summarize((await restore(session, first)).changes), ["modified plugin/a.php"]);
    assert.deepEqual([session.read("site/index.php"), session.read("site/new.php")], ["edited", "new"]);
  });

  it("leaves alone what the checkpoint ignored and the folder no longer does", async () => {
    const session = open({ ".gitignore": "site/\n", "site/index.php": "site" });
    const first = await session.save();
    session.write({ ".gitignore": "", "site/new.php": "new" });
    await session.save();
    await restore(session, first);
    assert.deepEqual([session.read("site/index.php"), session.read("site/new.php")], ["site", "new"]);
  });
});

describe("hazard: one bad path", () => {
  const open = useEngine();

  it("reports a FIFO and a socket, saves the rest, and removes neither", async () => {
    const session = open({ a: "1", pipe: "was a file" });
    const first = await session.save();
    session.remove("pipe");
    session.write({ a: "2", "run/": "" });
    execFileSync("mkfifo", [session.path("pipe")]);
    const server = createServer().listen(session.path("run/socket"));
    await once(server, "listening");
    try {
      const { checkpoint, skipped } = await session.call("save");
      assert.deepEqual(summarize(skipped), ["special pipe", "special run/socket"]);
      assert.equal(await stored(session, checkpoint.id, "a"), "2");
      assert.deepEqual(summarize((await restore(session, first)).skipped), [
        "blocked pipe",
        "special run/socket",
      ]);
      const { a, pipe, "run/socket": socket } = session.snapshot();
      assert.deepEqual([a?.at(-1), pipe, socket], ["1", "special", "special"]);
    } finally {
      server.close();
    }
  });

  it("does not hang on a FIFO, a folder or a link loop that is named like a rule file", async () => {
    const session = open({ "a/x": "1", "b/.gitignore/x": "2", "c/.gitignore": { link: ".gitignore" } });
    execFileSync("mkfifo", [session.path("a/.gitignore"), session.path("a/CACHEDIR.TAG")]);
    const { checkpoint, skipped } = await session.call("save");
    assert.deepEqual(summarize(skipped), ["special a/.gitignore", "special a/CACHEDIR.TAG"]);
    assert.equal(checkpoint.fileCount, 3);
  });
});
