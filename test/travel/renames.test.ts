import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { findRenames } from "../../src/history/renames";
import type { Change } from "../../src/model/checkpoint";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine } from "../support/engine";
import { git } from "../workspace/scanning";
import { lines } from "./agents";

const live = { from: { kind: "checkpoint", ref: "start" }, to: { kind: "folder" } } as const;
const saved = { ...live, to: { kind: "checkpoint", ref: "moved" } } as const;
const listed = (changes: Change[]) => changes.map(({ kind, from, path }) => `${from ?? kind} > ${path}`);

describe("a file that is moved and edited", () => {
  const open = useEngine();

  async function moved(edits: Record<number, string> = { 2: "two", 18: "eighteen" }) {
    const session = open({ "old name": lines(20), ".checkpointignore": "secret\n", secret: "s" });
    await session.save("start");
    const before = session.snapshot();
    session.remove("old name");
    session.write({ "dir/new name": { content: lines(20, edits), mode: 0o755 } });
    return { session, before };
  }

  it("is one rename, with the likest file, and its patch applies in git", async () => {
    const { session, before } = await moved();
    session.write({ copy: lines(20, { 1: "a", 5: "b", 9: "c" }), other: lines(20).toUpperCase() });
    const { changes, bytes } = await session.call("patch", live);
    assert.deepEqual(listed(changes), ["added > copy", "old name > dir/new name", "added > other"]);
    const after = session.snapshot();
    const gitApply = (...flags: string[]) =>
      execFileSync("git", ["apply", ...flags], { cwd: session.folder, env: session.env, input: bytes });
    gitApply("--reverse");
    assert.deepEqual(session.snapshot(), before);
    gitApply();
    assert.deepEqual(session.snapshot(), after);
  });

  it("is found among too many files to compare each with each, when it keeps its name", async () => {
    const filesIn = (folder: string, last: string) =>
      Object.fromEntries(
        Array.from({ length: 110 }, (_, at) => [`${folder}/${at}`, `the text of file ${at}\n${last}\n`]),
      );
    const session = open(filesIn("a", "x"));
    await session.save("start");
    session.remove("a");
    session.write(filesIn("b", "y"));
    const { changes } = await session.call("compare", live);
    assert.deepEqual(
      changes.map(({ from }) => from),
      changes.map(({ path }) => path.replace("b/", "a/")),
    );
  });

  it("is still listed when it cannot be read a second time", async () => {
    const { session } = await moved();
    let opened = 0;
    const { fs } = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      if (name === "open" && path === session.path("dir/new name") && ++opened > 1)
        throw systemError("EACCES", path);
      return proceed();
    });
    const { changes } = await session.connect({ fs }).call("compare", live);
    assert.deepEqual(listed(changes), ["added > dir/new name", "deleted > old name"]);
  });

  it("has a hunk reverted and restored under either name, and is reverted around later work", async () => {
    const { session } = await moved();
    await session.save("moved");
    const names = { ...saved, path: "dir/new name", oldPath: "old name" };
    const diff = await session.call("diffFile", names);
    assert.ok(diff.content === "text");
    const hunk = { ...diff.edits[0]!, beforeHash: diff.before.hash, afterHash: diff.after.hash };
    // With this much more text, the file is no longer like the one that it came from.
    const later = lines(40).toUpperCase();
    session.write({ "dir/new name": lines(20, { 2: "two", 18: "eighteen" }) + later });
    const { skipped } = await session.call("applyChange", { ...names, hunk, reverse: true });
    assert.deepEqual([session.read("dir/new name"), skipped], [lines(20, { 18: "eighteen" }) + later, []]);
    await session.call("applyChange", { ...names, hunk });
    assert.equal(session.read("dir/new name"), lines(20, { 2: "two", 18: "eighteen" }) + later);

    await session.call("applyChange", { ...names, reverse: true });
    assert.deepEqual([session.read("old name"), session.exists("dir/new name")], [lines(20) + later, false]);
    await session.call("applyChange", { ...names, hunk });
    assert.equal(session.read("old name"), lines(20, { 2: "two" }) + later);
  });

  it("keeps its history, and the blame of the lines that it kept", async () => {
    const { session } = await moved({ 2: "two" });
    await session.save("moved");
    const path = "dir/new name";
    const blamed = await session.call("blame", { path });
    assert.deepEqual(
      blamed.slice(0, 3).map(({ title }) => title),
      ["start", "moved", "start"],
    );
    const versions = await session.call("fileHistory", { path });
    assert.deepEqual(
      versions.map(({ checkpoint, change }) => `${checkpoint.label}: ${change.path}`),
      ["moved: dir/new name", "start: old name"],
    );
  });

  it("merges when two threads made the same move, and each write is named for its undo", async () => {
    const { session } = await moved({ 2: "two" });
    const names: string[] = [];
    const noteName = async (stack: "undo" | "redo" = "undo") =>
      names.push((await session.call("overview"))[stack].original.operation);
    await session.call("fork", { name: "other", from: "start" });
    await noteName();
    session.remove("old name");
    session.write({ "dir/new name": lines(20, { 18: "eighteen" }) });
    await session.call("switchThread", { name: "main" });
    await noteName();
    const { conflicts, checkpoint } = await session.call("merge", { name: "other" });
    assert.deepEqual(conflicts, []);
    assert.equal(session.snapshot()["dir/new name"], `file 755 ${lines(20, { 2: "two", 18: "eighteen" })}`);
    await session.call("undo");
    await noteName("redo");
    await session.call("redo");
    await session.call("revert", { what: { kind: "checkpoint", ref: checkpoint.id } });
    await noteName();
    await session.call("restore", { ref: "start" });
    await noteName();
    assert.deepEqual(names, ["fork", "switch", "merge", "revert", "restore"]);
  });
});

