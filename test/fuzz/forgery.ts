// Makes store files by hand, with correct checksums over whatever they are given.
import * as fs from "node:fs";
import type { Hash } from "../../src/model/tree";
import { checksumOf, hashOf } from "../../src/store/encoding/hashing";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { ObjectReader } from "../../src/store/objects/object-reader";
import { encodeBlock, HEADER_BYTES, type StoredObject } from "../../src/store/packs/block";
import { PackSet } from "../../src/store/packs/pack-set";
import { packPath } from "../../src/store/packs/pack";

export const whole = (bytes: Buffer): [Hash, StoredObject] => [
  hashOf(bytes),
  { encoding: { form: "whole" }, bytes },
];

export const blockOf = (...objects: [Hash, StoredObject][]) => encodeBlock(new Map(objects));

/** Puts right the two checksums of a block that was changed. */
export function resealBlock(changed: Buffer) {
  const block = Buffer.from(changed);
  if (block.length < HEADER_BYTES) return block;
  const payloadAt = HEADER_BYTES + block.readUInt32BE(5);
  checksumOf(4, block.subarray(payloadAt, payloadAt + block.readUInt32BE(9))).copy(block, 17);
  checksumOf(4, block.subarray(0, 21), block.subarray(HEADER_BYTES, payloadAt)).copy(block, 21);
  return block;
}

export function journalRecord(json: string) {
  return Buffer.from(`\x1e${hashOf(json).slice(0, 16)}${json}\n`);
}

/** As the ledger and the indexes are stored. */
export function disposable(bytes: Uint8Array) {
  return Buffer.concat([checksumOf(8, bytes), bytes]);
}

export function withPack<T>(
  directory: string,
  pack: Buffer,
  use: (reader: ObjectReader, packs: PackSet) => T,
) {
  fs.writeFileSync(packPath(directory, 1), pack);
  const packs = new PackSet(nodeFileSystem, directory);
  packs.follow({ 1: pack.length });
  try {
    return use(new ObjectReader((hash) => packs.copiesOf(hash)), packs);
  } finally {
    packs.rest();
  }
}
