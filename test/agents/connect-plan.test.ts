import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import {
  applyPlan,
  connectedAgents,
  isConnected,
  planConnect,
  planDisconnect,
} from "../../src/agents/connect";
import { HOOK_TIMEOUT_SECONDS, SUBSCRIPTIONS } from "../../src/agents/hooks/subscriptions";
import { AGENTS, type AgentName } from "../../src/model/agents";
import { snapshotOf, useScratch, type Declared } from "../support/scratch";

const SETTINGS = ".claude/settings.local.json";
const MINE = '{ "hooks": [{ "type": "command", "command": "mine" }] }';
const TYPED = `\uFEFF// mine\r\n{\r\n\t"hooks": {\r\n\t\t"Stop": [${MINE}], // keep\r\n\t},\r\n\t"mcpServers": {}\r\n}`;

describe("connecting an agent", () => {
  const makeScratch = useScratch();
  function setUp(files: Record<string, Declared> = {}, variables: Record<string, string> = {}) {
    const scratch = makeScratch(files);
    fs.mkdirSync(scratch.env.CHECKPOINT_HOME);
    const at = (folder = ".") => ({
      folder: scratch.path(folder),
      environment: { ...scratch.env, ...variables },
    });
    return {
      scratch,
      at,
      connect: (agent: AgentName, folder?: string) => applyPlan(at(folder), planConnect(at(folder), agent)),
      disconnect: (agent: AgentName, folder?: string) =>
        applyPlan(at(folder), planDisconnect(at(folder), agent)),
      everything: () => snapshotOf(scratch.root),
      json: (path: string) => JSON.parse(scratch.read(path)),
      git: (...args: string[]) =>
        execFileSync("git", args, { cwd: scratch.folder, env: scratch.env, stdio: "pipe" }),
    };
  }

  it("asks to have git ignore the settings only if it does not", () => {
    const { scratch, at, git } = setUp();
    const asks = () => planConnect(at(), "claude").notes.some((note) => note.includes("Have git ignore it"));
    git("init");
    assert.equal(asks(), true);
    scratch.write({ ".gitignore": "*.local.json\n" });
    assert.equal(asks(), false);
    // Git commits the changes to a file that it tracks, whatever its rules say.
    scratch.write({ [SETTINGS]: "{}" });
    git("add", "--force", SETTINGS);
    assert.equal(asks(), true);
  });

  const typedFiles = {
    [SETTINGS]: { content: TYPED, mode: 0o664 },
    "../home/.claude.json": '{\n  "projects": {\n    "/other": {}\n  }\n}',
    "../home/.codex/hooks.json": TYPED,
    "../home/.codex/config.toml": '# mine\r\nmodel = "x"',
    "../home/dotfiles/gemini.json": TYPED,
    "../home/.gemini/settings.json": { link: "../dotfiles/gemini.json" },
    "../home/.cursor/hooks.json": '{"hooks":{"stop":[{"command":"mine"}]}}',
    "../home/.cursor/mcp.json": "",
    "../home/.config/opencode/opencode.jsonc": TYPED,
    "../home/.copilot/hooks/": "",
    "../home/.copilot/mcp-config.json": { link: "../dotfiles/not-yet.json" },
  };
  for (const agent of AGENTS) {
    for (const [name, files] of Object.entries({ "no settings": {}, "the user's settings": typedFiles })) {
      it(`connects ${agent} once, and leaves no trace among ${name}`, () => {
        const { at, connect, disconnect, everything } = setUp(files);
        const before = everything();
        connect(agent);
        assert.deepEqual(connectedAgents(at()), [agent]);
        assert.deepEqual(planConnect(at(), agent).changes, []);
        disconnect(agent);
        assert.deepEqual(everything(), before);
        assert.deepEqual(planDisconnect(at(), agent).changes, []);
      });
    }
  }

  it("writes each agent's dialect", () => {
    const { scratch, connect, json } = setUp();
    AGENTS.forEach((agent) => connect(agent));
    const command = join(scratch.env.CHECKPOINT_HOME, "bin/checkpoint");
    const { hooks } = json(SETTINGS);
    assert.deepEqual(Object.keys(hooks), [...new Set(SUBSCRIPTIONS.claude.map(({ event }) => event))]);
    assert.equal(hooks.PreToolUse[0].matcher, "Bash|PowerShell");
    assert.match(hooks.Stop[0].hooks[0].command, / claude$/);
    assert.deepEqual(json("../home/.claude.json").projects, {
      [scratch.folder]: { mcpServers: { checkpoint: { type: "stdio", command, args: ["mcp"] } } },
    });
    assert.equal(json("../home/.codex/hooks.json").hooks.SessionEnd[0].hooks[0].timeout, 3);
    const gemini = json("../home/.gemini/settings.json");
    assert.equal(gemini.hooks.AfterAgent[0].hooks[0].timeout, HOOK_TIMEOUT_SECONDS * 1000);
    assert.deepEqual(gemini.mcpServers, { checkpoint: { command, args: ["mcp"] } });
    const cursor = json("../home/.cursor/hooks.json");
    assert.equal(cursor.version, 1);
    assert.match(cursor.hooks.stop[0].command, / cursor --connected-only$/);
    assert.equal(json("../home/.copilot/hooks/checkpoint.json").hooks.Stop[0].timeout, HOOK_TIMEOUT_SECONDS);
  });

  it("honours the variables that move an agent's settings", () => {
    const { scratch, at } = setUp();
    const moved = join(scratch.root, "moved");
    const variables = {
      CLAUDE_CONFIG_DIR: moved,
      CODEX_HOME: moved,
      GEMINI_CLI_HOME: moved,
      COPILOT_HOME: moved,
      OPENCODE_CONFIG_DIR: moved,
    };
    const place = { ...at(), environment: { ...scratch.env, ...variables } };
    const agents = AGENTS.filter((agent) => agent !== "cursor");
    for (const agent of agents) applyPlan(place, planConnect(place, agent));
    assert.deepEqual(fs.readdirSync(scratch.env.HOME), []);
    // They need not still be set.
    for (const agent of agents.reverse()) applyPlan(at(), planDisconnect(at(), agent));
    assert.equal(fs.existsSync(moved), false);
  });

  it("keeps what the user added meanwhile", () => {
    const { scratch, connect, disconnect, json } = setUp();
    connect("claude");
    const settings = json(SETTINGS);
    settings.hooks.Stop[0].hooks.push({ command: "beside" });
    settings.hooks.PreCompact.push(JSON.parse(MINE));
    scratch.write({ [SETTINGS]: JSON.stringify({ ...settings, model: "x" }, null, 4) });
    disconnect("claude");
    const hooks = { PreCompact: [JSON.parse(MINE)], Stop: [{ hooks: [{ command: "beside" }] }] };
    assert.equal(scratch.read(SETTINGS), JSON.stringify({ hooks, model: "x" }, null, 4));
  });

  it("leaves a server of the same name alone, and says so", () => {
    const theirs = '{"mcpServers":{"checkpoint":{"command":"theirs"}}}';
    const { scratch, at, connect, disconnect } = setUp({ "../home/.cursor/mcp.json": theirs });
    assert.match(planConnect(at(), "cursor").notes.join(), /already has an MCP server/);
    connect("cursor");
    disconnect("cursor");
    assert.equal(scratch.read("../home/.cursor/mcp.json"), theirs);
  });

  it("keeps user-level entries until the last folder disconnects, even one that was deleted", () => {
    const { scratch, at, connect, disconnect } = setUp({ "../second/.git/HEAD": "", "../third/": "" });
    connect("codex");
    connect("codex", "../second");
    assert.equal(isConnected(at("../third"), "codex"), false);
    const connected = snapshotOf(scratch.env.HOME);
    disconnect("codex", "../third");
    disconnect("codex");
    assert.deepEqual(snapshotOf(scratch.env.HOME), connected);
    assert.deepEqual([isConnected(at(), "codex"), isConnected(at("../second"), "codex")], [false, true]);
    scratch.remove("../second");
    disconnect("codex", "../second");
    assert.deepEqual(snapshotOf(scratch.env.HOME), {});
  });

  it("covers a repository's worktrees, present and future, and outlasts git init", () => {
    const { scratch, at, connect, git } = setUp();
    connect("gemini");
    git("init");
    git("commit", "--allow-empty", "-m", "First");
    git("worktree", "add", "../early");
    const repository = snapshotOf(scratch.path(".git"));
    connect("claude", "../early");
    assert.deepEqual(snapshotOf(scratch.path(".git")), repository);
    assert.deepEqual([scratch.exists(SETTINGS), scratch.exists("../early/.claude")], [true, false]);
    git("worktree", "add", "../late");
    for (const folder of [".", "../early", "../late"])
      assert.deepEqual(connectedAgents(at(folder)), ["claude", "gemini"]);
  });

  const refusals: [AgentName, string, Declared, RegExp][] = [
    [
      "claude",
      "../home/.claude.json",
      '{\n  "a": 1\n  "b": 2}',
      /\.claude\.json:3:3 is not valid JSON \(comma expected\)/,
    ],
    ["claude", SETTINGS, "[]", /json:1:1 has a value that is not an object/],
    ["claude", SETTINGS, '{"hooks": null}', /json:1:11 has a value for "hooks" that is not an object/],
    ["claude", SETTINGS, '{"hooks": {"Stop": {}}}', /"Stop" that is not an array/],
    ["claude", SETTINGS, '{"hooks": {}, "hooks": {}}', /repeats the key "hooks"/],
    ["claude", SETTINGS, "[".repeat(200_000), /nested too deeply/],
    ["claude", SETTINGS, Buffer.from("\uFEFF{}", "utf16le"), /is not UTF-8/],
    ["claude", `${SETTINGS}/`, "", /is not a file/],
    ["claude", SETTINGS, { link: "../.git/settings.json" }, /leads into a \.git directory/],
    ["codex", "../home/.codex/config.toml", "a = 1\nb = ", /config\.toml:2:\d+ is not valid TOML/],
    ["codex", "../home/.codex/config.toml", "mcp_servers = 1", /not a table/],
  ];
  for (const [agent, path, content, message] of refusals) {
    it(`changes nothing anywhere when a file matches ${message}`, () => {
      const { connect, everything } = setUp({ [path]: content });
      const before = everything();
      assert.throws(() => connect(agent), { code: "INVALID_INPUT", message });
      assert.deepEqual(everything(), before);
    });
  }

  it("refuses the home directory and a folder that is not there", () => {
    const { connect } = setUp();
    assert.throws(() => connect("claude", "../home"), { code: "FOLDER_REFUSED" });
    assert.throws(() => connect("claude", "../gone"), { code: "FOLDER_MISSING" });
  });

  it("changes nothing when a file changed since the plan", () => {
    const { scratch, at, everything } = setUp();
    const plan = planConnect(at(), "claude");
    scratch.write({ "../home/.claude.json": "{}" });
    const before = everything();
    assert.throws(() => applyPlan(at(), plan), { code: "PLAN_CHANGED" });
    assert.deepEqual(everything(), before);
  });
});
