// What a large file costs: on disk over many edits, and in memory.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { sizeOnDisk } from "../src/store/disk/disk-use";
import { nodeFileSystem } from "../src/store/disk/node-file-system";
import { bytes, ms, printTable, ratio, time } from "./measure";
import { Product, run, ShadowGit } from "./programs";
import { randomNumbers, sourceText } from "./trees";

const EDITS = 200;

export async function growth(root: string, folder: string) {
  const random = randomNumbers(7);
  const lines = sourceText(random, 1024 * 1024).split("\n");
  const write = () => fs.writeFileSync(join(folder, "large.ts"), lines.join("\n"));
  const [git, product] = [
    new ShadowGit(join(root, "git"), folder),
    new Product(join(root, "product"), folder),
  ];
  // Bytes in files, not blocks, and for git its objects alone: both favour git.
  const gitSize = () => sizeOnDisk(nodeFileSystem, join(git.directory, "objects"));
  const ourSize = (...parts: string[]) =>
    parts.reduce((sum, part) => sum + sizeOnDisk(nodeFileSystem, join(product.store, part)), 0);
  const sizes = () => [ourSize("packs", "journal"), ourSize("")];
  write();
  git.save();
  git.git("gc", "-q");
  product.cli(["save"]);
  product.cli(["list"]);
  const [gitBefore, before] = [gitSize(), sizes()];
  await product.warm(async (client) => {
    for (let edit = 0; edit < EDITS; edit++) {
      lines[random(lines.length)] = `edit ${edit};`;
      write();
      git.save();
      await client.call("save", {});
    }
  });
  product.cli(["list"]);
  assert.equal(product.cli(["cat", "latest", "large.ts"]), lines.join("\n"));
  const loose = gitSize() - gitBefore;
  git.git("gc", "-q");
  const packed = gitSize() - gitBefore;
  const rows = sizes().map((size, index) => {
    const grown = size - before[index]!;
    return [
      ["packs and journal", "with the catalog and caches"][index]!,
      bytes(grown),
      `${((100 * grown) / loose).toFixed(2)}% of ${bytes(loose)}`,
      `${ratio(grown / packed)} ${bytes(packed)}`,
    ];
  });
  printTable(`Growth over ${EDITS} one-line edits of a 1 MB file`, [
    ["", "Checkpoint", "Loose git", "Packed git"],
    ...rows,
  ]);
}

export async function hugeFile(root: string, folder: string) {
  const path = join(folder, "huge");
  for (let part = 0; part < 64; part++) fs.appendFileSync(path, randomBytes(16 * 1024 * 1024));
  const checksum = () => run("cksum", [path], { env: process.env });
  const before = checksum();
  const product = new Product(join(root, "product"), folder);
  product.cli(["config", "maxFileSize", "2GB"]);
  const rows = [["", "Time", "Peak memory"]];
  for (const args of [
    ["save", "huge"],
    ["restore", "huge", "--yes"],
  ]) {
    if (args[0] === "restore") fs.rmSync(path);
    let peak = 0;
    rows.push([args[0]!, ms(await time(() => (peak = product.peakOf(...args)))), bytes(peak)]);
  }
  assert.equal(checksum(), before);
  printTable("One 1 GB file of random bytes", rows);
}