describe("many renames at once", () => {
  const open = useEngine();
  const each = (count: number, entry: (at: number) => [string, string]) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at)));
  const source = (at: number, first = "// first") =>
    `${first}\n${lines(12).replaceAll("line", "// licence")}${lines(6).replaceAll("line", `file ${at}`)}`;

  for (const [into, from] of [
    ["main", "typed"],
    ["typed", "main"],
  ]) {
    it(`merge without a conflict from ${from} into ${into}`, async () => {
      const session = open(each(500, (at) => [`src/${at}.js`, source(at)]));
      await session.save();
      await session.call("fork", { name: "typed" });
      session.remove("src");
      session.write(each(500, (at) => [`src/${at}.ts`, `${source(at)}export {};\n`]));
      await session.call("switchThread", { name: "main" });
      session.write(each(500, (at) => [`src/${at}.js`, source(at, `// edited ${at}`)]));
      if (into !== "main") await session.call("switchThread", { name: into });
      assert.deepEqual((await session.call("merge", { name: from })).conflicts, []);
      assert.equal(Object.keys(session.snapshot()).length, 501);
      for (let at = 0; at < 500; at++)
        assert.equal(session.read(`src/${at}.ts`), `${source(at, `// edited ${at}`)}export {};\n`);
    });
  }

  it("do not carry an edit to a deleted file into the new name of a similar one, nor into one of two copies", async () => {
    const session = open({ deleted: source(1), moved: source(2), copied: lines(9) });
    await session.save();
    await session.call("fork", { name: "edits" });
    session.write({ deleted: source(1, "// edited"), copied: lines(9, { 1: "edited" }) });
    await session.call("switchThread", { name: "main" });
    session.remove("deleted", "moved", "copied");
    session.write({ elsewhere: `${source(2)}more\n`, one: lines(9), two: lines(9) });
    const { conflicts } = await session.call("merge", { name: "edits", stage: "preview" });
    assert.deepEqual(
      conflicts.map(({ path }) => path),
      ["copied", "deleted"],
    );
  });

  it("do not carry an edit into the one new file that is left over from a tie", async () => {
    const session = open({ a: lines(20, { 20: "a" }), b: lines(20, { 20: "b" }) });
    await session.save();
    await session.call("fork", { name: "edits" });
    session.write({ a: lines(20, { 1: "in a", 20: "a" }), b: lines(20, { 1: "in b", 20: "b" }) });
    await session.call("switchThread", { name: "main" });
    session.remove("a", "b");
    session.write({ x: lines(20, { 10: "x", 20: "z" }), y: lines(20, { 10: "y", 20: "z" }) });
    const { conflicts } = await session.call("merge", { name: "edits", stage: "preview" });
    assert.deepEqual(
      conflicts.map(({ path }) => path),
      ["a", "b"],
    );
  });

  it("are found by reading each file once, among 5,000 that share most lines and no names", () => {
    const texts = new Map<string, string>();
    const file = (path: string, text: string) => {
      texts.set(path, text);
      return { path, entry: { kind: "file", hash: path, size: text.length, mode: 0o644 } as const };
    };
    const numbers = [...Array(5000).keys()];
    const renames = findRenames(
      numbers.map((at) => file(`old${at}`, source(at))),
      numbers.map((at) => file(`new${at}`, `${source(at)}more\n`)),
      ({ path }) => {
        const text = texts.get(path)!;
        assert.ok(texts.delete(path));
        return Buffer.from(text);
      },
    );
    assert.equal(renames.length, numbers.length);
    for (const { from, to, isAmbiguous } of renames)
      assert.deepEqual([to.path, isAmbiguous], [from.path.replace("old", "new"), false]);
  });

  for (const seed of [1, 2, 3, 4]) {
    it(`are those that git finds, in generated case ${seed}`, async () => {
      let state = seed;
      const below = (limit: number) => (state = (state * 48271) % 2147483647) % limit;
      const line = () =>
        `${below(1e9)
          .toString(36)
          .repeat(1 + below(14))}\n`;
      const some = (count: number) => Array.from({ length: count }, line);
      const edited = (text: string[], percent: number) =>
        text.flatMap((old) => (below(100) < percent ? some(below(3)) : old));
      const header = some(3);
      const [before, after]: Record<string, string>[] = [{}, {}];
      for (let at = 0; at < 150; at++) {
        const text = [...(below(2) ? header : []), ...some(8 + below(30))];
        before[`a/${at}.js`] = text.join("");
        // It moves, changes its extension, gets a new name, stays, or goes. Some leave a similar file too.
        const path = [`b/${at}.js`, `a/${at}.ts`, `c/n${below(1e9)}`, `a/${at}.js`][below(5)];
        if (path) after[path] = edited(text, [0, 5, 20, 40, 60, 90][below(6)]).join("");
        if (below(5) === 0) after[`d/n${below(1e9)}`] = [...edited(text, 15), line()].join("");
      }
      const session = open(before);
      for (const command of ["init", "add -A", "commit -m before"]) git(session, command);
      await session.save("start");
      session.remove("a");
      session.write(after);
      git(session, "add -A");
      const expected = git(session, "diff --cached -M -l0 --name-status --diff-filter=R")
        .split("\n")
        .map((row) => row.split("\t").slice(1).join(" > "));
      const renamesIn = ({ changes }: { changes: Change[] }) =>
        listed(changes.filter(({ from }) => from)).sort();
      assert.ok(expected.length > 40);
      assert.deepEqual(renamesIn(await session.call("compare", live)), expected.sort());
      await session.save("moved");
      assert.deepEqual(renamesIn(await session.call("show", { ref: "moved" })), expected);
      for (const [from, path] of expected.slice(0, 10).map((row) => row.split(" > ")))
        assert.equal((await session.call("fileHistory", { path })).at(-1)?.change.path, from);
    });
  }
});

