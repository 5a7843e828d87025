// Session states that this version would not have written: the first release's, and a stranger's.
import assert from "node:assert/strict";
import { Activity } from "../../src/model/activity";
import { emptyAgent, type ThreadState } from "../../src/model/session-state";
import { readState, writeState } from "../../src/store/objects/state-objects";
import { MARKER, phaseOf, plan, spec, tasks } from "../engine/spec-kit";
import { useEngine, type Session } from "../support/engine";

async function replaceState(session: Session, change: (state: ThreadState) => ThreadState) {
  const { store } = session.client.openEngine;
  await store.transact(new Activity(), ({ objects, commit }) => {
    const { name, state } = store.history.thread();
    const changed = writeState(objects, change(readState(objects.reader, state)), state);
    commit([{ kind: "state", thread: name, state: changed }]);
  });
}

const titlesIn = ({ agent }) => agent.tasks.map(({ title }) => title);

describe("a session state of format 1", () => {
  const open = useEngine();

  /** The file's tasks are copied into a context, with one that was added by hand. The phase was set by hand too. */
  async function released() {
    const session = open({ ...MARKER, ...spec, ...plan, ...tasks(0) });
    await session.save();
    await replaceState(session, (state) => ({
      ...state,
      phase: "Planning",
      followed: null,
      agents: [{ ...emptyAgent(), tasks: [...state.followed.tasks, { title: "Mine", status: "pending" }] }],
    }));
    return session;
  }
  const ALL = ["T001 Table", "T002 Route", "T003 Form", "Mine"];

  it("shows its phase and its added task, before and after the first save", async () => {
    const session = await released();
    for (const step of [async () => {}, () => session.save()]) {
      await step();
      assert.deepEqual([await phaseOf(session), titlesIn(await session.call("overview"))], ["Planning", ALL]);
    }
  });

  it("keeps its added task when a restore comes first", async () => {
    const session = await released();
    assert.deepEqual(titlesIn((await session.call("restore", { ref: "latest" })).stateAfter), ALL);
    assert.deepEqual(titlesIn((await session.call("undo")).stateAfter), ALL);
  });
});

describe("a forged session state", () => {
  const open = useEngine();

  it("is shown and restored in seconds when its lists are very long", async () => {
    const session = open({ a: "1" });
    await session.save();
    const many = (word: string) => Array.from({ length: 200_000 }, (_, n) => `${word} ${n}`);
    const notes = many("ours").map((text) => ({ text, at: "never" }));
    await replaceState(session, (state) => ({
      ...state,
      notes: { decisions: [], tasks: [], memory: notes, removed: many("odd") },
      agents: [{ ...emptyAgent(), memory: many("its") }],
    }));
    const start = performance.now();
    await session.save();
    const { stateAfter } = await session.call("restore", { ref: "latest" });
    assert.equal(stateAfter.agent.memory.length, 2 * notes.length);
    assert.ok(performance.now() - start < 30_000);
  });

  it("is not damaged by a tick of a task that claims the highest count of them", async () => {
    const session = open({ a: "1" });
    await session.save();
    const task = { text: "Odd", at: "never", status: "pending", ticks: Number.MAX_SAFE_INTEGER } as const;
    await replaceState(session, (state) => ({ ...state, notes: { ...state.notes, tasks: [task] } }));
    await session.call("editSession", { agent: { tasks: [{ title: "Odd", status: "completed" }] } });
    await session.restart();
    assert.deepEqual([titlesIn(await session.call("overview")), session.notices], [["Odd"], []]);
  });
});
