// Two machines pass history back and forth. Nobody deletes a file, so a merge has no reason to.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { exported } from "../sharing/machines";
import { Session, useEngine } from "../support/engine";
import { propertyOptions } from "../support/seeded";

const namesIn = (session: Session) => fs.readdirSync(session.folder).sort();
const carry = async (from: Session, to: Session) => to.call("importBundle", { file: await exported(from) });

/** Sends `from`'s work and merges it. */
async function deliver(from: Session, to: Session) {
  const { id } = await from.save();
  await carry(from, to);
  const { thread } = await to.call("show", { ref: id });
  if (thread === (await to.call("overview")).thread) return undefined;
  return to.call("merge", { name: thread });
}

describe("history that arrived in a folder with none", () => {
  const open = useEngine();

  /** The desktop has imported two checkpoints of the laptop's. */
  async function imported(files = {}) {
    const [laptop, desktop] = [open({ a: "old", dropped: "dropped" }), open(files)];
    await laptop.save("first");
    laptop.write({ a: "new", work: "work" });
    laptop.remove("dropped");
    await laptop.save("second");
    await carry(laptop, desktop);
    return { laptop, desktop };
  }

  const waysBack: Record<string, (desktop: Session, laptop: Session) => Promise<unknown>> = {
    "an undo": async (desktop) => {
      await desktop.call("restore", { ref: "second" });
      await desktop.call("undo");
    },
    "a restore of the safety checkpoint": async (desktop) =>
      desktop.call("restore", { ref: (await desktop.call("restore", { ref: "second" })).safety }),
    "a fork from the safety checkpoint": async (desktop) =>
      desktop.call("fork", { name: "own", from: (await desktop.call("restore", { ref: "second" })).safety }),
    "a restore that was prepared and never made": (desktop) =>
      desktop.call("restore", { ref: "second", stage: "prepare" }),
    "a restore of an older checkpoint": (desktop) => desktop.call("restore", { ref: "first" }),
    "an undo, once the safety checkpoint is deleted": async (desktop) => {
      const { safety } = await desktop.call("restore", { ref: "second" });
      await desktop.call("undo");
      await desktop.call("delete", { ref: safety });
    },
    "an undo of what the sender has merged": async (desktop, laptop) => {
      await desktop.call("restore", { ref: "second" });
      await deliver(desktop, laptop);
      await desktop.call("undo");
    },
  };

  for (const [name, goBack] of Object.entries(waysBack))
    it(`sends back only the new file after ${name}, and can still get the work`, async () => {
      const { laptop, desktop } = await imported();
      await goBack(desktop, laptop);
      desktop.write({ mine: "mine" });
      await deliver(desktop, laptop);
      assert.deepEqual([namesIn(laptop), laptop.read("a")], [["a", "mine", "work"], "new"]);
      await deliver(laptop, desktop);
      assert.deepEqual([namesIn(desktop), desktop.read("a")], [["a", "mine", "work"], "new"]);
    });

  it("merges from the checkpoint whose files the folder already had", async () => {
    const { laptop, desktop } = await imported({ a: "old", dropped: "dropped" });
    await waysBack["an undo"](desktop, laptop);
    desktop.write({ mine: "mine" });
    assert.deepEqual((await deliver(desktop, laptop)).conflicts, []);
    assert.deepEqual([namesIn(laptop), laptop.read("a")], [["a", "mine", "work"], "new"]);
  });

  it("still sends back a real deletion and edit, after a redo too", async () => {
    const { laptop, desktop } = await imported();
    await waysBack["an undo"](desktop, laptop);
    await desktop.call("redo");
    desktop.remove("work");
    desktop.write({ a: "newer" });
    await deliver(desktop, laptop);
    assert.deepEqual([namesIn(laptop), laptop.read("a")], [["a"], "newer"]);
  });
});

describe("two machines, against a model", () => {
  const ACTIONS = [
    "add",
    "add",
    "send",
    "restore",
    "restore",
    "undo",
    "undo",
    "redo",
    "back",
    "merge",
    "merge",
  ];
  const steps = fc.array(fc.tuple(fc.constantFrom(0, 1, 1), fc.constantFrom(...ACTIONS), fc.nat(3)), {
    minLength: 8,
    maxLength: 16,
  });

  async function play(machines: Session[], script: [number, string, number][]) {
    /** For each machine, the files that it made and has never itself taken out of its folder. */
    const standing = [new Set(["0-first"]), new Set<string>()];
    const safeties: string[][] = [[], []];
    await machines[0].save();
    await carry(machines[0], machines[1]);

    const merge = async (here: number) => {
      const [to, from] = [machines[here], machines[1 - here]];
      if (!(await to.call("overview")).latest?.parent) await to.save();
      const outcome = await deliver(from, to);
      if (!outcome) return;
      assert.deepEqual(outcome.conflicts, []);
      const present = namesIn(to);
      for (const name of standing[here]) assert.ok(present.includes(name), `${name} was taken back`);
      for (const name of standing[1 - here]) assert.ok(present.includes(name), `${name} did not arrive`);
    };

    for (const [index, [here, action, choice]] of script.entries()) {
      const machine = machines[here];
      if (action === "add") {
        const name = `${here}-${index}`;
        machine.write({ [name]: name });
        standing[here].add(name);
      } else if (action === "send") {
        await machine.save();
        await carry(machine, machines[1 - here]);
      } else if (action === "merge") await merge(here);
      else if (action === "undo" || action === "redo") {
        if ((await machine.call("overview"))[action]) await machine.call(action);
      } else {
        const arrived = (await machine.call("list", { all: true })).filter((each) => each.arrivedAt);
        const refs = action === "back" ? safeties[here] : arrived.map(({ id }) => id);
        if (refs.length > 0)
          safeties[here].push((await machine.call("restore", { ref: refs[choice % refs.length] })).safety);
      }
      if (action === "merge") continue;
      for (const name of standing[here]) if (!namesIn(machine).includes(name)) standing[here].delete(name);
    }
    await merge(0);
    await merge(1);
  }

  it("never lose their own work to a merge, and get the other's", async function () {
    this.timeout(0);
    const property = fc.asyncProperty(steps, async (script) => {
      const machines = [new Session({ "0-first": "first" }), new Session({})];
      try {
        await play(machines, script);
      } finally {
        for (const machine of machines) await machine.end();
      }
    });
    await fc.assert(property, propertyOptions(10));
  });
});
