// Real agents in the worktrees of a repository whose main folder is connected.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { AGENT_TITLES } from "../../src/model/agents";
import { Scratch } from "../support/scratch";
import { DRIVERS } from "./drivers";
import { claude } from "./drivers/claude";
import type { Driver } from "./drivers/driver";
import { LiveAgent } from "./live-agent";

const DONE = { text: "Done." };

describe("a real agent and worktrees", function () {
  this.timeout(180_000);
  let scratch: Scratch;
  let agent: LiveAgent;

  const shell = (command: string) =>
    execFileSync("sh", ["-ec", command], {
      cwd: scratch.folder,
      env: scratch.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  const json = (folder: string, ...args: string[]) =>
    JSON.parse(agent.cli.run(["-C", folder, ...args, "--json"]).stdout);
  const turns = (folder: string) =>
    json(folder, "turns").map(({ prompt, changes }) =>
      [`${prompt}:`, ...changes.filter(({ hash }) => hash).map(({ path }) => path)].join(" "),
    );
  const labels = (folder: string) => json(folder, "list", "--all").map(({ label }) => label);

  async function connect(driver: Driver, before = "true") {
    scratch = new Scratch({ "a.txt": "one\n", ".gitignore": ".claude\n" });
    agent = await LiveAgent.prepare(driver, scratch);
    shell(`git add .; git commit -qm first; ${before}`);
    agent.cli.text(["connect", driver.name, "--yes"]);
  }
  afterEach(async () => {
    await agent.end(agent.cli.json(["stores"]).map(({ folder }) => folder));
    scratch.dispose();
  });

  // Claude Code has the cases below.
  for (const driver of DRIVERS.filter((each) => each !== claude))
    it(`gives ${driver.name} hooks and tools in a worktree`, async () => {
      // Gemini CLI starts only in a folder that the user trusts.
      const path = driver.name === "gemini" ? ".worktrees/w" : "../w";
      await connect(driver, `git worktree add -q ${path}`);
      const folder = join(scratch.folder, path);
      const steps = [
        driver.write(join(folder, "b.txt"), "two\n"),
        driver.callTool("checkpoint_save", { label: "By a tool" }),
        DONE,
      ];
      await agent.ask("Work here", steps, [], folder);
      assert.deepEqual([turns(folder), turns(scratch.folder)], [["Work here: b.txt"], []]);
      assert.ok(labels(folder).includes("By a tool"));
      const { message } = json(folder, "doctor").checks.find(
        ({ name }) => name === AGENT_TITLES[driver.name],
      );
      // Codex runs here with the flag that stands for the user's trust.
      if (driver.name !== "codex") assert.match(message, /^Connected; last heard/);
    });

  it("keeps what Claude Code does in a worktree that it makes and removes in one turn", async () => {
    await connect(claude);
    const folder = scratch.path(".worktrees/w");
    await agent.ask("Try it", [
      claude.shell("git worktree add -q -b try .worktrees/w"),
      claude.write(join(folder, "b.txt"), "two\n"),
      claude.shell("cd .worktrees/w && echo more >> a.txt"),
      claude.shell("cd ../.. && git worktree remove --force .worktrees/w && git branch -D try"),
      DONE,
    ]);
    assert.deepEqual([turns(folder), turns(scratch.folder)], [["Try it: a.txt b.txt"], ["Try it:"]]);
    assert.match(agent.cli.run(["status"]).stdout + agent.cli.run(["status"]).stderr, /worktrees recover/);
    agent.cli.text(["worktrees", "recover", ".worktrees/w", "--yes"]);
    assert.equal(
      shell("cd .worktrees/w; git branch --show-current; cat a.txt b.txt"),
      "try\none\nmore\ntwo\n",
    );
  });

  it("follows Claude Code's own worktree tools", async () => {
    await connect(claude);
    const folder = scratch.path(".claude/worktrees/own");
    await agent.ask(
      "Go in",
      [
        { tool: "ToolSearch", input: { query: "select:EnterWorktree,ExitWorktree" } },
        { tool: "EnterWorktree", input: { name: "own" } },
        claude.write(join(folder, "b.txt"), "two\n"),
        claude.callTool("checkpoint_save", { label: "By a tool" }),
        () => {
          scratch.write({ ".claude/worktrees/own/mine.txt": "mine\n" });
          return { tool: "ExitWorktree", input: { action: "remove", discard_changes: true } };
        },
        DONE,
      ],
      ["--allowedTools", "ExitWorktree"],
    );
    assert.equal(scratch.exists(".claude/worktrees/own"), false);
    assert.deepEqual([turns(folder), turns(scratch.folder)], [["Go in: b.txt"], ["Go in:"]]);
    agent.cli.text(["worktrees", "recover", folder, "--yes"]);
    assert.equal(scratch.read(".claude/worktrees/own/mine.txt"), "mine\n");
    assert.ok(labels(folder).includes("By a tool"));
  });

  it("follows Claude Code's --worktree", async () => {
    await connect(claude);
    const folder = scratch.path(".claude/worktrees/own");
    const steps = [
      claude.write(join(folder, "b.txt"), "two\n"),
      claude.callTool("checkpoint_save", { label: "By a tool" }),
      DONE,
    ];
    await agent.ask("Start there", steps, ["--worktree", "own"]);
    assert.deepEqual([turns(folder), turns(scratch.folder)], [["Start there: b.txt"], []]);
    assert.ok(labels(folder).includes("By a tool"));
  });
});
