// What reading the store back costs: a step, a whole round, doctor, and mending one damaged block.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { bytes, ms, printTable, time } from "./measure";
import { diskUse, Product } from "./programs";
import { TREES } from "./trees";

function largeFiles(folder: string) {
  for (let file = 0; file < 8; file++)
    fs.writeFileSync(join(folder, `${file}.bin`), randomBytes(64 * 1024 * 1024));
}

export async function scrub(root: string) {
  const rows = [["", "Store", "Steps", "Longest step", "Round", "Cold doctor", "Mending"]];
  for (const [name, fill] of Object.entries({
    small: TREES.small!,
    tiny: TREES.tiny!,
    "512 MB": largeFiles,
  })) {
    const folder = join(root, name);
    fs.mkdirSync(folder);
    fill(folder);
    const product = new Product(`${folder} product`, folder);
    product.cli(["save"]);
    const size = diskUse(product.store);
    const doctor = await time(() => product.cli(["doctor"]));
    await product.warm(async (client) => {
      const steps: number[] = [];
      for (let isRoundOver = false; !isRoundOver;)
        steps.push(await time(async () => ({ isRoundOver } = await client.call("scrub", {}))));
      const pack = fs.openSync(join(product.store, "packs/00000001.pack"), "r+");
      fs.writeSync(pack, "damage", 30);
      fs.closeSync(pack);
      const mending = await time(async () => assert.deepEqual((await client.call("scrub", {})).damaged, []));
      const round = steps.reduce((sum, each) => sum + each);
      rows.push([
        name,
        bytes(size),
        String(steps.length),
        ...[Math.max(...steps), round, doctor, mending].map(ms),
      ]);
    });
  }
  printTable("The scrub", rows);
}
