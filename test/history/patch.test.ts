import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { summarize, useEngine } from "../support/engine";
import { snapshotOf, type Declared } from "../support/scratch";

type Files = Record<string, Declared>;

const SINCE_SAVE = { from: { kind: "checkpoint", ref: "latest" }, to: { kind: "folder" } } as const;

describe("a patch", () => {
  const open = useEngine();

  /** Checks that real git, given the patch, turns each state into the other. */
  async function assertRoundTrip(before: Files, after: Files) {
    const session = open(before);
    const original = session.snapshot();
    await session.save();
    const copy = join(session.root, "copy");
    fs.renameSync(session.folder, copy);
    fs.mkdirSync(session.folder);
    session.write(after);

    const bytes = Buffer.from((await session.call("patch", SINCE_SAVE)).bytes);
    const gitApply = (input: Buffer, ...flags: string[]) =>
      execFileSync("git", ["apply", "--whitespace=nowarn", ...flags], { cwd: copy, env: session.env, input });
    gitApply(bytes);
    assert.deepEqual(snapshotOf(copy), session.snapshot());
    return {
      patch: bytes.toString(),
      original,
      reverse: () => (gitApply(bytes, "--reverse"), snapshotOf(copy)),
    };
  }

  const numbered = (count: number, edit = (line: number) => `${line}`) =>
    Array.from({ length: count }, (_, line) => `${edit(line)}\n`).join("");

  it("round-trips text of every kind, in both directions", async () => {
    const { patch, original, reverse } = await assertRoundTrip(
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

  it("round-trips binary files, in both directions", async () => {
    const binary = (size: number) => Buffer.concat([Buffer.alloc(1), randomBytes(size)]);
    const sizes = Array.from({ length: 60 }, (_, size) => [`size-${size}`, binary(size)]);
    const { patch, original, reverse } = await assertRoundTrip(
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

  it("round-trips modes, links, renames and changes of kind", async () => {
    const executable = (content: string) => ({ content, mode: 0o755 });
    const { patch } = await assertRoundTrip(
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

  it("round-trips awkward names", async () => {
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
    await assertRoundTrip(
      { ...filesOf("", () => "old\n"), ...filesOf(".from", (name) => name), ...filesOf(".mode", () => "x") },
      {
        ...filesOf("", () => "new\n"),
        ...filesOf(".to", (name) => name),
        ...filesOf(".mode", () => ({ content: "x", mode: 0o755 })),
        ...filesOf(".empty", () => ""),
      },
    );
  });

  it("round-trips generated edits", async () => {
    const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\r\n", "\n", "d", " \n"), {
      maxLength: 30,
      size: "max",
    });
    const pairs = fc.sample(fc.tuple(lines, lines, lines, lines, lines), { numRuns: 200, seed: 1 });
    const filesOf = (parts: number[]) =>
      Object.fromEntries(
        pairs.map((pair, index) => [`file-${index}`, parts.flatMap((part) => pair[part]).join("")]),
      );
    const { original, reverse } = await assertRoundTrip(filesOf([0, 1, 2, 4]), filesOf([0, 2, 3]));
    assert.deepEqual(reverse(), original);
  });

  it("round-trips a rewrite that is too costly to compare line by line", async () => {
    await assertRoundTrip(
      { large: numbered(40_000) },
      { large: numbered(40_000, (line) => `${(line * 7919) % 40_000}`) },
    );
  });

  it("leaves out what git's format cannot express", async () => {
    const session = open({ private: "x" });
    await session.save();
    session.write({ private: { content: "x", mode: 0o600 }, "empty/": "" });
    const { bytes, changes } = await session.call("patch", SINCE_SAVE);
    assert.equal(bytes.length, 0);
    assert.deepEqual(summarize(changes), ["added empty", "modified private"]);
  });
});
