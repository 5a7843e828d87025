import assert from "node:assert/strict";
import { says } from "../support/brief";
import { useEngine } from "../support/engine";
import { Agent, undoTurn } from "../turns/rig";

describe("the brief", () => {
  const open = useEngine();

  async function working() {
    const session = open({ "old.ts": "old" });
    await session.save("Start");
    session.write({ "src/login.ts": "new" });
    const workflow = {
      phase: "Implementation",
      step: { index: 12, total: 25, title: "Add the form" },
      decisions: ["Use snake_case"],
    };
    const tasks = [
      { title: "Table", status: "completed" },
      { title: "Form", status: "in_progress" },
    ];
    await session.call("save", {
      context: {
        workflow,
        agent: { name: "claude", session: "1", prompt: "Add sign-in", tasks, memory: ["AGENTS.md"] },
      },
    });
    const { run } = await session.call("commandStarted", { command: "npm test", directory: session.folder });
    await session.call("commandEnded", { run, exitCode: 1, endedAt: run.startedAt + 2000 });
    session.remove("old.ts");
    return session;
  }

  it("says where the work stands, now or at a checkpoint", async () => {
    const session = await working();
    const { text } = await session.call("brief");
    for (const line of [
      "- **Goal:** Add sign-in",
      "- **Phase:** Implementation, step 12 of 25",
      "- **Continue with:** Add the form",
      "- Use snake_case",
      "## Open tasks (1 of 2 done)\n\n- [ ] Form (in progress)",
      "- `AGENTS.md`",
      "- `old.ts` (deleted)\n- `src/login.ts` (added)",
    ]) {
      assert.ok(text.includes(`${line}\n`), `${line}\n\n${text}`);
    }
    assert.match(text, /Last check:\*\* failed, `npm test` in 2 s at chk_\w+; files have changed since\n/);
    assert.doesNotMatch((await session.call("brief", { ref: "Start" })).text, /sign-in|login|npm test/);
  });

  it("stays under 8,000 characters, keeps the newest decisions, and keeps text as text", async () => {
    const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
    const long = "\n# <b>[x](y) *".repeat(2000);
    const session = open();
    await session.save();
    session.write(Object.fromEntries(many(300, (n) => [`${"`d".repeat(60)}/${n}.ts`, ""])));
    const agent = {
      name: "*".repeat(400),
      prompt: long,
      tasks: many(500, () => ({ title: long })),
      memory: many(100, () => long),
    };
    const workflow = {
      phase: "[".repeat(400),
      step: { index: 1, total: 2, title: long },
      decisions: many(400, (n) => `Number ${n}. ${long}`),
    };
    await session.call("save", {
      label: "<".repeat(400),
      context: { workflow, agent, channels: { goal: `Goal ${long}` } },
    });
    await session.call("requestGate", { text: "<".repeat(4000) });
    await session.call("answerGate", { approved: false, note: "<".repeat(4000) });
    const { text } = await session.call("brief");
    assert.ok(text.length < 8000, `${text.length} characters`);
    assert.match(text, /Number 399\./);
    assert.equal(text.match(/^#/gm).length, 6);
    assert.doesNotMatch(text.replace(/(`+).*?\1(?!`)/g, ""), /(?<!\\)(<b>|\[x\])/);
  });

  it("gives every section room when all are too long", async () => {
    const long = (name: string) => `${name} ${"\n# <b>[x](y) `😀* ".repeat(300)} end of ${name}`;
    const session = open();
    await session.save("Start");
    const agent = new Agent(session);
    for (let n = 1; n <= 12; n++) {
      const turn = await says(agent, long(`prompt${n}`), long(`answer${n}`), {
        [`${"`".repeat(70)}${n}`]: "x",
      });
      if (n % 2 === 0) await undoTurn(session, turn);
    }
    const many = Array.from({ length: 20 }, (_, n) =>
      long(`item${n}`)
        .slice(0, 400)
        .replace(/\n|😀|\p{Cs}/gu, ""),
    );
    await session.call("save", {
      context: {
        workflow: { phase: "[".repeat(400), step: { index: 1, total: 2, title: many[0] }, decisions: many },
        agent: { plan: long("plan"), tasks: many.map((title) => ({ title })), memory: many },
      },
    });
    await session.call("requestGate", { text: "<".repeat(4000) });
    await session.call("answerGate", { approved: false, note: "<".repeat(4000) });
    const { text } = await session.call("brief");
    assert.ok(text.length < 8000, `${text.length} characters`);
    assert.equal(text.match(/^#/gm).length, 9);
    for (const name of ["prompt1", "prompt11", "prompt12", "answer11", "plan"])
      assert.ok(text.includes(`end of ${name}\n`), `${name}\n\n${text}`);
    const outsideBlocks = text.replace(/^(## .*\n\n)( {4}.*\n)+/gm, "$1");
    assert.doesNotMatch(outsideBlocks, /(?<!\\)(<b>|\[x\])(?![^\n]*`\n)/);
    assert.doesNotMatch(text, /\p{Cs}/u);
  });

  it("gives the closing message with its lines and its Markdown, in a code block", async () => {
    const session = open();
    const message = "## Left\r\n\r\n1. `get<T>()`\n   - **docs**\u001b\r```\u2028# End";
    await says(new Agent(session), "Build a store", message);
    const { text } = await session.call("brief");
    const block = ["## Left", "1. `get<T>()`", "   - **docs**", "```", "# End"].map(
      (line) => `    ${line}\n`,
    );
    assert.ok(text.endsWith(`after prompt 1\n\n${block.join("")}`), text);
  });

  it("has the changes of the last 200 checkpoints when there is no prompt", async () => {
    const session = open();
    await session.save();
    for (let n = 0; n <= 200; n++) {
      session.write({ [["older.ts", "oldest-shown.ts"][n] ?? "busy.ts"]: `${n}` });
      await session.save();
    }
    assert.match(
      (await session.call("brief")).text,
      /first\n\n- `busy\.ts` \(added\)\n- `oldest-shown\.ts` \(added\)\n$/,
    );
  });

  it("hands over the work and not the conversation", async () => {
    const session = await working();
    const { text } = await session.call("handoff", { agent: "codex", note: "Mind the cookies" });
    assert.match(text, /Agent:\*\* codex\n.*Handoff from claude to codex: Mind the cookies/s);
    const { type, agent, counts } = await session.call("show", { ref: "latest" });
    assert.deepEqual(
      [type, agent.name, agent.session, agent.tasks.length, counts.deleted],
      ["step", "codex", null, 2, 1],
    );
  });
});
