// What only a hook can know or say: that its own entries are gone, and what kind of place a file outside the folder is in.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import {
  applyPlan,
  connectionWarnings,
  installLauncher,
  planConnect,
  planDisconnect,
} from "../../src/agents/connect";
import { Deadline } from "../../src/agents/hooks/deadline";
import { HookRun, type HookOptions } from "../../src/agents/hooks/hook-run";
import { routeAmongWorktrees } from "../../src/agents/hooks/router";
import * as coldEngine from "../../src/service/clients/cold-engine";
import { Cli, CLI_PATH } from "../support/cli";
import { useEngine, type Session } from "../support/engine";
import { shell } from "../turns/rig";
import { claude, codex, copilotCli, cursor, gemini, type Speaker } from "./hook-payloads";

const SETTINGS = ".claude/settings.local.json";
const LOG = "../checkpoint-home/hooks.log";
const USER_SETTINGS = "../home/.claude/settings.json";

/** A hook in this process. Gives its reply. */
async function hook(session: Session, speaker: Speaker, payload: object, options: Partial<HookOptions> = {}) {
  // The limit counts from the start of the process, which here is that of the whole run.
  const environment = { ...session.env, ...speaker.env, CHECKPOINT_HOOK_SECONDS: "3600" };
  const loadEngine = async () => coldEngine;
  const loadRouter = async () => routeAmongWorktrees;
  const deadline = new Deadline(environment, () => assert.fail("The hook ran out of time."));
  const run = new HookRun(
    { named: speaker.agent, script: CLI_PATH, environment, loadEngine, loadRouter, ...options },
    deadline,
  );
  await run.run(Readable.from([Buffer.from(JSON.stringify(payload))])).finally(() => deadline.cancel());
  assert.equal(session.exists(LOG) ? session.read(LOG) : "", "");
  return run.reply as { systemMessage?: string };
}

describe("hooks that are removed", () => {
  const open = useEngine();
  function connected(speak: (folder: string) => Speaker = claude, files = {}) {
    const session = open({ code: "one", ".gitignore": ".claude\n", ...files });
    shell(session, "git init -q && git add . && git commit -qm First");
    const speaker = speak(session.folder);
    const place = { folder: session.folder, environment: session.env };
    const connect = () => applyPlan(place, planConnect(place, speaker.agent));
    installLauncher(session.env, { node: process.execPath, cli: CLI_PATH });
    connect();
    const run = (command: string) => {
      shell(session, command);
      return hook(session, speaker, speaker.afterShell(command, 0));
    };
    return { session, speaker, place, connect, run };
  }

  it("are reported by the command's own hook, once for each loss, and are not put back", async () => {
    const { session, speaker, place, connect, run } = connected();
    assert.deepEqual(await hook(session, speaker, speaker.prompt("Clean up")), {});
    for (const command of ["git clean -fdx", "git stash -a", `echo '{' > ${SETTINGS}`]) {
      assert.deepEqual(await run("true"), {});
      const { systemMessage } = await run(command);
      assert.match(systemMessage, /missing from .*settings\.local\.json.*`checkpoint connect claude`/);
      assert.deepEqual(await run("ls"), {});
      if (command.startsWith("echo")) continue;
      assert.equal(session.exists(SETTINGS), false);
      assert.deepEqual(
        connectionWarnings(place).map(({ code }) => code),
        ["HOOKS_MISSING"],
      );
      connect();
    }
  });

  it("are reported from the user's settings, when none of the folder's runs any more", async () => {
    const { session, speaker, place } = connected();
    const fire = (event: string, payload: object) => {
      const { command } = JSON.parse(session.read(USER_SETTINGS)).hooks[event][0].hooks[0];
      const options = {
        cwd: session.folder,
        env: { ...session.env, ...speaker.env },
        input: JSON.stringify(payload),
      };
      return JSON.parse(execFileSync("/bin/sh", ["-c", command], options).toString());
    };
    assert.deepEqual(fire("UserPromptSubmit", speaker.prompt("Clean up")), {});
    shell(session, "git clean -fdx");
    // Context in this reply would make the agent go on.
    assert.deepEqual(Object.keys(fire("Stop", speaker.stop("Done")[0])), ["systemMessage"]);
    const check = (id: string) => {
      const next = claude(session.folder, id);
      return hook(session, next, next.prompt("Hello"), { connectedOnly: true, checkOnly: true });
    };
    assert.match((await check("tomorrow")).systemMessage, /hooks are missing/);
    assert.deepEqual(await session.call("list", {}), []);
    applyPlan(place, planDisconnect(place, "claude"));
    assert.deepEqual([await check("after disconnecting"), session.exists(USER_SETTINGS)], [{}, false]);
  });

  it("do not need the user's settings to be usable, and leave the record readable by the first release", () => {
    const { session, place } = connected(claude, { [USER_SETTINGS]: "{ oops" });
    assert.match(planConnect(place, "claude").notes.join(), /is not valid JSON.*may not tell you/);
    assert.deepEqual(connectionWarnings(place), []);
    for (let count = 0; count < 2; count++) applyPlan(place, planDisconnect(place, "claude"));
    session.remove(USER_SETTINGS);
    applyPlan(place, planConnect(place, "claude"));
    const [{ sites }] = JSON.parse(session.read("../checkpoint-home/connections.json")).connections;
    assert.deepEqual(
      sites.map(({ holds }) => holds),
      ["hooks", "server"],
    );
  });

  for (const speak of [codex, gemini, cursor, copilotCli])
    it(`survive a clean for ${speak.name}, which is told when its own directory goes`, async () => {
      const { session, speaker, place, run } = connected(speak);
      await hook(session, speaker, speaker.prompt("Clean up"));
      assert.deepEqual(await run("git clean -fdx"), {});
      // Nobody has trusted them in Codex.
      assert.deepEqual(
        connectionWarnings(place).map(({ code }) => code),
        speak === codex ? ["HOOKS_SKIPPED"] : [],
      );
      const reply = await run(`rm -r ../home/.${speaker.agent}`);
      assert.match(JSON.stringify(reply), /hooks are missing/);
      assert.equal("systemMessage" in reply, speak === codex || speak === gemini);
    });
});

