import assert from "node:assert/strict";
import { bisect } from "../../src/service/tasks/bisect";
import { useEngine } from "../support/engine";
import { agentIn } from "./agents";

describe("bisect", () => {
  const open = useEngine();

  async function history(count: number, more: (step: number) => object = () => ({})) {
    const session = open();
    for (let step = 0; step < count; step++) {
      session.write({ step: String(step), ...more(step) });
      await session.save(`v${step}`);
    }
    const stepNow = () => Number(session.read("step"));
    const run = (test: () => Promise<number> | number, options = {}) =>
      bisect({
        good: "v0",
        call: (name, input) => session.call(name, input),
        test: async () => test(),
        ...options,
      });
    return { session, stepNow, run };
  }

  it("finds each first bad state in about log2(n) runs, and adds one checkpoint", async () => {
    const { session, stepNow, run } = await history(17);
    const before = session.snapshot();
    for (const firstBad of [1, 7, 16]) {
      const count = (await session.call("list")).length;
      const result = await run(() => Number(stepNow() >= firstBad));
      assert.deepEqual(
        [result.firstBad.label, result.warnings, session.snapshot()],
        [`v${firstBad}`, [], before],
      );
      assert.ok(result.runs <= 5, `${result.runs} runs`);
      assert.equal((await session.call("list")).length, count + 1);
    }
    const { undo, warnings } = await session.call("overview");
    assert.deepEqual([undo, warnings], [null, []]);
  });

  it("can blame what is not saved yet, and says which skipped states may be the one", async () => {
    const { session, stepNow, run } = await history(6);
    const skipping = await run(() => (stepNow() === 3 ? 125 : Number(stepNow() >= 3)));
    assert.deepEqual([skipping.firstBad.label, skipping.untested.map(({ label }) => label)], ["v4", ["v3"]]);
    session.write({ step: "9" });
    assert.equal((await run(() => Number(stepNow() === 9))).firstBad.type, "safety");
  });

  it("refuses a command that always fails or never does, and ends given the wrong way round", async () => {
    const { session, run } = await history(4);
    const before = session.snapshot();
    await assert.rejects(
      run(() => 1),
      { code: "BISECT_FAILED", message: /fails at .*v0/ },
    );
    await assert.rejects(
      run(() => 0),
      { code: "BISECT_FAILED", message: /passes at .*v3/ },
    );
    await assert.rejects(
      run(() => 0, { good: "v2", bad: "v1" }),
      { code: "INVALID_INPUT" },
    );
    assert.deepEqual(session.snapshot(), before);
  });

  it("runs the setup when a lockfile differs, and once more at the end", async () => {
    const { session, stepNow, run } = await history(9, (step) => ({
      "app/package-lock.json": step < 3 ? "old" : "new",
    }));
    const installs: string[] = [];
    const setup = () => Promise.resolve(installs.push(session.read("app/package-lock.json")) * 0);
    await run(
      () => (
        assert.equal(installs.at(-1) ?? "new", session.read("app/package-lock.json")),
        Number(stepNow() >= 2)
      ),
      { setup },
    );
    assert.deepEqual(installs, ["old", "new"]);
  });

  it("refuses other writes and pauses automatic saves while it runs", async () => {
    const { session, stepNow, run } = await history(3);
    await run(async () => {
      const other = session.connect();
      await assert.rejects(other.call("restore", { ref: "v0" }), { code: "FOLDER_BUSY" });
      await assert.rejects(other.call("undo", {}), { code: "FOLDER_BUSY" });
      await assert.rejects(other.call("bisectStart", { owner: "x" }), { code: "FOLDER_BUSY" });
      assert.equal((await other.call("save", { type: "auto" })).paused, true);
      await agentIn(session, "claude").prompt("Go");
      assert.equal((await other.call("overview", {})).isBisecting, true);
      return Number(stepNow() >= 2);
    });
    assert.equal((await session.call("list")).length, 4);
  });

  it("keeps an edit made meanwhile in a safety checkpoint, and puts the folder back when cancelled", async () => {
    const { session, run } = await history(5);
    const before = session.snapshot();
    const controller = new AbortController();
    const cancelling = () => (session.write({ notes: "typed meanwhile" }), controller.abort(), 1);
    await assert.rejects(run(cancelling, { signal: controller.signal }), {
      code: "CANCELLED",
      hint: /put back.*changed during/,
    });
    assert.deepEqual([session.snapshot(), (await session.call("status")).changes], [before, []]);
    const { bytes } = await session.call("read", {
      side: { kind: "checkpoint", ref: "latest~1" },
      path: "notes",
    });
    assert.equal(Buffer.from(bytes).toString(), "typed meanwhile");
  });

  it("is put back by undo once its process is gone", async () => {
    const { session } = await history(3);
    session.write({ dirty: "not saved" });
    const before = session.snapshot();
    const { lease } = await session.call("bisectStart", { owner: "gone" });
    await session.call("bisectProbe", { lease, ref: "v1" });
    await session.restart();
    assert.match((await session.call("overview")).warnings[0]!.message, /bisect did not finish/);
    await session.call("undo");
    assert.deepEqual([session.snapshot(), (await session.call("overview")).warnings], [before, []]);
    await assert.rejects(session.call("bisectProbe", { lease, ref: "v0" }), { code: "FOLDER_BUSY" });
  });

  it("puts back files that an old state ignores, and stores none that it uncovers", async () => {
    const { session, stepNow, run } = await history(6, (step) => ({
      ".gitignore": step === 2 ? "data\n" : step < 4 ? "" : "secret\n",
      data: `data ${step}`,
      ...(step >= 4 && { secret: "key" }),
    }));
    const before = session.snapshot();
    const { warnings } = await run(
      () => (assert.equal(session.read("secret"), "key"), Number(stepNow() >= 2)),
    );
    assert.deepEqual([session.snapshot(), warnings], [before, []]);
    const { changes, skipped } = await session.call("status");
    assert.deepEqual([changes, skipped], [[], [{ path: "secret", reason: "ignored", kept: true }]]);
  });
});
