import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { Machine } from "../support/disk/machine";
import { useScratch } from "../support/scratch";
import { FAULTS } from "./faults";
import { restoreOfOneFile } from "./scenarios";
import { Sweep } from "./sweep";

describe("on a real disk", function () {
  this.timeout(600_000);
  const scratch = useScratch();

  it("a restore survives EIO at every call", async () => {
    const { root, folder: template } = scratch();
    const start = new Machine(nodeFileSystem, `${root}/machine`);
    start.write({ "./": "", "../home/": "" });
    const sweep = new Sweep(start, await restoreOfOneFile.prepare(start));
    cpSync(start.root, template, { recursive: true });
    const { faults, violations } = await sweep.fail(FAULTS.EIO, () => {
      rmSync(start.root, { recursive: true });
      cpSync(template, start.root, { recursive: true });
      return nodeFileSystem;
    });
    console.log(`      ${faults} faults on a real disk`);
    assert.deepEqual(violations, []);
    assert.ok(faults > 100);
  });
});
