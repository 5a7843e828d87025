// Short sequences of actions that once left the phase, a gate or a list wrong.
import assert from "node:assert/strict";
import { Seam } from "../hazards/seam";
import { useEngine, type Session } from "../support/engine";
import { Agent, undoTurn } from "../turns/rig";
import { MARKER, phaseOf, plan, spec, tasks, TASKS } from "./spec-kit";

const ask = (session: Session, text = "Ready?", phase?: string) =>
  session.call("requestGate", { text, phase });
const answer = (session: Session, { id }: { id: string }, approved = true) =>
  session.call("answerGate", { id, approved });
const approved = async (session: Session, text?: string) => answer(session, await ask(session, text));

async function waiting(session: Session) {
  const { gates } = await session.call("overview");
  return gates.filter(({ status }) => status === "pending").map(({ text }) => text);
}

describe("the session state after a sequence of actions", () => {
  const open = useEngine();

  async function project(gates: string[] = [], files = {}) {
    const session = open({ ...MARKER, ".checkpoint.json": JSON.stringify({ gates }), ...files });
    await session.save();
    const follow = async (changes = {}) => {
      session.write(changes);
      await session.call("followPlan");
    };
    return { session, follow };
  }

  describe("lists", () => {
    it("reopens an undone turn's task after a handoff, but not another agent's of the same name", async () => {
      const { session } = await project();
      const [one, other] = [new Agent(session), new Agent(session, "two")];
      const finish = (agent: Agent) =>
        agent.send("PostToolUse", {
          tool_name: "TodoWrite",
          tool_input: { todos: [{ content: "Test it", status: "completed" }] },
        });
      const shown = async () => (await session.call("overview")).agent.tasks.map(({ status }) => status);
      await other.turn("Test one part", () => finish(other));
      const turn = await one.turn("Test another", async () => {
        await one.write("a.ts", "a");
        await finish(one);
      });
      await session.call("handoff", { agent: "codex" });
      await undoTurn(session, turn);
      assert.deepEqual(await shown(), ["pending"]);
      await other.prompt("Go on");
      assert.deepEqual(await shown(), ["completed"]);
    });

    it("does not bring back an agent's copy of a task that a person has removed", async () => {
      for (const write of ["restore", "merge"]) {
        const { session } = await project();
        await session.call("editSession", { agent: { tasks: [{ title: "Mine" }] } });
        await session.call("fork", { name: "other" });
        const todos = ["Mine", "Its own"].map((content) => ({ content, status: "pending" }));
        await new Agent(session).send("PostToolUse", { tool_name: "TodoWrite", tool_input: { todos } });
        const { id } = await session.save();
        await session.call("switchThread", { name: "main" });
        await session.call("editSession", { agent: { tasks: [] } });
        const { stateAfter } = await (write === "merge"
          ? session.call("merge", { name: "other" })
          : session.call("restore", { ref: id }));
        assert.deepEqual(stateAfter.agent.tasks, [{ title: "Its own", status: "pending" }], write);
      }
    });

    it("takes no decision from a saved context that a person has removed", async () => {
      const { session } = await project();
      const { decisions } = (await session.call("decide", { text: "Use Redis" })).workflow;
      await session.call("editSession", { decisions: [] });
      const { state } = await session.call("save", { context: { workflow: { decisions } } });
      assert.deepEqual(state.workflow.decisions, []);
    });

    it("keeps the step of a followed task list when another is given", async () => {
      const { session } = await project([], tasks(1));
      const step = { index: 7, total: 9 };
      const { state } = await session.call("save", { context: { workflow: { step } } });
      assert.deepEqual(state.workflow.step, { index: 2, total: 3, title: "T002 Route" });
      assert.deepEqual((await session.call("setStep", { step })).workflow.step, state.workflow.step);
      assert.match(session.notices.join(), /The step stays as the task list of specs/);
      session.write(tasks(3));
      assert.equal((await session.call("setStep", { step })).workflow.step.index, 7);
    });
  });

  describe("phases", () => {
    it("follows the files after restoring the context of the first tick's phase checkpoint", async () => {
      const { session, follow } = await project([], { ...spec, ...tasks(0) });
      await follow(tasks(1));
      const [entered] = await session.call("list", { types: ["phase"] });
      assert.equal(entered!.workflow.phase, "Implementation");
      await follow(tasks(0));
      await session.call("restore", { ref: entered!.id, only: "context" });
      assert.equal(await phaseOf(session), "Architecture");
    });

    it("restores a checkpoint's detected phase, without its tasks, once the files are no longer followed", async () => {
      const { session } = await project([], { ...spec, ...tasks(1) });
      const { id } = await session.save();
      await session.call("setConfig", { key: "auto.tasks", value: "off" });
      await session.call("setPhase", { phase: "Testing" });
      const { workflow, agent } = (await session.call("restore", { ref: id })).stateAfter;
      assert.deepEqual([workflow.phase, workflow.step, agent.tasks], ["Implementation", null, []]);
    });

    it("follows a plan that is written anew past the phase that a person started again at", async () => {
      const { session, follow } = await project([], { ...spec, ...plan });
      session.remove("specs");
      await session.call("setPhase", { phase: "Planning" });
      await follow(plan);
      assert.equal(await phaseOf(session), "Architecture");
    });

    it("keeps a phase that a person confirmed when a merge brings an earlier guess", async () => {
      const { session } = await project();
      await session.call("setPhase", { phase: "Testing", byAgent: true });
      await session.call("fork", { name: "idea" });
      await new Agent(session).send("PostToolUse", { tool_name: "EnterPlanMode", tool_input: {} });
      assert.equal(await phaseOf(session), "Planning");
      await session.call("switchThread", { name: "main" });
      await session.call("setPhase", { phase: "Testing" });
      await session.call("merge", { name: "idea" });
      assert.equal(await phaseOf(session), "Testing");
    });
  });

  describe("files that wait at a gate", () => {
    it("go on when one of two requests for that gate is approved", async () => {
      const { session, follow } = await project(["Architecture"], spec);
      await follow(plan);
      await approved(session);
      assert.equal(await phaseOf(session), "Architecture");
    });

    it("stop no save and no answer when too many requests are waiting", async () => {
      const { session } = await project(["Architecture", "Review"], spec);
      const asked = [];
      for (let n = 0; n < 20; n++) asked.push(await ask(session, `Part ${n}?`, "Review"));
      session.write(plan);
      await session.save();
      await answer(session, asked[0], false);
      assert.equal((await waiting(session)).at(-1), "Move to Architecture");
    });

    it("ask about their own gate while a request about another is waiting", async () => {
      const { session, follow } = await project(["Architecture", "Review"], { ...spec, ...plan });
      const withPlan = await session.save();
      session.remove(...Object.keys(plan));
      await follow();
      await ask(session, "Review it?", "Review");
      const sides = { from: { kind: "checkpoint", ref: withPlan.id }, to: { kind: "folder" } } as const;
      await session.call("applyChange", { ...sides, path: Object.keys(plan)[0]!, reverse: true });
      await follow();
      assert.deepEqual(await waiting(session), ["Review it?", "Move to Architecture"]);
    });

    it("ask again when they were removed and have come back", async () => {
      const { session, follow } = await project(["Architecture"], spec);
      await follow(plan);
      await session.call("answerGate", { approved: false });
      session.remove("specs");
      await follow();
      await follow({ ...spec, ...plan, ...tasks(0) });
      assert.deepEqual(await waiting(session), ["Move to Architecture"]);
    });

    it("take the detected phase with them when a write removes them all", async () => {
      const { session, follow } = await project(["Architecture"]);
      const empty = await session.save();
      await follow(spec);
      await follow(plan);
      await session.call("restore", { ref: empty.id, only: "files" });
      assert.equal(await phaseOf(session), null);
    });

    it("are not entered from behind when a saved context sets a later phase", async () => {
      const { session, follow } = await project(["Architecture"], spec);
      await follow(plan);
      await session.call("save", { context: { workflow: { phase: "Implementation" } } });
      await follow();
      assert.equal(await phaseOf(session), "Implementation");
    });

    it("do not ask again after a rejection that came before they were followed", async () => {
      const { session, follow } = await project(["Architecture"], spec);
      const gate = await ask(session);
      session.write(plan);
      await answer(session, gate, false);
      await follow();
      assert.deepEqual(await waiting(session), []);
    });
  });

  describe("requests", () => {
    it("lapses a request when files that no one has followed yet have changed the phase", async () => {
      const { session } = await project([], spec);
      const gate = await ask(session, "Skip ahead?", "Testing");
      session.write(plan);
      await assert.rejects(session.call("reviewGate", { id: gate.id }), { code: "GATE_PENDING" });
      await assert.rejects(answer(session, gate), { code: "GATE_PENDING" });
      assert.equal(await phaseOf(session), "Architecture");
    });

    it("shows a request as lapsed once the restore that was cut short is finished", async () => {
      const { session } = await project([], { "a.ts": "1" });
      const { id } = await session.save();
      session.write({ "a.ts": "2" });
      await ask(session);
      const seam = await Seam.on(session);
      let isFull = false;
      seam.before = ({ name }) => {
        isFull ||= session.read("a.ts") === "1";
        if (isFull && name === "write") throw Object.assign(new Error("no space"), { code: "ENOSPC" });
      };
      assert.equal((await session.call("restore", { ref: id })).checkpoint, null);
      await session.restart();
      assert.equal((await session.call("continueRestore")).stateAfter.workflow.gate.status, "lapsed");
    });

    it("shows the work of a phase that has no checkpoint at its start", async () => {
      const { session } = await project();
      await session.call("setConfig", { key: "auto.phase", value: "off" });
      const { id } = await session.save();
      await session.call("setPhase", { phase: "Implementation" });
      session.write({ "a.ts": "a" });
      await session.save();
      assert.equal((await ask(session)).since, id);
    });

    it("starts at the last approval, however many requests have lapsed since", async () => {
      const { session } = await project();
      session.write({ "a.ts": "approved" });
      const { checkpoint } = await approved(session);
      for (let n = 0; n < 22; n++) {
        session.write({ "b.ts": `attempt ${n}` });
        assert.equal((await ask(session)).since, checkpoint);
      }
    });

    it("starts a phase that a person set at its own start, and not at an earlier phase's approval", async () => {
      const { session } = await project(["Testing"]);
      await approved(session);
      session.write({ "a.ts": "a" });
      const { checkpoint } = await session.call("setPhase", { phase: "Testing" });
      assert.equal((await ask(session, "Tested?")).since, checkpoint.id);
    });

    it("shows the first task's work when its tick entered an approved phase", async () => {
      const { session } = await project(["Implementation"], { ...spec, ...plan, ...tasks(0) });
      const { checkpoint } = await approved(session);
      const agent = new Agent(session);
      await agent.turn("Build it", async () => {
        await agent.write("table.ts", "table");
        await agent.write(TASKS, tasks(1)[TASKS]);
      });
      assert.equal(await phaseOf(session), "Implementation");
      assert.equal((await ask(session, "Built?")).since, checkpoint);
    });

    it("starts at an approval of work that an undo has kept", async () => {
      const { session } = await project();
      await session.call("setPhase", { phase: "Testing" });
      session.write({ "a.ts": "a" });
      await session.call("revert", { what: { kind: "checkpoint", ref: (await session.save()).id } });
      session.write({ "b.ts": "b" });
      const { checkpoint } = await approved(session);
      await session.call("undo");
      assert.equal((await ask(session, "And now?")).since, checkpoint);
    });

    it("does not start at an approval that a restore of a safety checkpoint went back over", async () => {
      const { session } = await project();
      const { checkpoint } = await session.call("setPhase", { phase: "Testing" });
      const { safety } = await session.call("restore", { ref: checkpoint.id });
      session.write({ "a.ts": "a", "node_modules/b.js": "b" });
      await approved(session);
      await session.call("restore", { ref: safety! });
      assert.equal((await ask(session, "And now?")).since, checkpoint.id);
    });

    it("keeps approved work whose checkpoint was pruned", async () => {
      const { session } = await project();
      await session.call("setPhase", { phase: "Testing" });
      await session.save();
      session.write({ "a.ts": "approved" });
      const first = await approved(session);
      const kept = await session.save();
      for (const text of ["second", "third"]) {
        session.write({ "b.ts": text });
        await approved(session, text);
      }
      await session.call("restore", { ref: kept.id });
      await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      assert.ok((await session.call("prune")).removed.includes(first.checkpoint));
      await session.call("restore", { ref: (await ask(session, "And now?")).since });
      assert.equal(session.read("a.ts"), "approved");
    });
  });
});
