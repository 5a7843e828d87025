// What the real agents do with the entries that `connect` writes, and whether `doctor` says the same.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { AGENT_TITLES } from "../../src/model/agents";
import { Scratch } from "../support/scratch";
import { claude } from "./drivers/claude";
import { codex } from "./drivers/codex";
import { copilot } from "./drivers/copilot";
import type { Driver } from "./drivers/driver";
import { gemini } from "./drivers/gemini";
import { opencode } from "./drivers/opencode";
import { LiveAgent } from "./live-agent";

const SCRIPT = /bin\/sh -c|launcher could not run/;
const REPLY = "Here is the answer.";

describe("connecting a real agent", function () {
  this.timeout(180_000);
  let scratch: Scratch;
  let agent: LiveAgent;

  async function connect(driver: Driver) {
    scratch = new Scratch({ "a.txt": "one\n" });
    agent = await LiveAgent.prepare(driver, scratch);
    return agent.cli.text(["connect", driver.name, "--yes"]);
  }
  afterEach(async () => {
    await agent.end();
    scratch.dispose();
  });

  const ask = (prompt: string) => agent.ask(prompt, [{ text: REPLY }]);
  const saved = () => agent.cli.json(["turns"]).map(({ prompt }) => prompt);
  const finding = () =>
    JSON.parse(agent.cli.run(["doctor", "--json"]).stdout).checks.find(
      ({ name }) => name === AGENT_TITLES[agent.driver.name],
    );

  async function converse(prompt: string) {
    const terminal = await agent.open();
    agent.model.answer(prompt, { text: REPLY });
    await terminal.enter(prompt);
    await terminal.until("the answer", () => terminal.screen.includes(REPLY));
    await agent.idle(terminal);
    return terminal;
  }

  it("has Claude Code show one short line at a compaction, and add nothing to its instructions", async () => {
    await connect(claude);
    const terminal = await converse("Say something");
    await claude.compact(terminal);
    await terminal.shows(/PreCompact \[/);
    assert.match(
      terminal.screen,
      /PreCompact \['\S+' claude >\/dev\/null \|\| true\] completed successfully *$/m,
    );
    assert.doesNotMatch(agent.model.requests.at(-1).text, /Additional Instructions:\\n\{\}/);
    assert.match(agent.cli.text(["list", "--all"]), /Before compaction/);
  });

  it("has Gemini CLI exit without printing the hook's script", async () => {
    await connect(gemini);
    const terminal = await agent.open();
    await gemini.quit(terminal);
    await terminal.until("the exit", () => terminal.hasExited);
    assert.match(terminal.screen, /Expanding hook command/);
    assert.doesNotMatch(terminal.screen, SCRIPT);
  });

  it("fails doctor exactly while Codex skips hooks that the user has not trusted", async () => {
    const headless = (prompt: string) => ["exec", prompt];
    const screens = { ...codex.screens, ready: /Hooks need review/ };
    assert.match(await connect({ ...codex, headless, interactive: () => [], screens }), /not being saved/);
    await ask("Before the trust");
    assert.equal(finding().status, "failed");

    // Codex hashes a time-out after cutting it to its limit.
    const hooks = "../home/.codex/hooks.json";
    scratch.write({ [hooks]: scratch.read(hooks).replace(/"timeout": 3\b/, '"timeout": 9') });
    const terminal = await agent.open();
    terminal.press("Down");
    await terminal.choose(/› 2\. Trust all/);
    await terminal.shows(codex.screens.ready);
    assert.equal(finding().status, "ok", finding().message);
    await ask("After the trust");

    scratch.write({ [hooks]: scratch.read(hooks).replaceAll('"timeout": 30', '"timeout": 31') });
    assert.match(finding().message, /not trusted \d+ of Checkpoint's hooks in Codex, so turns/);
    await ask("After a change");
    assert.deepEqual(saved(), ["After the trust"]);
  });

  const switches: [Driver, string, object][] = [
    [claude, ".claude/settings.json", { disableAllHooks: true }],
    [gemini, ".gemini/settings.json", { hooksConfig: { disabled: ["checkpoint"] } }],
    [copilot, ".github/copilot/settings.json", { disableAllHooks: true }],
  ];
  for (const [driver, path, settings] of switches)
    it(`fails doctor when ${path} switches the hooks of ${driver.name} off`, async () => {
      await connect(driver);
      assert.equal(finding().status, "ok");
      scratch.write({ [path]: JSON.stringify(settings) });
      await ask("With the hooks off");
      assert.deepEqual(saved(), []);
      assert.equal(finding().status, "failed");
    });

  for (const driver of [claude, opencode])
    it(`lets ${driver.name} work when all of Checkpoint is gone`, async () => {
      await connect(driver);
      rmSync(scratch.env.CHECKPOINT_HOME, { recursive: true });
      const { printed } = await agent.ask("Go on alone", [driver.shell("touch b.txt"), { text: REPLY }]);
      assert.ok(scratch.exists("b.txt"));
      assert.doesNotMatch(printed, /checkpoint|hook/i);
    });
});
