// One batch of objects in one file: "CHKR", a count, each object's hash and length, a SHA-256 of all that, the objects.
import { createHash } from "node:crypto";
import type { Hash } from "../../model/tree";
import { BATCH_BYTES } from "../backend";
import { MAX_OBJECT_BYTES, type PackedObject } from "../remote";
import type { OpenFile } from "./mount";

export const MAX_PACKED_OBJECTS = 65_536;

const MAGIC = "CHKR";
const HEAD_BYTES = 8;
const HASH_BYTES = 32;
const ROW_BYTES = HASH_BYTES + 4;

/** No pack that a push writes is larger. */
export const MAX_PACK_BYTES =
  HEAD_BYTES + MAX_PACKED_OBJECTS * ROW_BYTES + HASH_BYTES + Math.max(BATCH_BYTES, MAX_OBJECT_BYTES);

export function encodePack(objects: readonly (readonly [Hash, Uint8Array])[]): Buffer {
  const table = Buffer.alloc(HEAD_BYTES + objects.length * ROW_BYTES);
  table.write(MAGIC);
  table.writeUInt32BE(objects.length, MAGIC.length);
  objects.forEach(([hash, bytes], row) => {
    const at = HEAD_BYTES + row * ROW_BYTES;
    table.write(hash, at, "hex");
    table.writeUInt32BE(bytes.length, at + HASH_BYTES);
  });
  return Buffer.concat([table, checksumOf(table), ...objects.map(([, bytes]) => bytes)]);
}

export async function readPackTable(file: OpenFile): Promise<PackedObject[] | "malformed"> {
  const head = await file.read(0, HEAD_BYTES);
  if (head.length < HEAD_BYTES || head.toString("latin1", 0, MAGIC.length) !== MAGIC) return "malformed";
  const count = head.readUInt32BE(MAGIC.length);
  if (count > MAX_PACKED_OBJECTS) return "malformed";
  const tableBytes = HEAD_BYTES + count * ROW_BYTES;
  const table = await file.read(0, tableBytes + HASH_BYTES);
  if (!checksumOf(table.subarray(0, tableBytes)).equals(table.subarray(tableBytes))) return "malformed";

  const objects: PackedObject[] = [];
  let offset = table.length;
  for (let at = HEAD_BYTES; at < tableBytes; at += ROW_BYTES) {
    const length = table.readUInt32BE(at + HASH_BYTES);
    objects.push({ hash: table.toString("hex", at, at + HASH_BYTES), offset, length });
    offset += length;
  }
  return offset === file.size ? objects : "malformed";
}

function checksumOf(table: Buffer): Buffer {
  return createHash("sha256").update(table).digest();
}
