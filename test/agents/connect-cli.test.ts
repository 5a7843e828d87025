import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { applyPlan, connectionWarnings, installLauncher, planConnect } from "../../src/agents/connect";
import type { Finding } from "../../src/model/health";
import { PROGRAM_FILES } from "../../src/service/clients/built-scripts";
import { CLI_PATH, useCli } from "../support/cli";
import { snapshotOf } from "../support/scratch";

describe("checkpoint connect", () => {
  const makeCli = useCli();
  function setUp() {
    const { scratch, cli } = makeCli({ "a.txt": "one\n" });
    scratch.env.HOME = join(scratch.root, `it's a "home" $x`);
    scratch.env.CHECKPOINT_HOME = join(scratch.env.HOME, "check point");
    fs.mkdirSync(scratch.env.HOME);
    const home = scratch.env.CHECKPOINT_HOME;
    const bare = { env: { PATH: "" }, encoding: "utf8" } as const;
    return {
      scratch,
      cli,
      home,
      launch: (...args: string[]) => spawnSync(join(home, "bin/checkpoint"), args, bare),
      /** Runs the installed command as Gemini CLI would, with nothing in its environment. */
      prompt(cwd: string, prompt: string) {
        const settings = JSON.parse(fs.readFileSync(join(scratch.env.HOME, ".gemini/settings.json"), "utf8"));
        const input = JSON.stringify({ session_id: "s1", hook_event_name: "BeforeAgent", cwd, prompt });
        const { command } = settings.hooks.BeforeAgent[0].hooks[0];
        const env = { PATH: "", HOME: scratch.env.HOME, CHECKPOINT_WARM_SECONDS: "0" };
        const { error, status, stdout, stderr } = spawnSync("/bin/sh", ["-c", command], {
          ...bare,
          env,
          cwd,
          input,
        });
        assert.deepEqual([error, status, JSON.parse(stdout), stderr], [undefined, 0, {}, ""]);
      },
    };
  }
  const findingOn = (checks: Finding[], name: string) =>
    checks.find((check) => check.name === name) as Finding;

  it("shows the change, and makes none without approval", () => {
    const { scratch, cli } = setUp();
    const before = snapshotOf(scratch.root);
    assert.match(cli.text(["connect", "Codex", "--dry-run"]), /^\+\[mcp_servers\.checkpoint\]$[^]*\/hooks/m);
    const { status, stderr } = cli.run(["connect", "claude"]);
    assert.equal(status, 4);
    assert.match(stderr, /settings\.local\.json[^]*"UserPromptSubmit"[^]*--yes/);
    assert.match(cli.error(["connect", "emacs"], 2).hint, /claude, codex/);
    assert.deepEqual(snapshotOf(scratch.root), before);
  });

  it("goes on saving turns after the folder is renamed, and not in a copy", () => {
    const { scratch, cli, prompt } = setUp();
    cli.text(["connect", "gemini", "--yes"]);
    const [renamed, copy] = [join(scratch.root, "renamed"), join(scratch.root, "copy")];
    fs.renameSync(scratch.folder, renamed);
    fs.cpSync(renamed, copy, { recursive: true });
    for (const folder of [renamed, copy]) prompt(folder, "After the rename");
    fs.mkdirSync(scratch.folder);
    assert.equal(cli.json(["-C", renamed, "show", "latest"]).agent.prompt, "After the rename");
    assert.deepEqual(cli.json(["-C", copy, "list"]), []);
  });

  it("asks on a terminal, keeps what the agent wrote meanwhile, and saves a baseline", async () => {
    const { scratch, cli } = setUp();
    const state = join(scratch.env.HOME, ".claude.json");
    fs.writeFileSync(state, '{\n  "starts": 1,\n  "projects": {}\n}');
    const terminal = cli.onTerminal(["connect", "claude"]);
    await terminal.shows("Go ahead?");
    fs.writeFileSync(state, '{\n  "starts": 2,\n  "projects": {}\n}');
    terminal.type("y\n");
    assert.match((await terminal.ended).screen, /is now connected[^]*Saved the baseline/);

    scratch.remove(".claude/settings.local.json");
    const [warning] = connectionWarnings({ folder: scratch.folder, environment: scratch.env });
    assert.match(warning?.message ?? "", /hooks are missing from .*checkpoint connect claude/);
    cli.text(["disconnect", "claude", "--yes"]);
    assert.equal(fs.readFileSync(state, "utf8"), '{\n  "starts": 2,\n  "projects": {}\n}');
  });

  it("installs a hook that saves the connected folder, and no other", () => {
    const { scratch, cli, home, prompt } = setUp();
    cli.text(["connect", "gemini", "--yes"]);
    scratch.write({ "a.txt": "two\n", "../other/b.txt": "private\n" });
    const before = snapshotOf(home);
    prompt(scratch.path("../other"), "Elsewhere");
    assert.deepEqual(snapshotOf(home), before);

    prompt(scratch.folder, "Add a test");
    assert.equal(cli.text(["cat", "latest", "a.txt"]), "two\n");
    assert.match(findingOn(cli.json(["doctor"]).checks, "Gemini CLI").message, /^Connected; last heard from/);
    assert.match(cli.text(["status"]), /Connected +Gemini CLI \(at work\)/);
  });

  it("installs a hook that stays harmless when the launcher, or all of Checkpoint, is gone", () => {
    const { scratch, cli, home, prompt } = setUp();
    cli.text(["connect", "gemini", "--yes"]);
    fs.rmSync(join(home, "bin"), { recursive: true });
    prompt(scratch.folder, "long ".repeat(200_000));
    assert.match(
      fs.readFileSync(join(home, "hooks.log"), "utf8"),
      /^\d{4}-\S+Z gemini The launcher could not run\.\n$/,
    );
    assert.equal(findingOn(cli.json(["doctor"], { status: 1 }).checks, "Gemini CLI").status, "failed");
    assert.match(JSON.stringify(cli.json(["status"]).warnings), /HOOK_FAILED.*The launcher .* is gone/);
    fs.rmSync(home, { recursive: true });
    prompt(scratch.folder, "Still there?");
  });

  it("warns of hooks that a rebuilt container left in the folder, until the launcher is back", () => {
    const { scratch } = setUp();
    const place = { folder: scratch.folder, environment: scratch.env };
    applyPlan(place, planConnect(place, "claude"));
    fs.rmSync(scratch.env.HOME, { recursive: true });
    assert.match(connectionWarnings(place)[0]?.message ?? "", /The launcher .* is gone.*connect claude/);
    installLauncher(scratch.env, { node: process.execPath, cli: CLI_PATH });
    assert.deepEqual(connectionWarnings(place), []);
  });

  it("offers an update of the first release's hooks, which do not run before an edit", () => {
    const { scratch, cli } = setUp();
    cli.text(["connect", "claude", "--yes"]);
    const path = ".claude/settings.local.json";
    const settings = JSON.parse(scratch.read(path));
    for (const event of ["PreToolUse", "PostToolUse", "PostToolUseFailure"]) settings.hooks[event].length = 1;
    scratch.write({ [path]: JSON.stringify(settings) });
    const codes = () => cli.json(["status"]).warnings.map(({ code }) => code);
    assert.deepEqual(codes(), ["HOOKS_OUTDATED"]);
    assert.match(cli.text(["status"]), /can be updated[^]*checkpoint connect claude/);
    cli.text(["connect", "claude", "--yes"]);
    assert.deepEqual(codes(), []);
  });

  it("still takes the first release's long commands for its own, and shortens those that an agent prints", () => {
    const { scratch, cli } = setUp();
    const path = ".claude/settings.local.json";
    const commandsOf = (event: string) =>
      JSON.parse(scratch.read(path)).hooks[event].flatMap(({ hooks }) => hooks.map(({ command }) => command));
    const asReleased = () => {
      const long = JSON.stringify(commandsOf("Stop")[0]);
      for (const event of ["PreCompact", "UserPromptSubmit", "SessionEnd"])
        scratch.write({
          [path]: scratch.read(path).replace(JSON.stringify(commandsOf(event)[0]), () => long),
        });
    };
    const codes = () => cli.json(["status"]).warnings.map(({ code }) => code);
    cli.text(["connect", "claude", "--yes"]);
    const current = scratch.read(path);
    asReleased();
    // That release's launcher had none of these.
    const home = scratch.env.CHECKPOINT_HOME;
    const { copy } = JSON.parse(fs.readFileSync(join(home, "runtime/launcher.json"), "utf8"));
    for (const file of ["hook", "runtime/opencode-plugin.mjs", `runtime/${copy}/opencode-plugin.mjs`])
      fs.rmSync(join(home, file));
    assert.deepEqual(codes(), ["HOOKS_OUTDATED"]);

    cli.text(["connect", "claude", "--yes"]);
    assert.deepEqual([codes(), scratch.read(path)], [[], current]);
    assert.match(commandsOf("PreCompact").join(), /^'.*\/hook' claude >\/dev\/null \|\| true$/);
    asReleased();
    cli.text(["disconnect", "claude", "--yes"]);
    assert.equal(scratch.exists(".claude"), false);
  });

  it("has a short command that passes on a reply, prints none before a compaction, and fails nothing when it is gone", () => {
    const { scratch, cli, home } = setUp();
    cli.text(["connect", "claude", "--yes"]);
    const { hooks } = JSON.parse(scratch.read(".claude/settings.local.json"));
    const run = (hook_event_name: string) => {
      const input = JSON.stringify({
        session_id: "s1",
        hook_event_name,
        cwd: scratch.folder,
        prompt: "Go on",
      });
      const { command } = hooks[hook_event_name][0].hooks[0];
      const env = { HOME: scratch.env.HOME, CHECKPOINT_WARM_SECONDS: "0" };
      const { status, stdout } = spawnSync("/bin/sh", ["-c", command], { env, input, encoding: "utf8" });
      assert.equal(status, 0);
      return stdout;
    };
    assert.equal(run("UserPromptSubmit"), "{}");
    assert.equal(run("PreCompact"), "");
    assert.match(JSON.parse(run("UserPromptSubmit")).hookSpecificOutput.additionalContext, /Session brief/);

    fs.rmSync(join(home, "hook"));
    assert.deepEqual([run("PreCompact"), run("UserPromptSubmit")], ["", "{}\n"]);
    assert.match(
      findingOn(cli.json(["doctor"], { status: 1 }).checks, "Claude Code").message,
      /hook is gone/,
    );
  });

  it("still gives the status when the record of connections is damaged", () => {
    const { scratch, cli } = setUp();
    scratch.write({ [relative(scratch.folder, join(scratch.env.CHECKPOINT_HOME, "connections.json"))]: "{" });
    assert.match(cli.text(["status"]), /connections\.json, cannot be read/);
  });

  it("has a launcher that outlives its source, and is mended when its runtime goes", () => {
    const { scratch, home, launch } = setUp();
    scratch.write({ "../old/node": { link: process.execPath }, "../old/cli.js": fs.readFileSync(CLI_PATH) });
    for (const name of PROGRAM_FILES)
      fs.copyFileSync(join(dirname(CLI_PATH), name), scratch.path(`../old/${name}`));
    const runtime = { node: scratch.path("../old/node"), cli: scratch.path("../old/cli.js") };
    assert.deepEqual(installLauncher(scratch.env, runtime), { directory: join(home, "bin") });
    const { ino } = fs.statSync(join(home, "bin/checkpoint"));
    installLauncher(scratch.env, runtime);
    assert.equal(fs.statSync(join(home, "bin/checkpoint")).ino, ino);

    scratch.remove("../old/cli.js", ...PROGRAM_FILES.map((name) => `../old/${name}`));
    assert.ok(JSON.parse(launch("-C", scratch.folder, "status", "--json").stdout).store.startsWith(home));
    scratch.remove("../old");
    assert.match(launch("--version").stderr, /runtime is gone/);
    installLauncher(scratch.env, { node: process.execPath, cli: CLI_PATH });
    assert.equal(launch("--version").status, 0);
  });

  it("hands a command that it runs no ELECTRON_RUN_AS_NODE but the user's own", () => {
    const { scratch, home } = setUp();
    scratch.write({ "../editor/code": { link: process.execPath } });
    installLauncher(scratch.env, { node: scratch.path("../editor/code"), cli: CLI_PATH });
    const seenWith = (variables: object) =>
      spawnSync(join(home, "bin/checkpoint"), ["run", "--", "env"], {
        cwd: scratch.folder,
        env: { ...scratch.env, ...variables },
        encoding: "utf8",
      }).stdout.match(/^(HOME|\w*RUN_AS_NODE)(?==)/gm);
    assert.deepEqual(seenWith({}), ["HOME"]);
    assert.deepEqual(seenWith({ ELECTRON_RUN_AS_NODE: "1" })?.sort(), ["ELECTRON_RUN_AS_NODE", "HOME"]);
  });

  it("has a launcher that an older release does not replace, and that runs Electron as Node", () => {
    const { scratch, home, launch } = setUp();
    scratch.write({
      "../next/cli.js": 'console.log("next", process.env.ELECTRON_RUN_AS_NODE)',
      ...Object.fromEntries(PROGRAM_FILES.map((name) => [`../next/${name}`, ""])),
      "../next/code": { link: process.execPath },
    });
    const manifest = join(home, "runtime/launcher.json");
    const stamp = (version: string) =>
      fs.writeFileSync(
        manifest,
        JSON.stringify({ ...JSON.parse(fs.readFileSync(manifest, "utf8")), version }),
      );
    installLauncher(scratch.env, { node: scratch.path("../next/code"), cli: scratch.path("../next/cli.js") });
    stamp("1000.0.0");
    installLauncher(scratch.env, { node: process.execPath, cli: CLI_PATH });
    assert.equal(launch("--version").stdout, "next 1\n");
    stamp("0.0.1");
    installLauncher(scratch.env, { node: process.execPath, cli: CLI_PATH });
    assert.match(launch("--version").stdout, /^\d+\.\d+\.\d+/);
  });
});
