import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { summarise, useCli } from "../support/cli";

describe("command line: save, show, status and phase", () => {
  const setUp = useCli();

  it("saves, and says how to come back", () => {
    const { cli } = setUp({ "a.txt": "a", "src/b.txt": "b", "node_modules/x.js": "x" });
    const input = JSON.stringify({ workflow: { phase: "Implementation", step: { index: 12, total: 25 } } });
    assert.match(
      cli.text(["save", "Before the migration", "--context", "-"], { input }),
      /^Saved (chk_\w+) {2}Before the migration\n {2}Phase {4}Implementation, step 12 of 25\n {2}Files {4}2 captured, 2 changed \([\d.]+ K?B added\)\n {2}Restore {2}checkpoint restore \1\n$/,
    );
  });

  it("gives the documented JSON", () => {
    const { cli, scratch } = setUp({ "a.txt": "a", "node_modules/x.js": "x" });
    const saved = cli.json(["save", "First"]);
    const { type, label, thread, parent, pinned, git, fileCount, channels } = saved;
    assert.deepEqual(
      { type, label, thread, parent, pinned, git, fileCount, channels },
      {
        type: "user",
        label: "First",
        thread: "main",
        parent: null,
        pinned: false,
        git: { branch: null, head: null },
        fileCount: 1,
        channels: {},
      },
    );
    assert.match(saved.id, /^chk_[0-9a-f]{32}$/);
    assert.deepEqual(saved.skipped, [{ path: "node_modules", reason: "dependency" }]);

    const shown = cli.json(["show", "First"]);
    assert.deepEqual(summarise(shown.changes), ["added a.txt"]);
    assert.equal(shown.changes[0].hash, createHash("sha256").update("a").digest("hex"));

    scratch.write({ "a.txt": "changed" });
    const status = cli.json(["status"]);
    assert.deepEqual([status.folder, status.thread, status.head], [scratch.folder, "main", saved.id]);
    assert.deepEqual([status.skipped, status.warnings], [saved.skipped, []]);
    assert.deepEqual(summarise(status.changes), ["modified a.txt"]);
    assert.ok(fs.statSync(status.store).isDirectory());
    assert.match(
      cli.text(["status"]),
      /1 change not in a checkpoint:\n {2}modified {2}a\.txt\nNot protected:\n {2}node_modules/,
    );
  });

  it("makes a step checkpoint only when something changed", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    const first = cli.json(["save"]);
    assert.match(cli.text(["save", "--type", "step"]), new RegExp(`^Nothing changed since ${first.shortId}`));
    scratch.write({ "a.txt": "b" });
    const step = cli.json(["save", "--type", "STEP"]);
    assert.deepEqual([step.type, step.parent, step.created], ["step", first.id, true]);
  });

  it("exits 3 and lists a path that it cannot read", () => {
    const { cli, scratch } = setUp({ "a.txt": "a", "secret.txt": "s" });
    cli.text(["save"]);
    scratch.write({ "secret.txt": { content: "changed", mode: 0 } });
    const diff = cli.run(["diff"], { unprivileged: true });
    assert.equal(diff.status, 3);
    assert.match(diff.stderr, /secret\.txt +could not be read/);
    const save = cli.run(["save"], { unprivileged: true });
    assert.equal(save.status, 3);
    assert.match(save.stdout, /^Saved .*secret\.txt +could not be read/s);
  });

  it("reads without creating a store", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    assert.equal(cli.json(["status"]).head, null);
    assert.match(cli.text(["list"]), /^No checkpoints yet/);
    assert.match(cli.text(["phase"]), /^No phase is set/);
    assert.equal(fs.existsSync(scratch.env.CHECKPOINT_HOME), false);
  });

  it("gives a phase checkpoint for a name, and the session state without one", () => {
    const { cli } = setUp({ "a.txt": "a" });
    const checkpoint = cli.json(["phase", "Testing"]);
    assert.deepEqual([checkpoint.type, checkpoint.workflow.phase], ["phase", "Testing"]);
    assert.deepEqual(cli.json(["phase"]), {
      workflow: checkpoint.workflow,
      agent: checkpoint.agent,
      channels: {},
    });
    assert.equal(cli.text(["phase"]), "Testing\n");
  });
});
