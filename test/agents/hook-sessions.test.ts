import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { claudeLog } from "../support/claude-log";
import {
  claude,
  codex,
  copilotCli,
  copilotInEditor,
  cursor,
  EMAIL,
  gemini,
  type Speaker,
} from "./hook-payloads";
import { useRig } from "./hook-rig";

const MESSAGE = "Sign-in works now";
const DIALECTS = [
  { speak: claude, memory: ["CLAUDE.md"], message: MESSAGE },
  { speak: codex, memory: ["AGENTS.md"], message: MESSAGE },
  { speak: gemini, memory: ["GEMINI.md"], message: MESSAGE },
  { speak: cursor, memory: ["AGENTS.md", "CLAUDE.md", ".cursor/rules/style.mdc"], message: MESSAGE },
  { speak: copilotCli, memory: ["AGENTS.md"], message: MESSAGE },
  { speak: copilotInEditor, memory: ["AGENTS.md"], message: undefined },
];
const PROJECT = {
  "app.js": "one\n",
  "old/notes.txt": "notes\n",
  "AGENTS.md": "a",
  "CLAUDE.md": "c",
  "GEMINI.md": "g",
  ".cursor/rules/style.mdc": "s",
};

describe("hook: whole sessions", function () {
  this.timeout(240_000);
  const open = useRig();

  for (const { speak, memory, message } of DIALECTS) {
    it(`records a session of ${speak.name}`, async () => {
      const { rig, scratch, folder } = open(PROJECT);
      const agent: Speaker = speak(folder);
      const { session } = agent;
      const contextOf = async (payload: object) => {
        const reply = await rig.send(agent, payload);
        const context = reply.hookSpecificOutput?.additionalContext ?? Object.values(reply)[0];
        assert.equal(typeof context, "string", JSON.stringify(reply));
        assert.deepEqual(
          reply,
          agent.reply((payload as { hook_event_name: string }).hook_event_name, context),
        );
        return context;
      };

      await rig.say(agent, agent.start("startup"), agent.prompt("Add sign-in"));
      const todos = agent.todos("Write the form", "Check the password");
      rig.shell("echo two > app.js");
      await rig.say(agent, todos, agent.edited("app.js"));
      const warning = agent.beforeShell("rm -rf old");
      await rig.say(agent, warning);
      rig.shell("rm -rf old; echo made > made.txt");
      await rig.say(agent, agent.afterShell("rm -rf old", 0));
      await rig.say(agent, agent.beforeShell("npm test"), agent.afterShell("npm test", 1));
      await rig.say(agent, ...agent.subagent("reviewer"), agent.compact());
      // The end of a turn never carries context, although the brief is owed by now.
      await rig.say(agent, ...agent.stop(MESSAGE));

      const timeline = await rig.timeline();
      const [first, last] = [timeline[0]!, timeline.at(-1)!];
      assert.deepEqual(
        timeline.map(({ turn, label }) => (turn?.role === "during" ? label : turn?.role)),
        [
          "start",
          "Edited app.js",
          "After: rm -rf old",
          ...(speak === cursor ? [] : ["Start of subagent reviewer"]),
          "End of subagent reviewer",
          "Before compaction",
          "end",
        ],
      );
      assert.equal(new Set(timeline.map(({ turn }) => turn?.id)).size, 1);
      const { tasks, ...context } = last.agent;
      assert.deepEqual(context, {
        name: agent.agent,
        session,
        model: "model-1",
        prompt: "Add sign-in",
        memory,
        ...(message && { message }),
      });
      assert.deepEqual(
        tasks.map(({ title, status }) => `${status} ${title}`),
        todos ? ["completed Write the form", "in_progress Check the password"] : [],
      );
      assert.deepEqual(
        timeline.flatMap(({ check }) => (check ? `${check.command} ${check.result}` : [])).slice(0, 1),
        ["npm test failed"],
      );
      // A command whose start was not reported may have been preceded by someone else's change.
      const command = warning || speak === cursor ? session : `${session} inferred`;
      assert.deepEqual(await rig.actors(), {
        "app.js": session,
        "made.txt": command,
        "old/notes.txt": command,
      });

      assert.match(await contextOf(agent.listening()), /npm test/);
      await rig.say(agent, ...agent.stop("Nothing more"));
      await scratch.call("restore", { ref: first.id, only: "files" });
      assert.match(await contextOf(agent.listening()), /did not change with them[^]*app\.js` \(went back\)/);
      await rig.say(agent, agent.end());

      const stored = await rig.everythingStored();
      assert.ok(stored.includes("Add sign-in"));
      assert.ok(!stored.includes(EMAIL));
      assert.equal(rig.log, "");
    });
  }

  it("briefs a resumed conversation, and not a cleared one", async () => {
    const { rig, scratch, folder } = open();
    await scratch.call("decide", { text: "Use cookies" });
    const [cleared, resumed] = [claude(folder, "a"), claude(folder, "b")];
    await rig.say(cleared, cleared.start("clear"));
    const { hookSpecificOutput } = await rig.send(resumed, resumed.start("resume"));
    assert.equal(hookSpecificOutput.hookEventName, "SessionStart");
    assert.match(hookSpecificOutput.additionalContext, /Use cookies/);
  });

  it("keeps two agents apart, and shows who changed what", async () => {
    const { rig, folder } = open();
    const [a, b] = [claude(folder), codex(folder)];
    await Promise.all([rig.say(a, a.prompt("Front end")), rig.say(b, b.prompt("Back end"))]);
    rig.shell("for name in a b neither; do echo x > $name.txt; done");
    await Promise.all([rig.say(a, a.edited("a.txt")), rig.say(b, b.edited("b.txt"))]);
    const shown = rig.cli.text(["show", "latest"]);
    await rig.say(a, ...a.stop("Front end done"));
    await rig.say(b, ...b.stop("Back end done"));

    assert.deepEqual(await rig.actors(), {
      "a.txt": "claude-1",
      "b.txt": "codex-1",
      "neither.txt": "unknown",
    });
    assert.deepEqual(
      (await rig.timeline()).slice(-2).map(({ agent }) => [agent.prompt, agent.message]),
      [
        ["Front end", "Front end done"],
        ["Back end", "Back end done"],
      ],
    );
    assert.match(shown, /a\.txt +Claude Code.*\n.*b\.txt +Codex.*\n.*neither\.txt +unknown/);
  });

  for (const speak of [cursor, copilotCli]) {
    it(`counts once what ${speak.name} also sends through Claude's settings`, async () => {
      const { rig, folder } = open();
      const agent: Speaker = speak(folder);
      for (const payload of [agent.prompt("Once"), agent.compact(), ...agent.stop("Done")])
        await Promise.all([rig.send(agent, payload), rig.send(agent, payload, { args: ["hook", "claude"] })]);
      assert.deepEqual(
        (await rig.timeline()).map(({ turn }) => `${turn?.agent} ${turn?.role}`),
        ["start", "during", "end"].map((role) => `${agent.agent} ${role}`),
      );
    });
  }

  it("stores no words when prompts are off", async () => {
    const { rig, scratch, folder } = open();
    await scratch.call("setConfig", { key: "agents.prompts", value: "off" });
    const agent = claude(folder);
    const plan = agent.tool("PostToolUse", "ExitPlanMode", { plan: "private plan" });
    await rig.say(agent, agent.prompt("private prompt"), plan, ...agent.stop("private answer"));
    assert.equal((await rig.timeline()).at(-1)?.turn?.role, "end");
    assert.doesNotMatch(await rig.everythingStored(), /private/);
  });

  it("copies a transcript unless that is off, and prints it as it was", async () => {
    const { rig, scratch, folder } = open();
    const transcript_path = join(scratch.root, "talk.jsonl");
    const agent = claude(folder, "claude-1", () => ({ transcript_path }));
    const bytes = Buffer.alloc(9 * 1024 * 1024, Buffer.from([0xff, 0, 10, 27, 65]));
    writeFileSync(transcript_path, bytes);
    await scratch.call("setConfig", { key: "agents.transcripts", value: "off" });
    await rig.say(agent, agent.prompt("Begin"));
    assert.match(rig.cli.error(["transcript", "latest"], 1).hint, /agents\.transcripts/);

    await scratch.call("setConfig", { key: "agents.transcripts", value: "on" });
    await rig.say(agent, ...agent.stop("Done"));
    appendFileSync(transcript_path, "later");
    const printed = rig.cli.run(["transcript", "latest"]);
    assert.ok(printed.bytes.equals(bytes));
    assert.match(printed.stderr, /not rewound[^]*claude --resume claude-1/);
  });

  it("prints one turn of a transcript as text that is safe for a terminal", async () => {
    const { rig, scratch, folder } = open();
    const log = claudeLog(join(scratch.root, "talk.jsonl"));
    const agent = claude(folder, "claude-1", () => ({ transcript_path: log.path }));
    for (const prompt of ["Begin", "Test it"]) {
      await rig.say(agent, agent.prompt(prompt));
      log.prompt(prompt);
      log.call("Bash", { command: "npm test" }, "\x1b[2Jone\tfailing\nPrompt", { hasFailed: true });
      log.reply("It fails.\r\nSorry.");
      await rig.say(agent, ...agent.stop("It fails."));
    }
    assert.deepEqual(rig.cli.run(["transcript", "latest", "--turn"]).stdout.split("\n"), [
      ...["Prompt", "  Test it", ""],
      ...[
        "Tool Bash (failed) npm test",
        "  > command: npm test",
        "  | \\u001b[2Jone    failing",
        "  | Prompt",
        "",
      ],
      ...["Claude Code", "  It fails.", "  Sorry.", ""],
    ]);
    const { messages, lack } = JSON.parse(rig.cli.run(["transcript", "latest", "--turn", "--json"]).stdout);
    assert.deepEqual([messages.map(({ kind }) => kind), lack], [["prompt", "tool", "reply"], null]);
  });

  it("protects the project and its worktrees, and nowhere else that a session goes", async () => {
    const { rig, scratch, folder } = open();
    const [worktree, elsewhere] = [join(scratch.root, "worktree"), join(scratch.root, "elsewhere")];
    const { HOME } = scratch.env;
    mkdirSync(elsewhere);
    rig.shell("git init -q && git add . && git commit -qm first && git worktree add -q ../worktree");
    const agent = claude(folder);
    const wanderer = codex(elsewhere);
    await Promise.all([
      rig.say(agent, { ...agent.prompt("Wandered"), cwd: elsewhere }),
      rig.say(agent, { ...agent.prompt("In the worktree"), cwd: worktree }),
      rig.say(wanderer, ...wanderer.stop("Never opened here")),
      rig.say(claude(HOME), claude(HOME).prompt("At home")),
      rig.send(cursor(folder), cursor(folder, "c", []).prompt("No folder is open"), { cwd: elsewhere }),
    ]);
    const registered = scratch.client.registry.all(assert.fail).map((each) => each.folder);
    assert.deepEqual(registered.sort(), [folder, worktree]);
    assert.deepEqual(
      (await rig.timeline()).map((each) => each.agent.prompt),
      ["Wandered"],
    );
    assert.equal(rig.log, "");
  });

  it("saves each root of a Cursor window, from Cursor's own directory", async () => {
    const { rig, scratch, folder } = open();
    const [second, cwd] = [join(scratch.root, "second"), join(scratch.env.HOME, ".cursor")];
    for (const directory of [second, cwd]) mkdirSync(directory);
    const agent = cursor(folder, "cursor-1", [folder, second]);
    await rig.send(agent, agent.prompt("Both"), { cwd });
    for (const root of [folder, second]) {
      const { latest } = await scratch.connect({ folder: root }).call("overview", {});
      assert.equal(latest?.agent.prompt, "Both");
    }
  });

  for (const kind of ["local", "remote", "remote, with the first store elsewhere"]) {
    it(`saves each folder of a VS Code window (${kind}), though Copilot names only the first`, async () => {
      const { rig, scratch, folder } = open();
      const agent = copilotInEditor(folder);
      const [second, other] = ["second // one", "other"].map((name) => join(scratch.root, name));
      for (const directory of [second, other, agent.storage]) mkdirSync(directory, { recursive: true });
      if (kind === "local") {
        const file = join(scratch.root, "both.code-workspace");
        writeFileSync(
          file,
          `{"folders": [{"path": "project"}, /* {"path": "other"}, */ {"path": "second // one"},]} // end`,
        );
        writeFileSync(
          join(agent.storage, "workspace.json"),
          JSON.stringify({ workspace: pathToFileURL(file) }),
        );
      } else {
        // The command line may have begun the first folder's history, which is then stored elsewhere.
        for (const each of kind === "remote" ? [folder, second] : [second])
          await scratch
            .connect({ folder: each, storeParent: join(agent.storage, "extension") })
            .call("save", {});
      }
      await scratch.connect({ folder: other }).call("save", {});

      await rig.say(agent, agent.prompt("Both"));
      writeFileSync(join(second, "made.txt"), "made");
      await rig.say(agent, agent.edited("../second // one/made.txt"), ...agent.stop("Done"));
      const turnsIn = async (root: string) =>
        (await scratch.connect({ folder: root }).call("turns", {})).map(({ prompt, changes, isWorking }) => [
          prompt,
          changes.map(({ path }) => path),
          isWorking,
        ]);
      assert.deepEqual(await turnsIn(folder), [["Both", [], false]]);
      assert.deepEqual(await turnsIn(second), [["Both", ["made.txt"], false]]);
      assert.deepEqual(await turnsIn(other), []);
    });
  }
});
