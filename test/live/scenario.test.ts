// Each real agent goes through the scenario once. The tests then look at what was recorded, and what its model was sent.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Payload } from "../../src/agents/hooks/payload";
import { translate } from "../../src/agents/hooks/translate";
import type { AgentName } from "../../src/model/agents";
import { Session, summarize } from "../support/engine";
import { DRIVERS } from "./drivers";
import { tapHooks } from "./hook-tap";
import { LiveAgent } from "./live-agent";
import { record, shapeOf } from "./recording";
import { COMMENT, DECISION, PLAN, PROJECT, PROMPTS, replyTo, Scenario, TASKS } from "./scenario";

const BRIEF = "# Session brief";
const NOTE = "Checkpoint has changed files";

for (const driver of DRIVERS)
  describe(`a day with ${driver.name}`, function () {
    this.timeout(400_000);
    const acceptingPrompt = driver.plan?.acceptingPrompt;
    const lacks = (what: (typeof driver.lacks)[number]) => driver.lacks.includes(what);
    let scratch: Session;
    let agent: LiveAgent;
    let scenario: Scenario;
    let payloads: ReturnType<typeof tapHooks>;
    let worked: Awaited<ReturnType<Scenario["work"]>>;

    const stepsOf = (turn: number) =>
      worked.timeline.filter((each) => each.turn?.id === worked.turns[turn].id);
    const sentWith = (prompt: string) => agent.model.requestsFor(prompt)[0].text;
    /** The files that the latest restore note names. */
    const notedIn = (prompt: string) =>
      sentWith(prompt)
        .split(NOTE)
        .slice(1)
        .at(-1)
        ?.match(/(?<=- `)[\w.-]+(?=` \(removed\))/g);

    before(async () => {
      scratch = new Session(PROJECT);
      agent = await LiveAgent.prepare(driver, scratch);
      agent.cli.text(["connect", driver.name, "--yes"]);
      payloads = tapHooks(scratch);
      scenario = new Scenario(agent, scratch);
      worked = await scenario.work();
      await scenario.takeBack();
    });

    after(async () => {
      await agent?.end();
      await scratch.end();
    });

    it("makes one turn of each prompt, in the user's words and in one session", async () => {
      const { work, delegate, interrupted, compacted, plan, resumed, restored, headless } = PROMPTS;
      const turns = await scenario.turns();
      assert.deepEqual(
        turns.map(({ prompt }) => prompt),
        [
          work,
          delegate,
          interrupted,
          compacted,
          plan,
          acceptingPrompt ?? [],
          resumed,
          restored,
          headless,
        ].flat(),
      );
      const { sessions } = await scratch.call("overview");
      assert.deepEqual(
        sessions.map(({ agent, session }) => [agent, session]),
        [[driver.name, turns[0].session]],
      );
    });

    it("credits each file to the turn that made it", () => {
      assert.deepEqual(
        worked.turns.map(({ changes, unsure }) => [
          ...summarize(changes),
          ...unsure.map((path) => `maybe ${path}`),
        ]),
        [
          ["added fixed.txt", "added sign-in.js"],
          ["added notes.txt"],
          [lacks("end of a stopped command") ? "maybe half.txt" : "added half.txt"],
          [],
          ...(acceptingPrompt ? [[]] : []),
          ["added sign-out.js"],
        ],
      );
      assert.equal(worked.turns[0].isInferred, lacks("tool start"));
    });

    it("records a failing and a passing test with their exit codes", () => {
      const checks = stepsOf(0).flatMap(({ check }) =>
        check ? `${check.command} ${check.result} ${check.exitCode}` : [],
      );
      assert.deepEqual([...new Set(checks)], ["npm test failed 3", "npm test passed 0"]);
    });

    it("records the model, the tasks and each closing message", () => {
      const { model, tasks } = stepsOf(0).at(-1).agent;
      assert.equal(model, driver.model);
      assert.deepEqual(
        tasks.map(({ status, title }) => [status, title]),
        lacks("tasks")
          ? []
          : [
              ["completed", TASKS[0]],
              ["in_progress", TASKS[1]],
            ],
      );
      assert.deepEqual(
        [0, 1, 2, 3, worked.turns.length - 1].map((turn) => stepsOf(turn).at(-1).agent.message),
        [
          replyTo(PROMPTS.work),
          replyTo(PROMPTS.delegate),
          undefined,
          replyTo(PROMPTS.compacted),
          replyTo(PROMPTS.plan),
        ],
      );
    });

    it("marks the one subagent in its turn, and the compaction", () => {
      const marks = (steps: typeof worked.timeline) =>
        steps.map(({ label }) => label).filter((label) => /subagent|compaction/.test(label));
      const subagent = ["Start", "End"].map((edge) => `${edge} of subagent ${driver.subagent.name}`);
      assert.deepEqual(marks(worked.timeline), [...subagent, "Before compaction"]);
      assert.deepEqual(marks(stepsOf(1)), subagent);
    });

    it("ends the interrupted turn, if the agent reports that", () => {
      assert.equal(worked.turns[2].endedAt === null, lacks("interruption"));
    });

    it("follows plan mode, and keeps the plan", () => {
      const moves = worked.timeline.filter(({ label }) => label?.endsWith("plan mode"));
      assert.deepEqual(
        moves.map(({ label, workflow }) => [/\w+ plan mode$/.exec(label)?.[0], workflow.phase]),
        [
          ["entered plan mode", "Planning"],
          ["left plan mode", "Implementation"],
        ],
      );
      assert.equal(worked.timeline.at(-1).agent.plan?.trim(), PLAN);
      assert.deepEqual(
        worked.turns.flatMap(({ outside }) => outside ?? []),
        [],
      );
    });

    it("gives the model the brief after compaction and on resume, and not before", () => {
      const briefs = (prompt: string) => sentWith(prompt).split(BRIEF).slice(1);
      assert.equal(briefs(PROMPTS.interrupted).length, 0);
      assert.equal(briefs(PROMPTS.compacted).length, 1);
      // The decision came through the MCP server.
      assert.ok(briefs(PROMPTS.compacted)[0].includes(DECISION));
      assert.match(briefs(PROMPTS.resumed).at(-1), /Undone/);
    });

    it("tells the model which files went back, with the next prompt", () => {
      assert.equal(notedIn(PROMPTS.plan), undefined);
      assert.deepEqual(notedIn(PROMPTS.resumed), ["sign-out.js"]);
      assert.deepEqual(notedIn(PROMPTS.restored), ["half.txt"]);
      assert.deepEqual(notedIn(PROMPTS.headless), ["notes.txt"]);
    });

    it("gives the model a comment and an undone change with the next prompt, and not again", () => {
      const counts = (prompt: string) =>
        [COMMENT, "+sign-in.js"].map((text) => sentWith(prompt).split(text).length - 1);
      assert.deepEqual(counts(PROMPTS.resumed), [1, 1]);
      // Each request repeats the conversation so far, though an agent may leave earlier context out of it.
      assert.ok(counts(PROMPTS.restored).every((count) => count <= 1));
    });

    it("names the main conversation's log at each prompt and turn's end, and never another", () => {
      const events = payloads().flatMap(
        (payload) =>
          translate(driver.name as AgentName, new Payload(payload), scratch.folder, agent.env).events,
      );
      const logs = new Set(
        events
          .filter(({ what, transcript }) => transcript || what.kind === "prompt" || what.kind === "turn-end")
          .map(({ transcript }) => transcript),
      );
      if (lacks("log file")) {
        // Each event then gets a file of its own, which is gone when its hook has returned.
        assert.deepEqual(
          [...logs].filter((path) => path === undefined || existsSync(path)),
          [],
        );
        return assert.ok(agent.cli.text(["transcript", "latest"]).includes(PROMPTS.headless));
      }
      assert.equal(logs.size, 1, [...logs].join("\n"));
      assert.ok(readFileSync([...logs][0], "utf8").includes(PROMPTS.headless));
    });

    if (driver.recordedLog)
      it("sends payloads of the shape that the fast tests replay", () => {
        const path = join(__dirname, "../fixtures/payloads", `${driver.name}.json`);
        const recording = record(payloads(), driver.recordedLog, scratch);
        if (process.env.CHECKPOINT_RECORD_PAYLOADS)
          writeFileSync(path, `${JSON.stringify(recording, null, 1)}\n`);
        assert.deepEqual(shapeOf(recording), shapeOf(JSON.parse(readFileSync(path, "utf8"))));
      });

    it("reads each turn's conversation from the agent's log", async () => {
      const turns = await scenario.turns();
      const read = await Promise.all(turns.map(({ id }) => scratch.call("conversation", { ref: id })));
      assert.deepEqual(
        read.map(({ lack, messages }) => [
          lack,
          ...messages.flatMap((each) => (each.kind === "prompt" ? each.text : [])),
        ]),
        turns.map(({ prompt }) => [null, prompt]),
      );
      const [{ messages }] = read;
      assert.deepEqual(messages.at(-1), { kind: "reply", text: replyTo(PROMPTS.work) });
      const calls = messages.filter((each) => each.kind === "tool");
      assert.ok(
        calls.some(
          ({ subject, input }) => subject.endsWith("sign-in.js") && input.split("sign-in.js").length > 2,
        ),
      );
      assert.deepEqual(
        calls
          .filter(({ subject }) => subject === "npm test")
          .map(({ result }) => result.includes("test -f fixed.txt")),
        [true, true],
      );
      assert.ok(
        calls.some(({ name, input }) => name.includes("record_decision") && input.includes(DECISION)),
      );
    });

    it("rewinds to either side of the compaction", async () => {
      const said = async (before: string, next: string) => {
        const { id } = worked.turns.find(({ prompt }) => prompt === before);
        const { resume } = agent.cli.json(["rewind", id, "--yes"], { env: agent.env });
        const { request } = await agent.ask(next, [{ text: "Again." }], resume.argv.slice(1));
        const has = (prompt: string) =>
          request.text.includes(prompt) || request.text.includes(replyTo(prompt));
        return {
          prompts: Object.values(PROMPTS).filter(has),
          hasCalls: request.text.includes("touch fixed.txt"),
        };
      };
      const { work, delegate, interrupted, compacted, plan } = PROMPTS;
      assert.deepEqual((await said(plan, "Plan it another way")).prompts, [
        work,
        delegate,
        interrupted,
        compacted,
      ]);
      assert.deepEqual(await said(interrupted, "Run the quick job"), {
        prompts: [work, delegate],
        hasCalls: true,
      });
    });

    it("has no hook fail", async () => {
      assert.equal(scenario.rig.log, "");
      assert.deepEqual(await scenario.rig.warnings(), []);
    });

    it("records nothing after disconnecting", async () => {
      const before = await scenario.rig.timeline();
      agent.cli.text(["disconnect", driver.name, "--yes"]);
      const write = driver.write(scratch.path("unseen.txt"), "unseen\n");
      const { request } = await agent.ask(PROMPTS.disconnected, [write, { text: "Done." }]);
      assert.ok(scratch.exists("unseen.txt"));
      assert.doesNotMatch(request.text, /checkpoint_record_decision/);
      assert.deepEqual(
        (await scenario.rig.timeline()).map(({ id }) => id),
        before.map(({ id }) => id),
      );
    });
  });
