// Comments through the real hook, in each agent's own payloads.
import assert from "node:assert/strict";
import { claude, codex, copilotCli, copilotInEditor, cursor, gemini } from "../agents/hook-payloads";
import { useRig } from "../agents/hook-rig";
import { useEngine, type Session } from "../support/engine";

describe("comments in a hook's reply", () => {
  const open = useRig();
  const openOther = useEngine();

  async function comment(session: Session, ...texts: string[]) {
    await session.save();
    for (const text of texts) await session.call("addComment", { path: "app.js", line: 1, text });
  }
  const notesIn = (...replies: object[]) => JSON.stringify(replies).match(/Note \w+/g) ?? [];
  const long = (name: string) => `Note ${name} ${"x".repeat(1950)}`;

  for (const speak of [claude, codex, gemini, copilotCli, copilotInEditor])
    it(`reach ${speak.name} once when two configurations fire`, async () => {
      const { scratch, folder, rig } = open();
      const agent = speak(folder);
      await comment(scratch, "Note one");
      const prompt = agent.prompt("Go on");
      const replies = await Promise.all([rig.send(agent, prompt), rig.send(agent, prompt)]);
      assert.deepEqual(notesIn(...replies), ["Note one"]);
    });

  it("reach Cursor after the first tool call that follows the prompt", async () => {
    const { scratch, folder, rig } = open();
    const [agent, other] = [cursor(folder), claude(folder)];
    await comment(scratch, "Note one");
    await rig.say(agent, agent.prompt("Go on"), agent.start("new"));
    await rig.say(other, other.prompt("Something else"));
    await comment(scratch, "Note later");
    assert.deepEqual(notesIn(await rig.send(agent, agent.listening())), ["Note one"]);
    await rig.say(agent, agent.listening());
  });

  it("pass over the tool calls of Gemini's subagent, which look like the session's own", async () => {
    const { scratch, folder, rig } = open();
    const agent = gemini(folder);
    await comment(scratch, ...["a", "b", "c", "d", "e"].map(long));
    assert.equal(notesIn(await rig.send(agent, agent.prompt("Go on"))).length, 4);
    const [start, end] = agent.subagent("helper");
    await rig.say(agent, start, agent.edited("app.js"));
    assert.deepEqual(notesIn(await rig.send(agent, end)), ["Note e"]);
  });

  it("share one reply among a window's folders, and none is cut off", async () => {
    const { scratch, folder, rig } = open();
    const second = openOther({ "app.js": "one\n" });
    second.client = second.connect({ environment: scratch.env });
    const agent = cursor(folder, "cursor-1", [folder, second.folder]);
    await comment(scratch, ...["a", "b", "c"].map(long));
    await comment(second, ...["d", "e", "f"].map(long));
    await rig.say(agent, agent.prompt("Go on"));
    const replies = [await rig.send(agent, agent.listening()), await rig.send(agent, agent.listening())];
    assert.equal(JSON.stringify(replies).match(/Note \w x{1950}/g)?.length, 6);
  });
});
