import assert from "node:assert/strict";
import { useCli } from "../support/cli";

describe("command line: on a terminal", () => {
  const setUp = useCli();
  const plain = { env: { NO_COLOR: "1" } };

  async function asking() {
    const { cli, scratch } = setUp({ "a.txt": "good" });
    cli.text(["save"]);
    scratch.write({ "a.txt": "wrecked" });
    const terminal = cli.onTerminal(["restore", "latest"], plain);
    await terminal.shows("change  a.txt");
    await terminal.shows("[y/N]");
    return { cli, scratch, terminal };
  }

  it("shows the plan, asks and applies", async () => {
    const { scratch, terminal } = await asking();
    assert.equal(scratch.read("a.txt"), "wrecked");
    terminal.type("Y\n");
    const { status, screen } = await terminal.ended;
    assert.deepEqual([status, scratch.read("a.txt")], [0, "good"]);
    assert.match(screen, /Restored chk_\w+: 1 changed; contents verified/);
  });

  for (const [name, keys] of Object.entries({ no: "n\n", Enter: "\n", "Ctrl-C": "\x03", "Ctrl-D": "\x04" })) {
    it(`exits 4 and changes nothing on ${name}`, async () => {
      const { scratch, terminal } = await asking();
      terminal.type(keys);
      const { status, screen } = await terminal.ended;
      assert.deepEqual([status, scratch.read("a.txt")], [4, "wrecked"]);
      assert.match(screen, /nothing was changed/);
    });
  }

  it("asks again when the plan grew, and keeps to the checkpoint that it showed", async () => {
    const { cli, scratch, terminal } = await asking();
    scratch.write({ "new.txt": "written while the question waits" });
    cli.text(["save", "latest has moved"]);
    terminal.type("y\n");
    await terminal.shows("remove  new.txt");
    await terminal.shows("[y/N]");
    assert.deepEqual([scratch.read("a.txt"), scratch.exists("new.txt")], ["wrecked", true]);
    terminal.type("y\n");
    assert.equal((await terminal.ended).status, 0);
    assert.deepEqual([scratch.read("a.txt"), scratch.exists("new.txt")], ["good", false]);
  });

  it("counts an agent's long hooks in place of showing them, and says how to see them", async () => {
    const { cli, scratch } = setUp();
    const terminal = cli.onTerminal(["connect", "claude"], plain);
    await terminal.shows("[y/N]");
    terminal.type("n\n");
    const { status, screen } = await terminal.ended;
    assert.match(screen, /settings\.local\.json\n +\d+ lines added, 0 removed.*connect claude --dry-run\n/);
    assert.deepEqual([status, screen.includes("PostToolUse"), scratch.exists(".claude")], [4, false, false]);
  });

  it("colours a patch unless NO_COLOR is set, and never lets a file control the terminal", async () => {
    const { cli, scratch } = setUp({ "a.txt": "old\n" });
    cli.text(["save"]);
    scratch.write({ "a.txt": "\x1b[2Jnew\n" });
    const coloured = await cli.onTerminal(["diff"]).ended;
    assert.ok(coloured.screen.includes("\x1b[32m+\\u001b[2Jnew\x1b[0m\n"), coloured.screen);
    const { screen } = await cli.onTerminal(["diff"], plain).ended;
    assert.ok(screen.endsWith("\n-old\n+\\u001b[2Jnew\n"), screen);
  });
});
