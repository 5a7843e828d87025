// A block is a header, a table of its objects, and their bytes compressed together. See docs/internals/format.md.
import { promisify } from "node:util";
import {
  brotliCompress,
  brotliCompressSync,
  brotliDecompressSync,
  constants,
  type BrotliOptions,
} from "node:zlib";
import { damaged, hasCode, messageOf } from "../../model/errors";
import type { Hash } from "../../model/tree";
import { ByteReader, ByteWriter } from "../encoding/bytes";
import { checksumOf } from "../encoding/hashing";

/** Anything larger is stored as a list of pieces, so no read or write needs more memory than this. */
export const PIECE_SIZE = 1024 * 1024;

export const BLOCK_MAGIC = Buffer.from("CKB1");
export const HEADER_BYTES = 25;
const AT = { codec: 4, tableLength: 5, storedLength: 9, rawLength: 13, payloadChecksum: 17, checksum: 21 };
const MAX_TABLE_BYTES = 128 * 1024;
const MAX_PAYLOAD_BYTES = 4 * PIECE_SIZE;
/** Less than this is mostly hashes and deltas, and is read back sooner as it is. */
const MIN_COMPRESSED_BYTES = 512;
const compress = promisify(brotliCompress);
const CODEC = { none: 0, brotli: 1 };
const FORMS = ["whole", "delta", "pieces"] as const;

export type Encoding = { form: "whole" | "pieces" } | { form: "delta"; base: Hash };

export interface StoredObject {
  encoding: Encoding;
  bytes: Buffer;
}

export interface BlockHead {
  /** Where each object is within the uncompressed payload. */
  objects: Map<Hash, { encoding: Encoding; start: number; end: number }>;
  codec: number;
  /** From the start of the block. */
  payloadOffset: number;
  totalLength: number;
  rawLength: number;
  payloadChecksum: number;
  checksum: number;
}

function checksum32(...parts: Uint8Array[]): number {
  return checksumOf(4, ...parts).readUInt32BE();
}

export function encodeBlock(objects: ReadonlyMap<Hash, StoredObject>, { isPlain = false } = {}): Buffer {
  const raw = payloadOf(objects);
  return assemble(
    objects,
    raw,
    isPlain || raw.length < MIN_COMPRESSED_BYTES ? raw : brotliCompressSync(raw, optionsFor(raw)),
  );
}

/** The same, compressed on one of Node's own threads. */
export async function encodeBlockElsewhere(objects: ReadonlyMap<Hash, StoredObject>): Promise<Buffer> {
  const raw = payloadOf(objects);
  const compressed = await compress(raw, {
    ...optionsFor(raw),
    flush: constants.BROTLI_OPERATION_FINISH,
  });
  return assemble(objects, raw, compressed);
}

function payloadOf(objects: ReadonlyMap<Hash, StoredObject>): Buffer {
  const parts = Array.from(objects.values(), ({ bytes }) => bytes);
  return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
}

function optionsFor({ length }: Buffer): BrotliOptions {
  return {
    chunkSize: length + 1024,
    params: { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_SIZE_HINT]: length },
  };
}

function assemble(objects: ReadonlyMap<Hash, StoredObject>, raw: Buffer, compressed: Buffer): Buffer {
  const writer = new ByteWriter();
  for (const [hash, { encoding, bytes }] of objects) {
    writer.hash(hash).number(FORMS.indexOf(encoding.form)).number(bytes.length);
    if (encoding.form === "delta") writer.hash(encoding.base);
  }
  const table = writer.finish();
  const payload = compressed.length < raw.length ? compressed : raw;

  const header = Buffer.alloc(HEADER_BYTES);
  BLOCK_MAGIC.copy(header);
  header.writeUInt8(payload === raw ? CODEC.none : CODEC.brotli, AT.codec);
  header.writeUInt32BE(table.length, AT.tableLength);
  header.writeUInt32BE(payload.length, AT.storedLength);
  header.writeUInt32BE(raw.length, AT.rawLength);
  header.writeUInt32BE(checksum32(payload), AT.payloadChecksum);
  header.writeUInt32BE(checksum32(header.subarray(0, AT.checksum), table), AT.checksum);
  return Buffer.concat([header, table, payload]);
}

