// With no pointer, the active feature is the one whose files changed last. A write changes them too.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { bisect } from "../../src/service/tasks/bisect";
import { useEngine } from "../support/engine";
import { Agent, undoTurn } from "../turns/rig";
import { phaseOf } from "./spec-kit";

describe("a project with several features", () => {
  const open = useEngine();
  const pathOf = (name: string) => `.kiro/specs/${name}`;
  /** A file's time is only as fine as the system's clock tick. */
  const tick = () => new Promise((resolve) => setTimeout(resolve, 20));

  async function project(gates: string[] = []) {
    const session = open({ ".checkpoint.json": JSON.stringify({ gates }) });
    await session.save();
    const edit = async (name: string, file: string, text: string) => {
      await tick();
      session.write({ [`${pathOf(name)}/${file}`]: text });
      await session.call("followPlan");
    };
    const active = async () => {
      await session.call("followPlan");
      const { plan, workflow } = await session.call("overview");
      return [plan.path, workflow.step?.title];
    };
    const approve = () => session.call("answerGate", { approved: true });
    return { session, edit, active, approve };
  }

  /** The work is on "b", then on "a", and then on "b" again. */
  async function backAndForth() {
    const { session, edit, active } = await project();
    await edit("b", "tasks.md", "- [ ] B1\n- [ ] B2\n");
    await session.save("First");
    await edit("a", "tasks.md", "- [ ] A1\n- [ ] A2\n");
    await session.save("On a");
    await edit("b", "tasks.md", "- [x] B1\n- [ ] B2\n");
    await session.save("On b");
    return { session, edit, active };
  }

  it("asks about a feature that a write has brought, once work on it goes on", async () => {
    for (const box of [" ", "x"]) {
      const { session, edit, approve } = await project(["Implementation"]);
      await edit("b", "tasks.md", `- [${box}] B1\n- [ ] B2\n- [ ] B3\n`);
      if (box === "x") await session.call("answerGate", { approved: false });
      await session.save("Planned");
      session.remove(pathOf("b"));
      await edit("a", "tasks.md", "- [x] A1\n- [ ] A2\n");
      await approve();
      await session.call("restore", { ref: "Planned", only: "files" });
      assert.equal(await phaseOf(session), "Implementation");
      await edit("b", "tasks.md", "- [x] B1\n- [x] B2\n- [ ] B3\n");
      const { status, feature } = (await session.call("gate")).gate;
      assert.deepEqual([await phaseOf(session), status, feature], ["Planning", "pending", pathOf("b")]);
    }
  });

  it("is on the checkpoint's feature after a restore or an undo, until another is edited", async () => {
    const { session, edit, active } = await backAndForth();
    for (const stage of ["preview", "apply"] as const) {
      const { stateAfter } = await session.call("restore", { ref: "On a", stage });
      assert.equal(stateAfter.workflow.step.title, "A1");
    }
    await session.restart();
    assert.deepEqual(await active(), [pathOf("a"), "A1"]);
    await session.call("undo");
    assert.deepEqual(await active(), [pathOf("b"), "B2"]);
    await session.call("redo");
    assert.deepEqual(await active(), [pathOf("a"), "A1"]);
    await edit("b", "design.md", "# Design\n");
    assert.deepEqual(await active(), [pathOf("b"), "B1"]);
  });

  it("is on each thread's own feature after a switch, and in a side folder", async () => {
    const { session, active } = await backAndForth();
    await session.call("fork", { name: "other", from: "On a" });
    assert.deepEqual(await active(), [pathOf("a"), "A1"]);
    await session.call("switchThread", { name: "main" });
    assert.deepEqual(await active(), [pathOf("b"), "B2"]);
    const into = `${session.folder}-side`;
    const { stateAfter } = await session.call("fork", { name: "side", from: "On a", into });
    assert.equal(stateAfter.workflow.step.title, "A1");
    fs.rmSync(into, { recursive: true });
  });

  it("is on the same feature after a bisect has rewritten another's files", async () => {
    const { session, edit, active } = await backAndForth();
    await edit("a", "tasks.md", "- [x] A1\n- [ ] A2\n");
    await edit("b", "design.md", "# Design\n");
    await edit("a", "design.md", "# Design\n");
    await session.save();
    const test = async () => Number(fs.existsSync(session.path(`${pathOf("b")}/design.md`)));
    await bisect({ good: "First", call: (name, input) => session.call(name, input), test });
    assert.deepEqual(await active(), [pathOf("a"), "A2"]);
  });

  it("goes back to the feature that an undone turn left, unless the work has moved on since", async () => {
    for (const expected of ["a", "c"]) {
      const { session, edit, active } = await backAndForth();
      await edit("a", "design.md", "# Design\n");
      await tick();
      const agent = new Agent(session);
      const turn = await agent.turn("Finish b", () =>
        agent.write(`${pathOf("b")}/tasks.md`, "- [x] B1\n- [x] B2\n"),
      );
      if (expected === "c") await edit("c", "design.md", "# Design\n");
      await tick();
      await undoTurn(session, turn);
      assert.equal((await active())[0], pathOf(expected));
    }
  });

  it("does not open one feature's gate with an unused approval of another's plan", async () => {
    const { session, edit, approve } = await project(["Implementation"]);
    await edit("a", "tasks.md", "- [ ] A1\n");
    await session.call("requestGate", { text: "The plan of a?" });
    await approve();
    await edit("b", "tasks.md", "- [ ] B1\n- [ ] B2\n");
    await assert.rejects(session.call("setPhase", { phase: "Implementation" }), {
      message: /lapsed when the work moved to .kiro\/specs\/b/,
    });
    await edit("b", "tasks.md", "- [x] B1\n- [ ] B2\n");
    assert.equal(await phaseOf(session), "Architecture");
  });

  it("does not take the approval of a feature's spec for that of its plan", async () => {
    const { session, edit, approve } = await project(["Architecture", "Implementation"]);
    await edit("a", "requirements.md", "# A\n");
    await edit("a", "tasks.md", "- [ ] A1\n- [ ] A2\n");
    await approve();
    await edit("b", "tasks.md", "- [x] B1\n- [ ] B2\n");
    await approve();
    await approve();
    assert.equal(await phaseOf(session), "Implementation");
    await edit("a", "tasks.md", "- [x] A1\n- [ ] A2\n");
    assert.notEqual(await phaseOf(session), "Implementation");
  });
});
