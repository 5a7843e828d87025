// Other version control systems' data is never captured or written, even where the first release stored it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { meansOtherVersionControl } from "../../src/model/paths";
import { bisect } from "../../src/service/tasks/bisect";
import { Machine } from "../support/disk/machine";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import { summarize, useEngine } from "../support/engine";
import { Agent, undoTurn } from "../turns/rig";
import { installFixture } from "./released-machine";

const DATA = /(^|\/)\.(hg|svn|fslckout)(\/|$)/;

describe("another version control system's data", () => {
  const open = useEngine();

  it("is known by every name that a disk may take for it, and by no other", () => {
    const own = [".jj", ".hg", ".svn", ".sl", ".bzr", "_darcs", ".pijul", "_MTN", ".fslckout", "_FOSSIL_"];
    const spellings = [
      ".HG",
      ".Svn",
      ".hg. ",
      "HG~1",
      ".h\u200cg",
      ".jj::$INDEX_ALLOCATION",
      ".fslckout-wal",
    ];
    const others = [".hgignore", ".hgtags", ".slack", "hg", "a.sl", "cvs", "_darcs2", ".git"];
    assert.deepEqual([...own, ...spellings, ...others].filter(meansOtherVersionControl), [
      ...own,
      ...spellings,
    ]);
  });

  it("is not captured, at any depth, and keeps its later commits through a restore", async () => {
    const session = open({ code: "1", ".jj/repo/one": "1", "deep/er/.HG/one": "1" });
    const { checkpoint, skipped } = await session.call("save", {});
    assert.deepEqual(summarize(skipped), ["version-control .jj", "version-control deep/er/.HG"]);
    const later = { ".jj/repo/two": "2", "deep/er/.HG/one": "2", "new/.sl/one": "1" };
    session.write({ code: "2", ...later });
    const { changes } = await session.call("restore", { ref: checkpoint.id });
    assert.deepEqual(summarize(changes), ["modified code"]);
    for (const [path, text] of Object.entries(later)) assert.equal(session.read(path), text);
    await assert.rejects(session.call("include", { paths: [".jj/repo"] }), { code: "PATH_SKIPPED" });
    await assert.rejects(session.call("exportBundle", { file: session.path(".jj/x") }), /inside \.jj/);
    await assert.rejects(
      session.call("fork", { name: "x", into: session.path("../.hg/x") }),
      /inside a \.hg/,
    );
  });

  it("is named when an agent has deleted it", async () => {
    const session = open({ code: "1", "lib/.hg/one": "1" });
    const agent = new Agent(session);
    const turn = await agent.turn("Tidy", () => agent.run("rm -r lib/.hg code"));
    const { warnings } = await undoTurn(session, turn);
    assert.match(warnings.map(({ message }) => message).join(), /lib\/\.hg/);
    assert.deepEqual([session.exists("code"), session.exists("lib/.hg")], [true, false]);
  });

  describe("that the first release stored", () => {
    const released = () => installFixture(new Machine(new SimulatedDisk()), "version-control-1");
    const dataIn = (machine: Machine) =>
      Object.entries(machine.snapshot()).filter(([path]) => DATA.test(path));
    const textOf = (machine: Machine, path = "code") => machine.snapshot()[path]?.split(" ").at(-1);

    const situations: Record<string, (machine: Machine) => void> = {
      "has later commits": (machine) =>
        machine.write({ ".hg/store/later": "later", ".hg/dirstate": "later", "lib/.svn/wc.db": "later" }),
      "is gone": (machine) => {
        for (const [path, state] of dataIn(machine).reverse())
          machine.fs[state.startsWith("file") ? "unlink" : "rmdir"](join(machine.folder, path));
      },
    };
    // Each gives a file of the project, and what the write must make it hold.
    const writes: Record<string, [(machine: Machine) => Promise<unknown>, string, string?]> = {
      restore: [(machine) => machine.call("restore", { ref: "one" }), "one"],
      "restore by path": [
        (machine) => machine.call("restore", { ref: "one", paths: [".hg", "lib", "code"] }),
        "one",
      ],
      undo: [(machine) => machine.call("undo"), "three"],
      redo: [(machine) => machine.call("redo"), "one"],
      revert: [(machine) => machine.call("revert", { what: { kind: "checkpoint", ref: "two" } }), "one"],
      merge: [(machine) => machine.call("merge", { name: "idea" }), "thought", "thought"],
      switch: [(machine) => machine.call("switchThread", { name: "idea" }), "thought", "thought"],
    };
    for (const [situation, prepare] of Object.entries(situations)) {
      for (const [name, [write, text, path]] of Object.entries(writes))
        it(`is left by ${name} when it ${situation}`, async () => {
          const machine = released();
          prepare(machine);
          const before = dataIn(machine);
          await write(machine);
          assert.deepEqual([textOf(machine, path), dataIn(machine)], [text, before]);
        });

      it(`is left by each probe of a bisect when it ${situation}`, async () => {
        const machine = released();
        prepare(machine);
        const before = dataIn(machine);
        const probed = [];
        await machine.withClient((client) =>
          bisect({
            good: "one",
            bad: "three",
            call: (name, input) => client.call(name, input),
            test: async () => (probed.push(dataIn(machine)), Number(textOf(machine) === "three")),
          }),
        );
        assert.ok(probed.length > 0);
        for (const data of [...probed, dataIn(machine)]) assert.deepEqual(data, before);
      });
    }

    it("reaches no other folder, by a fork or in a bundle", async () => {
      const machine = released();
      const at = (name: string) =>
        Object.assign(machine.on(machine.fs), { folder: join(machine.root, name) });
      const [side, other] = [at("side"), at("other")];
      await machine.call("fork", { name: "side", from: "three", into: side.folder });
      other.write({ "./": "" });
      await other.call("importBundle", { file: join(machine.root, "old.bundle") });
      await other.call("restore", { ref: "three" });
      for (const each of [side, other]) {
        assert.deepEqual([textOf(each), dataIn(each)], ["three", []]);
        assert.deepEqual((await each.call("verify")).problems, []);
      }
    });

    it("is no change after the upgrade, and the store still verifies and prunes", async () => {
      const machine = released();
      situations["has later commits"](machine);
      assert.deepEqual((await machine.call("status")).changes, []);
      const id = await machine.save({ code: "four" });
      assert.deepEqual(summarize((await machine.call("show", { ref: id })).changes), ["modified code"]);
      await machine.call("delete", { ref: "two" });
      assert.deepEqual((await machine.call("prune")).warnings, []);
      assert.deepEqual((await machine.call("verify")).problems, []);
    });
  });
});
