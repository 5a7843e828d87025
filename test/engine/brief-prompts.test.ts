import assert from "node:assert/strict";
import { join } from "node:path";
import { briefAfterCompaction, briefOnStart, fieldOf, sectionOf, says } from "../support/brief";
import { useClock } from "../support/clock";
import { useEngine } from "../support/engine";
import { Agent, undoTurn } from "../turns/rig";

const GOAL = "Build a pluggable store. No new dependencies.";

describe("the prompts in a brief", () => {
  const open = useEngine();
  const clock = useClock();

  async function begun(prompt = GOAL) {
    const session = open({ "a.ts": "a" });
    await session.save("Start");
    const agent = new Agent(session);
    await says(agent, prompt, "The interface is done. The file backend remains. Shall I go on?", {
      "store.ts": "interface",
    });
    return { session, agent, brief: async (ref?: string) => (await session.call("brief", { ref })).text };
  }
  const promptsIn = (text: string) => sectionOf(text, "Prompts");
  const goalIn = (text: string) => fieldOf(text, "Goal");

  for (const [goal, reply] of [
    [GOAL, "yes"],
    ["Fix login", "yes please, go ahead and do all of that"],
    ["プラグイン可能なストアを作って。依存は増やさないで。", "はい"],
  ] as const) {
    it(`keep the goal and what remains after "${reply}"`, async () => {
      const { agent } = await begun(goal);
      await agent.prompt(reply);
      const text = await briefAfterCompaction(agent);
      assert.equal(goalIn(text), goal);
      assert.ok(promptsIn(text).endsWith(`: ${reply}`), text);
      assert.match(sectionOf(text, "The agent's closing message"), /The file backend remains/);
    });
  }

  it("give a short answer with the question before it", async () => {
    const { agent, brief } = await begun();
    await says(agent, "yes", "Done. Should I use JSON or YAML?");
    await says(agent, "the first", "JSON it is.");
    assert.match(promptsIn(await brief()), /Shall I go on\?”\): yes\n.*JSON or YAML\?”\): the first$/);
  });

  it("never take a greeting or a bare reply for the goal", async () => {
    const { agent, brief } = await begun("hi");
    await says(agent, "ok then", "Ready.");
    assert.equal(goalIn(await brief()), undefined);
    await says(agent, GOAL, "Done.");
    assert.equal(goalIn(await brief()), GOAL);
  });

  it("keep both ends of a long prompt, and the end of a long closing message", async () => {
    const filler = "Some more background. ".repeat(2000);
    const { agent, brief } = await begun(`Build a store. ${filler}No new dependencies.`);
    await says(agent, "yes", `Summary. ${filler}Only the tests remain.`);
    const text = await brief();
    assert.match(goalIn(text)!, /^Build a store\..* … .*No new dependencies\.$/);
    assert.match(promptsIn(text), /- 1: Build a store\..{1500,}No new dependencies\.\n/);
    assert.match(sectionOf(text, "The agent's closing message"), /Summary\..*Only the tests remain\.$/);
  });

  it("keep an early constraint among many, in order, and count what is left out", async function () {
    this.timeout(60_000);
    const { agent, brief } = await begun();
    for (let n = 2; n <= 60; n++)
      await says(
        agent,
        n === 5 ? "Never touch the schema." : `Step ${n}. ${"Do more. ".repeat(40)}`,
        "Done.",
      );
    const text = await brief();
    const shown = Array.from(promptsIn(text).matchAll(/^- (\d+)/gm), ([, n]) => Number(n));
    assert.ok(text.length < 8000);
    assert.match(text, /- 5.*: Never touch the schema\.\n/);
    assert.deepEqual([shown[0], shown.at(-1), shown], [1, 60, shown.toSorted((a, b) => a - b)]);
    assert.ok(promptsIn(text).endsWith(`\n${60 - shown.length} more are left out.`), text);
  });

  it("are those of the conversation, and not of an earlier or a parallel one", async () => {
    const { session } = await begun("Last week's work on the docs");
    const [mine, parallel] = [new Agent(session, "mine"), new Agent(session, "parallel")];
    await says(mine, GOAL, "Mine remains.", { "b.ts": "b" });
    await says(parallel, "Something else entirely", "Theirs remains.");
    const text = await briefAfterCompaction(mine);
    assert.equal(goalIn(text), GOAL);
    assert.match(text, /Mine remains/);
    assert.doesNotMatch(text, /Last week|Something else|Theirs|store\.ts/);
  });

  it("go through two handoffs, but not to a later conversation", async () => {
    const { session, agent } = await begun();
    const codex = new Agent(session, "two", "codex");
    await says(codex, "An older matter of its own", "Settled.");
    await says(agent, "yes", "The cache remains.");
    assert.equal(goalIn((await session.call("handoff", { agent: "codex" })).text), GOAL);
    await says(codex, "Keep the API synchronous", "The docs remain.");
    await says(agent, "Meanwhile, something unrelated", "Fine.");
    await says(codex, "continue", "Only the README remains.");
    await session.call("handoff", { agent: "Claude Code" });
    const third = new Agent(session, "three");
    const first = await briefOnStart(third, "startup");
    await says(third, "go on", "Nearly there.");
    assert.match(first, /Only the README remains/);
    for (const text of [first, await briefAfterCompaction(third)]) {
      assert.equal(goalIn(text), GOAL);
      assert.match(promptsIn(text), /No new dependencies.*: yes\n.*Keep the API synchronous/s);
      assert.doesNotMatch(text, /unrelated/);
    }
    const later = new Agent(session, "four");
    await says(later, "Write a changelog", "Written.");
    assert.doesNotMatch(await briefAfterCompaction(later), /pluggable|synchronous/);
  });

  it("go to a conversation that is resumed under a new id, as a guess", async () => {
    const { session } = await begun();
    await says(new Agent(session, "other", "codex"), "Something else entirely", "Fine.");
    const resumed = new Agent(session, "new id");
    const first = await briefOnStart(resumed, "resume");
    await resumed.prompt("continue");
    for (const text of [first, await briefAfterCompaction(resumed)]) {
      assert.equal(goalIn(text), `${GOAL} (from the conversation that this one seems to continue)`);
      assert.match(text, /may be a different one.*file backend remains/s);
      assert.doesNotMatch(text, /Something else/);
    }
  });

  it("stay with a conversation that is resumed under a new id again and again", async () => {
    const { session } = await begun();
    for (const id of ["two", "three"]) {
      const resumed = new Agent(session, id);
      await briefOnStart(resumed, "resume");
      await says(resumed, `Now add cache ${id} to it`, "Added.", { [`${id}.ts`]: id });
      const text = await briefAfterCompaction(resumed);
      assert.equal(goalIn(text), `${GOAL} (from the conversation that this one seems to continue)`);
      assert.match(promptsIn(text), /- 1: Build.*\n- 2: Now add cache two/);
    }
  });

  it("need no checkpoint when a conversation resumes under its own id, or has no earlier one", async () => {
    const { session, agent } = await begun();
    const { head } = await session.call("overview");
    await briefOnStart(agent, "resume");
    await briefOnStart(new Agent(session, "first", "codex"), "resume");
    assert.equal((await session.call("overview")).head, head);
  });

  for (const opening of ["continue please", "/code-review"]) {
    it(`add the next long one to a goal such as "${opening}", which changed no file`, async () => {
      const session = open({ "a.ts": "a" });
      const agent = new Agent(session);
      await says(agent, opening, "What shall I do?");
      await says(agent, GOAL, "Done.", { "store.ts": "s" });
      assert.equal(goalIn(await briefAfterCompaction(agent)), `${opening}; then: ${GOAL}`);
    });
  }

  it("outlast a prune that thins the checkpoints", async () => {
    const { session, agent, brief } = await begun();
    for (const n of [2, 3, 4])
      await says(agent, `Step ${n}`, `Did ${n}.`, { [`${n}.ts`]: "x", "a.ts": `${n}` });
    const before = await brief();
    await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    const count = async () => (await session.call("stats")).checkpoints;
    const all = await count();
    await session.call("prune");
    assert.notDeepEqual(await count(), all);
    assert.equal(await brief(), before);
  });

  it("do not pass a later one off as the first once that is too old to keep", async () => {
    const { session, agent, brief } = await begun();
    await says(agent, "yes", "Done.");
    clock.move(3);
    await says(agent, "go ahead", "Done.", { "b.ts": "b" });
    await says(agent, "Also rename that variable to something clearer", "Done.", { "c.ts": "c" });
    await session.call("setConfig", { key: "retention.maxAge", value: "1d" });
    await session.call("prune");
    const text = await brief();
    assert.doesNotMatch(text, /pluggable/);
    assert.equal(
      goalIn(text),
      "Also rename that variable to something clearer (the first prompt is not kept)",
    );
  });

  it("are the first 80 and the last 80 of a very long conversation", async () => {
    const { agent, brief } = await begun();
    for (let n = 2; n <= 163; n++) {
      await agent.send("UserPromptSubmit", { prompt: `p${n}`, prompt_id: `p${n}` });
    }
    const section = promptsIn(await brief());
    assert.match(
      section,
      /- 80: p80\n- 84: p84\n.*- 163 \(still being answered\): p163\n\n3 more are left out\.$/s,
    );
  });

  it("start again after a pause of four days, for an agent that gives no session id", async () => {
    const session = open();
    const goals: unknown[] = [];
    for (const [days, prompt] of [
      [0, GOAL],
      [3.9, "Add a cache"],
      [4.1, "Write a changelog"],
    ] as const) {
      clock.move(days);
      await session.call("save", { context: { agent: { name: "aider", prompt } } });
      goals.push(goalIn((await session.call("brief")).text));
    }
    assert.deepEqual(goals, [GOAL, GOAL, "Write a changelog"]);
  });

  it("are not there, nor is anything else that was said, with agents.prompts off", async () => {
    const session = open({ ".gitignore": ".env\n" });
    await session.call("setConfig", { key: "agents.prompts", value: "off" });
    const agent = new Agent(session);
    await undoTurn(session, await says(agent, "A secret wish", "A secret answer", { "a.ts": "a" }));
    await agent.prompt("Another secret");
    await (
      await agent.start("ExitPlanMode", { plan: "A secret plan" })
    )();
    await agent.write(".env", "KEY=1");
    const { text } = await session.call("brief");
    assert.match(text, /- Prompt 1 \(changed `a\.ts`\)\n/);
    assert.doesNotMatch(text, /secret|\.env/);
  });

  it("do not go to a fresh conversation that starts with a greeting", async () => {
    const { session } = await begun();
    const fresh = new Agent(session, "fresh");
    await says(fresh, "hi", "Hello.");
    await says(fresh, "Add sign-in", "Added.");
    assert.doesNotMatch(await briefAfterCompaction(fresh), /pluggable/);
  });

  it("come from saves when the agent has no hooks", async () => {
    const session = open({ "a.ts": "a" });
    await session.save();
    for (const [n, prompt] of [GOAL, GOAL, "yes"].entries()) {
      session.write({ [`${n}.ts`]: prompt });
      await session.call("save", { context: { agent: { name: "aider", prompt } } });
    }
    for (const { text } of [await session.call("brief"), await session.call("handoff", { agent: "codex" })]) {
      assert.equal(goalIn(text), GOAL);
      assert.ok(promptsIn(text).endsWith(`\n- 1: ${GOAL}\n- 2: yes`), text);
    }
  });

  it("stop at the checkpoint that is asked for", async () => {
    const { session, agent, brief } = await begun();
    await session.save("Then");
    await says(agent, "Now add a cache to it", "The cache is in.", { "cache.ts": "c" });
    assert.match(await brief("Then"), /pluggable.*file backend remains/s);
    assert.doesNotMatch(await brief("Then"), /cache/);
  });

  it("stay beside a goal that is set, with the plan that was proposed", async () => {
    const { session, agent, brief } = await begun();
    await session.call("save", { context: { channels: { goal: "Storage" } } });
    await agent.prompt("Plan the rest first");
    await (
      await agent.start("ExitPlanMode", { plan: "First files, then memory" })
    )();
    assert.equal(goalIn(await brief()), "Storage");
    assert.match(promptsIn(await brief()), /No new dependencies/);
    const { text } = await session.call("handoff", { agent: "codex" });
    assert.match(sectionOf(text, "The plan"), /First files, then memory/);
  });

  it("are gone once forgotten, and no reply takes the goal's place", async () => {
    const { session, agent, brief } = await begun();
    await session.call("forget", { what: { kind: "session", session: "one" } });
    await says(agent, "go ahead", "Done.");
    assert.doesNotMatch(await brief(), /pluggable|backend|Goal/);
    assert.match(promptsIn(await brief()), /- 2: go ahead/);
  });

  it("are marked when they came from another machine", async () => {
    const { session, agent } = await begun();
    await agent.turn("Plan the rest", async () =>
      (await agent.start("ExitPlanMode", { plan: "Files first" }))(),
    );
    const { id } = await session.save("Sent");
    const file = join(session.root, "work.bundle");
    await session.call("exportBundle", { file, prompts: true });
    const other = open();
    await other.call("importBundle", { file });
    await other.call("restore", { ref: id });
    const { text } = await other.call("brief");
    assert.equal(goalIn(text), `${GOAL} (from another machine)`);
    assert.match(text, /- 1 \(from another machine\): Build.*closing message.*from another machine/s);
    assert.match(text, /proposed \(from another machine\)\n\n {4}Files first/);
  });
});
