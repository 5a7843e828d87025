import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { isRuleFile } from "../../src/workspace/rules/rule-files";
import type { ScanOptions } from "../../src/workspace/scan/scanner";
import { type Declared, useScratch } from "../support/scratch";
import { Scanning } from "./scanning";

const TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# A cache.\n";

describe("capture rules", () => {
  const makeScratch = useScratch();

  /** `expected` gives each path's state. Those that are not in `files` are made, as empty files. */
  async function check(
    files: Record<string, Declared>,
    expected: Record<string, string>,
    options: Partial<ScanOptions> = {},
  ) {
    const scratch = makeScratch(files);
    for (const path of Object.keys(expected)) if (!scratch.exists(path)) scratch.write({ [path]: "" });
    const scanning = new Scanning(scratch);
    const ruleFiles = Object.keys(files).filter((path) => /^\.(git|checkpoint)ignore$/.test(path));
    const all = { ...Object.fromEntries(ruleFiles.map((path) => [path, "file"])), ...expected };
    assert.deepEqual(await scanning.scan(options), all);
    assert.deepEqual(await scanning.scan(options), all, "from the cache");
    return scanning;
  }

  it("knows the rule files", () => {
    const names = [".gitignore", ".checkpointignore", "CACHEDIR.TAG"];
    assert.deepEqual([...names, ".npmignore", "gitignore"].filter(isRuleFile), names);
  });

  it("honours nested .gitignore files with no repository, the deeper first", () =>
    check(
      { ".gitignore": "*.log\nout\n", "a/.gitignore": "!*.log\n!out\n" },
      { "x.log": "ignored", out: "ignored", "a/.gitignore": "file", "a/x.log": "file", "a/out/x": "file" },
    ));

  it("reads no .gitignore through a link or from a folder of that name", () =>
    check(
      { rules: "x\n", "a/.gitignore": { link: "../rules" }, "b/.gitignore/": "" },
      { rules: "file", "a/.gitignore": "symlink", "a/x": "file", "b/.gitignore": "directory" },
    ));

  it("skips dependency and cache folders, and never lists them or ignored ones", async () => {
    const scanning = await check(
      {
        ".gitignore": "node_modules\nout/\n",
        "node_modules/a": "",
        "a/.venv/a": "",
        "__pycache__/a": "",
        "target/CACHEDIR.TAG": TAG,
        "out/a": "",
        "fake/CACHEDIR.TAG": "no signature",
      },
      {
        node_modules: "dependency",
        "a/.venv": "dependency",
        __pycache__: "dependency",
        target: "dependency",
        out: "ignored",
        "fake/CACHEDIR.TAG": "file",
        "fake/__pycache__": "file",
      },
    );
    assert.deepEqual(
      scanning.pathsOf("readdir").filter((path) => /modules|venv|cache|target|out$/.test(path)),
      [],
    );
  });

  describe(".checkpointignore", () => {
    it("has the last word both ways, and is itself always captured", () =>
      check(
        {
          ".gitignore": ".*\n!.gitignore\n!big\n",
          ".checkpointignore": "!.env\nbig\n*.bin\n.check*\n",
          "a/.checkpointignore": "!*.bin\n",
        },
        {
          ".env": "file",
          ".other": "ignored",
          big: "ignored",
          "x.bin": "ignored",
          "a/x.bin": "file",
          "a/.checkpointignore": "file",
        },
      ));

    it("reaches into an ignored folder that it spells out, and no further", () =>
      check(
        {
          ".gitignore": "build/\n",
          ".checkpointignore": "!build/keep.txt\n!*.md\n!.env\n",
          "build/deep/x": "",
          "node_modules/.env": "",
        },
        {
          "build/keep.txt": "file",
          "build/x.md": "ignored",
          "build/deep": "ignored",
          node_modules: "dependency",
        },
      ));

    it("follows ** through the folder it reached, but not into another excluded one", () =>
      check(
        {
          ".gitignore": "build/\n",
          ".checkpointignore": "!build/**/*.map\n!src/**/x\n!**/y\n",
          "src/node_modules/x": "",
          "node_modules/y": "",
        },
        {
          "build/a/b/x.map": "file",
          "build/a/x.js": "ignored",
          "src/node_modules": "dependency",
          node_modules: "dependency",
        },
      ));

    it("brings back whole folders", () =>
      check(
        {
          ".gitignore": "*.o\ndata*\n",
          ".checkpointignore": "!/node_modules/\n!target\n!data/\n",
          "target/CACHEDIR.TAG": TAG,
        },
        {
          "node_modules/a/node_modules/b": "file",
          "target/CACHEDIR.TAG": "file",
          "data/data1": "file",
          "data/x.o": "ignored",
        },
      ));

    it("may end its lines with carriage returns alone", () =>
      check({ ".checkpointignore": "a\rb\r" }, { a: "ignored", b: "ignored" }));

    const text = "\ufeff# Notes\r\n\r\né.bin  \r\n!.env\r\n";
    const encodings = {
      "UTF-8": Buffer.from(text),
      "UTF-16LE": Buffer.from(text, "utf16le"),
      "UTF-16BE": Buffer.from(text, "utf16le").swap16(),
    };
    for (const [name, bytes] of Object.entries(encodings)) {
      it(`is read as ${name} with a BOM, CRLF and trailing spaces`, () =>
        check(
          { ".gitignore": ".env", ".checkpointignore": bytes },
          { "é.bin": "ignored", ".env": "file", "# Notes": "file" },
        ));
    }
  });

  describe("personal lists", () => {
    it("include reaches into excluded folders and beats every rule, and the size limit for a file that it names", () =>
      check(
        {
          ".gitignore": "out/\n",
          ".checkpointignore": "own\n",
          big: "x".repeat(11),
          "dir/big": "x".repeat(11),
        },
        {
          "out/a/keep": "file",
          "out/a/other": "ignored",
          own: "file",
          "node_modules/x": "file",
          "node_modules/y": "dependency",
          held: "file",
          big: "file",
          "dir/big": "too-large",
        },
        {
          include: ["out/a/keep", "own", "node_modules/x", "held", "big", "dir"],
          heldBack: new Set(["held"]),
          maxFileSize: 10,
        },
      ));

    it("include sets aside only the rule that excluded the folder", () =>
      check(
        { ".gitignore": "*.log\n*\n!.gitignore\n", "site/node_modules/x": "" },
        {
          "site/a/index.php": "file",
          "site/held": "file",
          "site/x.log": "ignored",
          "site/node_modules": "dependency",
          other: "ignored",
        },
        { include: ["site"], heldBack: new Set(["site/held"]) },
      ));

    it("forced paths are captured exactly, for one scan", async () => {
      const scanning = await check(
        { ".gitignore": "out/\n", "out/a/big": "x".repeat(11), "out/b/x": "" },
        {
          "out/a/big": "file",
          "out/a/x": "ignored",
          "out/b": "ignored",
          "node_modules/x": "file",
          "node_modules/y": "dependency",
          "held/x": "file",
          "held/y": "held-back",
        },
        {
          forced: new Set(["out/a", "out/a/big", "node_modules/x", "held/x"]),
          heldBack: new Set(["held"]),
          maxFileSize: 10,
        },
      );
      assert.deepEqual(await scanning.scan({ heldBack: new Set(["held"]) }), {
        ".gitignore": "file",
        out: "ignored",
        node_modules: "dependency",
        held: "held-back",
      });
    });

    it("holds paths back unless a rule skips them or a negation names them", () =>
      check(
        { ".gitignore": "x.log\n", ".checkpointignore": "!released\n", "data/x": "" },
        { data: "held-back", "a/x": "held-back", "a/y": "file", "x.log": "ignored", released: "file" },
        { heldBack: new Set(["data", "a/x", "x.log", "released"]) },
      ));
  });

  describe("names and kinds", () => {
    it("records kinds, modes and sizes in order, and follows no link", async () => {
      const scanning = new Scanning(
        makeScratch({
          b: { content: "abc", mode: 0o4750 },
          "C/": { mode: 0o700 },
          a: { link: ".." },
          ".git/x": "",
        }),
      );
      await scanning.scan();
      assert.deepEqual(
        scanning.root.children.map((node) => [node.name, node.kind === "skipped" ? node.reason : node.mode]),
        [
          [".git", "git"],
          ["C", 0o700],
          ["a", 0o777],
          ["b", 0o4750],
        ],
      );
      assert.equal(scanning.content("b").size, 3);
      assert.deepEqual(scanning.pathsOf("open"), []);
    });

    it("skips other spellings of .git even when asked for them", () =>
      check(
        {},
        { ".GIT": "unsafe-name", "git~1": "unsafe-name", ".gitx": "file" },
        { include: [".GIT"], forced: new Set(["git~1"]) },
      ));

    it("leaves a restore's temporary files out altogether", () =>
      check({ ".checkpoint-tmp-0123456789abcdef-12": "" }, { ".checkpoint-tmp-notes": "file" }));

    it("skips a FIFO, and does not wait on one named like a rule file", async () => {
      const scratch = makeScratch();
      execFileSync("mkfifo", ["pipe", ".gitignore", ".checkpointignore"], { cwd: scratch.folder });
      assert.deepEqual(await new Scanning(scratch).scan(), {
        pipe: "special",
        ".gitignore": "special",
        ".checkpointignore": "special",
      });
    });

    it("shows names that are not UTF-8 with escapes that collide with nothing", async () => {
      const scratch = makeScratch({ "a\\xff": "", "a\ufffd": "" });
      for (const byte of [0xfe, 0xff])
        fs.writeFileSync(Buffer.from([...Buffer.from(scratch.path("a")), byte]), "");
      assert.deepEqual(await new Scanning(scratch).scan(), {
        "a\\xfe": "unsafe-name",
        "a\\xff": "file",
        "a\\xff (2)": "unsafe-name",
        "a\ufffd": "file",
      });
    });
  });
});
