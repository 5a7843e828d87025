import assert from "node:assert/strict";
import { isContent } from "../../src/model/tree";
import { summarize, useEngine, type Session } from "../support/engine";
import { numbered, shell } from "./rig";

/** Runs each command, and takes a checkpoint after it. */
async function steps(session: Session, ...commands: string[]) {
  for (const command of commands) {
    shell(session, command);
    await session.save(command);
  }
}

/** Each version as "kind name text", newest first, read from the checkpoint that the history gives for it. */
async function historyOf(session: Session, path: string) {
  const rows = [];
  for (const { checkpoint, change } of await session.call("fileHistory", { path })) {
    const side = { kind: isContent(change.after) ? "checkpoint" : "parent", ref: checkpoint.id } as const;
    const { bytes } = await session.call("read", { side, path: change.path });
    rows.push(`${change.kind} ${change.path} ${Buffer.from(bytes).toString().trim()}`);
  }
  return rows;
}

describe("the versions of a file", () => {
  const open = useEngine();
  const project = async (files: Record<string, string>) => {
    const session = open(files);
    await session.save("start");
    return session;
  };
  const restore = (session: Session, ...paths: string[]) => session.call("restore", { ref: "start", paths });
  const filesOf = (session: Session) =>
    Object.fromEntries(
      shell(session, "find . -type f | cut -c3-")
        .split("\n")
        .filter(Boolean)
        .map((path) => [path, session.read(path)]),
    );

  describe("that was included", () => {
    const ignored = { ".checkpointignore": "data/\n*.bin\n", "data/big": "one", "data/other": "x" };
    const include = async (session: Session, value: string) => {
      await session.call("setConfig", { key: "include", value });
      session.write({ "changed-meanwhile": value });
      return session.save();
    };

    it("start with the included one, though as many paths are skipped as before", async () => {
      const session = await project(ignored);
      await include(session, "data/big");
      await steps(session, "touch unrelated", "echo two > data/big");
      assert.deepEqual(await historyOf(session, "data/big"), ["modified data/big two", "added data/big one"]);
    });

    it("start where it took the place of another included file", async () => {
      const session = await project({ ...ignored, "a.bin": "a", "b.bin": "one" });
      await include(session, "a.bin");
      await steps(session, "touch 1", "touch 2");
      const { id } = await include(session, "b.bin");
      await steps(session, "touch 3", "touch 4", "echo two > b.bin");
      assert.deepEqual(await historyOf(session, "b.bin"), ["modified b.bin two", "added b.bin one"]);
      assert.equal((await session.call("fileHistory", { path: "b.bin" }))[1].checkpoint.id, id);
    });

    it("stay after it is left out again", async () => {
      const session = await project(ignored);
      await include(session, "data/big");
      await include(session, "absent");
      await steps(session, "echo two > data/big");
      assert.deepEqual(await historyOf(session, "data/big"), ["added data/big one"]);
    });
  });

  describe("that was deleted", () => {
    const deleted = async (session: Session) =>
      (await session.call("deletedFiles")).map(({ path, checkpoint }) => [path, checkpoint]);

    it("are found with no checkpoint since, unless it was moved or is back", async () => {
      const session = await project({ early: "1", back: "2", moved: "3", "dir/a": "4" });
      shell(session, "rm early back");
      const { id } = await session.save();
      shell(session, "rm -r dir; mv moved elsewhere; echo again > back");
      assert.deepEqual(await deleted(session), [
        ["dir/a", null],
        ["early", id],
      ]);
      assert.equal((await session.call("list")).length, 2);
    });

    it("are found when the whole folder has gone", async () => {
      const session = await project({ a: "1" });
      shell(session, `rm -r "${session.folder}"`);
      assert.deepEqual(await deleted(session), [["a", null]]);
    });

    it("stay in the history of a path that is made again", async () => {
      const session = await project({ a: "one" });
      await steps(session, "rm a", "echo two > a");
      assert.deepEqual(await historyOf(session, "a"), ["added a two", "deleted a one", "added a one"]);
    });

    it("stay in the history of a path that another file is then moved to", async () => {
      const session = await project({ a: "a1", b: "b1" });
      await steps(session, "echo b2 > b", "echo a2 > a", "rm b", "mv a b");
      assert.deepEqual(await historyOf(session, "b"), [
        "renamed b a2",
        "deleted b b2",
        "modified a a2",
        "modified b b2",
        "added b b1",
        "added a a1",
      ]);
    });
  });

  describe("that was renamed", () => {
    const text = numbered(10);
    const cases: Record<string, string[]> = {
      "and edited": ["mv old new", "echo other > new"],
      "and edited at once": ["mv old new; echo more >> new", "echo other > new"],
      "several times": ["mv old between", "echo other > between", "mv between new"],
      "there and back and there": ["mv old new", "mv new old", "echo other > old", "mv old new"],
      "by a copy and a later deletion": ["cp old new", "rm old", "echo more >> new"],
      "and then deleted": ["mv old new", "rm new"],
    };
    for (const [how, commands] of Object.entries(cases)) {
      it(`${how} come back under its present name`, async () => {
        const session = await project({ old: text });
        await steps(session, ...commands);
        const before = filesOf(session);
        await restore(session, "new");
        assert.deepEqual(filesOf(session), { new: text });
        await session.call("undo");
        assert.deepEqual(filesOf(session), before);
      });
    }

    it("come back when no checkpoint has seen the last rename", async () => {
      const session = await project({ old: text });
      await steps(session, "mv old between", "seq 20 > between");
      shell(session, "mv between new; echo more >> new");
      const { changes } = await session.call("restore", { ref: "start", paths: ["new"], stage: "preview" });
      assert.deepEqual(summarize(changes), ["modified new"]);
      await restore(session, "new");
      assert.deepEqual(filesOf(session), { new: text });
    });

    it("come back from a thread that was forked before the rename", async () => {
      const session = await project({ old: text });
      await session.call("fork", { name: "side" });
      await steps(session, "echo side > old");
      await session.call("switchThread", { name: "main" });
      await steps(session, "mv old new");
      await session.call("restore", { ref: "side", paths: ["new"] });
      assert.deepEqual(filesOf(session), { new: "side\n" });
    });

    it("leave a new file under the old name alone", async () => {
      const session = await project({ old: text });
      await steps(session, "mv old new", "echo fresh > old; echo other > new");
      await restore(session, "new");
      assert.deepEqual(filesOf(session), { old: "fresh\n", new: text });
    });

    it("go back to the old name when both names are restored", async () => {
      const session = await project({ old: text });
      await steps(session, "mv old new");
      await restore(session, "new", "old");
      assert.deepEqual(filesOf(session), { old: text });
    });

    it("do not keep a file that is new from being removed", async () => {
      const session = await project({ old: text });
      await steps(session, "cp old new");
      await restore(session, "new");
      assert.deepEqual(filesOf(session), { old: text });
    });

    it("come back in a renamed folder, with what was deleted from it", async () => {
      const session = await project({ "src/a": "a", "src/deep/b": "b", "src/c": "c", "src/empty": "" });
      await steps(session, "mv src lib", "echo 2 > lib/a; rm lib/c; echo n > lib/n", "mv lib/deep/b lib/b");
      await restore(session, "lib/a");
      assert.equal(session.read("lib/a"), "a");
      await restore(session, "lib");
      assert.deepEqual(filesOf(session), { "lib/a": "a", "lib/deep/b": "b", "lib/c": "c", "lib/empty": "" });
    });

    it("come back in the folder that it was moved into", async () => {
      const session = await project({ "src/a": "a", tool: "one" });
      await steps(session, "mv tool src/tool", "echo two > src/tool");
      await restore(session, "src");
      assert.deepEqual(filesOf(session), { "src/a": "a", "src/tool": "one" });
    });

    it("come back inside a folder that took its name", async () => {
      const session = await project({ tool: "one" });
      await steps(session, "mv tool x; mkdir tool; mv x tool/main", "echo two > tool/main");
      await restore(session, "tool/main");
      assert.deepEqual(filesOf(session), { "tool/main": "one" });
    });

    it("give way to what the checkpoint has under that name, unless the former one is given", async () => {
      const session = await project({ a: "A", b: "B" });
      await steps(session, "mv a x", "mv b a", "mv x b");
      await restore(session, "a");
      assert.deepEqual(filesOf(session), { a: "A", b: "A" });
      await session.call("restore", { ref: "start", paths: ["a"], formerPath: "b" });
      assert.deepEqual(filesOf(session), { a: "B", b: "A" });
      const wrong = (paths: string[], formerPath: string) =>
        session.call("restore", { ref: "start", paths, formerPath });
      await assert.rejects(wrong(["a"], "typo"), { code: "UNKNOWN_PATH" });
      await assert.rejects(wrong(["a", "b"], "b"), { code: "INVALID_INPUT" });
    });

    it("bring their unsaved text to the present name", async () => {
      const session = open({ old: "one" });
      let unsaved = [{ path: "old", text: "typed" }];
      session.client = session.connect({ unsaved: () => Promise.resolve(unsaved) });
      await session.save("start");
      unsaved = [];
      await steps(session, "mv old new");
      const outcome = await session.call("restore", { ref: "start", paths: ["new"], restoreUnsaved: true });
      assert.deepEqual(
        outcome.unsaved.map(({ path, text }) => [path, text]),
        [["new", "typed"]],
      );
    });

    it("can be read by its present name", async () => {
      const session = await project({ old: "one" });
      await steps(session, "mv old new");
      const input = { side: { kind: "checkpoint", ref: "start" }, path: "new" } as const;
      await assert.rejects(session.call("read", input), { code: "UNKNOWN_PATH" });
      const { bytes } = await session.call("read", { ...input, followRenames: true });
      assert.equal(Buffer.from(bytes).toString(), "one");
    });

    it("are listed once each after a rename there and back, also under the old name", async () => {
      const session = await project({ a: "one" });
      await steps(session, "mv a b", "echo two > b", "mv b a", "mv a c");
      const rows = ["renamed c two", "renamed a two", "modified b two", "renamed b one", "added a one"];
      assert.deepEqual([await historyOf(session, "c"), await historyOf(session, "a")], [rows, rows]);
    });

    it("include the one that it overwrote", async () => {
      const session = await project({ a: "A", b: "B" });
      await steps(session, "mv a b");
      assert.deepEqual(await historyOf(session, "b"), ["modified b A", "added b B"]);
    });

    it("leave out another file that had its old name earlier", async () => {
      const session = await project({ draft: "first" });
      await steps(session, "mv draft a", "echo second > draft", "mv draft b");
      assert.deepEqual(await historyOf(session, "b"), ["renamed b second", "added draft second"]);
    });
  });
});
