import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, symlinkSync } from "node:fs";
import { useEngine } from "../support/engine";
import { settle } from "../workspace/scanning";
import { isInFolder, Seam } from "./seam";
import { restore } from "./steps";

const many = (count: number, pathOf: (index: number) => string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [pathOf(index), `file ${index}`]));

describe("hazard: mass deletion", () => {
  const open = useEngine();

  it("gives the count in the preview, and undo brings all back after a restart", async () => {
    const session = open({ a: "1" });
    const first = await session.save();
    session.write(many(2000, (index) => `new/${index % 20}/${index}`));
    const before = session.snapshot();
    const { changes } = await restore(session, first, { stage: "preview" });
    assert.equal(changes.filter(({ kind }) => kind === "deleted").length, 2000);
    await restore(session, first);
    assert.deepEqual(readdirSync(session.folder), ["a"]);
    await session.restart();
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
  });
});

describe("hazard: ignored bulk", () => {
  const open = useEngine();

  it("lists no ignored folder and touches none of its files, in a save, status, restore or undo", async () => {
    const session = open({
      ".gitignore": "build/\n",
      ...many(20, (index) => `src/${index}`),
      ...many(100, (index) => `node_modules/bulk${index % 10}/${index}`),
      ...many(100, (index) => `build/bulk${index}`),
    });
    const seam = await Seam.on(session);
    const calls = await seam.record(async () => {
      const first = await session.save();
      session.write({ "src/0": "edited", ".gitignore": "build/\n*.log\n" });
      await session.call("status");
      await restore(session, first);
      await session.call("undo");
    });
    assert.ok(calls.some(({ name, path }) => name === "readdir" && path === "src"));
    const inBulk = calls.filter(
      ({ name, path }) =>
        path.includes("/bulk") || (name === "readdir" && /^(node_modules|build)/.test(path)),
    );
    assert.deepEqual(inBulk, []);
  });
});

describe("hazard: re-reading", () => {
  const open = useEngine();

  it("reads none of a large untouched file again, even in a new process or for a restore", async () => {
    const session = open({ large: randomBytes(3 << 20), a: "1" });
    await settle();
    let seam = await Seam.on(session);
    const readsIn = async (work: () => Promise<unknown>) =>
      (await seam.record(work)).filter(({ name, path }) => name === "read" && path === "large").length;
    assert.ok((await readsIn(() => session.save())) > 0);
    session.write({ a: "2" });
    assert.equal(await readsIn(() => session.save()), 0);
    seam = await Seam.on(session);
    assert.equal(await readsIn(() => session.save()), 0);
    assert.equal(await readsIn(() => session.call("restore", { ref: "latest~2" })), 0);
  });
});

describe("hazard: scope", () => {
  const open = useEngine();

  it("refuses the home directory, a link to it and its parent", () => {
    const session = open();
    symlinkSync(session.env.HOME, session.path("home"));
    for (const folder of [session.env.HOME, session.path("home"), session.root])
      assert.throws(() => session.connect({ folder }), { code: "FOLDER_REFUSED" });
  });

  it("refuses too many files before reading one, or looking at them all", async () => {
    const session = open(many(100, (index) => `${index % 10}/${index}`));
    await session.call("setConfig", { key: "maxFiles", value: "15" });
    const seam = await Seam.on(session);
    const calls = await seam.record(() => assert.rejects(session.save(), { code: "FOLDER_REFUSED" }));
    const onFiles = calls.filter((call) => isInFolder(call) && /^\d\/\d+$/.test(call.path));
    assert.deepEqual(
      onFiles.map(({ name }) => name),
      Array(16).fill("lstat"),
    );
  });
});
