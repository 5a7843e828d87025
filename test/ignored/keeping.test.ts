import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { restore, stored } from "../hazards/steps";
import { summarize, useEngine, type Session } from "../support/engine";
import { assertNoTrace } from "../support/store-bytes";
import { saveInEditor, shell } from "../turns/rig";

const MB = 1024 * 1024;
const filled = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, `text of ${path}`]));
const many = (folder: string, count: number) =>
  filled(Array.from({ length: count }, (_, at) => `${folder}/${at}.txt`));

/** Those of the paths that a save holds. */
async function keptAmong(session: Session, paths: string[]) {
  const { id } = await session.save();
  const kept = [];
  for (const path of paths)
    await stored(session, id, path).then(
      () => kept.push(path),
      (error) => assert.equal(error.code, "PATH_SKIPPED", path),
    );
  return kept;
}

describe("which ignored files are kept", () => {
  const open = useEngine();

  it("those that may be the only copy, and not what a tool makes again", async () => {
    const own = [
      ...[".env", "apps/api/.env.local", "notes/a/b/c/d.md", ".vscode/launch.json", "tmp/scratch.sql"],
      ...[
        "lib/local_settings.py",
        "env/staging.yml",
        "cached-ideas.md",
        "notes/log/day.md",
        "notes/cache-design/a.md",
        "logs/.env",
        "src/plain.js",
      ],
    ];
    const remade = [
      ...["dist/a.js", "target/debug/a.d", "build/classes/A.txt", ".next/x.json", "pkg.egg-info/PKG-INFO"],
      ...[
        ".pytest_cache/v/lastfailed",
        "tmp/cache/a",
        "notes/node_modules/a/b.js",
        "py/lib.py",
        "Logs/a.txt",
      ],
      ...["a.log", "a.log.1", "src/a.js", "src/A.class", ".eslintcache", ".DS_Store", "logs/today.txt"],
      "tagged/data.txt",
    ];
    const session = open({
      ...filled([...own, ...remade, "lib/main.py", "src/a.ts", "logs/.gitkeep", "py/pyvenv.cfg"]),
      "tagged/CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55",
      ".gitignore": "*\n!.gitignore\n!/lib/\n!main.py\n!/src/\n!a.ts\n!/logs/\n!.gitkeep\n!/apps/\n!api/\n",
      server: { content: Buffer.from("7f454c4602", "hex"), mode: 0o755 },
      "run.sh": { content: "#!/bin/sh", mode: 0o755 },
    });
    assert.deepEqual(await keptAmong(session, [...own, ...remade, "server", "run.sh"]), [...own, "run.sh"]);
  });

  it("with their modes, links and empty folders", async () => {
    const session = open({
      ".gitignore": "private",
      "private/key": { content: "k", mode: 0o600 },
      "private/link": { link: "/nowhere" },
    });
    mkdirSync(session.path("private/empty"), 0o700);
    const [first, before] = [await session.save(), session.snapshot()];
    session.remove("private");
    await restore(session, first, { paths: ["private"] });
    assert.deepEqual(session.snapshot(), before);
  });

  it("up to 5 MB, and says why one is not", async () => {
    const session = open({
      ".gitignore": "data",
      "data/fits": "x".repeat(5 * MB),
      "data/big": "x".repeat(5 * MB + 1),
    });
    assert.deepEqual(await keptAmong(session, ["data/fits", "data/big"]), ["data/fits"]);
    const { unprotected, kept } = await session.call("coverage");
    assert.deepEqual(
      [summarize(kept), unprotected.map(({ path, notKept }) => [path, notKept])],
      [["ignored data"], [["data/big", "too-large"]]],
    );
    await session.call("include", { paths: ["data/big"] });
    assert.deepEqual(await keptAmong(session, ["data/fits", "data/big"]), ["data/fits", "data/big"]);
  });

  for (const [name, save] of Object.entries({
    plain: (text: string) => text,
    "saved on Windows": (text: string) => `\ufeff# Copied\r\n\r\n${text.replaceAll("\n", "\r\n")}`,
  })) {
    it(`what .worktreeinclude lists, ${name}`, async () => {
      const listed = ["build/local/settings.json", "vendor/patched.php", "keep.log", "large.bin"];
      const others = ["build/out.json", "dist/keep.log", "other.log", "not.log"];
      const session = open({
        ...filled([...listed, ...others]),
        "large.bin": "x".repeat(6 * MB),
        ".gitignore": "build\ndist\nvendor\n*.log\n*.bin",
        ".worktreeinclude": save("build/local/settings.json\nvendor/\nkeep.log\nnot.log\n!not.log\n*.bin\n"),
      });
      assert.deepEqual(await keptAmong(session, [...listed, ...others]), listed);
    });
  }

  it("none that .checkpointignore lists, from the next save on", async () => {
    const paths = [".env", "notes/a.md", "notes/deep/b.md", "notes/deep/c.md", "keys/k", "sub/.env.local"];
    const session = open({ ...filled(paths), ".gitignore": ".env*\nnotes\nkeys" });
    session.write({ ".checkpointignore": ".env\nkeys/\nb.md", "sub/.checkpointignore": ".env.local" });
    assert.deepEqual(await keptAmong(session, paths), ["notes/a.md", "notes/deep/c.md"]);
    assertNoTrace(session.env.CHECKPOINT_HOME, ["text of .env", "text of keys/k", "text of notes/deep/b.md"]);
    session.write({ "notes/.checkpointignore": "a.md" });
    assert.deepEqual(await keptAmong(session, paths), ["notes/deep/c.md"]);
  });

  it("none with keepIgnored off, and a restore then leaves them whatever is asked", async () => {
    const session = open({ ".gitignore": ".env", ".env": "KEY=old" });
    const first = await session.save();
    await session.call("setConfig", { key: "keepIgnored", value: "off" });
    session.write({ ".env": "KEY=never-stored" });
    assert.deepEqual(await keptAmong(session, [".env"]), []);
    const { warnings } = await restore(session, first, { ignored: true });
    assert.deepEqual([session.read(".env"), warnings[0].code], ["KEY=never-stored", "NOT_RESTORED"]);
    assertNoTrace(session.env.CHECKPOINT_HOME, ["KEY=never-stored"]);
  });

  it("the small parts of a huge folder, at a cost that does not grow with it", async () => {
    const session = open({ ".gitignore": "data\nflat", ...many("data/images", 1200), ...many("flat", 1200) });
    session.write(filled(["data/notes.md", "data/z/plan.md"]));
    const wanted = ["data/notes.md", "data/z/plan.md"];
    assert.deepEqual(await keptAmong(session, [...wanted, "data/images/1.txt", "flat/1.txt"]), wanted);
    session.remove("data/notes.md", "data/z");
    const { skipped } = await session.call("status");
    assert.deepEqual(
      skipped.map(({ path, kept, notKept }) => [path, kept, notKept]),
      [
        ["data", undefined, "too-many"],
        ["flat", undefined, "too-many"],
      ],
    );
    const looks: string[] = [];
    await session.restart({
      ...nodeFileSystem,
      lstat: (path) => (looks.push(path), nodeFileSystem.lstat(path)),
      readdir(path, enough) {
        const names = nodeFileSystem.readdir(path, enough);
        assert.ok(names.length < 1200, `${path} was listed in full`);
        return names;
      },
    });
    await session.save();
    assert.deepEqual(
      looks.filter((path) => path.endsWith(".txt")),
      [],
    );
  });

  it("a secret among more ignored files than there is room for", async () => {
    const session = open({
      ".gitignore": "*.txt\n*.env",
      ...many("src", 1100),
      "src/z.env": "k",
      "a.txt": "1",
    });
    const paths = ["a.txt", "src/z.env", "src/999.txt"];
    assert.deepEqual(await keptAmong(session, paths), ["a.txt", "src/z.env"]);
  });
});

