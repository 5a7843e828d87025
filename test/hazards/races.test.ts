import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { summarize, useEngine, type Session } from "../support/engine";
import type { Declared } from "../support/scratch";
import { settle } from "../workspace/scanning";
import { afterSafety, Seam, type Call } from "./seam";
import { restore, stored } from "./steps";

const at = (name: string, path: string) => (call: Call) => call.name === name && call.path === path;

describe("hazard: a file changes during a save", () => {
  const open = useEngine();

  it("reads it again, so that the checkpoint never holds half of each version", async () => {
    const session = open({ a: "1".repeat(2 << 20) });
    const seam = await Seam.on(session);
    let reads = 0;
    const rewritten = "2".repeat(2 << 20);
    const { id } = await seam.interrupt(
      (call) => at("read", "a")(call) && ++reads === 2,
      () => session.write({ a: rewritten }),
      () => session.save(),
    );
    assert.ok((await stored(session, id, "a")) === rewritten);
  });

  it("reports one that never holds still, and a restore then leaves it", async () => {
    const session = open({ a: "1".repeat(100), b: "1" });
    const seam = await Seam.on(session);
    let size = 100;
    seam.before = (call) => void (at("read", "a")(call) && fs.truncateSync(session.path("a"), --size));
    const { checkpoint, skipped } = await session.call("save");
    seam.before = () => {};
    assert.deepEqual(summarize(skipped), ["changing a"]);
    await restore(session, checkpoint);
    assert.equal(session.read("a").length, size);
  });

  const moves = { file: ["z/x", "z/y", "z/y"], folder: ["z", "b", "b/x"] } as const;
  for (const [kind, [from, to, file]] of Object.entries(moves)) {
    it(`finds a ${kind} that is renamed before it is read`, async () => {
      const session = open({ a: "1", "z/x": "precious" });
      const seam = await Seam.on(session);
      const rename = () => fs.renameSync(session.path(from), session.path(to));
      const { id } = await seam.interrupt(at("open", "a"), rename, () => session.save());
      assert.equal(await stored(session, id, file), "precious");
    });
  }

  it("does not hang on a file that has become a FIFO", async () => {
    const session = open({ a: "1" });
    const seam = await Seam.on(session);
    const swap = () => {
      session.remove("a");
      execFileSync("mkfifo", [session.path("a")]);
    };
    const { skipped } = await seam.interrupt(at("open", "a"), swap, () => session.call("save"));
    assert.deepEqual(summarize(skipped), ["changing a"]);
  });
});

describe("hazard: a path changes between the safety checkpoint and the write", () => {
  const open = useEngine();
  type Files = Record<string, Declared>;
  const late = (files: Files) => (session: Session) => session.write(files);
  const cases: [string, saved: Files, now: Files, act: (session: Session) => void, reported: string[]][] = [
    ["a file to replace is rewritten", { x: "1" }, { x: "2" }, late({ x: "3" }), ["changed x"]],
    ["a file to replace is deleted", { x: "1" }, { x: "2" }, (session) => session.remove("x"), ["changed x"]],
    [
      "a file to replace gets a new mode",
      { x: "1" },
      { x: "2" },
      late({ x: { content: "2", mode: 0o700 } }),
      ["changed x"],
    ],
    ["a file to delete is rewritten", {}, { x: "2" }, late({ x: "3" }), ["changed x"]],
    ["a file appears where one is to be made", { x: "1" }, {}, late({ x: "3" }), ["changed x"]],
    ["a dangling link appears there", { x: "1" }, {}, late({ x: { link: "nowhere" } }), ["changed x"]],
    [
      "a file appears where a folder is to be made",
      { "x/y": "1" },
      {},
      late({ x: "3" }),
      ["changed x", "blocked x/y"],
    ],
    ["a file appears in a folder to delete", {}, { "x/": "" }, late({ "x/y": "3" }), ["blocked x"]],
    [
      "a file appears in a folder that is to be a file",
      { x: "1" },
      { "x/": "" },
      late({ "x/y": "3" }),
      ["blocked x"],
    ],
  ];
  for (const [name, saved, now, act, reported] of cases) {
    it(`leaves it and reports it when ${name}`, async () => {
      const session = open({ ...saved, kept: "same", other: "1" });
      const first = await session.save();
      if (session.exists("x")) session.remove("x");
      session.write({ ...now, other: "2" });
      const seam = await Seam.on(session);
      let left = {};
      const interfere = () => {
        act(session);
        left = session.snapshot();
      };
      const { skipped } = await seam.interrupt(afterSafety, interfere, () => restore(session, first));
      assert.deepEqual(summarize(skipped), reported);
      assert.equal(session.read("other"), "1");
      await session.call("undo");
      assert.deepEqual(session.snapshot(), left);
    });
  }

  const lastMoments: Record<string, () => (call: Call) => boolean> = {
    "its replacement is being written": () => (call) =>
      call.name === "sync" && call.path.startsWith(".checkpoint-tmp"),
    "it is being checked for the last time": () => {
      let isWriting = false;
      return (call) => (isWriting ||= afterSafety(call)) && at("close", "x")(call);
    },
  };
  for (const [name, moment] of Object.entries(lastMoments)) {
    it(`leaves a file that is rewritten while ${name}`, async () => {
      const session = open({ x: "1" });
      const first = await session.save();
      session.write({ x: "2" });
      await settle();
      const seam = await Seam.on(session);
      const { skipped } = await seam.interrupt(
        moment(),
        () => session.write({ x: "3" }),
        () => restore(session, first),
      );
      assert.deepEqual(summarize(skipped), ["changed x"]);
      assert.deepEqual([fs.readdirSync(session.folder), session.read("x")], [["x"], "3"]);
    });
  }
});

describe("hazard: a rewrite that the stamp hides", () => {
  const open = useEngine();

  it("sees a same-size rewrite within one tick of a coarse clock", async () => {
    const session = open({ a: "1" });
    const tick = Math.ceil(Date.now() / 1000) * 1000 + 60_000;
    const frozen = <Stats>(stats: Stats) => stats && Object.assign(stats, { mtimeMs: tick, ctimeMs: tick });
    const { fs: real } = session.client;
    await session.restart({
      ...real,
      lstat: (path) => frozen(real.lstat(path)),
      fstat: (file) => frozen(real.fstat(file)),
    });
    await session.save();
    session.write({ a: "2", b: "new" });
    const { id } = await session.save();
    assert.deepEqual([await stored(session, id, "a"), await stored(session, id, "b")], ["2", "new"]);
  });

  it("sees a same-size rewrite whose mtime is put back", async () => {
    const session = open();
    for (const text of ["1", "2", "3"]) {
      session.write({ a: text });
      fs.utimesSync(session.path("a"), 1e9, 1e9);
      await settle();
      if (text === "3") await session.restart();
      assert.equal(await stored(session, (await session.save()).id, "a"), text);
    }
  });

  it("sees two folders of same-size files change places", async () => {
    const session = open({ "a/x": "1", "b/x": "2" });
    for (const path of ["a/x", "b/x"]) fs.utimesSync(session.path(path), 1e9, 1e9);
    await settle();
    await session.save();
    for (const [from, to] of ["ac", "ba", "cb"]) fs.renameSync(session.path(from!), session.path(to!));
    const { id } = await session.save();
    assert.deepEqual([await stored(session, id, "a/x"), await stored(session, id, "b/x")], ["2", "1"]);
  });
});
