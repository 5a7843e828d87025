import assert from "node:assert/strict";
import { hasCode } from "../../src/model/errors";
import { useScratch } from "../support/scratch";
import { git, gitIn, Scanning, settle, systemError } from "./scanning";

describe("scan failures", () => {
  const makeScratch = useScratch();
  const naming = (file: string) => (error: unknown) =>
    hasCode(error, "RULES_UNREADABLE") && error.message.includes(file);

  function repository() {
    const scratch = makeScratch({
      ".gitignore": "x\n",
      x: "",
      "a/.gitignore": "y\n",
      "a/y": "",
      "a/.checkpointignore": "",
      "a/CACHEDIR.TAG": "",
      "../home/.gitconfig": "",
      "../home/.config/git/ignore": "",
    });
    git(scratch, "init");
    git(scratch, "add .");
    scratch.write({ ".git/info/exclude": "" });
    return scratch;
  }

  for (const file of [
    ".gitignore",
    "a/.gitignore",
    "a/.checkpointignore",
    "a/CACHEDIR.TAG",
    ".git/info/exclude",
    ".git/index",
    ".git/config",
    "home/.gitconfig",
    "git/ignore",
  ]) {
    it(`fails loudly when ${file} cannot be read`, async () => {
      const scratch = repository();
      const scanning = new Scanning(scratch, { git: gitIn(scratch, { mayRunPrograms: () => false }) });
      scanning.before = (call, path) => {
        if (call === "open" && path.endsWith(file)) throw systemError("EACCES");
      };
      await assert.rejects(scanning.scan(), naming(file));
    });
  }

  for (const [file, text] of [
    [".git/index", "junk"],
    [".git/config", "[core\n"],
    [".git/config", "[include]\npath = config"],
  ] as const) {
    it(`fails loudly when ${file} holds ${JSON.stringify(text)}`, async () => {
      const scratch = repository();
      scratch.write({ [file]: text });
      await assert.rejects(new Scanning(scratch).scan(), naming(file));
    });
  }

  it("skips a path that cannot be listed or looked at, and takes it back when it can", async () => {
    const scanning = new Scanning(makeScratch({ "a/x": "", b: "" }));
    scanning.fail("readdir", "a");
    assert.deepEqual(await scanning.scan(), { a: "unreadable", b: "file" });
    scanning.fail("lstat", "b", "EIO");
    assert.deepEqual(await scanning.scan(), { "a/x": "file", b: "unreadable" });
    scanning.before = () => {};
    assert.deepEqual(await scanning.scan(), { "a/x": "file", b: "file" });
  });

  it("skips a folder that can be listed but not entered, rule files and all", async () => {
    const scanning = new Scanning(makeScratch({ "a/.gitignore": "x", b: "" }));
    scanning.before = (_, path) => {
      if (path.startsWith("a/")) throw systemError("EACCES");
    };
    assert.deepEqual(await scanning.scan(), { a: "unreadable", b: "file" });
  });

  it("drops what vanishes between the listing and the look", async () => {
    const scratch = makeScratch({ a: "", "b/x": "", c: "" });
    const scanning = new Scanning(scratch);
    scanning.before = (call, path) => {
      if (`${call} ${path}` === "lstat a" || `${call} ${path}` === "readdir b") scratch.remove(path);
    };
    assert.deepEqual(await scanning.scan(), { c: "file" });
  });

  it("throws when the folder itself is unreadable or missing", async () => {
    const scratch = makeScratch();
    const scanning = new Scanning(scratch);
    scanning.fail("readdir", scratch.folder);
    await assert.rejects(scanning.scan(), { code: "EACCES" });
    scratch.remove("");
    await assert.rejects(scanning.scan(), { code: "FOLDER_MISSING" });
  });

  it("refuses too many files without walking them all", async () => {
    const scanning = new Scanning(makeScratch({ a: "", b: "", c: "", "z/node_modules/x": "" }));
    await assert.rejects(scanning.scan({ maxFiles: 2 }), {
      code: "FOLDER_REFUSED",
      hint: /\.checkpointignore.*checkpoint config maxFiles N/,
    });
    assert.ok(!scanning.pathsOf("lstat").includes("z"));
    assert.equal((await scanning.captured({ maxFiles: 3 })).length, 3);
  });

  for (const fault of [systemError("EIO"), new Error("stopped")]) {
    it(`never captures an ignored file, and recovers, whichever call fails with "${fault.message}"`, async () => {
      const scratch = repository();
      await settle();
      const first = new Scanning(scratch);
      await first.save();
      const cache = first.scanner.serializeIfChanged();
      scratch.write({ "a/.gitignore": "y\nz\n", "a/z": "", "a/new": "", "b/c/d": "" });
      await settle();
      const whole = new Scanning(scratch, { cache });
      const expected = await whole.scan();
      for (let nth = 1; nth <= whole.calls.length; nth++) {
        const scanning = new Scanning(scratch, { cache });
        scanning.before = () => {
          if (scanning.calls.length === nth) throw fault;
        };
        const captured = await scanning.captured().catch((error: unknown) => {
          assert.ok(error === fault || hasCode(error, "RULES_UNREADABLE"), String(error));
          return [];
        });
        assert.deepEqual(
          captured.filter((path) => expected[path] !== "file"),
          [],
        );
        scanning.before = () => {};
        assert.deepEqual(await scanning.scan(), expected);
        assert.deepEqual(scanning.unsummarized(), ["", "a", "b", "b/c"]);
      }
    });
  }
});