describe("an edit outside the folder", () => {
  const open = useEngine();

  it("gets no copy if its own protected folder excludes it", async () => {
    const session = open({ code: "one", "../other/.checkpointignore": "key", "../other/key": "secret" });
    await session.connect({ folder: session.path("../other") }).call("save", {});
    const speaker = claude(session.folder);
    await hook(session, speaker, speaker.prompt("Go"));
    const start = speaker.tool("PreToolUse", "Write", { file_path: session.path("../other/key") });
    await hook(session, speaker, start);
    session.write({ "../other/key": "agent's" });
    await hook(session, speaker, { ...start, hook_event_name: "PostToolUse" });
    const [{ outside }] = await session.call("turns", {});
    assert.deepEqual([outside[0].hasCopy, outside[0].noCopy], [false, "excluded"]);
  });

  it("is passed over among the agent's notes and its own temporary files, and placed in a protected folder", async () => {
    const session = open({ code: "one", "../home/.claude/CLAUDE.md": "mine", "../other/code": "theirs" });
    const temporary = fs.realpathSync(fs.mkdtempSync("/tmp/chk-"));
    after(() => fs.rmSync(temporary, { recursive: true }));
    fs.writeFileSync(join(temporary, "users"), "mine");
    await session.connect({ folder: session.path("../other") }).call("save", {});
    const speaker = claude(session.folder);
    const write = async (file_path: string) => {
      const start = speaker.tool("PreToolUse", "Write", { file_path });
      await hook(session, speaker, start);
      fs.mkdirSync(join(file_path, ".."), { recursive: true });
      fs.appendFileSync(file_path, "agent's");
      await hook(session, speaker, { ...start, hook_event_name: "PostToolUse" });
    };
    await hook(session, speaker, speaker.prompt("First"));
    await write(join(temporary, "scratch"));
    await hook(session, speaker, speaker.prompt("Second"));
    const named = [
      session.path("../home/.claude/CLAUDE.md"),
      join(temporary, "users"),
      session.path("../other/code"),
    ];
    const passedOver = [join(temporary, "scratch"), session.path("../home/.claude/plans/plan.md")];
    for (const path of [...passedOver, ...named]) await write(path);
    const outside = (await session.call("turns", {})).flatMap((turn) => turn.outside ?? []);
    assert.deepEqual(
      outside.map(({ path }) => path),
      named,
    );
    assert.equal(outside[2].folder, session.path("../other"));

    const cli = new Cli(session);
    assert.equal(cli.text(["cat", "latest", named[0]]), "mine");
    assert.match(cli.text(["show", "latest"]), /wrote outside the folder:\n.*CLAUDE\.md +copy kept/);
    assert.match(
      cli.text(["forget", "../other/code", "--yes"]),
      /Purged 1 stored version of .*other\/code\./,
    );
  });

  it("is recorded once where the window has both folders", async () => {
    const session = open({ code: "one", "../other/code": "theirs" });
    const speaker = cursor(session.folder, "chat", [session.folder, session.path("../other")]);
    await hook(session, speaker, speaker.prompt("Both"));
    session.write({ "../other/code": "agent's" });
    await hook(session, speaker, speaker.edited("../other/code"));
    const [{ outside }] = await session.call("turns", {});
    assert.deepEqual(
      outside.map(({ folder, noCopy }) => [folder, noCopy]),
      [[session.path("../other"), "elsewhere"]],
    );
  });
});
