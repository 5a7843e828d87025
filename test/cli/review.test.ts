import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { start } from "../review/rig";
import { Cli } from "../support/cli";
import { useEngine } from "../support/engine";
import { numbered } from "../turns/rig";

describe("checkpoint review", () => {
  const open = useEngine();

  async function ready() {
    const session = open();
    const agent = await start(session, { "src/a.txt": numbered(20) }, { git: true });
    const turn = await agent.turn("Shout", () =>
      agent.run("sed -i '2s/line/LINE/;15s/line/LINE/' src/a.txt; printf '\\033[31mred\\n' > new.txt"),
    );
    const cli = new Cli(session);
    const { files } = cli.json(["review"]);
    return { session, agent, turn, cli, files, ids: files[1].hunks.map(({ id }) => id) };
  }

  it("lists each hunk with its id and its prompt, and lets no file drive the terminal", async () => {
    const { cli, turn, files, ids } = await ready();
    assert.deepEqual(
      files.map(({ path, kind, hunks }) => [path, kind, hunks.map(({ turns }) => turns)]),
      [
        ["new.txt", "added", [[turn]]],
        ["src/a.txt", "modified", [[turn], [turn]]],
      ],
    );
    const text = cli.text(["review"]);
    assert.ok(text.includes(`hunk ${ids[0]}  Claude Code: Shout\n${files[1].hunks[0].patch}`), text);
    assert.ok(!text.includes("\x1b"));
    assert.match(
      cli.text(["review", "--stat"]),
      /^new\.txt {2}added, \+1 -0\nsrc\/a\.txt {2}modified, \+2 -2\n3 changes in 2 files wait/,
    );
  });

  it("keeps a hunk once, and does nothing for an id or a path that does not wait", async () => {
    const { cli, ids } = await ready();
    const left = cli.json(["review", "keep", "--hunk", ids[0]]);
    assert.deepEqual(
      left.files[1].hunks.map(({ id }) => id),
      [ids[1]],
    );
    assert.equal(cli.error(["review", "keep", "--hunk", ids[1], "--hunk", ids[0]], 4).code, "PLAN_CHANGED");
    assert.equal(cli.error(["review", "keep", "--", "src", "nope"], 1).code, "UNKNOWN_PATH");
    assert.deepEqual(cli.json(["review"]).files, left.files);
    assert.match(cli.text(["review", "keep"]), /^Nothing waits for review\.\nKept in 2 files/);
    assert.equal(cli.error(["review", "undo", "--yes"], 1).code, "NOTHING_TO_DO");
  });

  it("undoes only when told to, and takes paths from the current directory", async () => {
    const { session, cli } = await ready();
    const [before, inside] = [session.read("src/a.txt"), { cwd: session.path("src") }];
    assert.equal(cli.error(["review", "undo"], 4).code, "CONFIRMATION_REQUIRED");
    assert.equal(cli.json(["review", "undo", "--dry-run"]).changes.length, 2);
    assert.equal(session.read("src/a.txt"), before);
    assert.match(
      cli.text(["review", "undo", "--yes", "--", "a.txt"], inside),
      /^Reverted the chosen changes/,
    );
    assert.deepEqual([session.read("src/a.txt"), existsSync(session.path("new.txt"))], [numbered(20), true]);
  });

  it("does not undo what an agent added while the question was open", async () => {
    const { session, agent, cli } = await ready();
    const terminal = cli.onTerminal(["review", "undo"]);
    await terminal.shows("[y/N]");
    await agent.turn("More", () => agent.edit("src/a.txt", "line 9", "LINE 9"));
    terminal.type("y\n");
    await terminal.ended;
    assert.match(session.read("src/a.txt"), /LINE 9/);
  });
});
