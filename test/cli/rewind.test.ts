import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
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
      /To continue: claude --resume [\w-]{36}\nThe old prompt:\nAdd .*bravo\nand no more\n$/,
    );
    assert.ok(!text.includes("\x1b"));
  });

  it("names the agent's directory, and after an undo the conversation from before", async () => {
    const { session, agent, cli } = await twoTurns();
    session.write({ "my lib/": "" });
    const text = cli.text(["rewind", "latest", "--yes", "--only", "conversation"], {
      cwd: session.path("my lib"),
    });
    assert.ok(text.includes(`To continue: cd ${session.folder} && claude --resume`), text);
    assert.ok(cli.text(["undo", "--yes"]).endsWith(`the earlier one: claude --resume ${agent.id}\n`));
  });

  it("on a terminal, shows the old prompt before it starts the agent, and says if that is missing", async () => {
    const { session, cli } = await twoTurns();
    // Only `script` is on the PATH, so that no agent of this machine can start.
    const bin = join(session.root, "bin");
    mkdirSync(bin);
    symlinkSync(
      execFileSync("sh", ["-c", "command -v script"], { encoding: "utf8" }).trim(),
      join(bin, "script"),
    );
    const terminal = cli.onTerminal(["rewind", "latest"], { env: { PATH: bin } });
    await terminal.shows("Go ahead?");
    terminal.type("y\n");
    await terminal.shows("and no more");
    await terminal.shows("Start claude now?");
    terminal.type("\n");
    const { status, screen } = await terminal.ended;
    assert.match(screen, /"claude" was not found[^]*The rewind is done/);
    assert.deepEqual([status, session.exists("bravo")], [1, false]);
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
