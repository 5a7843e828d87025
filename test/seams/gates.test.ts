import assert from "node:assert/strict";
import { once } from "node:events";
import { endOf, start } from "../processes/running";
import { useEngine } from "../support/engine";

const GATED = JSON.stringify({ phases: ["PLAN", { name: "BUILD", gated: true }] });

describe("a gate across a thread switch", () => {
  const open = useEngine();

  async function waiting() {
    const session = open({ ".checkpoint.json": GATED, a: "1" });
    await session.call("setPhase", { phase: "PLAN" });
    const gate = await session.call("requestGate", { text: "Build it?", phase: "BUILD" });
    const phase = async () => (await session.call("overview")).workflow.phase;
    return { session, gate, phase };
  }

  it("is still waited for from the other thread, and is answered only on its own", async () => {
    const { session, gate, phase } = await waiting();
    const waiter = start(session, ["gate", "request", "Build it?", "--phase", "BUILD", "--wait"]);
    try {
      await once(waiter.stderr, "data");
      const ended = endOf(waiter);
      await session.call("fork", { name: "other" });
      assert.deepEqual(await session.call("gate"), { gate: null });
      assert.equal((await session.call("gate", { id: gate.id })).gate.status, "pending");
      for (const id of [gate.id, undefined])
        await assert.rejects(session.call("answerGate", { id, approved: true }), {
          hint: /Switch to "main"/,
        });

      await session.call("switchThread", { name: "main" });
      await session.call("answerGate", { approved: true });
      assert.equal(await phase(), "BUILD");
      await session.call("switchThread", { name: "other" });
      assert.equal(await phase(), "PLAN");
      assert.equal((await ended).status, 0);
    } finally {
      waiter.kill();
    }
  });

  it("opens its phase on no other thread, and goes with its thread", async () => {
    const { session, gate } = await waiting();
    await session.call("fork", { name: "other" });
    const { id } = await session.call("requestGate", { text: "May I BUILD?" });
    await session.call("answerGate", { id, approved: true });
    await session.call("switchThread", { name: "main" });
    await assert.rejects(session.call("setPhase", { phase: "BUILD" }), { code: "GATE_PENDING" });

    await session.call("undo");
    await session.call("setPhase", { phase: "BUILD" });
    await session.call("switchThread", { name: "main" });
    await session.call("merge", { name: "other" });
    await session.call("renameThread", { name: "main", to: "trunk" });
    const lapsed = "the phase was changed by the merge";
    assert.deepEqual(await session.call("gate"), { gate: { ...gate, status: "lapsed", lapsed } });

    await session.call("switchThread", { name: "other" });
    await session.call("deleteThread", { name: "trunk" });
    await assert.rejects(session.call("gate", { id: gate.id }), { code: "UNKNOWN_REF" });
  });
});
