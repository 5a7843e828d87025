import assert from "node:assert/strict";
import { Cli, summarise } from "../support/cli";
import { useEngine } from "../support/engine";
import { Agent, numbered, saveInEditor } from "../turns/rig";
import { useBackground } from "./background";

describe("command line: turns", () => {
  const start = useBackground();
  const open = useEngine();

  /** Two turns and a save, all in one file and at the same time. */
  async function overlapping() {
    const session = open({ a: numbered(30), b: "b\n" });
    const [one, two] = [new Agent(session), new Agent(session, "two")];
    await session.save();
    const first = await one.prompt("First \x1b[2Jprompt");
    const second = await two.prompt("Second");
    await one.edit("a", "line 2\n", "one\n");
    await two.edit("a", "line 12\n", "two\n");
    await saveInEditor(session, "a", session.read("a").replace("line 20\n", "mine\n"));
    await one.edit("a", "line 28\n", "one again\n");
    await one.run("rm b");
    await one.stop();
    return { session, cli: new Cli(session), first, second, two };
  }

  it("lists them newest first, with their own changes", async () => {
    const { cli, first, second } = await overlapping();
    cli.text(["revert", "--turn", first, "--yes"]);
    const listed = cli.json(["turns"]);
    assert.deepEqual(
      listed.map(({ id, agent, session, endedAt, undone, changes }) => [
        ...[id, agent, session, endedAt !== null, undone],
        summarise(changes),
      ]),
      [
        [second, "claude", "two", false, false, ["modified a"]],
        [first, "claude", "one", true, true, ["deleted b", "modified a"]],
      ],
    );
    assert.deepEqual(cli.json(["turns", "--limit", "1"]), listed.slice(0, 1));
    assert.deepEqual(cli.json(["turns", "--session", "one"]), listed.slice(1));
    const text = cli.text(["turns"]);
    assert.match(text, /1 +\+1 -1 +- +\(working\) Second\n.*2 +\+2 -3 +- +\(undone\) First/);
    assert.ok(!text.includes("\x1b"));
    assert.match(cli.run(["turns", "--session", "three"]).stderr, /No agent session "three"/);
  });

  it("prints one turn's own diff", async () => {
    const { cli, first, second } = await overlapping();
    const linesOf = (...args) => cli.text(["diff", "--turn", ...args]).match(/^[-+]\w.*/gm);
    assert.deepEqual(linesOf(first), ["-line 2", "+one", "-line 28", "+one again", "-b"]);
    assert.deepEqual(linesOf(second), ["-line 12", "+two"]);
    assert.deepEqual(linesOf("latest", "--", "b"), ["-b"]);
    assert.deepEqual(summarise(cli.json(["diff", "--turn", second]).changes), ["modified a"]);
    assert.match(cli.text(["diff", "--turn", first, "--stat"]), /2 files changed, 2 lines added, 3 removed/);
    assert.equal(cli.run(["diff", "--turn", first, "latest"]).status, 2);

    const cold = cli.text(["diff", "--turn", first]);
    await start(cli, ["watch"]).prints(/\n/);
    assert.equal(cli.text(["diff", "--turn", first]), cold);
  });

  it("asks about a change in doubt, with a command for each answer", async () => {
    const { session, cli, second, two } = await overlapping();
    await two.start("Bash", { command: "serve" });
    session.write({ log: "whose?\n" });
    await session.save();
    assert.match(cli.run(["diff", "--turn", second]).stderr, /may also have made a change in log/);
    const { status, stdout, stderr } = cli.run(["revert", "--turn", second, "--yes"]);
    assert.equal(status, 4);
    const [, answer] = /It did, so undo that too +checkpoint (.*)/.exec(stdout + stderr);
    cli.text(answer.split(" "));
    assert.deepEqual([session.exists("log"), session.read("a").includes("two")], [false, false]);
  });

  it("says how to get some when there are none", () => {
    const cli = new Cli(open({ a: "a" }));
    assert.deepEqual(cli.json(["turns"]), []);
    assert.match(cli.text(["turns"]), /checkpoint connect/);
  });
});
