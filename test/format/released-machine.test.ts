import assert from "node:assert/strict";
import { FORMAT_VERSION } from "../../src/store/directory/store-directory";
import { Machine } from "../support/disk/machine";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import { summarize } from "../support/engine";
import { assertHolds, plain } from "./make-fixture";
import {
  assertCarriedOver,
  assertSideCopied,
  expected,
  formatOf,
  installReleased,
  sideOf,
} from "./released-machine";

describe("a machine that the first release left in the middle of its work", () => {
  const released = () => installReleased(new Machine(new SimulatedDisk()));
  const assertWhole = async (machine: Machine) =>
    assert.deepEqual((await machine.call("verify")).problems, []);

  it("has the same checkpoints, threads, gate, graph and settings once it is migrated", async () => {
    const machine = released();
    const before = machine.snapshot();
    assert.equal(formatOf(machine), 1);
    assert.deepEqual(
      (await machine.call("list", { all: true })).map(({ id }) => id),
      expected.ids,
    );
    const [, , threads] = expected.answers.find(([name]) => name === "threads");
    assertHolds(plain(await machine.call("threads")), threads);
    await assertCarriedOver(machine);
    await assertWhole(machine);
    assert.deepEqual([formatOf(machine), machine.snapshot()], [FORMAT_VERSION, before]);
  });

  it("finishes the restore, and can still undo it", async () => {
    const machine = released();
    assert.ok((await machine.call("overview")).interrupted);
    await machine.call("continueRestore");
    assert.deepEqual(machine.snapshot(), expected.afterRestore);
    await machine.call("undo");
    assert.deepEqual(machine.snapshot(), expected.beforeRestore);
  });

  it("reverses the restore without finishing it", async () => {
    const machine = released();
    await machine.call("undo");
    assert.deepEqual(machine.snapshot(), expected.beforeRestore);
    await assertCarriedOver(machine);
  });

  it("takes an answer to the gate", async () => {
    const machine = released();
    await machine.call("continueRestore");
    await machine.call("answerGate", { approved: true });
    assert.equal((await machine.call("overview")).workflow.gate.status, "approved");
  });

  it("merges the other thread, and only what is new in the side folder", async () => {
    const machine = released();
    await machine.call("continueRestore");
    assert.deepEqual(summarize((await machine.call("merge", { name: "idea" })).changes), ["added idea"]);
    assert.equal(formatOf(sideOf(machine)), 1);
    const { changes, warnings } = await machine.call("merge", { name: "side" });
    assert.deepEqual([summarize(changes), warnings], [["modified theirs", "added unsaved"], []]);
    assert.deepEqual((await machine.call("merge", { name: "side" })).changes, []);
    await assertSideCopied(machine);
    assert.equal(formatOf(sideOf(machine)), FORMAT_VERSION);
    for (const each of [machine, sideOf(machine)]) await assertWhole(each);
  });

  it("keeps all of that through a prune", async () => {
    const machine = released();
    await machine.call("undo");
    await machine.call("prune");
    await assertCarriedOver(machine);
    await machine.call("redo");
    await machine.call("merge", { name: "side" });
    await assertSideCopied(machine);
    await assertWhole(machine);
  });
});
