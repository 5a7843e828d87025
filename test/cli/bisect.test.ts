import assert from "node:assert/strict";
import { Cli } from "../support/cli";
import { useEngine } from "../support/engine";
import { agentIn } from "../travel/agents";
import { useBackground } from "./background";

const BISECT = ["bisect", "--good", "start"];
const IS_SOUND = ["--", "sh", "-c", "echo noise; test ! -e bug"];

describe("command line: bisect", () => {
  const start = useBackground();
  const open = useEngine();

  async function brokenByTheSecondTurn() {
    const session = open({ "yarn.lock": "1" });
    await session.save("start");
    const claude = agentIn(session, "claude");
    await claude.turn("First", { first: "1" });
    const { parent } = await claude.turn("Second", { bug: "2" });
    const second = await session.call("show", { ref: parent });
    await claude.turn("Third", { third: "3", "yarn.lock": "3" });
    session.write({ byHand: "not saved" });
    return { session, cli: new Cli(session), second, before: session.snapshot() };
  }

  it("needs --yes, keeps the command off its JSON, and never reverts by itself", async () => {
    const { session, cli, second, before } = await brokenByTheSecondTurn();
    const { plan } = cli.error([...BISECT, ...IS_SOUND], 4).data;
    assert.deepEqual([plan.states.length, plan.expectedRuns], [5, 2]);
    const setup = ["--setup", "cat yarn.lock >> ../installed"];
    const { firstBad, runs } = cli.json([...BISECT, "--yes", ...setup, ...IS_SOUND]);
    assert.deepEqual([firstBad.id, runs, session.read("../installed")], [second.id, 2, "13"]);
    assert.match(cli.error([...BISECT, "-y", "--", "no-such-program"], 1).message, /was not found/);
    assert.match(cli.error([...BISECT, "-y", "--setup", "no-such", ...IS_SOUND], 1).message, /setup command/);
    assert.deepEqual(session.snapshot(), before);
  });

  it("offers on a terminal to revert the turn", async () => {
    const { session, cli, second } = await brokenByTheSecondTurn();
    const terminal = cli.onTerminal([...BISECT, ...IS_SOUND], { env: { NO_COLOR: "1" } });
    for (const [shown, keys] of [
      ["Go ahead?", "y\n"],
      ["[y/t/N]", "t\n"],
      ["Go ahead?", "y\n"],
    ]) {
      await terminal.shows(shown);
      terminal.type(keys);
    }
    const { status, screen } = await terminal.ended;
    assert.equal(status, 0);
    assert.match(screen, new RegExp(`First bad: ${second.shortId}.*Prompt +Second.*Reverted the turn`, "s"));
    assert.deepEqual(Object.keys(session.snapshot()).sort(), ["byHand", "first", "third", "yarn.lock"]);
  });

  it("stops all that the command started on SIGINT, and puts the folder back", async () => {
    const { session, cli, before } = await brokenByTheSecondTurn();
    const running = start(cli, [...BISECT, "-y", "--", "sh", "-c", "sleep 600 & echo testing; wait"]);
    await running.prints(/testing/);
    assert.equal(session.exists("byHand"), false);
    // It ends only once `sleep` has let go of the pipes too.
    const { status, stderr } = await running.stop("SIGINT");
    assert.deepEqual([status, session.snapshot()], [1, before]);
    assert.match(stderr, /Cancelled.\nHint: +The folder was put back/);
    assert.deepEqual((await session.call("overview")).warnings, []);
  });

  it("is put back by undo after SIGKILL, with what was typed since in a checkpoint", async () => {
    const { session, cli, before } = await brokenByTheSecondTurn();
    const running = start(cli, [...BISECT, "-y", "--", "sh", "-c", "echo testing; read line"]);
    await running.prints(/testing/);
    await running.stop("SIGKILL");
    assert.equal(session.exists("byHand"), false);
    session.write({ typed: "since" });
    assert.match(cli.text(["status"]), /^Warning: A bisect did not finish/);
    const [, kept] = /Changes kept in +(\w+)/.exec(cli.text(["undo", "--yes"])) ?? [];
    assert.deepEqual(session.snapshot(), before);
    assert.equal(cli.text(["cat", kept, "typed"]), "since");
  });

  it("carries on when the warm engine goes away", async () => {
    const { session, cli, second, before } = await brokenByTheSecondTurn();
    const watch = start(cli, ["watch"]);
    await watch.prints(/\n/);
    const test = "echo testing; read line; test ! -e bug";
    const running = start(cli, ["--json", ...BISECT, "-y", "--", "sh", "-c", test]);
    await running.prints(/testing/);
    await watch.stop("SIGKILL");
    running.child.stdin.end();
    const { status, stdout } = await running.ended;
    assert.deepEqual([status, JSON.parse(stdout).firstBad.id, session.snapshot()], [0, second.id, before]);
  });
});
