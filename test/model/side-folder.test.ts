// Work goes on in a side folder and at home, both histories are pruned, and the side is merged again and again.
import assert from "node:assert/strict";
import { join } from "node:path";
import fc from "fast-check";
import type { LocalClient } from "../../src/service/clients/local-client";
import { useClock } from "../support/clock";
import { Machine } from "../support/disk/machine";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import { propertyOptions } from "../support/seeded";

const ACTIONS = [
  "steps there",
  "steps there",
  "steps there",
  "step here",
  "prune there",
  "prune there",
  "prune here",
  "delete there",
  "wait",
  "preview",
  "cancelled merge",
  "merge",
  "merge",
] as const;
type Script = [action: (typeof ACTIONS)[number], count: number][];

const ALL = { limit: 10_000 };

describe("a side folder, against a model", () => {
  const clock = useClock();

  async function play(script: Script) {
    const home = new Machine(new SimulatedDisk());
    home.write({ "./": "", "../home/": "" });
    await home.save({ theirs: "0", ours: "0", "src/shared": "shared" });
    const side = Object.assign(home.on(home.fs), { folder: join(home.root, "side") });
    await home.call("fork", { name: "side", into: side.folder });
    const [here, there] = [home.connect(), side.connect()];

    /** The text of `theirs` in each step that was saved in the side folder. It is also the label and the prompt. */
    const steps = new Map<string, string>();
    /** The steps that were copied, and then pruned at home. They must not come back. */
    const prunedHere = new Set<string>();
    let [theirs, ours] = ["0", "0"];

    const copied = () => here.call("list", { ...ALL, thread: "side" });
    async function prune(client: LocalClient, keep: number) {
      await client.call("setConfig", { key: "retention.maxPerThread", value: String(keep) });
      await client.call("prune", {});
    }

    async function merge() {
      assert.deepEqual((await here.call("merge", { name: "side" })).conflicts, []);
      const files = home.snapshot();
      assert.deepEqual([files.theirs.split(" ").at(-1), files.ours.split(" ").at(-1)], [theirs, ours]);

      const arrived = await copied();
      const wanted = (await there.call("list", ALL)).filter(({ id }) => steps.has(id) && !prunedHere.has(id));
      const isWanted = new Set(wanted.map(({ id }) => id));
      const summary = ({ id, label, agent }) => [id, label, agent?.prompt];
      assert.deepEqual(arrived.filter(({ id }) => isWanted.has(id)).map(summary), wanted.map(summary));
      for (const { id: ref } of arrived.filter(({ id }) => steps.has(id))) {
        assert.ok(!prunedHere.has(ref), "a pruned checkpoint came back");
        const { bytes } = await here.call("read", { side: { kind: "checkpoint", ref }, path: "theirs" });
        assert.equal(Buffer.from(bytes).toString(), steps.get(ref));
      }

      assert.deepEqual((await here.call("merge", { name: "side" })).changes, []);
      assert.deepEqual(await copied(), arrived, "a second merge changed the thread");
      await assertWhole();
    }
    const assertWhole = async () => assert.deepEqual((await here.call("verify", {})).problems, []);

    const actions: Record<Script[number][0], (count: number) => unknown> = {
      async "steps there"(count) {
        for (let step = 0; step < count; step++) {
          side.write({ theirs: (theirs = String(Number(theirs) + 1)) });
          const context = { agent: { session: "agent", prompt: theirs } };
          const { checkpoint } = await there.call("save", { type: "step", label: theirs, context });
          steps.set(checkpoint.id, theirs);
        }
      },
      async "step here"() {
        home.write({ ours: (ours = String(Number(ours) + 1)) });
        await here.call("save", { type: "step" });
      },
      "prune there": (keep) => prune(there, keep),
      async "prune here"(keep) {
        const before = await copied();
        await prune(here, keep);
        const after = new Set((await copied()).map(({ id }) => id));
        for (const { id } of before) if (!after.has(id)) prunedHere.add(id);
      },
      async "delete there"(count) {
        const own = (await there.call("list", ALL)).filter(({ id }) => steps.has(id));
        if (own.length > 0) await there.call("delete", { ref: own[count % Math.min(own.length, 3)].id });
      },
      // Old tombstones at home are folded together by the next prune.
      wait: () => clock.move(100),
      preview: () => here.call("merge", { name: "side", stage: "preview" }),
      async "cancelled merge"() {
        const controller = new AbortController();
        const onProgress = ({ stage }) => stage === "indexing" && controller.abort();
        await here
          .call("merge", { name: "side", stage: "preview" }, { signal: controller.signal, onProgress })
          .catch((error) => assert.equal(error.code, "CANCELLED"));
        await assertWhole();
      },
      merge,
    };
    try {
      for (const [action, count] of script) await actions[action](count);
      await merge();
    } finally {
      await Promise.all([here.close(), there.close()]);
    }
  }

  it("brings all 80 checkpoints that are left of 900, though the copy is cancelled once", async function () {
    this.timeout(0);
    await play([
      ["steps there", 900],
      ["prune there", 80],
      ["cancelled merge", 0],
    ]);
  });

  it("brings each checkpoint once and whole, whatever is pruned on either side", async function () {
    this.timeout(0);
    const count = fc.oneof({ weight: 24, arbitrary: fc.integer({ min: 1, max: 8 }) }, fc.constant(110));
    const scripts = fc.array(fc.tuple(fc.constantFrom(...ACTIONS), count), { minLength: 8, maxLength: 20 });
    await fc.assert(fc.asyncProperty(scripts, play), propertyOptions(10));
  });
});
