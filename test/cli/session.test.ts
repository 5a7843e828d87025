import assert from "node:assert/strict";
import { useCli } from "../support/cli";

describe("command line: session state", () => {
  const setUp = useCli();

  it("sets the step and decisions, and briefs the next agent", () => {
    const { cli } = setUp({ a: "a" });
    cli.text(["save", "start"]);
    assert.deepEqual(cli.json(["step", "12/25", "Log-in"]).workflow.step, {
      index: 12,
      total: 25,
      title: "Log-in",
    });
    assert.equal(cli.json(["decide", "Use SQLite"]).workflow.decisions[0].text, "Use SQLite");
    assert.match(cli.text(["brief"]), /12 of 25.*\n.*Use SQLite/s);
    assert.doesNotMatch(cli.json(["brief", "start"]).text, /SQLite/);
    assert.match(cli.json(["handoff", "codex", "Tests next"]).text, /Tests next/);
    assert.equal(cli.json(["status"]).agent.name, "codex");
    for (const bad of ["12", "3/2", "0/0", "a/b"]) assert.match(cli.error(["step", bad], 2).hint, /12\/25/);
  });

  it("sets channels through their reducers, and explains quoting", () => {
    const { cli } = setUp({
      ".checkpoint.json": '{"channels": {"notes": {"reducer": "append", "default": []}}}',
    });
    const set = (...args) => cli.json(["set", ...args]).channels;
    set("notes", '["a"]');
    assert.deepEqual(set("notes", '["b"]').notes, ["a", "b"]);
    assert.deepEqual(set("notes", '["c"]', "--replace").notes, ["c"]);
    assert.deepEqual(set("notes", "--unset").notes, []);
    assert.equal(cli.text(["set", "offset", "-1"]), "offset is now -1\n");
    for (const bad of ["hello", "{key: 1}", ""])
      assert.match(cli.error(["set", "x", bad], 2).hint, /'"text"'/);
    cli.error(["set", "x"], 2);
    cli.error(["set", "x", "1", "--unset"], 2);
  });

  it("saves despite a broken workflow file, and warns on stderr and in JSON", () => {
    const { cli } = setUp({ ".checkpoint.json": '{"phases": 3}' });
    const { status, stdout, stderr } = cli.run(["save"]);
    assert.deepEqual([status, /Warning/.test(stdout)], [0, false]);
    assert.match(stderr, /^Warning: \.checkpoint\.json:1:\d+/);
    assert.equal(cli.json(["save"]).warnings[0].code, "WORKFLOW_FILE");
  });

  it("moves to a phase without a checkpoint when auto.phase is off", () => {
    const { cli } = setUp({ a: "a" });
    const { id } = cli.json(["save"]);
    cli.text(["config", "auto.phase", "off"]);
    assert.match(cli.text(["phase", "testing"]), /^Moved to Testing\. Phase checkpoints are off/);
    const moved = cli.json(["phase", "Review"]);
    assert.deepEqual([moved.id, moved.created, moved.state.workflow.phase], [id, false, "Review"]);
  });
});
