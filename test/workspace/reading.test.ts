import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { Activity } from "../../src/model/activity";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { type Declared, type Scratch, useScratch } from "../support/scratch";
import { Scanning, settle, systemError } from "./scanning";

const hashOf = (text: string) => createHash("sha256").update(text).digest("hex");
const fileOf = (text: string) => ({
  kind: "read",
  entry: { kind: "file", mode: 0o640, size: text.length, hash: hashOf(text) },
});

describe("reading scanned content", () => {
  const makeScratch = useScratch();

  async function scanned(content: string | Declared, disk = nodeFileSystem) {
    const scratch = makeScratch({ "d/x": typeof content === "string" ? { content, mode: 0o640 } : content });
    await settle();
    const scanning = new Scanning(scratch, { fs: disk });
    await scanning.scan();
    return { scratch, scanning };
  }

  const splits: Record<string, string[]> = {
    "": [""],
    abcd: ["abcd"],
    abcdefgh: ["abcd", "efgh"],
    abcdefghi: ["abcd", "efgh", "i"],
  };
  for (const [text, expected] of Object.entries(splits)) {
    it(`gives ${text.length} bytes in whole pieces, despite short reads`, async () => {
      const read = (descriptor: number, into: Uint8Array, position: number) =>
        nodeFileSystem.read(descriptor, into.subarray(0, 3), position);
      const { scanning } = await scanned(text, { ...nodeFileSystem, read });
      const pieces: [Buffer, number, boolean][] = [];
      assert.deepEqual(
        await scanning.read("d/x", { pieceSize: 4, onPiece: (...piece) => pieces.push(piece) }),
        fileOf(text),
      );
      assert.deepEqual(
        pieces,
        expected.map((piece, index) => [Buffer.from(piece), index, index === expected.length - 1]),
      );
      assert.equal(scanning.content("d/x").hash, hashOf(text));
    });
  }

  it("reads a link's target, not what it points to", async () => {
    const { scanning } = await scanned({ link: "../d" });
    const pieces: string[] = [];
    assert.deepEqual(await scanning.read("d/x", { onPiece: (piece) => pieces.push(String(piece)) }), {
      kind: "read",
      entry: { kind: "symlink", mode: 0o777, size: 4, hash: hashOf("../d") },
    });
    assert.deepEqual(pieces, ["../d"]);
  });

  for (const next of ["ABCDEFGH", "ABCDEFGHIJ", "ABCDE"]) {
    it(`starts again when the file becomes ${next} during the read`, async () => {
      const { scratch, scanning } = await scanned("abcdefgh");
      const pieces: Buffer[] = [];
      const onPiece = (piece: Buffer, index: number) => {
        if (pieces.length === 0) scratch.write({ "d/x": next });
        pieces.splice(index, Infinity, piece);
      };
      assert.deepEqual(await scanning.read("d/x", { pieceSize: 4, onPiece }), fileOf(next));
      assert.equal(pieces.join(""), next);
    });
  }

  it("gives up on a file that never holds still", async () => {
    const { scratch, scanning } = await scanned("0");
    let version = 0;
    const onPiece = () => scratch.write({ "d/x": String(++version).repeat(version + 1) });
    assert.deepEqual(await scanning.read("d/x", { onPiece }), { kind: "skipped", reason: "changing" });
  });

  it("captures a growing log as it was, and does not vouch for it", async () => {
    const { scratch, scanning } = await scanned("line 1\n");
    const onPiece = () => fs.appendFileSync(scratch.path("d/x"), "more\n");
    assert.deepEqual(await scanning.read("d/x", { pieceSize: 4, onPiece }), fileOf("line 1\n"));
    assert.equal(scanning.content("d/x").hash, undefined);
  });

  it("reads a large file that was just written only once", async () => {
    const { scratch, scanning } = await scanned("");
    scratch.write({ "d/x": Buffer.alloc(1 << 20) });
    await scanning.read("d/x");
    assert.equal(scanning.pathsOf("read").length, 1);
    await scanning.scan();
    assert.ok(scanning.content("d/x").hash);
  });

  const changing = { kind: "skipped", reason: "changing" };
  const replacements: Record<string, [(scratch: Scratch) => unknown, object]> = {
    nothing: [() => {}, { kind: "gone" }],
    "a link": [(scratch) => scratch.write({ secret: "", "d/x": { link: "../secret" } }), changing],
    "a folder": [(scratch) => scratch.write({ "d/x/": "" }), changing],
    "a FIFO": [(scratch) => execFileSync("mkfifo", [scratch.path("d/x")]), changing],
    "a larger file": [
      (scratch) => scratch.write({ "d/x": "12345" }),
      { kind: "skipped", reason: "too-large" },
    ],
  };
  for (const [name, [replace, expected]] of Object.entries(replacements)) {
    it(`reads nothing, and forgets the hash, when ${name} has taken the file's place`, async () => {
      const { scratch, scanning } = await scanned("abc");
      await scanning.save();
      scratch.remove("d/x");
      replace(scratch);
      assert.deepEqual(
        await scanning.read("d/x", { maxFileSize: 4, onPiece: () => assert.fail("read") }),
        expected,
      );
      assert.equal(scanning.content("d/x").hash, undefined);
      assert.deepEqual(scanning.unsummarized(), ["", "d"]);
    });
  }

  for (const call of ["open", "fstat", "read"]) {
    it(`reports a failed ${call} as unreadable`, async () => {
      const { scanning } = await scanned("abc");
      scanning.fail(call, "d/x", "EIO");
      assert.deepEqual(await scanning.read("d/x"), { kind: "skipped", reason: "unreadable" });
    });
  }

  it("lets the caller's errors and cancellation through, and closes the file", async () => {
    const { scanning } = await scanned("abc");
    const full = systemError("ENOSPC");
    const onPiece = () => {
      throw full;
    };
    await assert.rejects(scanning.read("d/x", { onPiece }), (error) => error === full);
    const activity = new Activity({ signal: AbortSignal.abort() });
    activity.isDue = () => true;
    await assert.rejects(scanning.read("d/x", { pieceSize: 1, activity }), { code: "CANCELLED" });
    assert.deepEqual(scanning.pathsOf("close"), ["d/x", "d/x"]);
  });
});
