import assert from "node:assert/strict";
import { chmodSync, lstatSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { summarize, useEngine } from "../support/engine";
import { handOver, NON_ROOT, useNonRoot } from "../support/non-root";
import type { Scratch } from "../support/scratch";
import { restore } from "./steps";

function chmod(scratch: Scratch, modes: Record<string, number>) {
  for (const [path, mode] of Object.entries(modes)) chmodSync(scratch.path(path), mode);
}

describe("hazards, as a user who is not root", () => {
  const open = useNonRoot();
  const restoring = (id: string) => ["restore", id, "--yes"];

  it("one bad path: reports what it cannot read or enter, keeps the rest current, and replaces none of it", () => {
    const files = ["file", "shut/x", "unlistable/x", "unsearchable/x"];
    const { scratch, cli } = open(Object.fromEntries(["a", ...files].map((path) => [path, "1"])));
    const first = cli.json(["save"]).id;
    assert.equal(lstatSync(scratch.env.CHECKPOINT_HOME).uid, NON_ROOT.uid);
    scratch.write(Object.fromEntries(["a", "new/file", ...files].map((path) => [path, "2"])));
    chmod(scratch, { file: 0, "new/file": 0, shut: 0, unlistable: 0o300, unsearchable: 0o600 });
    const reported = ["file", "new/file", "shut", "unlistable", "unsearchable"].map(
      (path) => `unreadable ${path}`,
    );

    const second = cli.json(["save"], { status: 3 });
    assert.deepEqual(summarize(second.skipped), reported);
    assert.deepEqual(summarize(cli.json(["show", second.id]).changes), ["modified a", "added new"]);
    assert.deepEqual(summarize(cli.json(restoring(first), { status: 3 }).skipped), reported);
    assert.equal(scratch.read("a"), "1");

    chmod(scratch, { file: 0o644, "new/file": 0o644, shut: 0o755, unlistable: 0o755, unsearchable: 0o755 });
    cli.run(restoring(second.id));
    for (const path of ["a", "new/file", ...files]) assert.equal(scratch.read(path), "2", path);
  });

  it('error read as "nothing ignored": fails loudly, and touches no ignored file', () => {
    const { scratch, cli } = open({ a: "1", "sub/.gitignore": "*.db\n" });
    const first = cli.json(["save"]).id;
    scratch.write({ a: "2", "sub/x.db": "rows" });
    chmod(scratch, { "sub/.gitignore": 0 });
    for (const command of [["save"], restoring(first)]) {
      const { code, message } = cli.error(command, 1);
      assert.equal(code, "RULES_UNREADABLE");
      assert.match(message, /sub\/\.gitignore/);
    }
    assert.deepEqual([scratch.read("a"), scratch.read("sub/x.db")], ["2", "rows"]);
  });

  it("read-only files and folders: changes, makes and removes them, and leaves their modes exact", () => {
    const locked = (content: string) => ({ content, mode: 0o444 });
    const { scratch, cli } = open({
      "kept/edited": locked("1"),
      "kept/in/gone": locked("1"),
      "gone/in/x": locked("1"),
    });
    const lock = (...paths: string[]) =>
      chmod(scratch, Object.fromEntries(paths.map((path) => [path, 0o555])));
    lock("kept", "kept/in", "gone", "gone/in");
    const [saved, first] = [scratch.snapshot(), cli.json(["save"]).id];

    chmod(scratch, { kept: 0o755, "kept/in": 0o755, gone: 0o755, "gone/in": 0o755 });
    scratch.remove("gone", "kept/edited", "kept/in/gone");
    scratch.write({ "kept/edited": locked("2"), "kept/in/new": locked("2"), "new/in/x": locked("3") });
    lock("kept", "kept/in", "new", "new/in");
    const changed = scratch.snapshot();
    cli.json(restoring(first));
    assert.deepEqual(scratch.snapshot(), saved);
    cli.json(["undo", "--yes"]);
    assert.deepEqual(scratch.snapshot(), changed);
  });

  for (const [way, expected] of [
    ["restore --continue", "1"],
    ["undo", "2"],
  ] as const) {
    it(`partial restore: lists the file that cannot be written, status says so, and \`${way}\` works`, () => {
      const files = ["a/first", "second", "z/third"];
      const all = (text: string) => Object.fromEntries(files.map((path) => [path, text]));
      const { scratch, cli } = open({ ...all("1"), kept: "same" });
      const first = cli.json(["save"]).id;
      scratch.write(all("2"));
      chmod(scratch, { "": 0o555 });

      const outcome = cli.json(restoring(first), { status: 3 });
      assert.deepEqual(summarize(outcome.skipped), ["unwritable second"]);
      assert.deepEqual(summarize(outcome.changes), ["modified a/first", "modified z/third"]);
      assert.deepEqual(
        files.map((path) => scratch.read(path)),
        ["1", "2", "1"],
      );
      assert.equal(cli.json(["status"]).interrupted.safety, outcome.safety);

      // An undo has nothing to write there, so it does not need the cause to be mended.
      if (way !== "undo") chmod(scratch, { "": 0o755 });
      cli.json([...way.split(" "), "--yes"]);
      assert.deepEqual(
        files.map((path) => scratch.read(path)),
        [expected, expected, expected],
      );
      assert.equal(cli.json(["status"]).interrupted, null);
    });
  }

  it("unwritable store: fails a save, and a restore before it writes anything", () => {
    const { scratch, cli } = open({ a: "1" });
    const first = cli.json(["save"]).id;
    const { store } = cli.json(["status"]);
    scratch.write({ a: "2" });
    for (const [part, mode] of [
      ["journal", 0o400],
      ["locks", 0o500],
    ] as const) {
      chmodSync(join(store, part), mode);
      for (const command of [["save"], restoring(first)])
        assert.equal(cli.error(command, 1).code, "IO_ERROR");
      assert.equal(scratch.read("a"), "2");
      chmodSync(join(store, part), mode | 0o200);
    }
    cli.json(restoring(first));
    assert.equal(scratch.read("a"), "1");
  });

  it("unreadable caches: still restores", () => {
    const { scratch, cli } = open({ a: "1" });
    const first = cli.json(["save"]).id;
    const { store } = cli.json(["status"]);
    scratch.write({ a: "2" });
    for (const part of ["stat-cache", "checkpoints.db", "ledger"]) {
      writeFileSync(join(store, part), "");
      chmodSync(join(store, part), 0);
    }
    cli.json(restoring(first));
    assert.equal(scratch.read("a"), "1");
  });
});

describe("hazard: ownership, when the files are not root's", () => {
  const open = useEngine();
  const files = { edited: "1", "gone/in/x": "1", link: { link: "edited" } };
  const owners = ({ folder }: Scratch) =>
    new Set(
      ["", ...readdirSync(folder, { recursive: true, encoding: "utf8" })].map((path) => {
        const { uid, gid } = lstatSync(join(folder, path));
        return `${uid}:${gid}`;
      }),
    );

  for (const loss of ["some files", "the whole folder"]) {
    it(`stays the user's after ${loss} came back`, async () => {
      const session = open(files);
      const [saved, first] = [session.snapshot(), await session.save()];
      session.remove("gone", "link");
      session.write({ edited: "2" });
      handOver(session);
      if (loss === "the whole folder") rmSync(session.folder, { recursive: true });
      await restore(session, first);
      assert.deepEqual(session.snapshot(), saved);
      assert.deepEqual(owners(session), new Set([`${NON_ROOT.uid}:${NON_ROOT.gid}`]));
    });
  }
});
