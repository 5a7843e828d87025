import assert from "node:assert/strict";
import { bisect } from "../../src/service/tasks/bisect";
import { stored } from "../hazards/steps";
import { addRemote, assertWhole, directoryRemote, exported } from "../sharing/machines";
import { useEngine, type Session } from "../support/engine";
import { agentIn } from "../travel/agents";
import { unsavedIn, useWindows, withoutBursts } from "./editors";

describe("other work during a bisect", () => {
  const { openWindow } = useWindows();
  const open = useEngine();

  async function project() {
    const session = await withoutBursts(open());
    for (const text of ["fine 0", "fine 1", "broken 2", "broken 3"]) {
      session.write({ a: text, notes: "notes" });
      await session.save(text);
    }
    return session;
  }

  /** `act` runs once, while the folder shows an old state. */
  async function bisectAround(session: Session, act: () => Promise<unknown>) {
    let acting: Promise<unknown> | undefined;
    const result = await bisect({
      good: "fine 0",
      call: (name, input) => session.call(name, input),
      async test() {
        const exitCode = Number(session.read("a").startsWith("broken"));
        await (acting ??= act());
        return exitCode;
      },
    });
    assert.deepEqual([result.firstBad.label, session.read("a")], ["broken 2", "broken 3"]);
    return result;
  }

  it("from the terminal keeps an editor's unsaved text, and what it saves meanwhile", async () => {
    const session = await project();
    const texts = [{ path: "notes", text: "typed" }];
    const window = await openWindow(session, texts);
    const { warnings } = await bisectAround(session, async () => {
      session.write({ notes: texts.pop().text });
      assert.equal((await window.call("save", { type: "auto" })).paused, true);
    });
    const [before] = await session.call("list", { search: "Before bisecting" });
    assert.deepEqual(await unsavedIn(session, before.id), ["notes"]);
    const [kept] = /chk_\w+/.exec(warnings[0].message);
    assert.deepEqual([await stored(session, kept, "notes"), session.read("notes")], ["typed", "notes"]);
  });

  it("tells an agent of its work that was removed, and otherwise of nothing", async () => {
    const session = await project();
    const agent = agentIn(session, "claude");
    const told = async (prompt: string) => {
      const event = { agent: "claude", session: "claude-1", takesContext: true } as const;
      return (await session.call("agentEvent", { ...event, what: { kind: "prompt", prompt } })).context;
    };
    await agent.turn("Look", {});
    await bisectAround(session, async () => {});
    assert.equal(await told("Go"), null);
    await bisectAround(session, () => agent.edit({ made: "by the agent" }));
    assert.match(await told("Go on"), /`made` \(removed\)/);
  });

  it("lets checkpoints arrive, and refuses what would strand the folder", async () => {
    const [session, other] = [await project(), open({ a: "theirs" })];
    await other.save("imported");
    const file = await exported(other);
    await other.save("pulled");
    for (const each of [session, other]) await addRemote(each, directoryRemote(other));
    await other.call("push");
    await bisectAround(session, async () => {
      await session.call("importBundle", { file });
      await session.call("pull");
      for (const [name, input] of [
        ["relink", { from: null }],
        ["prune", {}],
        ["restore", { ref: "pulled" }],
      ] as const)
        await assert.rejects(session.call(name, input), { code: "FOLDER_BUSY" });
    });
    await session.call("restore", { ref: "pulled" });
    assert.equal(session.read("a"), "theirs");
    await assertWhole(session);
  });
});
