// What an agent is told of a review: the user's comments, and the changes that they undid.
import assert from "node:assert/strict";
import { TOOLS } from "../../src/agents/tools/table";
import { useClock } from "../support/clock";
import { useEngine } from "../support/engine";
import { Agent, numbered, saveInEditor } from "../turns/rig";

/** One whole turn with no work. It gives what came with the prompt. */
async function ask(agent: Agent) {
  agent.promptId += "+";
  const told = await agent.followUp("Go on");
  await agent.stop();
  return told ?? "";
}

let reads = 0;
const readFile = (agent: Agent, fields = {}) =>
  agent.send("PostToolUse", { tool_name: "Read", tool_use_id: `read-${reads++}`, ...fields });

describe("feedback for an agent", () => {
  const open = useEngine();
  const clock = useClock();

  async function reviewed(files = {}) {
    const session = open({ "a.txt": numbered(40), ...files });
    const agent = new Agent(session);
    await agent.turn("Change it", async () => {
      await agent.edit("a.txt", "line 5\n", "five\n");
      await agent.edit("a.txt", "line 30\n", "thirty\n");
    });
    const comment = (text: string, line = 5, path = "a.txt") =>
      session.call("addComment", { path, line, text });
    const undo = async (text: string) => {
      const hunks = (await session.call("review")).files.flatMap(({ hunks }) => hunks);
      await session.call("undoChanges", { hunks: [hunks.find(({ patch }) => patch.includes(text))!.id] });
    };
    return { session, agent, comment, undo };
  }

  describe("comments", () => {
    it("come with the next prompt, once, with the line where it is now", async () => {
      const { session, agent, comment } = await reviewed();
      await comment("Use a digit.\n```\n# Not a heading");
      session.write({ "a.txt": `mine\n${session.read("a.txt")}` });
      assert.equal(
        await ask(agent),
        "The user has reviewed the work in this folder, and left these comments for you:\n\n" +
          "On `a.txt`, line 6, which reads `five`:\n````\nUse a digit.\n```\n# Not a heading\n````\n",
      );
      assert.equal(await ask(agent), "");
      assert.deepEqual(await session.call("comments"), []);
    });

    it("follow their file when it is renamed, with or without an edit", async () => {
      const { session, agent, comment } = await reviewed();
      await agent.prompt("Work");
      await comment("Use a digit");
      await agent.run("mv a.txt b.txt");
      await agent.run("(echo new; cat b.txt) > c.txt; rm b.txt");
      await agent.stop();
      const [{ path, line, isOutdated }] = await session.call("comments");
      assert.deepEqual([path, line, isOutdated], ["c.txt", 6, false]);
      await agent.run("mv c.txt d.txt");
      assert.match(await ask(agent), /On `d.txt`, line 6, which reads `five`/);
      assert.deepEqual(await session.call("comments"), []);
    });

    it("wait through tool calls, wake-ups and a resume, and come with a message during the turn", async () => {
      const { agent, comment } = await reviewed();
      await agent.prompt("Work");
      await comment("Wait for me");
      assert.equal(await readFile(agent), undefined);
      await agent.stop();
      assert.doesNotMatch((await agent.send("SessionStart", { source: "resume" }))!, /Wait for me/);
      assert.equal(await agent.wake(), undefined);
      assert.equal(await agent.send("UserPromptSubmit", { prompt: "Help", agent_id: "helper" }), undefined);
      assert.match((await agent.followUp("One more thing"))!, /Wait for me/);
    });

    it("go to the session that wrote the line, and to any for another line", async () => {
      const { session, agent, comment } = await reviewed();
      const [sibling, codex] = [new Agent(session, "two"), new Agent(session, "three", "codex")];
      await ask(sibling);
      assert.equal((await comment("For the author")).agent, "claude");
      assert.equal((await comment("For anyone", 15)).agent, null);
      assert.deepEqual((await ask(codex)).match(/For .*/g), ["For anyone"]);
      assert.equal(await ask(sibling), "");
      assert.deepEqual((await ask(agent)).match(/For .*/g), ["For the author"]);
    });

    it("go to the session that deleted the lines beside theirs", async () => {
      const { agent, comment } = await reviewed();
      await agent.turn("Cut", () => agent.edit("a.txt", "line 20\n", ""));
      assert.equal((await comment("Why did it go?", 20)).agent, "claude");
    });

    it("go to another agent once that session has ended, been silent for a day, or handed over", async () => {
      for (const way of ["end", "silence", "handoff"]) {
        const { session, agent, comment } = await reviewed();
        await comment("Pass it on");
        if (way === "end") await agent.send("SessionEnd");
        else if (way === "silence") clock.move(1.1);
        else await session.call("handoff", { agent: "codex" });
        assert.match(await ask(new Agent(session, "two", "codex")), /Pass it on/, way);
      }
    });

    it("go to that agent's new conversation, unless the old one is at work", async () => {
      const { session, agent, comment } = await reviewed();
      await agent.prompt("Work");
      await comment("Take over");
      assert.equal(await ask(new Agent(session, "beside")), "");
      await agent.stop();
      assert.match(await ask(new Agent(session, "new")), /Take over/);
    });

    it("come at the next chance when they do not fit beside a brief", async () => {
      const { session, agent, comment } = await reviewed();
      for (let count = 0; count < 9; count++) await comment(`Note ${count} ${"é".repeat(1900)}`);
      await agent.send("PreCompact");
      const told = [(await agent.followUp("Go on"))!];
      assert.match(told[0], /Session brief[^]*Note 0[^]*more comments, which will follow/);
      assert.equal(await readFile(agent, { agent_id: "helper" }), undefined);
      told.push((await readFile(agent))!);
      await agent.stop();
      assert.equal(await agent.wake(), undefined);
      assert.equal(await readFile(agent), undefined);
      while ((await session.call("comments")).length > 0 && told.length < 9) told.push(await ask(agent));
      assert.equal(
        told
          .join()
          .match(/(?<=Note )\d/g)!
          .join(""),
        "012345678",
      );
      assert.ok(told.every((text) => Buffer.byteLength(text) < 10_000));
    });

    it("are in the brief tool's answer if no open session waits for them", async () => {
      const { session, comment } = await reviewed();
      await comment("For the author");
      await comment("For\nanyone", 15);
      const text = await TOOLS.find(({ name }) => name === "checkpoint_brief")!.run(session.client, {}, {});
      assert.deepEqual(text.match(/.*For .*/g), ["a.txt:15: For anyone"]);
    });
  });

  describe("undone changes", () => {
    it("come as patches with the next prompt, once, and their files are not named again", async () => {
      const { agent, undo } = await reviewed();
      await undo("+five");
      const told = await ask(agent);
      assert.match(told, /undone them on purpose[^]*- A change to `a.txt`\n```diff\n@@ -2,7 \+2,7 @@/);
      assert.deepEqual(told.match(/^[-+]\w.*/gm), ["-line 5", "+five"]);
      assert.doesNotMatch(told, /Checkpoint has changed files/);
      assert.equal(await ask(agent), "");
    });

    it("leave other writes to the usual note, also on a resume", async () => {
      const { session, agent, undo } = await reviewed();
      const ref = await agent.turn("Add", () => agent.write("b.txt", "b\n"));
      await session.call("revert", { what: { kind: "turn", ref } });
      await undo("+five");
      assert.doesNotMatch((await agent.send("SessionStart", { source: "resume" }))!, /has changed files/);
      assert.deepEqual((await ask(agent)).match(/^- .*/gm), ["- A change to `a.txt`", "- `b.txt` (removed)"]);
    });

    it("are not told if they were put back, unless that was redone", async () => {
      const { session, agent, undo } = await reviewed();
      await undo("+five");
      await undo("+thirty");
      await session.call("undo");
      assert.deepEqual((await ask(agent)).match(/^\+.*/gm), ["+five"]);
      await session.call("redo");
      assert.deepEqual((await ask(agent)).match(/^\+.*/gm), ["+thirty"]);
    });

    it("are not told once an editor has brought them back", async () => {
      const { session, agent, undo } = await reviewed();
      const made = session.read("a.txt");
      await undo("+five");
      await saveInEditor(session, "a.txt", made);
      assert.equal(await ask(agent), "");

      await undo("+five");
      await undo("+thirty");
      await saveInEditor(session, "a.txt", `mine\n${made.replace("five", "line 5")}`);
      assert.deepEqual((await ask(agent)).match(/^[-+]\w.*/gm), ["-line 5", "+five"]);

      await agent.turn("Add", () => agent.write("b.txt", "b\n"));
      await undo("+b");
      session.write({ "b.txt": "b\n" });
      assert.equal(await ask(agent), "");
    });

    it("are told to each session, and to a new one only if the latest has not been", async () => {
      const { session, agent, undo } = await reviewed();
      await undo("+five");
      assert.match(await ask(new Agent(session, "two", "codex")), /\+five/);
      assert.equal(await ask(new Agent(session, "three")), "");
      assert.match(await ask(agent), /\+five/);
    });

    it("wait for the prompt, though a working agent hears at once which files changed", async () => {
      const { agent, undo } = await reviewed();
      await agent.prompt("Work");
      await undo("+five");
      assert.match((await readFile(agent))!, /^Checkpoint has changed files[^+]*$/);
      await agent.stop();
      assert.match(await ask(agent), /\+five/);
    });

    it("name new, deleted, renamed and binary files, and modes", async () => {
      const { session, agent } = await reviewed({
        "old.txt": "same\n",
        "gone.txt": "gone\n",
        "run.sh": "true\n",
      });
      await session.call("keepChanges");
      await agent.turn("Tidy", () =>
        agent.run("mv old.txt new.txt; rm gone.txt; chmod +x run.sh; echo hi >b.txt; printf '\\0x' >c.bin"),
      );
      await session.call("undoChanges");
      assert.deepEqual((await ask(agent)).match(/^[-+].*/gm), [
        "- The new file `b.txt`, which is gone again",
        "+hi",
        "- The new file `c.bin`, which is gone again",
        "- The deletion of `gone.txt`, which is back",
        "- The renaming of `old.txt` to `new.txt`",
        "- The change to the mode of `run.sh`",
      ]);
    });

    it("are shortened to fit, and counted where they cannot be named", async () => {
      const { session, agent, comment } = await reviewed();
      await agent.turn("Generate", () => agent.run("for n in $(seq 200); do seq $n 900 >gen$n.txt; done"));
      await comment("Too many");
      await session.call("undoChanges");
      const told = await ask(agent);
      assert.match(told, /Too many[^]*\+five[^]*\(and \d+ more lines\)[^]*- and \d+ more\n$/);
      assert.ok(told.length <= 9500);
    });
  });

  it("quotes no secret from an edited copy of a private file", async () => {
    const { agent, comment, undo } = await reviewed({ ".gitignore": ".env\n", ".env": "KEY=first-secret\n" });
    await agent.turn("Copy", () => agent.run("cp .env copy; echo EXTRA=1 >> copy"));
    await comment("Not this", 1, "copy");
    await undo("EXTRA=1");
    const told = await ask(agent);
    assert.match(told, /On `copy`[^]*Not this[^]*The new file `copy`/);
    assert.doesNotMatch(told, /-secret/);
  });

  it("names a private file, and quotes none of it", async () => {
    const { session, agent, comment, undo } = await reviewed({ "credentials.json": "first-secret\n" });
    await agent.turn("Rotate", () => agent.write("credentials.json", "second-secret\n"));
    await comment("Put it back", 1, "credentials.json");
    await undo("second-secret");
    const told = await ask(agent);
    assert.match(told, /On `credentials.json`[^]*Put it back[^]*A change to `credentials.json`/);
    assert.doesNotMatch(told, /-secret/);
    assert.deepEqual(session.notices, []);
  });
});
