import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import * as vscode from "vscode";
import { claude } from "../agents/hook-payloads";
import { Agent } from "./agent";
import { eventually } from "./eventually";
import {
  attempt,
  click,
  Folder,
  labelsOf,
  newestRows,
  rowsOf,
  run,
  shown,
  statusSays,
  useNewHistory,
  useWindow,
  withSetting,
} from "./window";

const SETTINGS = ".claude/settings.local.json";
const OWN_SETTINGS = '{\n\t// Mine\n\t"model": "fast"\n}\n';
const CLAUDE = { agent: "claude", confirm: false };

describe("connecting an agent", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);
  const agent = new Agent(folder, claude(folder.root));
  const launcher = join(process.env.CHECKPOINT_HOME, "bin/checkpoint");
  const findings = async (name: RegExp) =>
    (await run("doctor")).checks
      .filter((check) => name.test(check.name))
      .map(({ status, message }) => `${status}: ${message}`);
  afterEach(() => run("disconnectAgent", CLAUDE));

  it("installs hooks that save a turn with no node on PATH, and takes exactly them away", async () => {
    folder.write({ [SETTINGS]: OWN_SETTINGS });
    const { changes } = await run("connectAgent", CLAUDE);
    assert.ok(changes.some(({ path }) => path === join(process.env.HOME, ".claude.json")));
    assert.deepEqual((await run("connectAgent", CLAUDE)).changes, []);

    const [{ command }] = parse(folder.read(SETTINGS)).hooks.UserPromptSubmit[0].hooks;
    const hook = spawn("/bin/sh", ["-c", command], {
      cwd: folder.root,
      env: { HOME: process.env.HOME, PATH: folder.root, ...agent.says.env },
    });
    hook.stdin.end(JSON.stringify(agent.says.prompt("Through the launcher")));
    assert.deepEqual(await once(hook, "close"), [0, null]);
    assert.deepEqual(labelsOf(await newestRows()), ["Through the launcher", "Baseline"]);
    assert.match((await findings(/Claude/)).join(), /^ok: Connected; last heard from/);

    await run("disconnectAgent", CLAUDE);
    assert.equal(folder.read(SETTINGS), OWN_SETTINGS);
    assert.equal(fs.existsSync(join(process.env.HOME, ".claude.json")), false);
  });

  it("refuses an unknown agent and settings that it cannot parse", async () => {
    assert.match((await attempt("connectAgent", { agent: "hal" })).error.hint, /claude, codex/);
    folder.write({ [SETTINGS]: "{ oops" });
    assert.match((await attempt("connectAgent", CLAUDE)).error.message, /settings\.local\.json/);
    assert.equal(folder.read(SETTINGS), "{ oops");
    folder.remove(SETTINGS);
  });

  it("says so when a setting keeps the agent's turns from being saved", async () => {
    await withSetting("auto.agents", false, () =>
      eventually(async () =>
        assert.match((await run("connectAgent", CLAUDE)).notes[0], /checkpoint\.auto\.agents is off/),
      ),
    );
    await eventually(async () => assert.equal(await folder.cli("config", "auto.agents"), true));
  });

  it("shows a failed hook in the status bar and the tree, until a hook saves", async () => {
    await agent.send("{ cut short");
    await statusSays(/Agent hook failed/);
    assert.match(String((await shown()).statusBar.tooltip), /A Claude Code hook failed/);
    assert.equal((await rowsOf())[0].label, "Agent hook failed");
    assert.match((await findings(/Hooks/)).join(), /^warning: A Claude Code hook failed/);
    await agent.prompt("Again");
    await statusSays(/Protected/);
  });

  it("shows a launcher that is gone, once, until connecting mends it", async () => {
    await run("connectAgent", CLAUDE);
    fs.rmSync(launcher);
    const [finding, ...repeats] = await findings(/Claude|Hooks/);
    assert.match(finding, /^failed: The launcher .* is gone/);
    assert.deepEqual(repeats, []);
    await statusSays(/Agent hook failed/);
    await run("connectAgent", CLAUDE);
    await statusSays(/Protected/);
  });

  it("notices by itself that the hooks are gone, and does not call that a failure", async () => {
    await run("connectAgent", CLAUDE);
    folder.remove(".claude");
    await statusSays(/Agent disconnected/);
    await run("connectAgent", CLAUDE);
    await statusSays(/Protected/);
  });

  it("lists a file that a turn wrote outside the folder, and opens its copy", async () => {
    const file_path = join(process.env.HOME, "notes.txt");
    fs.writeFileSync(file_path, "mine");
    const start = agent.says.tool("PreToolUse", "Write", { file_path });
    await agent.prompt("Outside");
    await agent.send(start);
    fs.writeFileSync(file_path, "the agent's");
    await agent.send({ ...start, hook_event_name: "PostToolUse" });
    await eventually(async () => {
      const rows = await rowsOf((await newestRows())[0]);
      await click(rows.find(({ label }) => label === "notes.txt"));
    });
    const { original } = vscode.window.tabGroups.activeTabGroup.activeTab.input as vscode.TabInputTextDiff;
    assert.equal((await vscode.workspace.openTextDocument(original)).getText(), "mine");
  });

  it("puts `checkpoint` on the terminal's PATH", async () => {
    const terminal = vscode.window.createTerminal({ shellPath: "bash" });
    try {
      terminal.sendText('checkpoint save "$(command -v checkpoint)"');
      await eventually(async () => assert.equal((await newestRows())[0].label, launcher));
    } finally {
      terminal.dispose();
    }
  });
});
