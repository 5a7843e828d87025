import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

/** Damages a file's content in a store's packs. Random bytes that fill a block do not compress, so they are stored as they are. */
export function flipStoredBytes(store: string, randomContent: Buffer) {
  const sample = randomContent.subarray(1000, 1032);
  const packs = fs.readdirSync(join(store, "packs")).map((name) => join(store, "packs", name));
  const pack = packs.find((path) => fs.readFileSync(path).includes(sample));
  assert.ok(pack, "no pack holds that content");
  const descriptor = fs.openSync(pack, "r+");
  const flipped = sample.map((byte) => byte ^ 0xff);
  fs.writeSync(descriptor, flipped, 0, flipped.length, fs.readFileSync(pack).indexOf(sample));
  fs.closeSync(descriptor);
}
