// Claude Code makes and removes worktrees. That each agent is connected in a worktree is checked in rewind.test.ts.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Scratch } from "../support/scratch";
import { claude } from "./drivers/claude";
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

  async function connect() {
    scratch = new Scratch({ "a.txt": "one\n", ".gitignore": ".claude\n" });
    agent = await LiveAgent.prepare(claude, scratch);
    shell("git add .; git commit -qm first");
    agent.cli.text(["connect", claude.name, "--yes"]);
  }
  afterEach(async () => {
    await agent.end(agent.cli.json(["stores"]).map(({ folder }) => folder));
    scratch.dispose();
  });

  it("keeps what Claude Code does in a worktree that it removes in the same turn", async () => {
    await connect();
    const [made, own] = [scratch.path(".worktrees/w"), scratch.path(".claude/worktrees/own")];
    await agent.ask(
      "Try it",
      [
        claude.shell("git worktree add -q -b try .worktrees/w"),
        claude.write(join(made, "b.txt"), "two\n"),
        claude.shell("cd .worktrees/w && echo more >> a.txt"),
        claude.shell("cd ../.. && git worktree remove --force .worktrees/w && git branch -D try"),
        // Then the same with its own tools.
        { tool: "ToolSearch", input: { query: "select:EnterWorktree,ExitWorktree" } },
        { tool: "EnterWorktree", input: { name: "own" } },
        claude.write(join(own, "c.txt"), "three\n"),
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
    assert.deepEqual([made, own, scratch.folder].map(turns), [
      ["Try it: a.txt b.txt"],
      ["Try it: c.txt"],
      ["Try it:"],
    ]);
    for (const folder of [made, own]) agent.cli.text(["worktrees", "recover", folder, "--yes"]);
    assert.equal(
      shell(`cd ${made}; git branch --show-current; cat a.txt b.txt ${own}/mine.txt`),
      "try\none\nmore\ntwo\nmine\n",
    );
    assert.ok(labels(own).includes("By a tool"));
  });

  it("follows Claude Code's --worktree", async () => {
    await connect();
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
