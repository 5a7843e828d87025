import assert from "node:assert/strict";
import { Cli, summarise } from "../support/cli";
import { useEngine } from "../support/engine";
import { logCount, LoggedAgent } from "../turns/logged-agent";

describe("command line: rewind", () => {
  const open = useEngine();

  async function twoTurns() {
    const session = open();
    const agent = new LoggedAgent(session);
    await agent.answers("Add alpha", "Did alpha", { alpha: "a" });
    await agent.answers("Add \x1b[2Jbravo\nand no more", "Did bravo", { bravo: "b" });
    const isUntouched = () => session.exists("bravo") && logCount(session) === 1;
    return { session, agent, cli: new Cli(session), isUntouched };
  }

  it("gives the outcome, with the command that starts the agent on the copy", async () => {
    const { session, agent, cli } = await twoTurns();
    const outcome = cli.json(["rewind", "latest", "--yes"]);
    const copy = LoggedAgent.resuming(session, outcome);
    assert.deepEqual(
      [outcome.applied, summarise(outcome.changes), outcome.resume, outcome.conversation],
      [
        true,
        ["deleted bravo"],
        { argv: ["claude", "--resume", copy.id], cwd: session.folder },
        { agent: "claude", original: agent.id, laterTurns: 0, noCopy: null },
      ],
    );
    assert.deepEqual([copy.texts, session.exists("bravo")], [["Add alpha", "Did alpha"], false]);
  });

  it("prints the command and the old prompt as text, and starts nothing without a terminal", async () => {
    const { cli } = await twoTurns();
    const text = cli.text(["rewind", "latest", "--yes"]);
    assert.match(
      text,
      /Continue:? +claude --resume [\w-]{36}\n[^]*The old prompt:\nAdd .*bravo\nand no more\n$/,
    );
    assert.ok(!text.includes("\x1b"));
  });

  it("changes nothing in a dry run, without --yes, or with flags that do not fit", async () => {
    const { cli, isUntouched } = await twoTurns();
    const plan = cli.json(["rewind", "latest", "--dry-run"]);
    assert.deepEqual([plan.applied, plan.resume, summarise(plan.changes)], [false, null, ["deleted bravo"]]);
    assert.equal(cli.error(["rewind", "latest"], 4).code, "CONFIRMATION_REQUIRED");
    for (const flags of [["--only", "context"], ["--only", "conversation", "--git"], ["extra"]])
      assert.equal(cli.error(["rewind", "latest", "--yes", ...flags], 2).code, "INVALID_INPUT");
    assert.ok(isUntouched());
  });
});
