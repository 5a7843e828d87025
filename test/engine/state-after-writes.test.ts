import assert from "node:assert/strict";
import { WAYS } from "../sharing/machines";
import { useEngine, type Session } from "../support/engine";
import { Agent, undoTurn } from "../turns/rig";
import { MARKER, phaseOf, plan, spec, tasks, TASKS } from "./spec-kit";

const positionOf = ({ workflow, agent }) => [
  workflow.phase,
  workflow.step?.title,
  agent.tasks.filter(({ status }) => status === "completed").length,
];
const tasksOf = async (session: Session) =>
  (await session.call("overview")).agent.tasks.map(({ title, status }) => `${status} ${title}`);
const decisionsOf = async (session: Session) =>
  (await session.call("overview")).workflow.decisions.map(({ text }) => text);

/** As the Session view does it. */
async function editTasks(session: Session, edit) {
  await session.call("editSession", { agent: { tasks: edit((await session.call("overview")).agent.tasks) } });
}
const addTask = (session: Session, title: string) => editTasks(session, (all) => [...all, { title }]);

async function todo(agent: Agent, content: string, status: string) {
  await (
    await agent.start("TodoWrite", { todos: [{ content, status }] })
  )();
}

describe("what is read from files, after a write", () => {
  const open = useEngine();
  const BEFORE = ["Architecture", "T001 Table", 0];
  const AFTER = ["Implementation", "T002 Route", 1];

  async function planned() {
    const session = open({ ...MARKER, ...spec, ...plan, ...tasks(0) });
    await session.save("Planned");
    const agent = new Agent(session);
    const tick = () => agent.turn("Build it", () => agent.write(TASKS, tasks(1)[TASKS]));
    return { session, agent, tick };
  }

  async function assertWrite(session: Session, write, expected) {
    assert.deepEqual(positionOf((await write({ stage: "preview" })).stateAfter), expected);
    const { stateAfter, checkpoint } = await write({});
    for (const state of [stateAfter, checkpoint, await session.call("status")])
      assert.deepEqual(positionOf(state), expected);
  }

  it("follows the undoing of a turn, and the undoing of that", async () => {
    const { session, tick } = await planned();
    const turn = await tick();
    await assertWrite(session, (options) => undoTurn(session, turn, options), BEFORE);
    await assertWrite(session, (options) => session.call("undo", options), AFTER);
  });

  it("follows a restore of the file, and not one of the context alone", async () => {
    const { session, tick } = await planned();
    await tick();
    const restore = (part) => (options) => session.call("restore", { ref: "Planned", ...part, ...options });
    await assertWrite(session, restore({ only: "context" }), AFTER);
    await assertWrite(session, restore({ paths: [TASKS] }), BEFORE);
  });

  it("follows a merge, whatever becomes of the rest of the state, and is no clash", async () => {
    for (const state of ["error", "preserve", "overwrite"]) {
      const { session, tick } = await planned();
      await session.call("fork", { name: "other" });
      await tick();
      await session.call("switchThread", { name: "main" });
      session.write({ [TASKS]: tasks(0)[TASKS].replace("[ ] T003", "[X] T003") });
      await session.save();
      const merge = (options) => session.call("merge", { name: "other", state, ...options });
      await assertWrite(session, merge, ["Implementation", "T002 Route", 2]);
    }
  });

  it("follows files that moved on between a write and its undo", async () => {
    const { session, tick } = await planned();
    await session.call("setPhase", { phase: "Testing" });
    await session.call("restore", { ref: "Planned" });
    await session.call("restore", { ref: "Architecture → Testing", only: "context" });
    await tick();
    assert.deepEqual(positionOf((await session.call("undo")).stateAfter), AFTER);
  });

  it("goes with the files", async () => {
    const session = open(MARKER);
    await session.save("Empty");
    session.write({ ...spec, ...plan, ...tasks(1) });
    await session.save();
    const restore = (options) => session.call("restore", { ref: "Empty", only: "files", ...options });
    await assertWrite(session, restore, [null, undefined, 0]);
  });

  it("is not hidden by the agent's own list, and needs no watcher", async () => {
    const { session, agent } = await planned();
    await agent.turn("Build it", () => todo(agent, "Make the table", "completed"));
    assert.deepEqual(positionOf(await session.call("status")), BEFORE);
    session.write(tasks(1));
    assert.deepEqual(positionOf(await session.call("status")), AFTER);
  });

  it("does not go past a gate", async () => {
    const session = open({
      ...MARKER,
      ".checkpoint.json": '{ "gates": ["Architecture"] }',
      ...spec,
      ...plan,
    });
    await session.save("Planned");
    session.remove("specs/001-login/plan.md");
    await session.save("Specified");
    await session.call("restore", { ref: "Planned", only: "files" });
    await session.call("followPlan");
    assert.deepEqual(
      [await phaseOf(session), (await session.call("gate")).gate.status],
      ["Planning", "pending"],
    );
  });
});

