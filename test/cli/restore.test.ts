import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { summarise, useCli } from "../support/cli";

describe("command line: restore, undo and redo", () => {
  const setUp = useCli();

  function wrecked() {
    const { cli, scratch } = setUp({ "a.txt": "a", "src/b.txt": "b", "src/c.txt": "c" });
    const workflow = { phase: "Implementation", step: { index: 12, total: 25, title: "Add log-in" } };
    const saved = cli.json(["save", "good", "--context", "-"], { input: JSON.stringify({ workflow }) });
    const good = scratch.snapshot();
    scratch.write({ "a.txt": "wrecked", "src/b.txt": "wrecked too", "junk.txt": "junk" });
    scratch.remove("src/c.txt");
    cli.text(["phase", "Review"]);
    return { cli, scratch, saved, good, bad: scratch.snapshot() };
  }

  it("brings back files and phase, and undoes and redoes that", () => {
    const { cli, scratch, saved, good, bad } = wrecked();
    assert.equal(
      cli.text(["restore", "good", "--yes"]),
      `Restored ${saved.shortId}: 2 changed, 1 recreated, 1 removed; contents verified\n` +
        "  Phase     Implementation, step 12 of 25\n  Continue  Add log-in\n  Undo      checkpoint undo\n",
    );
    assert.deepEqual(scratch.snapshot(), good);

    const undone = cli.json(["undo", "--yes"]);
    assert.deepEqual(
      [undone.conflicts, undone.skipped, undone.checkpoint.workflow.phase],
      [[], [], "Review"],
    );
    assert.equal(undone.checkpoint.parent, undone.safety);
    assert.deepEqual(scratch.snapshot(), bad);

    assert.match(cli.text(["redo", "-y"]), /^Redid \(Restored “good”\): 2 changed/);
    assert.deepEqual(scratch.snapshot(), good);
  });

  it("changes nothing with --dry-run, or without --yes", () => {
    const { cli, scratch, bad } = wrecked();
    const planned = ["added src/c.txt", "deleted junk.txt", "modified a.txt", "modified src/b.txt"];
    assert.deepEqual(summarise(cli.json(["restore", "good", "--dry-run", "--yes"]).changes), planned);

    const { code, data } = cli.error(["restore", "good"], 4);
    assert.deepEqual([code, summarise(data.plan.changes)], ["CONFIRMATION_REQUIRED", planned]);

    const { status, stdout, stderr } = cli.run(["restore", "good"], { input: "y\n" });
    assert.deepEqual([status, stdout], [4, ""]);
    assert.match(stderr, /^Would restore .*Review, .* → Implementation.*remove +junk\.txt.*Add --yes/s);
    assert.deepEqual(scratch.snapshot(), bad);
    assert.equal(cli.json(["list"]).length, 2);
  });

  it("restores only the context, or only the files", () => {
    const { cli, scratch, good, bad } = wrecked();
    assert.equal(
      cli.json(["restore", "good", "--only", "context", "--yes"]).checkpoint.workflow.phase,
      "Implementation",
    );
    assert.deepEqual(scratch.snapshot(), bad);
    cli.text(["phase", "Testing"]);
    assert.equal(
      cli.json(["restore", "good", "--only", "files", "--yes"]).checkpoint.workflow.phase,
      "Testing",
    );
    assert.deepEqual(scratch.snapshot(), good);
  });

  it("reads paths from the current directory, from the folder with -C, and through links", () => {
    const { cli, scratch } = wrecked();
    const alias = join(scratch.root, "alias");
    fs.symlinkSync(scratch.folder, alias);
    const inSource = { cwd: scratch.path("src") };
    const plan = (...args: string[]) =>
      summarise(cli.json(["restore", "good", "--dry-run", ...args], inSource).changes);

    assert.deepEqual(plan("--", "."), ["added src/c.txt", "modified src/b.txt"]);
    assert.deepEqual(plan("-C", scratch.folder, "--", "a.txt"), ["modified a.txt"]);
    assert.deepEqual(plan("--", join(alias, "src/c.txt")), ["added src/c.txt"]);
    assert.match(
      cli.error(["restore", "good", "--yes", "--", "../../home"], 2, inSource).message,
      /is outside/,
    );

    cli.text(["restore", "good", "b.txt", "../a.txt", "--yes"], inSource);
    assert.deepEqual(
      [scratch.read("a.txt"), scratch.read("src/b.txt"), scratch.exists("junk.txt")],
      ["a", "b", true],
    );
  });

  it("exits 4 and writes nothing when an undo conflicts with a later edit", () => {
    const { cli, scratch } = wrecked();
    cli.text(["restore", "good", "--yes"]);
    scratch.write({ "a.txt": "later work" });
    const edited = scratch.snapshot();
    assert.equal(cli.json(["undo", "--yes"], { status: 4 }).conflicts[0].path, "a.txt");
    assert.match(cli.run(["undo"]).stdout, /^Nothing was changed, because of 1 conflict:\n {2}a\.txt/);
    assert.deepEqual(scratch.snapshot(), edited);
  });

  it("exits 3 and lists a path that is blocked", () => {
    const { cli, scratch } = setUp({ "a.txt": "a", lib: "a file" });
    cli.text(["save"]);
    scratch.remove("lib", "a.txt");
    scratch.write({ "lib/node_modules/x.js": "not stored" });
    const { status, stdout } = cli.run(["restore", "latest", "--yes"]);
    assert.equal(status, 3);
    assert.match(stdout, /^Restored chk_\w+ in part.*lib +something is in the way/s);
    assert.deepEqual([scratch.read("a.txt"), scratch.read("lib/node_modules/x.js")], ["a", "not stored"]);
  });

  it("prints warnings even with --yes", () => {
    const { cli, scratch } = setUp({ "package-lock.json": "{}" });
    cli.text(["save"]);
    scratch.write({ "package-lock.json": "{ }" });
    assert.match(cli.run(["restore", "latest", "--yes"]).stderr, /^Warning: .*package-lock\.json/);
  });

  it("says so when there is nothing to undo or continue", () => {
    const { cli } = setUp({ "a.txt": "a" });
    cli.text(["save"]);
    assert.equal(cli.error(["undo", "--yes"], 1).code, "NOTHING_TO_DO");
    assert.equal(cli.error(["restore", "--continue", "--yes"], 1).code, "NOTHING_TO_DO");
  });
});