describe("the history of an ignored file", () => {
  const open = useEngine();
  async function edited() {
    const session = open({
      ".gitignore": ".env\nnotes",
      ".env": "KEY=first\n",
      "notes/n.md": "first note\n",
    });
    const first = await session.save();
    await saveInEditor(session, ".env", "KEY=first\nMORE=second\n");
    return { session, first };
  }

  it("has each version, and its lines' writers", async () => {
    const { session, first } = await edited();
    const versions = await session.call("fileHistory", { path: ".env" });
    assert.deepEqual(
      versions.map(({ change }) => [change.kind, change.ignored]),
      [
        ["modified", true],
        ["added", true],
      ],
    );
    assert.equal(versions[1].checkpoint.id, first.id);
    assert.equal((await session.call("blame", { path: ".env" }))[1].actor.kind, "user");
  });

  it("lists it as deleted, before and after a save", async () => {
    const { session } = await edited();
    shell(session, "rm -r .env notes");
    for (let saves = 0; saves < 2; saves++) {
      assert.deepEqual(
        (await session.call("deletedFiles")).map(({ path }) => path),
        [".env", "notes/n.md"],
      );
      await session.save();
    }
  });

  it("is named by a comparison, and shown only when asked for", async () => {
    const { session, first } = await edited();
    const sides = { from: { kind: "checkpoint", ref: first.id }, to: { kind: "folder" } } as const;
    const patch = async (more = {}) => {
      const { bytes, skipped } = await session.call("patch", { ...sides, ...more });
      return [Buffer.from(bytes).includes("MORE"), summarize(skipped)];
    };
    assert.deepEqual(await patch(), [false, ["ignored .env"]]);
    assert.deepEqual(await patch({ ignored: true }), [true, []]);
    assert.deepEqual(await patch({ paths: [".env"] }), [true, []]);
    assert.deepEqual(await patch({ paths: [".env"], ignored: true, byAgent: true }), [
      false,
      ["ignored .env"],
    ]);
  });

  it("outlives a prune and a restart, and can be forgotten", async () => {
    const { session, first } = await edited();
    await session.call("prune");
    await session.restart();
    assert.equal(await stored(session, first.id, "notes/n.md"), "first note\n");
    await session.call("forget", { what: { kind: "path", path: "notes/n.md" } });
    await session.save();
    assertNoTrace(session.env.CHECKPOINT_HOME, ["first note\n"]);
    assert.deepEqual((await session.call("verify")).damaged, []);
    assert.equal(await stored(session, first.id, ".env"), "KEY=first\n");
  });
});
