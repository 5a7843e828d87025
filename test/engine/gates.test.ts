import assert from "node:assert/strict";
import { summarize, useEngine } from "../support/engine";

describe("approval gates", () => {
  const open = useEngine();

  async function gated() {
    const session = open({ ".checkpoint.json": '{ "gates": ["Review"] }', a: "a" });
    await session.call("setPhase", { phase: "Testing" });
    const phase = async () => (await session.call("overview")).workflow.phase;
    return { session, phase };
  }

  it("saves a checkpoint, waits across a restart, and says what changed since the phase began", async () => {
    const { session } = await gated();
    session.write({ b: "b" });
    await session.save();
    session.write({ c: "c" });
    const gate = await session.call("requestGate", { text: "Ready?" });
    await session.restart();
    assert.deepEqual((await session.call("gate")).gate, gate);
    assert.deepEqual((await session.call("show", { ref: gate.checkpoint })).workflow.gate, {
      id: gate.id,
      status: "pending",
      note: null,
    });
    const { changes } = await session.call("compare", {
      from: { kind: "checkpoint", ref: gate.since },
      to: { kind: "checkpoint", ref: gate.checkpoint },
    });
    assert.deepEqual(summarize(changes), ["added b", "added c"]);
    assert.equal((await session.call("requestGate", { text: "Ready?" })).id, gate.id);
  });

  it("keeps a gated phase shut until it is approved, and for one entry only", async () => {
    const { session, phase } = await gated();
    const enter = () => session.call("setPhase", { phase: "review" });
    await assert.rejects(enter(), { code: "GATE_PENDING" });
    assert.deepEqual(
      [(await session.call("list")).length, (await session.call("overview")).warnings],
      [1, []],
    );
    assert.equal((await session.call("requestGate", { text: "Ready?" })).phase, "Review");
    await assert.rejects(enter(), { message: /still pending/ });
    await session.call("answerGate", { approved: false, note: "No tests" });
    await assert.rejects(enter(), { code: "GATE_PENDING" });
    await session.call("requestGate", { text: "Now?" });
    await session.call("answerGate", { approved: true });
    assert.equal(await phase(), "Testing");
    const { workflow } = (await enter()).checkpoint;
    assert.deepEqual(
      workflow.decisions.map(({ text }) => text),
      ["Rejected: Ready? — No tests", "Approved: Now?"],
    );
    await session.call("setPhase", { phase: "Testing" });
    await assert.rejects(enter(), { code: "GATE_PENDING" });
  });

  it("saves and asks when a context names a gated phase, and approving moves there", async () => {
    const { session, phase } = await gated();
    const { checkpoint, warnings } = await session.call("save", {
      context: { workflow: { phase: "Review", gate: { status: "approved" } } },
    });
    assert.deepEqual(
      [checkpoint.type, checkpoint.workflow.phase, warnings[0].code],
      ["user", "Testing", "GATE_PENDING"],
    );
    await session.call("answerGate", { approved: true });
    assert.deepEqual(
      [await phase(), (await session.call("show", { ref: "latest" })).label],
      ["Review", "Testing → Review"],
    );
  });

  it("is not answered or unanswered by a restore, and never blocks one", async () => {
    const { session } = await gated();
    const before = await session.save();
    const gate = await session.call("requestGate", { text: "Ready?" });
    await session.call("restore", { ref: before.id });
    assert.equal((await session.call("overview")).workflow.gate.status, "pending");
    await session.call("answerGate", { approved: false });
    await session.call("restore", { ref: gate.checkpoint });
    await session.call("undo");
    assert.deepEqual(
      [(await session.call("gate")).gate.status, (await session.call("overview")).workflow.gate.status],
      ["rejected", "rejected"],
    );
  });

  it("answers several requests one by one, and each only once", async () => {
    const { session } = await gated();
    await assert.rejects(session.call("answerGate", { approved: true }), { code: "NOTHING_TO_DO" });
    const first = await session.call("requestGate", { text: "Drop the table?" });
    const second = await session.call("requestGate", { text: "Rename it?" });
    await assert.rejects(session.call("answerGate", { approved: true }), { code: "AMBIGUOUS_REF" });
    await session.call("answerGate", { id: second.id, approved: true });
    assert.equal((await session.call("gate")).gate.id, first.id);
    await assert.rejects(session.call("answerGate", { id: second.id, approved: false }), {
      message: /already approved/,
    });
  });
});
