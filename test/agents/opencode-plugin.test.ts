// The installed plugin, with a stand-in for opencode on one side and a script in place of the launcher on the other.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  applyPlan,
  connectionWarnings,
  installLauncher,
  planConnect,
  planDisconnect,
} from "../../src/agents/connect";
import { start } from "../../src/agents/opencode/plugin";
import { Cli, CLI_PATH } from "../support/cli";
import { snapshotOf, useScratch, type Declared } from "../support/scratch";

const SETTINGS = "../home/.config/opencode";
const PLUGIN = `${SETTINGS}/plugins/checkpoint.js`;
/** Keeps each payload, and the mode and text of its transcript. */
const RECORDER = `p=$(cat); printf '%s\\n' "$p" >>"$0.payloads"
for file in "$CHECKPOINT_HOME"/opencode/*; do [ -f "$file" ] && cp -p "$file" "$0.transcript"; done
echo '{"context":"A note"}'`;

describe("opencode's plugin", () => {
  const makeScratch = useScratch();
  function setUp(files: Record<string, Declared> = {}, variables: object = {}) {
    const scratch = makeScratch(files);
    const place = { folder: scratch.folder, environment: { ...scratch.env, ...variables } };
    installLauncher(scratch.env, { node: process.execPath, cli: CLI_PATH });
    return {
      scratch,
      connect: () => applyPlan(place, planConnect(place, "opencode")),
      disconnect: () => applyPlan(place, planDisconnect(place, "opencode")),
      warnings: () => connectionWarnings(place).map(({ code, message }) => `${code} ${message}`),
    };
  }

  describe("in the settings", () => {
    it("never replaces or removes the user's own file of that name", () => {
      const { scratch, connect, disconnect } = setUp({ [PLUGIN]: "export const Mine = () => ({});\n" });
      const before = snapshotOf(scratch.root);
      assert.throws(connect, { code: "INVALID_INPUT", message: /checkpoint\.js is not the plugin/ });
      disconnect();
      assert.deepEqual(snapshotOf(scratch.root), before);
    });

    it("is reported when it was edited or is gone, and put back by connecting", () => {
      const { scratch, connect, warnings } = setUp();
      connect();
      scratch.write({ [PLUGIN]: scratch.read(PLUGIN).replace(".start(", ".begin(") });
      assert.match(warnings().join(), /^HOOKS_OUTDATED .*was edited/);
      connect();
      assert.deepEqual(warnings(), []);
      scratch.remove(PLUGIN);
      assert.match(warnings().join(), /^HOOKS_MISSING Checkpoint's plugin is missing.*connect opencode/);
      connect();
      fs.rmSync(join(scratch.env.CHECKPOINT_HOME, "runtime/opencode-plugin.mjs"));
      assert.match(warnings().join(), /opencode-plugin\.mjs is gone/);
    });

    it("goes where XDG_CONFIG_HOME says, unless OPENCODE_CONFIG_DIR is set", () => {
      const { root } = makeScratch();
      const XDG_CONFIG_HOME = join(root, "xdg");
      setUp({}, { XDG_CONFIG_HOME, OPENCODE_CONFIG_DIR: join(root, "own") }).connect();
      assert.equal(fs.existsSync(XDG_CONFIG_HOME), false);
      setUp({}, { XDG_CONFIG_HOME }).connect();
      for (const directory of ["own", "xdg/opencode"])
        assert.deepEqual(fs.readdirSync(join(root, directory)).sort(), ["opencode.json", "plugins"]);
    });

    it("does not override the user's server from the other settings file", () => {
      const theirs = '{"mcp":{"checkpoint":{"type":"local","command":["theirs"]}}}';
      const { scratch, connect } = setUp({
        [`${SETTINGS}/opencode.json`]: theirs,
        [`${SETTINGS}/opencode.jsonc`]: "{}",
      });
      connect();
      assert.deepEqual(
        ["json", "jsonc"].map((ending) => scratch.read(`${SETTINGS}/opencode.${ending}`)),
        [theirs, "{}"],
      );
    });

    it("takes its server out of a settings file that was renamed", () => {
      const { scratch, connect, disconnect } = setUp({ [`${SETTINGS}/opencode.json`]: '{"mcp": {"a": {}}}' });
      connect();
      fs.renameSync(scratch.path(`${SETTINGS}/opencode.json`), scratch.path(`${SETTINGS}/opencode.jsonc`));
      disconnect();
      assert.equal(scratch.read(`${SETTINGS}/opencode.jsonc`), '{"mcp": {"a": {}}}');
    });

    it("loads the plugin, or else logs why not and gives opencode no hooks", async () => {
      for (const isThere of [true, false]) {
        const { scratch, connect } = setUp();
        connect();
        const home = scratch.env.CHECKPOINT_HOME;
        if (!isThere) fs.rmSync(join(home, "runtime"), { recursive: true });
        scratch.write({ "plugin.mjs": scratch.read(PLUGIN) });
        const { Checkpoint } = await import(pathToFileURL(scratch.path("plugin.mjs")).href);
        assert.equal("chat.message" in (await Checkpoint({ directory: scratch.folder })), isThere);
        assert.equal(fs.existsSync(join(home, "hooks.log")), !isThere);
      }
    });
  });

  describe("at work", () => {
    function load(script = RECORDER, { directory = ".", timeoutMs = 30_000 } = {}) {
      const { scratch, connect } = setUp({ "../other/": "" });
      connect();
      const home = scratch.env.CHECKPOINT_HOME;
      const launcher = join(home, "bin/checkpoint");
      fs.writeFileSync(launcher, `#!/bin/sh\n${script}\n`);
      const read = (path: string) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "");
      const messages = [];
      const session = {
        get: async ({ path: { id } }) => ({
          data: { id, slug: "calm-otter", title: "New session", time: { created: 1, updated: 2 } },
        }),
        messages: async () => ({ data: structuredClone(messages) }),
      };
      const hooks = start({ directory: scratch.path(directory), client: { session } }, home, timeoutMs);
      return {
        scratch,
        hooks,
        home,
        session,
        messages,
        async prompt(id: string) {
          const info = { id, sessionID: "s", role: "user" as const, time: { created: 1 } };
          const parts = [{ id: `prt_${id}`, sessionID: "s", messageID: id, type: "text", text: "Hello" }];
          await hooks["chat.message"]({}, { message: info, parts });
          messages.push({ info, parts });
          return parts;
        },
        answer(parts: object[], completed?: number) {
          messages.push({ info: { id: "a", role: "assistant", time: { created: 1, completed } }, parts });
          return messages.at(-1);
        },
        idle: () => hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } }),
        payloads: () =>
          read(`${launcher}.payloads`)
            .split("\n")
            .filter(Boolean)
            .map((line) => JSON.parse(line)),
        transcript: () => read(`${launcher}.transcript`),
        log: () => read(join(home, "hooks.log")),
      };
    }
    const call = (tool: string) => ({ tool, sessionID: "s", callID: tool, args: {} });

    it("starts no process and writes nothing in a folder that is not connected", async () => {
      const { home, prompt, idle } = load(RECORDER, { directory: "../other" });
      const before = snapshotOf(home);
      assert.equal((await prompt("m1")).length, 1);
      await idle();
      assert.deepEqual(snapshotOf(home), before);
    });

    it("puts context where the model reads it, and marks it as not typed", async () => {
      const { hooks, prompt } = load();
      const [, added] = await prompt("m1");
      assert.deepEqual(added, { ...added, text: "A note", synthetic: true, messageID: "m1" });
      const results = { bash: { output: "Out" }, server_tool: { content: [] } };
      for (const [tool, result] of Object.entries(results)) {
        await hooks["tool.execute.before"](call(tool), { args: {} });
        await hooks["tool.execute.after"](call(tool), result);
      }
      assert.deepEqual(results, {
        bash: { output: "Out\n\nA note" },
        server_tool: { content: [{ type: "text", text: "A note" }] },
      });
    });

    it("gives a message the id of the turn that is running, and a new one once that is over", async () => {
      const { prompt, idle, payloads } = load();
      await prompt("m1");
      await prompt("m2");
      await idle();
      await prompt("m3");
      assert.deepEqual(
        payloads().map(({ prompt_id }) => prompt_id),
        ["m1", "m1", "m1", "m3"],
      );
    });

    it("hands over a private transcript that only grows, and leaves none behind", async () => {
      const { home, messages, prompt, answer, idle, transcript } = load();
      const abandoned = join(home, "opencode/abandoned.jsonl");
      fs.mkdirSync(join(home, "opencode"));
      fs.writeFileSync(abandoned, "");
      fs.utimesSync(abandoned, 0, 0);
      await prompt("m1");
      const first = answer([{ type: "tool", state: { time: { start: 1 } } }], 2);
      const unfinished = answer([{ type: "text", text: "So" }]);
      await prompt("typed meanwhile");
      const earlier = transcript();
      assert.equal(earlier.trim().split("\n").length, 3);

      messages[0].info.summary = { diffs: [] };
      first.parts[0].state.time.compacted = 3;
      unfinished.parts[0].text = "So far";
      unfinished.info.time.completed = 3;
      await idle();
      assert.ok(transcript().startsWith(earlier) && transcript().includes("So far"));
      assert.equal(fs.statSync(join(home, "bin/checkpoint.transcript")).mode & 0o777, 0o600);
      assert.deepEqual(fs.readdirSync(join(home, "opencode")), []);
    });

    for (const setting of ["agents.transcripts", "agents.prompts"])
      it(`writes no transcript while ${setting} is off, and still removes an abandoned one`, async () => {
        const { scratch, home, prompt, idle, payloads } = load();
        new Cli(scratch).text(["config", setting, "off"]);
        const abandoned = join(home, "opencode/abandoned.jsonl");
        fs.mkdirSync(join(home, "opencode"));
        fs.writeFileSync(abandoned, "");
        fs.utimesSync(abandoned, 0, 0);
        await prompt("m1");
        await idle();
        assert.deepEqual(
          payloads().map(({ transcript_path }) => transcript_path),
          [undefined, undefined],
        );
        assert.equal(fs.existsSync(abandoned), false);
      });

    it("tells calls apart when the model's provider gives them one id", async () => {
      const { hooks, payloads } = load();
      const [mine, theirs] = [call("bash"), { ...call("bash"), sessionID: "other" }];
      for (const calls of [[mine], [mine, theirs]]) {
        for (const each of calls) await hooks["tool.execute.before"](each, { args: {} });
        for (const each of calls) await hooks["tool.execute.after"](each, { output: "" });
      }
      const ids = payloads().map(({ tool_use_id }) => tool_use_id);
      assert.deepEqual(
        ids.map((id) => ids.indexOf(id)),
        [0, 0, 2, 3, 2, 3],
      );
    });

    it("ends a call that failed, once", async () => {
      const { hooks, payloads } = load();
      await hooks["tool.execute.before"](call("edit"), { args: {} });
      const part = { ...call("edit"), id: "p", messageID: "a", type: "tool", state: { status: "error" } };
      for (let time = 0; time < 2; time++)
        await hooks.event({ event: { type: "message.part.updated", properties: { part } } });
      assert.deepEqual(
        payloads().map(({ hook_event_name }) => hook_event_name),
        ["tool.execute.before", "tool.execute.error"],
      );
    });

    it("ends an interrupted call and then its turn, once, before opencode may exit", async () => {
      const { hooks, prompt, answer, idle, payloads } = load();
      await prompt("m1");
      await hooks["tool.execute.before"](call("bash"), { args: {} });
      const { info } = answer([{ type: "text", text: "I will" }]);
      // opencode waits for none of these.
      void idle();
      void hooks["tool.execute.after"](call("bash"), { output: "" });
      void idle();
      setTimeout(() => Object.assign(info, { error: {}, time: { completed: 2 } }), 100);
      await hooks.dispose();
      assert.deepEqual(
        payloads().map(({ hook_event_name }) => hook_event_name),
        ["chat.message", "tool.execute.before", "tool.execute.error", "session.idle"],
      );
      assert.equal(payloads().at(-1).last_assistant_message, undefined);
    });

    it("still reports the prompt when the conversation cannot be read", async () => {
      const { session, prompt, payloads, log } = load();
      session.messages = () => Promise.reject(new Error("locked"));
      await prompt("m1");
      assert.deepEqual([payloads()[0].prompt_id, payloads()[0].transcript_path], ["m1", undefined]);
      assert.match(log(), /could not be read: locked/);
    });

    const failures: [string, string, RegExp][] = [
      ["fails", "exit 1", /could not run/],
      ["prints no JSON", "cat >/dev/null; echo oops", /JSON/],
      ["hangs", "exec sleep 60", /ran out of time/],
    ];
    for (const [name, script, logged] of failures)
      it(`lets opencode go on when the launcher ${name}`, async () => {
        const { prompt, log } = load(script, { timeoutMs: name === "hangs" ? 300 : 30_000 });
        assert.equal((await prompt("m1")).length, 1);
        assert.match(log(), logged);
      });

    it("lets opencode go on when opencode itself does not answer", async () => {
      const { session, prompt, log } = load(RECORDER, { timeoutMs: 100 });
      session.get = () => new Promise(() => {});
      await prompt("m1");
      assert.match(log(), /ran out of time/);
    });
  });
});
