// Looks at stores, and damages them, through their files alone.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { hashOf } from "../../src/store/encoding/hashing";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { decodePayload, isPayloadIntact } from "../../src/store/packs/block";
import { Pack } from "../../src/store/packs/pack";
import { Store } from "../../src/store/store";
import { flip } from "./store-damage";

function filesUnder(directory: string) {
  return fs
    .readdirSync(directory, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []));
}

function blocksUnder(directory: string) {
  return filesUnder(directory)
    .filter((file) => file.endsWith(".pack"))
    .flatMap((file) => {
      const pack = new Pack(nodeFileSystem, dirname(file), parseInt(file.slice(-13), 10));
      pack.length = fs.statSync(file).size;
      const blocks = [...pack.blocks()].map(({ offset, head }) => ({
        ...{ file, offset, head },
        payload: pack.storedPayload(offset, head),
      }));
      pack.close();
      return blocks;
    });
}

export function openStore(path: string) {
  const store = new Store({ fs: nodeFileSystem, path, exists: true, onNotice: assert.fail });
  store.refresh();
  return store;
}

/** Every file under a directory as it is, every block uncompressed, and every delta applied. */
export function everyByteUnder(directory: string) {
  const parts: Buffer[] = filesUnder(directory).map((file) => fs.readFileSync(file));
  const blocks = blocksUnder(directory).filter(({ head, payload }) => isPayloadIntact(head, payload));
  parts.push(...blocks.map(({ head, payload }) => decodePayload(head, payload)));
  for (const path of new Set(blocks.map(({ file }) => dirname(dirname(file))))) {
    const store = openStore(path);
    for (const hash of blocks.flatMap(({ head }) => [...head.objects.keys()]))
      parts.push(store.quietObjects.findPiece(hash)?.bytes ?? Buffer.alloc(0));
    store.packs.rest();
  }
  return Buffer.concat(parts);
}

/** Six bytes are as much of a hash as an index keeps. */
export function hasHash(bytes: Buffer, hash: string) {
  const start = hash.slice(0, 12);
  return bytes.includes(start) || bytes.includes(Buffer.from(start, "hex"));
}

export function assertNoTrace(directory: string, contents: (string | Buffer)[], hashes: string[] = []) {
  const bytes = everyByteUnder(directory);
  for (const each of contents) {
    const shown = each.slice(-20).toString();
    assert.ok(!bytes.includes(each), `${shown} is still stored`);
    assert.ok(!hasHash(bytes, hashOf(each)), `the hash of ${shown} is still stored`);
  }
  for (const hash of hashes) assert.ok(!hasHash(bytes, hash), `${hash} is still stored`);
}

/** Damages the payload, or the table, of every block that holds an object. */
export function damageObject(store: string, hash: string, part: "payload" | "table" = "payload") {
  const blocks = blocksUnder(store).filter(({ head }) => head.objects.has(hash));
  assert.ok(blocks.length > 0);
  for (const { file, offset, head, payload } of blocks)
    if (isPayloadIntact(head, payload)) flip(file, offset + head.payloadOffset - Number(part === "table"));
}
