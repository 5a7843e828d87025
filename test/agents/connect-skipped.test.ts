import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import {
  agentFindings,
  applyPlan,
  hookFilesOf,
  installLauncher,
  planConnect,
} from "../../src/agents/connect";
import { trustIn } from "../../src/agents/connect/codex-trust";
import type { AgentName } from "../../src/model/agents";
import { CLI_PATH, useCli } from "../support/cli";

const CONFIG = "../home/.codex/config.toml";
const HOOKS = "../home/.codex/hooks.json";

describe("hooks that an agent skips", () => {
  const makeCli = useCli();
  function setUp(agent: AgentName) {
    const { scratch, cli } = makeCli({ "a.txt": "one\n" });
    const place = { folder: scratch.folder, environment: scratch.env };
    installLauncher(scratch.env, { node: process.execPath, cli: CLI_PATH });
    applyPlan(place, planConnect(place, agent));
    return {
      scratch,
      cli,
      place,
      verdict: () => agentFindings(place, []).map(({ status, message }) => `${status}: ${message}`)[0],
      /** As Codex does when the user trusts all the hooks. */
      trust(extra: (key: string) => string = () => "") {
        const tables = Object.entries<{ matcher?: string; hooks: { command: string; timeout: number }[] }[]>(
          JSON.parse(scratch.read(HOOKS)).hooks,
        ).flatMap(([event, groups]) =>
          groups.map(({ matcher, hooks: [{ command, timeout }] }, index) => {
            const event_name = event.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
            const hooks = [{ async: false, command, timeout, type: "command" }];
            const hash = createHash("sha256").update(JSON.stringify({ event_name, hooks, matcher }));
            const key = `${scratch.path(HOOKS)}:${event_name}:${index}:0`;
            return `[hooks.state."${key}"]\ntrusted_hash = "sha256:${hash.digest("hex")}"\n${extra(key)}\n`;
          }),
        );
        scratch.write({ [CONFIG]: scratch.read(CONFIG) + tables.join("") });
      },
    };
  }

  it("knows the hash that Codex 0.177.3 stored for a hook", () => {
    const command = `/bin/sh -c 'if o=$(CHECKPOINT_HOME="$0" "$0/bin/checkpoint" hook "$@"); then printf %s "$o"; else echo "$(command -p date -u +%FT%TZ) $1 The launcher could not run." >>"$0/hooks.log"; command -p cat >/dev/null; echo "{}"; fi 2>/dev/null; exit 0' '/tmp/chk-BfWYYS/checkpoint-home' codex --connected-only`;
    const trusted_hash = "sha256:cf08a35382ae802f97343391784c2ba55704ae85d27c25ce225079b52254505a";
    const settings = { hooks: { state: { "/codex/hooks.json:pre_tool_use:0:0": { trusted_hash } } } };
    const trustOf = (matcher: string, group: number) =>
      trustIn(settings, "/codex/hooks.json", {
        event: "PreToolUse",
        matcher,
        handler: { type: "command", command, timeout: 30 },
        position: [group, 0],
        path: [],
      });
    assert.deepEqual(
      [trustOf("^Bash$", 0), trustOf("Bash", 0), trustOf("^Bash$", 1)],
      ["trusted", "untrusted", "untrusted"],
    );
  });

  it("says in connect, status and doctor that Codex's turns are not saved, until the user trusts the hooks", () => {
    const { scratch, cli, place, trust } = setUp("codex");
    const said =
      /not trusted Checkpoint's hooks in Codex, so turns of Codex are not being saved\.[^]*\/hooks/;
    assert.match(cli.text(["connect", "codex", "--yes"]), said);
    assert.match(cli.text(["status"]), said);
    assert.match(JSON.stringify(cli.json(["doctor"], { status: 1 })), said);
    assert.doesNotMatch(scratch.read(CONFIG), /trust/);
    assert.ok(hookFilesOf(place).includes(scratch.path(CONFIG)));

    trust();
    assert.doesNotMatch(cli.text(["connect", "codex", "--yes"]), /trust/);
    assert.deepEqual(cli.json(["status"]).warnings, []);
    assert.equal(cli.json(["doctor"]).ok, true);
  });

  it("warns before an update that Codex will skip the entry that it adds", () => {
    const { scratch, place, trust, verdict } = setUp("codex");
    const settings = JSON.parse(scratch.read(HOOKS));
    settings.hooks.PreToolUse.pop();
    scratch.write({ [HOOKS]: JSON.stringify(settings) });
    trust();
    assert.match(verdict(), /^warning: .*can be updated/);
    const plan = planConnect(place, "codex");
    assert.match(plan.notes[0], /not trusted 1 of Checkpoint's hooks in Codex, so parts of its turns/);
    applyPlan(place, plan);
    assert.match(verdict(), /^failed: You have not trusted 1 of/);
  });

  it("notices a Codex hook that was turned off, or that the user's own has moved", () => {
    const { scratch, trust, verdict } = setUp("codex");
    trust((key) => (key.includes(":stop:") ? "enabled = false" : ""));
    assert.match(verdict(), /^failed: You have turned off 1 of .*so turns of Codex are not/);
    const settings = JSON.parse(scratch.read(HOOKS));
    settings.hooks.PreCompact.unshift({ hooks: [{ type: "command", command: "mine" }] });
    scratch.write({
      [HOOKS]: JSON.stringify(settings),
      [CONFIG]: scratch.read(CONFIG).replace("enabled = false", ""),
    });
    assert.match(verdict(), /^failed: You have not trusted 1 of/);
  });

  const OFF = { disableAllHooks: true };
  const NO_HOOKS = "\n[features]\nhooks = false\n";
  const TRUSTED = "../home/.gemini/trustedFolders.json";
  /** Text is appended to the file, and an object is merged into it. FOLDER stands for the project. */
  const cases: [AgentName, Record<string, object | string>, RegExp][] = [
    ["claude", { "../home/.claude/settings.json": OFF }, /^failed: "disableAllHooks" is set in .*home/],
    ["claude", { ".claude/settings.json": OFF }, /^failed: .*project.*not being saved/],
    ["claude", { ".claude/settings.local.json": OFF }, /^failed: .*settings\.local/],
    ["claude", { ".claude/settings.json": { disableAllHooks: false } }, /^ok/],
    ["claude", { ".claude/settings.json": "{ broken" }, /^ok/],
    ["codex", { [CONFIG]: NO_HOOKS }, /^failed: Hooks are off under \[features\]/],
    ["codex", { ".codex/config.toml": NO_HOOKS }, /^ok/],
    [
      "codex",
      { ".codex/config.toml": NO_HOOKS, [CONFIG]: '[projects."FOLDER"]\ntrust_level = "trusted"' },
      /^failed: Hooks are off .*project/,
    ],
    [
      "gemini",
      { "../home/.gemini/settings.json": { hooksConfig: { enabled: false } } },
      /^failed: .*is false/,
    ],
    [
      "gemini",
      { ".gemini/settings.json": { hooksConfig: { disabled: ["checkpoint"] } } },
      /^failed: .*lists/,
    ],
    ["gemini", { ".gemini/settings.json": { hooksConfig: { disabled: ["other"] } } }, /^ok/],
    ["gemini", { [TRUSTED]: { "/": "TRUST_FOLDER", FOLDER: "DO_NOT_TRUST" } }, /^failed: .*not trusted/],
    ["gemini", { [TRUSTED]: { "/": "DO_NOT_TRUST", "FOLDER/src": "TRUST_PARENT" } }, /^ok/],
    ["copilot", { "../home/.copilot/hooks/checkpoint.json": OFF }, /^failed: "disableAllHooks"/],
    ["copilot", { ".claude/settings.json": OFF }, /^ok/],
    [
      "copilot",
      { ".claude/settings.json": OFF, "../home/.copilot/config.json": { trustedFolders: ["FOLDER"] } },
      /^failed: "disableAllHooks"/,
    ],
  ];
  for (const [agent, files, expected] of cases)
    it(`judges ${agent} with ${JSON.stringify(files)}`, () => {
      const { scratch, trust, verdict } = setUp(agent);
      if (agent === "codex") trust();
      for (const [path, more] of Object.entries(files)) {
        const old = scratch.exists(path) ? scratch.read(path) : "";
        const text =
          typeof more === "string" ? old + more : JSON.stringify({ ...JSON.parse(old || "{}"), ...more });
        scratch.write({ [path]: text.replaceAll(/\bFOLDER/g, scratch.folder) });
      }
      assert.match(verdict(), expected);
    });
});