/** `read` takes offsets from the start of the block. Gives `undefined` where no intact block starts. */
export function decodeHead(read: (offset: number, length: number) => Buffer): BlockHead | undefined {
  const header = read(0, HEADER_BYTES);
  if (header.length < HEADER_BYTES || !header.subarray(0, AT.codec).equals(BLOCK_MAGIC)) return undefined;
  const tableLength = header.readUInt32BE(AT.tableLength);
  const storedLength = header.readUInt32BE(AT.storedLength);
  const rawLength = header.readUInt32BE(AT.rawLength);
  if (tableLength > MAX_TABLE_BYTES || rawLength > MAX_PAYLOAD_BYTES || storedLength > rawLength)
    return undefined;
  const table = read(HEADER_BYTES, tableLength);
  const checksum = header.readUInt32BE(AT.checksum);
  if (checksum !== checksum32(header.subarray(0, AT.checksum), table)) return undefined;

  const objects = decodeTable(table, rawLength);
  if (!objects) return undefined;
  const payloadOffset = HEADER_BYTES + tableLength;
  return {
    objects,
    codec: header.readUInt8(AT.codec),
    payloadOffset,
    totalLength: payloadOffset + storedLength,
    rawLength,
    payloadChecksum: header.readUInt32BE(AT.payloadChecksum),
    checksum,
  };
}

/** `undefined` for a malformed one, which must cost its own block and not the whole pack. */
function decodeTable(table: Buffer, rawLength: number): BlockHead["objects"] | undefined {
  const objects: BlockHead["objects"] = new Map();
  const reader = new ByteReader(table, "a block's table");
  try {
    for (let start = 0; !reader.atEnd;) {
      const hash = reader.hash();
      const form = FORMS[reader.number()] ?? reader.fail();
      const end = start + reader.number();
      if (end > rawLength) reader.fail();
      objects.set(hash, {
        encoding: form === "delta" ? { form, base: reader.hash() } : { form },
        start,
        end,
      });
      start = end;
    }
  } catch (error) {
    if (hasCode(error, "STORE_DAMAGED")) return undefined;
    throw error;
  }
  return objects;
}

export function isPayloadIntact(head: BlockHead, payload: Buffer): boolean {
  return checksum32(payload) === head.payloadChecksum;
}

export function decodePayload(head: BlockHead, payload: Buffer): Buffer {
  if (!isPayloadIntact(head, payload)) throw damaged("a block fails its checksum");
  if (head.codec === CODEC.none) return payload;
  if (head.codec !== CODEC.brotli) throw damaged(`a block has the unknown codec ${head.codec}`);
  try {
    return brotliDecompressSync(payload, { maxOutputLength: head.rawLength, chunkSize: head.rawLength + 64 });
  } catch (error) {
    throw damaged(`a block does not decompress (${messageOf(error)})`);
  }
}

export interface PieceList {
  size: number;
  pieces: Hash[];
}

export function encodePieceList({ size, pieces }: PieceList): Buffer {
  const writer = new ByteWriter().number(size);
  for (const piece of pieces) writer.hash(piece);
  return writer.finish();
}

export function decodePieceList(bytes: Buffer): PieceList {
  const reader = new ByteReader(bytes, "a list of pieces");
  const list: PieceList = { size: reader.number(), pieces: [] };
  while (!reader.atEnd) list.pieces.push(reader.hash());
  return list.size > PIECE_SIZE && list.pieces.length === Math.ceil(list.size / PIECE_SIZE)
    ? list
    : reader.fail();
}