describe("forgetting a file that may have been moved and edited", () => {
  const open = useEngine();

  /** Whether `old` can still be read after it gave way to some files in `secrets`, and those were forgotten. */
  async function survives(old: string, added: Record<string, string>) {
    const session = open({ old, other: "other" });
    await session.save("start");
    session.remove("old");
    session.write(added);
    await session.save();
    await session.call("forget", { what: { kind: "path", path: "secrets" } });
    const { skipped } = await session.call("show", { ref: "start" });
    return !skipped.some(({ path }) => path === "old");
  }

  it("takes the file that two of the forgotten ones came from", async () => {
    const added = { "secrets/a": lines(20, { 1: "a" }), "secrets/b": lines(20, { 1: "b" }) };
    assert.equal(await survives(lines(20), added), false);
  });

  it("takes the file whose long lines were indented anew", async () => {
    const keys = ["a", "b", "c"].map((name) => `${name}: ${`${name}0123456789`.repeat(9)}\n`);
    const added = { "secrets/keys": `keys:\n${keys.map((line) => `  ${line}`).join("")}` };
    assert.equal(await survives(keys.join(""), added), false);
  });

  it("leaves a database that has only its empty pages in common", async () => {
    const database = (rows: string) => `SQLite format 3\0${rows.padStart(8192, "\0")}`;
    assert.equal(await survives(database("orders"), { "secrets/db": database("passwords") }), true);
  });
});
