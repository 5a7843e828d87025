// Random saves, pushes and pulls, with random damage to the remote's files in between.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { hasCode } from "../../src/model/errors";
import { addRemote, assertWhole, directoryRemote } from "../sharing/machines";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { flip } from "../support/store-damage";

const DAMAGE = {
  flip: (path: string, at: number) => flip(path, at),
  cut: (path: string, at: number) => fs.truncateSync(path, at),
  remove: (path: string) => fs.rmSync(path),
};

const step = fc.oneof(
  fc.record({ kind: fc.constant("save"), path: fc.constantFrom("a", "d/b", "d/e/c"), content: fc.nat(3) }),
  fc.record({ kind: fc.constant("push") }),
  fc.record({ kind: fc.constant("pull") }),
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constantFrom("flip", "cut", "remove"), file: fc.nat(), at: fc.nat() }),
  },
);

async function play(steps: (typeof step extends fc.Arbitrary<infer Step> ? Step : never)[]) {
  const [laptop, desktop] = [new Session({ kept: "kept" }), new Session()];
  const project = join(laptop.root, "remote/project-default");
  const saved = new Map<string, unknown>();
  const save = async () => saved.set((await laptop.save()).id, laptop.snapshot());
  const here = async () => new Set((await desktop.call("list", { all: true })).map(({ id }) => id));
  try {
    for (const machine of [laptop, desktop]) await addRemote(machine, directoryRemote(laptop));
    await save();
    await laptop.call("push");
    let isMended = true;
    for (const each of [...steps, { kind: "push" }, { kind: "pull" }] as typeof steps) {
      if (each.kind === "save") {
        laptop.write({ [each.path]: `${each.content}` });
        await save();
      } else if (each.kind === "push") {
        assert.deepEqual((await laptop.call("push")).damaged, []);
        isMended = true;
      } else if (each.kind === "pull") {
        const listed = fs.readdirSync(join(project, "checkpoints")).map((name) => name.split(".")[0]);
        const pulled = await desktop.call("pull").catch((error) => {
          if (listed.length > 0 || !hasCode(error, "REMOTE_LOST")) throw error;
        });
        const [arrived, named] = [await here(), pulled?.damaged.map(({ id }) => id) ?? []];
        assert.deepEqual(named.sort(), listed.filter((id) => !arrived.has(id)).sort());
        if (isMended) assert.deepEqual(named, []);
      } else {
        const files = ["objects", "checkpoints"]
          .flatMap((name) => fs.readdirSync(join(project, name)).map((file) => join(project, name, file)))
          .filter((path) => fs.statSync(path).size > 0);
        const path = files[each.file % files.length];
        if (path) DAMAGE[each.kind](path, each.at % fs.statSync(path).size);
        isMended = false;
      }
    }
    assert.deepEqual(await here(), new Set(saved.keys()));
    for (const [ref, snapshot] of saved) {
      await desktop.call("restore", { ref });
      assert.deepEqual(desktop.snapshot(), snapshot);
    }
    await assertWhole(desktop);
  } finally {
    await Promise.all([laptop.end(), desktop.end()]);
  }
}

describe("a remote that is damaged at random", () => {
  it("gives a pull every checkpoint exactly or by name, and all of them after a push", () =>
    fc.assert(fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 25 }), play), {
      ...propertyOptions(8),
      includeErrorInReport: true,
    }));
});
