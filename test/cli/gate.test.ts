import assert from "node:assert/strict";
import { useCli } from "../support/cli";
import { useBackground } from "./background";

const GATED = { a: "1", ".checkpoint.json": '{"phases": ["Build", {"name": "Ship", "gated": true}]}' };
const WAIT = ["gate", "request", "Ready?", "--wait", "--json"];

describe("command line: gates", () => {
  const start = useBackground();
  const setUp = useCli();

  it("keeps a gated phase shut until it is approved", () => {
    const { cli } = setUp(GATED);
    assert.deepEqual(cli.json(["gate", "status"]), { id: null, status: null, note: null });
    const since = cli.json(["phase", "Build"]).id.slice(0, 14);
    assert.equal(cli.error(["phase", "Ship"], 4).code, "GATE_PENDING");
    assert.match(cli.text(["gate", "request", "Ready?"]), /approving opens Ship/);
    const pending = cli.run(["gate", "status"]);
    assert.deepEqual([pending.status, pending.stdout.includes(`checkpoint diff ${since}`)], [4, true]);
    assert.match(cli.text(["status"]), /^Warning: Waiting for approval: “Ready\?”/);

    assert.ok(cli.text(["gate", "reject", "Not yet"]).includes(`checkpoint restore ${since}`));
    assert.equal(cli.json(["gate", "status"], { status: 4 }).note, "Not yet");
    const { id } = cli.json(["gate", "request", "Now?", "--phase", "ship"]);
    cli.text(["gate", "request", "Another"]);
    assert.match(cli.text(["status"]), /Gates +gate_\w+ +Now\?\n +gate_\w+ +Another/);
    assert.match(cli.error(["gate", "approve"], 1).hint, /--id/);
    assert.equal(cli.json(["gate", "approve", "--id", id]).status, "approved");
    assert.equal(cli.json(["gate", "status", "--id", id]).status, "approved");
    assert.equal(cli.json(["phase"]).workflow.phase, "Ship");
  });

  it("refuses wrong usage", () => {
    const { cli } = setUp();
    for (const args of [[], ["open"], ["request"], ["approve", "--wait"], ["status", "x"]])
      cli.error(["gate", ...args], 2);
  });

  it("waits for the same request after a kill and after Ctrl-C, holding no lock", async () => {
    const { cli } = setUp(GATED);
    const killed = start(cli, WAIT);
    await killed.prints(/Waiting/);
    await killed.stop("SIGKILL");
    const { id } = cli.json(["gate", "status"], { status: 4 });

    const interrupted = start(cli, WAIT);
    await interrupted.prints(/Waiting/);
    const stopped = await interrupted.stop("SIGINT");
    assert.equal(stopped.status, 1);
    assert.match(JSON.parse(stopped.stdout).error.message, /still pending/);

    const waiting = start(cli, WAIT);
    await waiting.prints(/Waiting/);
    cli.text(["save"]);
    cli.text(["gate", "approve", "Go"]);
    const { status, stdout } = await waiting.ended;
    const answer = JSON.parse(stdout);
    assert.deepEqual([status, answer.id, answer.status, answer.note], [0, id, "approved", "Go"]);
  });

  it("outlives the warm engine, and exits 4 on rejection", async () => {
    const { cli } = setUp(GATED);
    const engine = start(cli, ["watch"]);
    await engine.prints(/Watching/);
    const waiting = start(cli, WAIT);
    await waiting.prints(/Waiting/);
    await engine.stop("SIGKILL");
    cli.text(["gate", "reject"]);
    const { status, stdout } = await waiting.ended;
    assert.deepEqual([status, JSON.parse(stdout).status], [4, "rejected"]);
  });
});
