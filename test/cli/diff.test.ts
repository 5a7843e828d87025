import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { summarise, useCli } from "../support/cli";
import { snapshotOf, type Declared } from "../support/scratch";

type Files = Record<string, Declared>;

describe("command line: diff", () => {
  const setUp = useCli();

  it("tells REFs from PATHs", () => {
    const { cli, scratch } = setUp({ latest: "1\n", "b.txt": "1\n" });
    cli.text(["save", "one"]);
    scratch.write({ "b.txt": "2\n3\n" });
    cli.text(["save", "two"]);
    scratch.write({ latest: "2\n", "c.bin": Buffer.alloc(3) });
    const changes = (...args: string[]) => summarise(cli.json(["diff", ...args]).changes);

    assert.deepEqual(changes(), ["added c.bin", "modified latest"]);
    assert.deepEqual(changes("one", "latest"), ["modified b.txt"]);
    assert.deepEqual(changes("one", "--", "latest"), ["modified latest"]);
    assert.deepEqual(changes("--", "c.bin", "b.txt"), ["added c.bin"]);
    assert.equal(cli.text(["diff", "two", "latest"]), "");
    assert.match(cli.error(["diff", "b.txt"], 1).hint, /put -- before it/);
    assert.equal(
      cli.text(["diff", "one", "--stat"]),
      "b.txt   +2  -1\nc.bin   binary or too large\nlatest  +1  -1\n3 files changed, 3 lines added, 2 removed\n",
    );
  });

  /** Checks that real git, given the patch, turns each state into the other. */
  function assertRoundTrip(before: Files, after: Files) {
    const { cli, scratch } = setUp(before);
    const original = scratch.snapshot();
    cli.text(["save"]);
    const copy = join(scratch.root, "copy");
    fs.renameSync(scratch.folder, copy);
    fs.mkdirSync(scratch.folder);
    scratch.write(after);

    const { status, bytes, stderr } = cli.run(["diff"]);
    assert.equal(status, 0, stderr);
    const gitApply = (input: Buffer, ...flags: string[]) =>
      execFileSync("git", ["apply", "--whitespace=nowarn", ...flags], { cwd: copy, env: scratch.env, input });
    gitApply(bytes);
    assert.deepEqual(snapshotOf(copy), scratch.snapshot());
    return {
      patch: bytes.toString(),
      original,
      reverse: () => (gitApply(bytes, "--reverse"), snapshotOf(copy)),
    };
  }

  const numbered = (count: number, edit = (line: number) => `${line}`) =>
    Array.from({ length: count }, (_, line) => `${edit(line)}\n`).join("");

  it("round-trips text of every kind, in both directions", () => {
    const { patch, original, reverse } = assertRoundTrip(
      {
        hunks: numbered(60),
        crlf: "a\r\nb\r\nc\r\n",
        "to-crlf": "a\nb\n",
        "lone-cr": "a\rb\r",
        "gains-newline": "a\nb",
        "loses-newline": "a\nb\n",
        "never-newline": "a\nb",
        latin1: Buffer.from("caf\xe9\n\x85\xff\n", "latin1"),
        "looks-like-a-patch": "-- a/x\n@@ -1 +1 @@\n\\ No newline at end of file\n",
        emptied: "a\n",
        filled: "",
        "deleted-empty": "",
        deleted: "gone\n",
      },
      {
        hunks: numbered(60, (line) => ([0, 7, 15, 40, 59].includes(line) ? "edited" : `${line}`)),
        crlf: "a\r\nB\r\nc\r\n",
        "to-crlf": "a\r\nb\r\n",
        "lone-cr": "a\rB\r",
        "gains-newline": "a\nb\n",
        "loses-newline": "a\nb",
        "never-newline": "A\nb",
        latin1: Buffer.from("caf\xe8\n\x85\xff\n", "latin1"),
        "looks-like-a-patch": "++ b/x\n@@ -1 +1 @@\n",
        emptied: "",
        filled: "filled\n",
        "new/added": "new",
      },
    );
    assert.deepEqual(patch.match(/^@@ -\d\d?,\d+ \+\d+,\d+ @@(?=\n( \d+|-0)\n)/gm), [
      "@@ -1,11 +1,11 @@",
      "@@ -13,7 +13,7 @@",
      "@@ -38,7 +38,7 @@",
      "@@ -57,4 +57,4 @@",
    ]);
    assert.deepEqual(reverse(), original);
  });

  it("round-trips binary files, in both directions", () => {
    const binary = (size: number) => Buffer.concat([Buffer.alloc(1), randomBytes(size)]);
    const sizes = Array.from({ length: 60 }, (_, size) => [`size-${size}`, binary(size)]);
    const { patch, original, reverse } = assertRoundTrip(
      {
        changed: binary(5000),
        deleted: binary(70),
        "to-binary": "text\n",
        "to-text": binary(9),
        emptied: binary(9),
      },
      {
        changed: binary(300_000),
        "to-binary": binary(80),
        "to-text": "words\n",
        emptied: "",
        ...Object.fromEntries(sizes),
      },
    );
    assert.match(patch, /^index [0-9a-f]{40}\.\.[0-9a-f]{40} 100644\nGIT binary patch\nliteral 300001$/m);
    assert.deepEqual(reverse(), original);
  });

  it("round-trips modes, links, renames and changes of kind", () => {
    const executable = (content: string) => ({ content, mode: 0o755 });
    const { patch } = assertRoundTrip(
      {
        mode: "1\n",
        "mode-and-text": executable("2\n"),
        retargeted: { link: "old" },
        "deleted-link": { link: "nowhere" },
        "file-to-link": "3\n",
        "link-to-file": { link: "mode" },
        "file-to-folder": "4\n",
        "folder-to-file/deep/x": "5\n",
        "link-to-folder": { link: "elsewhere" },
        "folder-to-link/x": "6\n",
        "old/name": "moved as it is\n",
        "moves-beneath-itself": "7\n",
      },
      {
        mode: executable("1\n"),
        "mode-and-text": "two\n",
        retargeted: { link: "new" },
        "added-link": { link: "../up" },
        "added-empty": "",
        "file-to-link": { link: "target" },
        "link-to-file": "mode",
        "file-to-folder/x": "four\n",
        "folder-to-file": "five\n",
        "link-to-folder/x": "inside\n",
        "folder-to-link": { link: "file-to-folder" },
        "new/name": "moved as it is\n",
        "moves-beneath-itself/x": "7\n",
      },
    );
    assert.match(patch, /^rename from old\/name\nrename to new\/name$/m);
  });

  it("round-trips awkward names", () => {
    const names = [
      "設計/書.md",
      "a b/ c ",
      'q"uote',
      "back\\slash",
      "tab\there",
      "new\nline",
      "esc\x1b",
      "😀",
      "-dash",
      "a/b b/c",
    ];
    const filesOf = (suffix: string, content: (name: string) => Declared) =>
      Object.fromEntries(names.map((name) => [name + suffix, content(name)]));
    assertRoundTrip(
      { ...filesOf("", () => "old\n"), ...filesOf(".from", (name) => name), ...filesOf(".mode", () => "x") },
      {
        ...filesOf("", () => "new\n"),
        ...filesOf(".to", (name) => name),
        ...filesOf(".mode", () => ({ content: "x", mode: 0o755 })),
        ...filesOf(".empty", () => ""),
      },
    );
  });

  it("round-trips generated edits", () => {
    const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\r\n", "\n", "d", " \n"), {
      maxLength: 30,
      size: "max",
    });
    const pairs = fc.sample(fc.tuple(lines, lines, lines, lines, lines), { numRuns: 200, seed: 1 });
    const filesOf = (parts: number[]) =>
      Object.fromEntries(
        pairs.map((pair, index) => [`file-${index}`, parts.flatMap((part) => pair[part]).join("")]),
      );
    const { original, reverse } = assertRoundTrip(filesOf([0, 1, 2, 4]), filesOf([0, 2, 3]));
    assert.deepEqual(reverse(), original);
  });

  it("round-trips a rewrite that is too costly to compare line by line", () => {
    assertRoundTrip(
      { large: numbered(40_000) },
      { large: numbered(40_000, (line) => `${(line * 7919) % 40_000}`) },
    );
  });

  it("leaves out what git's format cannot express", () => {
    const { cli, scratch } = setUp({ private: "x" });
    cli.text(["save"]);
    scratch.write({ private: { content: "x", mode: 0o600 }, "empty/": "" });
    assert.equal(cli.text(["diff"]), "");
    assert.deepEqual(summarise(cli.json(["diff"]).changes), ["added empty", "modified private"]);
  });
});