describe("what a person said, after a write", () => {
  const open = useEngine();

  it("stays through a restore, a fork and an agent's lists, while an agent's own is rewound", async () => {
    const session = open({ a: "1" });
    await session.save("Start");
    await session.call("decide", { text: "Mine" });
    await session.call("decide", { text: "The agent's", byAgent: true });
    await addTask(session, "By hand");
    await session.call("editSession", { agent: { memory: ["notes.md"] } });
    const agent = { name: "bot", tasks: [{ title: "Its own" }], memory: [] };
    await session.call("save", { context: { workflow: { decisions: ["Given"] }, agent } });
    assert.deepEqual(await decisionsOf(session), ["Mine", "Given"]);
    assert.deepEqual(await tasksOf(session), ["pending Its own", "pending By hand"]);
    for (const [name, input] of [
      ["restore", { ref: "Start" }],
      ["fork", { name: "again", from: "Start" }],
    ] as const) {
      const { workflow, agent } = (await session.call(name, input)).stateAfter;
      assert.deepEqual(
        [workflow.decisions.map(({ text }) => text), agent.tasks, agent.memory],
        [["Mine"], [{ title: "By hand", status: "pending" }], ["notes.md"]],
      );
    }
  });

  it("includes a tick and a removal, which no older checkpoint takes back", async () => {
    const session = open({ a: "1" });
    await addTask(session, "Ticked");
    await addTask(session, "Removed");
    await session.call("decide", { text: "Withdrawn" });
    await session.save("Start");
    await editTasks(session, ([first]) => [{ ...first, status: "completed" }]);
    await session.call("editSession", { decisions: [] });
    await session.call("restore", { ref: "Start" });
    assert.deepEqual([await tasksOf(session), await decisionsOf(session)], [["completed Ticked"], []]);
  });

  it("is merged from both threads, and an undo takes the other's back only while that thread has it", async () => {
    const session = open({ a: "1" });
    await session.save();
    await session.call("fork", { name: "other" });
    await addTask(session, "Theirs");
    await session.call("switchThread", { name: "main" });
    await addTask(session, "Ours");
    await session.call("merge", { name: "other" });
    assert.deepEqual(await tasksOf(session), ["pending Ours", "pending Theirs"]);
    await session.call("undo");
    assert.deepEqual(await tasksOf(session), ["pending Ours"]);
    await session.call("merge", { name: "other" });
    await session.call("deleteThread", { name: "other" });
    await session.call("undo");
    assert.deepEqual(await tasksOf(session), ["pending Ours", "pending Theirs"]);
  });

  it("is joined by what was said on another machine when its checkpoint is restored", async () => {
    for (const send of Object.values(WAYS)) {
      const [there, here] = [open({ a: "1" }), open({ a: "2" })];
      await there.call("decide", { text: "Theirs" });
      await addTask(there, "Their task");
      const { id } = await there.save();
      await here.call("decide", { text: "Ours" });
      await send(there, here);
      assert.deepEqual(await decisionsOf(here), ["Ours"]);
      await here.call("restore", { ref: id });
      assert.deepEqual(
        [await decisionsOf(here), await tasksOf(here)],
        [["Theirs", "Ours"], ["pending Their task"]],
      );
      await here.call("undo");
      assert.deepEqual([await decisionsOf(here), await tasksOf(here)], [["Ours"], []]);
    }
  });

  it("merges the tasks of saved contexts too, with or without an agent's name", async () => {
    for (const name of [undefined, "bot"]) {
      const session = open({ a: "1" });
      const give = (...tasks) => session.call("save", { context: { agent: { name, tasks } } });
      await give({ title: "Both" });
      await session.call("fork", { name: "other" });
      await give({ title: "Both", status: "done" }, { title: "Theirs" });
      await session.call("switchThread", { name: "main" });
      await give({ title: "Both" }, { title: "Ours" });
      await session.call("merge", { name: "other" });
      assert.deepEqual(await tasksOf(session), ["completed Both", "pending Ours", "pending Theirs"]);
    }
  });

  it("outlasts a conversation, and an agent's tick of it goes with that turn", async () => {
    const session = open({ a: "1" });
    await addTask(session, "Before");
    const [one, two] = [new Agent(session), new Agent(session, "two")];
    await one.turn("First", () => todo(one, "Its own", "pending"));
    await addTask(session, "During");
    const turn = await two.turn("Second", async () => {
      await two.write("a", "2");
      await todo(two, "Before", "completed");
    });
    assert.deepEqual(await tasksOf(session), ["completed Before", "pending During"]);
    await undoTurn(session, turn);
    assert.deepEqual(await tasksOf(session), ["pending Before", "pending During"]);
  });

  it("is not needed for tasks that no agent has claimed to outlast a conversation", async () => {
    const session = open({ a: "1" });
    await session.call("editSession", { agent: { tasks: [{ title: "Unclaimed" }] }, byAgent: true });
    for (const id of ["one", "two"]) await new Agent(session, id).prompt("Work");
    assert.deepEqual(await tasksOf(session), ["pending Unclaimed"]);
  });

  it("is not overridden by plan mode, though an agent's phase is", async () => {
    for (const [byAgent, expected] of [
      [false, "Testing"],
      [true, "Planning"],
    ] as const) {
      const session = open({ a: "1" });
      await session.call("setPhase", { phase: "Testing", byAgent });
      await session.restart();
      await new Agent(session).send("UserPromptSubmit", { prompt: "Think", permission_mode: "plan" });
      assert.equal(await phaseOf(session), expected);
    }
  });

  it("gives way to the files only when the work goes beyond it, or begins another feature", async () => {
    const session = open({ ...MARKER, ...spec, ...plan, ...tasks(0) });
    const follow = async (files) => {
      session.write(files);
      await session.call("followPlan");
      return phaseOf(session);
    };
    await session.call("setPhase", { phase: "Testing" });
    assert.equal(await follow(tasks(1)), "Testing");
    await session.call("restore", { ref: "phase:Testing~1", only: "files" });
    assert.equal(await follow({}), "Testing");
    const pointer = { ".specify/feature.json": '{"feature_directory": "specs/002-out"}' };
    assert.equal(await follow({ ...pointer, "specs/002-out/spec.md": "# Sign out" }), "Planning");
    await session.call("setPhase", { phase: "Planning" });
    assert.equal(await follow({ "specs/002-out/plan.md": "# Plan" }), "Architecture");
  });
});
