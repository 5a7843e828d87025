import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { Activity } from "../../src/model/activity";
import type { FileStats, FileSystem } from "../../src/model/file-system";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { type Scratch, useScratch } from "../support/scratch";
import { propertyOptions } from "../support/seeded";
import { git, Scanning, settle } from "./scanning";

/** A disk whose clock stands still at `time`. */
function stampedAt(time: number): FileSystem {
  const restamp = <T extends FileStats | undefined>(stats: T) =>
    stats && Object.assign(stats, { mtimeMs: time, ctimeMs: time });
  return {
    ...nodeFileSystem,
    lstat: (path) => restamp(nodeFileSystem.lstat(path)),
    stat: (path) => restamp(nodeFileSystem.stat(path)),
    fstat: (descriptor) => restamp(nodeFileSystem.fstat(descriptor)),
  };
}

describe("stat cache", () => {
  const makeScratch = useScratch();

  async function saved() {
    const scratch = makeScratch({
      ".gitignore": "*.o\n",
      "a/b/x": "one",
      "a/b/y.o": "",
      "a/link": { link: "b" },
      "c/語": "",
    });
    await settle();
    const scanning = new Scanning(scratch);
    await scanning.save();
    return { scratch, scanning };
  }

  it("looks once at each captured path of an unchanged folder, and reads nothing", async () => {
    const { scanning } = await saved();
    await scanning.scan();
    assert.deepEqual(scanning.unsummarized(), []);
    assert.deepEqual(scanning.pathsOf("open"), []);
    const inside = scanning.calls
      .filter(({ path }) => /^[ac]/.test(path))
      .map(({ call, path }) => `${call} ${path}`);
    assert.deepEqual(
      inside,
      ["a", "a/b", "a/b/x", "a/link", "c", "c/語"].map((path) => `lstat ${path}`),
    );
  });

  it("carries everything to another process, and is serialized only when it changed", async () => {
    const { scratch, scanning } = await saved();
    const cache = scanning.scanner.serializeIfChanged();
    assert.equal(scanning.scanner.serializeIfChanged(), undefined);
    const next = new Scanning(scratch, { cache });
    await next.scan();
    assert.deepEqual(next.root, scanning.root);
    assert.equal(next.scanner.serializeIfChanged(), undefined);
    next.root.summary = { hash: "cd".repeat(32), fileCount: 1, skippedCount: 2 };
    const last = new Scanning(scratch, { cache: next.scanner.serializeIfChanged() });
    await last.scan();
    assert.deepEqual(last.root.summary, next.root.summary);
  });

  it("ignores a damaged or foreign cache", async () => {
    const { scratch, scanning } = await saved();
    const cache = scanning.scanner.serializeIfChanged();
    assert.ok(cache);
    const damaged = [...cache.entries()].flatMap(([at, byte]) => [
      cache.subarray(0, at),
      Buffer.from(cache).fill(byte ^ 1, at, at + 1),
    ]);
    for (const options of [
      ...damaged.map((bytes) => ({ cache: bytes })),
      { cache, folder: `${scratch.folder}/.` },
    ]) {
      const next = new Scanning(scratch, options);
      await next.scan();
      assert.equal(next.content("a/b/x").hash, undefined);
    }
  });

  const changes: Record<string, (scratch: Scratch) => void> = {
    "a same-size rewrite with its mtime put back": (scratch) => {
      const { atime, mtimeMs } = fs.statSync(scratch.path("a/b/x"));
      scratch.write({ "a/b/x": "two" });
      fs.utimesSync(scratch.path("a/b/x"), atime, mtimeMs / 1000);
    },
    "a file's mode": (scratch) => fs.chmodSync(scratch.path("a/b/x"), 0o700),
    "a folder's mode": (scratch) => fs.chmodSync(scratch.path("a/b"), 0o711),
    "a removal": (scratch) => scratch.remove("a/b/x"),
    "a new ignored file": (scratch) => scratch.write({ "a/b/z.o": "" }),
    "a new global rule": (scratch) => scratch.write({ "../home/.config/git/ignore": "x" }),
  };
  for (const [name, change] of Object.entries(changes)) {
    it(`clears the summaries above ${name}, and no others`, async () => {
      const { scratch, scanning } = await saved();
      change(scratch);
      await scanning.scan();
      assert.deepEqual(scanning.unsummarized(), ["", "a", "a/b"]);
    });
  }

  it("sees a .gitignore edited in place, and a file becoming tracked", async () => {
    const { scratch, scanning } = await saved();
    scratch.write({ ".gitignore": "/c*\n" });
    assert.deepEqual(await scanning.captured(), [".gitignore", "a/b/x", "a/b/y.o", "a/link"]);
    git(scratch, "init");
    git(scratch, "add .");
    await settle();
    assert.equal((await scanning.scan()).c, "ignored");
    git(scratch, "add -f c");
    assert.equal((await scanning.scan())["c/語"], "file");
  });

  const clocks = {
    "a fine clock's tick": () => Date.now() + 60_000.5,
    "a coarse clock's tick": () => Math.round(Date.now() / 1000) * 1000,
  };
  for (const [name, now] of Object.entries(clocks)) {
    it(`sees same-size rewrites of files, rules and listings within ${name}`, async () => {
      const scratch = makeScratch({ ".gitignore": "p", "a/x": "one", "b/p": "", "c/old": "" });
      const scanning = new Scanning(scratch, { fs: stampedAt(now()) });
      await scanning.save();
      assert.equal(scanning.content("a/x").hash, undefined);
      scratch.write({ ".gitignore": "q", "a/x": "two" });
      fs.renameSync(scratch.path("c/old"), scratch.path("c/new"));
      assert.deepEqual(await scanning.captured(), [".gitignore", "a/x", "b/p", "c/new"]);
      assert.deepEqual(scanning.unsummarized(), ["", "a", "b", "c"]);
    });
  }

  it("lists folders again on a disk that does not stamp them, but trusts its old files", async () => {
    const scratch = makeScratch({ old: "" });
    const scanning = new Scanning(scratch, { fs: stampedAt(2_000_000) });
    await scanning.save();
    fs.renameSync(scratch.path("old"), scratch.path("new"));
    await scanning.save();
    assert.ok(scanning.content("new").hash);
  });

  it("is right after a scan is cancelled half-way", async () => {
    const { scratch, scanning } = await saved();
    scratch.write(Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`a/${index}`, ""])));
    scratch.write({ "c/語": "changed" });
    const controller = new AbortController();
    const activity = new Activity({ signal: controller.signal, onProgress: () => controller.abort() });
    activity.isDue = () => true;
    await assert.rejects(scanning.scan({ activity }), { code: "CANCELLED" });
    assert.equal((await scanning.captured()).length, 304);
    assert.deepEqual(scanning.unsummarized(), ["", "a", "c"]);
  });

  it("agrees with a fresh scan after any edits", async function () {
    this.timeout(0);
    const path = fc.constantFrom("a", "b", "a/a", "a/b", "a/a/b", "b/a");
    const rules = fc.subarray(["a", "b/", "/a/*", "!b", "!a/a/b", "!a/"]).map((lines) => lines.join("\n"));
    const edit = fc.oneof(
      fc.tuple(path, fc.constantFrom("1", "2", "folder", "link", "remove")),
      fc.tuple(fc.constantFrom(".gitignore", "a/.gitignore", ".checkpointignore"), rules),
    );
    const step = fc.record({
      edits: fc.array(edit, { maxLength: 4 }),
      restart: fc.boolean(),
      include: fc.array(path, { maxLength: 1 }),
    });
    const apply = (scratch: Scratch, [name, what]: [string, string]) => {
      const parents = name.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/"));
      for (const parent of parents) {
        if (scratch.exists(parent) && !fs.lstatSync(scratch.path(parent)).isDirectory())
          scratch.remove(parent);
      }
      const isRewrite =
        scratch.exists(name) && fs.lstatSync(scratch.path(name)).isFile() && !/folder|link|remove/.test(what);
      if (scratch.exists(name) && !isRewrite) scratch.remove(name);
      if (what === "folder") scratch.write({ [`${name}/`]: "" });
      else if (what !== "remove") scratch.write({ [name]: what === "link" ? { link: "nowhere" } : what });
    };
    const outline = (scanning: Scanning, under = "") =>
      scanning
        .nodes()
        .filter(([name]) => name.startsWith(under))
        .map(([name, node]) => [
          name,
          node.kind === "skipped" ? node.reason : node.kind === "directory" || node.hash,
        ]);
    const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 6 }), async (steps) => {
      const scratch = makeScratch();
      let warm = new Scanning(scratch);
      let cache: Buffer | undefined;
      let previous = warm;
      for (const { edits, restart, include } of steps) {
        for (const one of edits) apply(scratch, one);
        await settle();
        cache = warm.scanner.serializeIfChanged() ?? cache;
        if (restart) warm = new Scanning(scratch, { cache });
        const fresh = new Scanning(scratch);
        await fresh.save({ include });
        await warm.scan({ include });
        for (const [name, node] of warm.nodes()) {
          const under = name && `${name}/`;
          if (node.kind === "directory" && node.summary)
            assert.deepEqual(outline(fresh, under), outline(previous, under));
        }
        await warm.save({ include });
        assert.deepEqual(outline(warm), outline(fresh));
        previous = fresh;
      }
    });
    await fc.assert(property, propertyOptions(15));
  });
});
