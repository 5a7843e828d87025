import assert from "node:assert/strict";
import { briefAfterCompaction, sectionOf, says } from "../support/brief";
import { useEngine, type Session } from "../support/engine";
import { Agent, numbered, undoTurn } from "../turns/rig";

describe("the brief after a write", () => {
  const open = useEngine();

  async function check(session: Session, exitCode: number) {
    const { run } = await session.call("commandStarted", { command: "npm test", directory: session.folder });
    await session.call("commandEnded", {
      run: { ...run!, startedAt: Date.now() + 50 },
      exitCode,
      endedAt: Date.now() + 60,
    });
  }

  /** The first turn fails its tests. The second, which is to be taken back, passes them. */
  async function twoTurns() {
    const session = open({ "a.ts": "a", ".gitignore": ".env\n" });
    await session.save("Start");
    const agent = new Agent(session);
    const first = await says(agent, "Build a pluggable store", "A backend remains.", { "store.ts": "one" });
    await check(session, 1);
    await session.save("Good");
    const second = await agent.prompt("Try Redis. Keep the API synchronous.");
    await agent.write("redis.ts", "redis");
    await agent.write("a.ts", "a with redis");
    await agent.write(".env", "REDIS=1");
    await check(session, 0);
    await agent.stop({ last_assistant_message: "Redis works. Pooling remains." });
    return { session, agent, first, second };
  }

  function partsOf(text: string) {
    return {
      check: /Last check:\*\* (.*)/.exec(text)![1]!.replace(/, `.* at chk_\w+/, ""),
      files: Array.from(sectionOf(text, "Files changed").matchAll(/^- (.*)/gm), ([, line]) => line),
      remains: sectionOf(text, "The agent's closing message").split("\n").at(-1)!.trim(),
      undone: sectionOf(text, "Undone").split("\n").slice(2),
    };
  }
  const read = async (session: Session, ref?: string) => partsOf((await session.call("brief", { ref })).text);

  const REDIS = "- Prompt 2 (changed `a.ts`, `redis.ts`): Try Redis. Keep the API synchronous.";
  const WITHOUT = {
    check: "failed",
    files: ["`store.ts` (added)"],
    remains: "A backend remains.",
    undone: [REDIS],
  };
  const WITH = {
    check: "passed",
    files: ["`a.ts` (modified)", "`redis.ts` (added)", "`store.ts` (added)"],
    remains: "Redis works. Pooling remains.",
    undone: [],
  };

  const writes: Record<string, (session: Session, turn: string) => Promise<unknown>> = {
    "a restore": (session) => session.call("restore", { ref: "Good" }),
    "a restore of the files only": (session) => session.call("restore", { ref: "Good", only: "files" }),
    "a restore of its paths": (session) =>
      session.call("restore", { ref: "Good", paths: ["a.ts", "redis.ts", ".env"] }),
    "an undo of the turn": undoTurn,
  };
  for (const [name, write] of Object.entries(writes)) {
    it(`describes what stands after ${name}, its undo and its redo`, async () => {
      const { session, agent, second } = await twoTurns();
      await session.save("Tried");
      await write(session, second);
      assert.deepEqual(partsOf(await briefAfterCompaction(agent)), WITHOUT);
      assert.deepEqual(await read(session, "Tried"), WITH);
      await session.call("undo");
      assert.deepEqual(await read(session), WITH);
      await session.call("redo");
      assert.deepEqual(await read(session), WITHOUT);
      session.write({ "later.ts": "later" });
      await session.save();
      assert.equal((await read(session)).check, "failed; files have changed since");
    });
  }

  it("shows no check that ran on an earlier turn's work once that is undone", async () => {
    const { session, first } = await twoTurns();
    await undoTurn(session, first);
    const { text } = await session.call("brief");
    assert.deepEqual(partsOf(text), {
      ...WITH,
      check: "none on the work that stands",
      files: WITH.files.slice(0, 2),
      undone: ["- Prompt 1 (changed `store.ts`), which is given above"],
    });
    assert.match(text, /Goal:\*\* Build a pluggable store \(the work of that turn was undone\)/);
  });

  it("keeps the work that came between a restore and its undo", async () => {
    const { session, agent } = await twoTurns();
    await session.call("restore", { ref: "Good" });
    await says(agent, "Write the docs for it", "An example remains.", { "docs.md": "docs" });
    await session.call("undo");
    const { remains, undone, check } = await read(session);
    assert.deepEqual(
      [remains, undone, check],
      ["An example remains.", [], "passed; files have changed since"],
    );
  });

  it("finds an undone turn under later work in the same file", async () => {
    const session = open({ "a.ts": numbered(30) });
    const agent = new Agent(session);
    const turns: string[] = [];
    for (const n of [2, 15, 28])
      turns.push(await agent.turn(`Change line ${n}`, () => agent.edit("a.ts", `line ${n}\n`, "changed\n")));
    await undoTurn(session, turns[1]!);
    assert.deepEqual((await read(session)).undone, ["- Prompt 2 (changed `a.ts`): Change line 15"]);
  });

  it("finds undone turns in a file that is too large to merge for each of them", async () => {
    const session = open({ "a.ts": numbered(30_000) });
    await session.save("Start");
    const agent = new Agent(session);
    const turns: string[] = [];
    for (let n = 1; n <= 9; n++)
      turns.push(await agent.turn(`Change ${n}`, () => agent.edit("a.ts", `line ${n}00\n`, "changed\n")));
    const undone = async () =>
      (await read(session)).undone.map((line) => /Prompt (\d)/.exec(line)![1]).join("");
    await undoTurn(session, turns[1]!);
    assert.equal(await undone(), "2");
    await session.call("revert", { what: { kind: "session", session: "one" } });
    assert.equal(await undone(), "987654321");
  });

  it("finds an undone turn behind more checkpoints than it walks", async () => {
    const { session, agent, second } = await twoTurns();
    await undoTurn(session, second);
    for (let n = 0; n < 2000; n++)
      await agent.send("UserPromptSubmit", { prompt: "more", prompt_id: `more-${n}` });
    assert.deepEqual((await read(session)).undone, [REDIS]);
  });

  it("says when a turn was undone in part", async () => {
    const { session } = await twoTurns();
    await session.call("restore", { ref: "Good", paths: ["redis.ts"] });
    const { text } = await session.call("brief");
    assert.match(sectionOf(text, "Prompts"), /- 2 \(partly undone\): Try Redis/);
    assert.deepEqual(partsOf(text), {
      check: "failed; files have changed since",
      files: ["`a.ts` (modified)", "`store.ts` (added)"],
      remains: WITHOUT.remains,
      undone: [],
    });
  });

  it("keeps what was said in a turn that changed no file, but not the agent's answer", async () => {
    const { session, agent } = await twoTurns();
    await says(agent, "From now on, use tabs in every file", "Noted. Pooling still remains.");
    await session.call("restore", { ref: "Good" });
    const { text } = await session.call("brief");
    assert.match(sectionOf(text, "Prompts"), /- 3: From now on, use tabs/);
    assert.deepEqual(partsOf(text), WITHOUT);
  });

  it("keeps the prompts after a restore to before the conversation", async () => {
    const { session } = await twoTurns();
    await session.call("restore", { ref: "Start" });
    const { files, undone, remains } = await read(session);
    assert.deepEqual([files, remains, undone.length, undone[0]], [[], "", 2, REDIS]);
  });

  it("lists what a restore took back of another conversation", async () => {
    const { session } = await twoTurns();
    await session.save("Tried");
    await says(new Agent(session, "two"), "Try Mongo as well", "Done.", { "mongo.ts": "m" });
    await session.call("restore", { ref: "Tried" });
    assert.deepEqual((await read(session)).undone, [
      "- A prompt of another conversation (changed `mongo.ts`): Try Mongo as well",
    ]);
  });

  it("gives the reason of a rejection only for the work that was rejected", async () => {
    const { session, agent, second } = await twoTurns();
    await undoTurn(session, second);
    await says(agent, "Try Mongo then", "Done.", { "mongo.ts": "m" });
    await session.call("requestGate", { text: "Review the backend" });
    await session.call("answerGate", { approved: false, note: "No servers, please" });
    await session.call("restore", { ref: "Good" });
    assert.deepEqual((await read(session)).undone, [
      "- Prompt 3 (changed `mongo.ts`): Try Mongo then",
      "  - The user's reason for rejecting it: No servers, please",
      REDIS,
    ]);
  });

  it("lists restored work that had no turn, with its reason", async () => {
    const session = open({ "a.ts": "a" });
    const { shortId } = await session.save("Start");
    session.write({ "redis.ts": "r" });
    await check(session, 0);
    await session.call("requestGate", { text: "Review" });
    await session.call("answerGate", { approved: false, note: "No servers" });
    await session.call("restore", { ref: "Start" });
    session.write({ "mongo.ts": "m" });
    await session.call("restore", { ref: "Start" });
    assert.deepEqual(await read(session), {
      check: "none on the work that stands",
      files: [],
      remains: "",
      undone: [
        `- Work that a restore to ${shortId} took back (changed \`mongo.ts\`)`,
        `- Work that a restore to ${shortId} took back (changed \`redis.ts\`)`,
        "  - The user's reason for rejecting it: No servers",
      ],
    });
  });

  it("shows no check of a checkpoint that was reverted", async () => {
    const session = open({ "a.ts": "a" });
    await session.save("Start");
    session.write({ "redis.ts": "r" });
    await session.save("Redis");
    await check(session, 0);
    await session.call("revert", { what: { kind: "checkpoint", ref: "Redis" } });
    const { check: last, files } = await read(session);
    assert.deepEqual([last, files], ["none on the work that stands", []]);
  });

  for (const prompt of [undefined, "Try Redis"]) {
    it(`lists a reverted save ${prompt ? "with" : "without"} a prompt, under later work in the same file`, async () => {
      const session = open({ "a.ts": numbered(30) });
      await session.save("Start");
      const change = (line: string) => session.write({ "a.ts": session.read("a.ts").replace(line, "new\n") });
      change("line 2\n");
      await session.call("save", {
        label: "Kept",
        context: prompt ? { agent: { prompt: "Build a store" } } : {},
      });
      change("line 15\n");
      const { checkpoint } = await session.call("save", {
        label: "Redis",
        context: prompt ? { agent: { prompt } } : {},
      });
      change("line 28\n");
      await session.save();
      await session.call("revert", { what: { kind: "checkpoint", ref: "Redis" } });
      assert.deepEqual((await read(session)).undone, [
        prompt
          ? "- Prompt 2 (changed `a.ts`): Try Redis"
          : `- The changes of ${checkpoint.shortId}, “Redis” (changed \`a.ts\`)`,
      ]);
      await session.call("undo");
      assert.deepEqual((await read(session)).undone, []);
      await session.call("restore", { ref: "Kept", paths: ["a.ts"] });
      assert.doesNotMatch((await read(session)).undone.join(), /Kept|Prompt 1/);
    });
  }

  it("lists an undone turn of another conversation", async () => {
    const { session, agent } = await twoTurns();
    await undoTurn(session, await says(new Agent(session, "two"), "Try Mongo", "Done.", { "mongo.ts": "m" }));
    assert.deepEqual(partsOf(await briefAfterCompaction(agent)).undone, [
      "- A prompt of another conversation (changed `mongo.ts`): Try Mongo",
    ]);
  });

  it("leaves out the plan of an undone turn, and keeps one that only a later turn followed", async () => {
    const { session, agent } = await twoTurns();
    const planned = await agent.turn("Plan a cache", async () => {
      await (
        await agent.start("ExitPlanMode", { plan: "Use an LRU" })
      )();
      await agent.write("lru.ts", "lru");
    });
    const plan = async () => sectionOf((await session.call("brief")).text, "The plan");
    await undoTurn(session, await says(agent, "Go on", "Done.", { "more.ts": "m" }));
    assert.match(await plan(), /Use an LRU/);
    await undoTurn(session, planned);
    assert.equal(await plan(), "");
    await says(agent, "Write the docs", "Done.", { "docs.md": "d" });
    assert.equal(await plan(), "");
  });

  it("warns of a closing message from before earlier work was undone", async () => {
    const { session, agent, second } = await twoTurns();
    const closing = async () => sectionOf((await session.call("brief")).text, "The agent's closing");
    await undoTurn(session, second);
    assert.doesNotMatch(await closing(), /out of date/);
    await session.call("undo");
    await says(agent, "Is it finished?", "Yes, Redis is in.");
    assert.doesNotMatch(await closing(), /out of date/);
    await undoTurn(session, second);
    assert.match(await closing(), /out of date.*Yes, Redis is in/s);
  });

  it("follows a fork, a merge and the undo of that", async () => {
    const { session } = await twoTurns();
    await session.call("fork", { name: "other", from: "Good" });
    const forked = { ...WITHOUT, undone: [REDIS.replace("`)", "`; that work is on the thread `main`)")] };
    assert.deepEqual(await read(session), forked);
    await session.call("merge", { name: "main" });
    assert.deepEqual(await read(session), WITH);
    await session.call("undo");
    assert.deepEqual(await read(session), forked);
  });

  it("nets out changes that are not saved yet", async () => {
    const { session } = await twoTurns();
    session.remove("redis.ts");
    session.write({ "a.ts": "a", "store.ts": "two" });
    assert.deepEqual((await read(session)).files, ["`store.ts` (added)"]);
  });
});
