import assert from "node:assert/strict";
import { summarize, useEngine, type Session } from "../support/engine";
import { Agent } from "../turns/rig";
import { FEATURE, MARKER, phaseOf, plan, spec, tasks, TASKS } from "./spec-kit";

const ask = (session: Session, text = "Ready?", phase?: string) =>
  session.call("requestGate", { text, phase });
const approve = (session: Session) => session.call("answerGate", { approved: true });
const reject = (session: Session, note?: string) => session.call("answerGate", { approved: false, note });

async function shownBy(session: Session, { since, checkpoint }) {
  const [from, to] = [since, checkpoint].map((ref) => ({ kind: "checkpoint", ref }) as const);
  return summarize((await session.call("compare", { from, to })).changes).filter((line) =>
    line.includes("."),
  );
}

describe("what a request for approval is about", () => {
  const open = useEngine();

  async function building() {
    const session = open({ ".checkpoint.json": '{ "gates": ["Review"] }', "plan.txt": "one" });
    await session.call("setPhase", { phase: "Planning" });
    await session.call("setPhase", { phase: "Implementation" });
    return session;
  }

  async function specKit(gates: string[], files = {}) {
    const session = open({ ...MARKER, ".checkpoint.json": JSON.stringify({ gates }), ...files });
    await session.save();
    const follow = async (changes) => {
      session.write(changes);
      await session.call("followPlan");
    };
    return { session, follow };
  }

  it("keeps a rejection's note through the restore that it offers", async () => {
    const session = await building();
    session.write({ "a.ts": "bad" });
    await ask(session);
    const { since } = await reject(session, "Use the cache");
    const { stateAfter } = await session.call("restore", { ref: since });
    assert.deepEqual(
      stateAfter.workflow.decisions.map(({ text }) => text),
      ["Rejected: Ready? — Use the cache"],
    );
    assert.match((await session.call("brief")).text, /Rejected: Ready\? — Use the cache/);
  });

  it("starts at the attempt that stands, and at the first again once its abandoning is undone", async () => {
    const session = await building();
    const first = (await session.call("show", { ref: "latest" })).id;
    session.write({ "first.ts": "1" });
    await session.call("restore", { ref: "phase:Planning" });
    await session.call("undo");
    assert.equal((await ask(session)).since, first);

    await session.call("restore", { ref: "Start of Planning" });
    session.write({ "plan.txt": "two" });
    await session.call("setPhase", { phase: "Implementation" });
    session.write({ "second.ts": "2" });
    assert.deepEqual(await shownBy(session, await ask(session)), ["added second.ts"]);
    await session.call("restore", { ref: (await reject(session)).since });
    assert.equal(session.read("plan.txt"), "two");
  });

  it("goes back to the last approval, however often, and not to one that was abandoned", async () => {
    const session = await building();
    const start = (await session.call("show", { ref: "latest" })).id;
    session.write({ "good.ts": "1" });
    await ask(session, "First half?");
    await approve(session);
    for (const attempt of ["a.ts", "b.ts"]) {
      session.write({ [attempt]: "bad" });
      assert.deepEqual(await shownBy(session, await ask(session)), [`added ${attempt}`]);
      const { changes } = await session.call("restore", { ref: (await reject(session)).since });
      assert.deepEqual(summarize(changes), [`deleted ${attempt}`]);
    }
    await session.call("restore", { ref: start });
    assert.equal((await ask(session)).since, start);
  });

  it("keeps work that was approved while it waited", async () => {
    const session = await building();
    session.write({ "a.ts": "1" });
    const [first, second] = [await ask(session, "The code?"), await ask(session, "Deploy?")];
    await session.call("answerGate", { id: first.id, approved: true });
    assert.notEqual(second.since, first.checkpoint);
    assert.equal((await reject(session)).since, first.checkpoint);
  });

  it("shows the plan, whether it came in a turn or by hand, and a rejection keeps the spec", async () => {
    for (const hasHooks of [false, true]) {
      const { session, follow } = await specKit(["Implementation"]);
      await follow(spec);
      assert.deepEqual(await shownBy(session, await ask(session, "The spec?")), [`added ${FEATURE}/spec.md`]);
      await reject(session);
      await follow({ [`${FEATURE}/spec.md`]: "# Sign in\nWith a password.\n" });
      await session.save();
      const agent = new Agent(session);
      if (hasHooks) await agent.turn("Plan it", () => agent.write(`${FEATURE}/plan.md`, "# Plan\n"));
      else await follow(plan);
      const gate = await ask(session, "The plan?");
      assert.deepEqual(await shownBy(session, gate), [`added ${FEATURE}/plan.md`]);
      await session.call("restore", { ref: (await reject(session)).since });
      assert.deepEqual(
        [await phaseOf(session), session.read(`${FEATURE}/spec.md`)],
        ["Planning", "# Sign in\nWith a password.\n"],
      );
    }
  });

  it("names a plan that is older than the history", async () => {
    const { session } = await specKit(["Implementation"], { ...spec, ...plan });
    assert.deepEqual((await ask(session)).documents, [`${FEATURE}/spec.md`, `${FEATURE}/plan.md`]);
  });

  it("shows the first task's work, which was done before its tick began the phase", async () => {
    const { session, follow } = await specKit(["Review"], spec);
    await follow({ ...plan, ...tasks(0) });
    const agent = new Agent(session);
    await agent.turn("Build it", async () => {
      await agent.write("table.ts", "1");
      await agent.write(TASKS, tasks(1)[TASKS]);
    });
    assert.deepEqual(await shownBy(session, await ask(session)), [`modified ${TASKS}`, "added table.ts"]);
  });

  it("lapses at a restore or a change of phase, and can then only be rejected", async () => {
    const moves = [
      (session: Session) => session.call("restore", { ref: "phase:Planning" }),
      (session: Session) => session.call("restore", { ref: "phase:Planning", only: "files" }),
      (session: Session) => session.call("setPhase", { phase: "Planning" }),
      (session: Session) => session.call("save", { context: { workflow: { phase: null } } }),
    ];
    for (const move of moves) {
      const session = await building();
      session.write({ "a.ts": "1" });
      const { id } = await ask(session, "Ready?", "Review");
      await move(session);
      const phase = await phaseOf(session);
      await assert.rejects(approve(session), { code: "GATE_PENDING", message: /lapsed when the/ });
      await assert.rejects(session.call("setPhase", { phase: "Review" }), { code: "GATE_PENDING" });
      assert.deepEqual((await session.call("overview")).workflow, {
        phase,
        step: null,
        decisions: [],
        gate: { id, status: "lapsed", note: null },
      });
      assert.equal((await reject(session, "Too slow")).note, "Too slow");
    }
  });

  it("stands when the folder is restored to the files that it showed", async () => {
    const session = await building();
    const { checkpoint } = await ask(session, "Ready?", "Review");
    session.write({ "late.ts": "1" });
    await session.call("restore", { ref: checkpoint });
    await approve(session);
    assert.equal(await phaseOf(session), "Review");
  });

  it("is said to lapse in the preview, which changes nothing", async () => {
    const session = await building();
    await ask(session);
    const { warnings } = await session.call("restore", { ref: "phase:Planning", stage: "preview" });
    assert.deepEqual(
      [warnings.map(({ code }) => code), (await session.call("gate")).gate.status],
      [["GATE_LAPSES"], "pending"],
    );
  });

  it("approves no file that changed after it was shown, until the person has heard of that", async () => {
    const session = await building();
    const { id } = await ask(session, "Ready?", "Review");
    session.write({ "late.ts": "1", "wait.log": "output" });
    await assert.rejects(approve(session), { code: "PLAN_CHANGED", data: { id, paths: ["late.ts"] } });
    assert.equal(await phaseOf(session), "Implementation");
    session.write({ "late.ts": "2" });
    assert.deepEqual(await shownBy(session, await session.call("reviewGate", { id })), [
      "added late.ts",
      "added wait.log",
    ]);
    await approve(session);
    assert.deepEqual([await phaseOf(session), (await session.call("overview")).warnings], ["Review", []]);
  });

  it("is a new request when an agent asks again about other files", async () => {
    const session = await building();
    const { id } = await ask(session);
    session.write({ "late.ts": "1" });
    assert.notEqual((await ask(session)).id, id);
    await assert.rejects(session.call("answerGate", { id, approved: true }), { message: /lapsed/ });
  });

  it("opens its phase after other work and ticks, but not after the approved plan was changed", async () => {
    for (const [edit, phase] of [
      [{}, "Implementation"],
      [{ [`${FEATURE}/plan.md`]: "# Another plan\n" }, "Architecture"],
    ] as const) {
      const { session, follow } = await specKit(["Implementation"], spec);
      await follow({ ...plan, ...tasks(0) });
      await ask(session);
      await approve(session);
      await follow({ "table.ts": "1", ...tasks(1), ...edit });
      const { gates } = await session.call("overview");
      assert.deepEqual(
        [await phaseOf(session), gates[0].lapsed, gates.length],
        phase === "Implementation" ? [phase, undefined, 1] : [phase, `${FEATURE}/plan.md changed`, 2],
      );
    }
  });

  it("lets no merge or restore of a context carry other files into its phase", async () => {
    const session = await building();
    await session.call("fork", { name: "other" });
    session.write({ "good.ts": "1" });
    await ask(session, "Ready?", "Review");
    await approve(session);
    await session.call("switchThread", { name: "main" });
    session.write({ "bad.ts": "1" });
    for (const [name, input] of [
      ["restore", { ref: "other", only: "context" }],
      ["merge", { name: "other" }],
    ] as const) {
      const { stateAfter, warnings } = await session.call(name, input);
      assert.equal(stateAfter.workflow.phase, "Implementation");
      assert.match(warnings.at(-1).message, /does not move to Review/);
    }
    assert.equal((await session.call("restore", { ref: "other" })).stateAfter.workflow.phase, "Review");
  });

  it("opens no earlier phase unless it names one", async () => {
    const { session } = await specKit(["Architecture"]);
    await session.call("setPhase", { phase: "Testing" });
    assert.deepEqual(
      [(await ask(session, "Ship it?")).phase, (await ask(session, "Back to Architecture?")).phase],
      [null, "Architecture"],
    );
  });

  it("is told to a running agent once, as is its answer", async () => {
    const { session } = await specKit(["Architecture"], spec);
    const agent = new Agent(session);
    const told = (prompt: string) => agent.send("UserPromptSubmit", { prompt });
    await agent.turn("Plan it", () => agent.write(`${FEATURE}/plan.md`, "# Plan\n"));
    assert.match(await told("Well?"), /waiting for the user to approve “Move to Architecture”/);
    await reject(session, "No SQLite");
    assert.equal(
      await told("Go on"),
      "The user rejected the request “Move to Architecture”, with the note: No SQLite\n",
    );
    assert.ok(!(await told("And?")));
    assert.ok(!(await new Agent(session, "two").send("UserPromptSubmit", { prompt: "Hello" })));
  });

  it("is asked for each feature, even one that is first seen half built", async () => {
    const { session, follow } = await specKit(["Implementation"], spec);
    const pointAt = (path: string) => ({
      ".specify/feature.json": JSON.stringify({ feature_directory: path }),
    });
    await follow({ ...plan, ...tasks(1) });
    await approve(session);
    await follow({ ...pointAt("specs/002-out"), "specs/002-out/tasks.md": "- [x] One\n- [ ] Two\n" });
    assert.deepEqual(
      [await phaseOf(session), (await session.call("gate")).gate.status],
      ["Planning", "pending"],
    );
    await approve(session);
    await follow(pointAt(FEATURE));
    assert.deepEqual(
      [await phaseOf(session), (await session.call("gate")).gate.status],
      ["Implementation", "approved"],
    );
  });

  it("is asked again when a rejected plan is revised, and when it lapsed with the files still at the gate", async () => {
    const { session, follow } = await specKit(["Architecture"], { ...spec, "a.ts": "1" });
    const statuses = async () => (await session.call("overview")).gates.map(({ status }) => status);
    await follow(plan);
    await reject(session);
    await follow({ "a.ts": "2" });
    assert.deepEqual(await statuses(), ["rejected"]);
    await follow({ [`${FEATURE}/plan.md`]: "# A better plan\n" });
    await session.call("restore", { ref: "phase:Planning~2", paths: ["a.ts"] });
    await follow({});
    assert.deepEqual(await statuses(), ["rejected", "lapsed", "pending"]);
  });
});
