import { createHash } from "node:crypto";
import { type Hash, SKIP_REASONS } from "../../model/tree";
import { contentNode, directoryNode, type DirectoryNode, type ScanNode, skippedNode } from "./nodes";

// A checksum, two section lengths, then three sections that each convert in one call: a record for every
// node in depth-first order, the hashes, and the texts with NUL between them.

/** Part of the checksum, like the folder, so a cache of another version or folder reads as damaged. */
const VERSION = `stat cache 1 ${SKIP_REASONS.join()}`;
const CHECKSUM_BYTES = 32;
const HEADER_BYTES = CHECKSUM_BYTES + 8;
const HASH_DIGITS = 64;

// Offsets in a record. A skipped node's ends at STAMP, and a file's or link's at COUNTS.
const FLAGS = 0;
const VERDICT = 1;
const MODE_OR_REASON = 2;
const STAMP = 4;
const COUNTS = STAMP + 32;
const DIRECTORY_END = COUNTS + 12;

const KINDS = ["file", "symlink", "skipped", "directory"] as const;
const RECORD_BYTES = { file: COUNTS, symlink: COUNTS, skipped: STAMP, directory: DIRECTORY_END };
const KIND_BITS = 3;
const HAS_HASH = 4;
const LISTING_TRUSTED = 8;
/** The next record is what is kept of this skipped node. */
const HAS_KEPT = 16;

function checksumOf(bytes: Buffer, folder: string): Buffer {
  return createHash("sha256")
    .update(`${VERSION}\0${folder}\0`)
    .update(bytes.subarray(CHECKSUM_BYTES))
    .digest();
}

function recordBytesOf(node: ScanNode): number {
  if (node.kind === "skipped" && node.kept) return RECORD_BYTES.skipped + recordBytesOf(node.kept);
  if (node.kind !== "directory") return RECORD_BYTES[node.kind];
  return node.children.reduce((sum, child) => sum + recordBytesOf(child), RECORD_BYTES.directory);
}

export function encodeCache(root: DirectoryNode, folder: string): Buffer {
  const records = new DataView(new ArrayBuffer(recordBytesOf(root)));
  const hashes: Hash[] = [];
  const texts: string[] = [];
  let next = 0;

  const write = (scanned: ScanNode): void => {
    const isSecret = (scanned.kind === "file" || scanned.kind === "symlink") && scanned.isSecret;
    const node = isSecret ? contentNode(scanned.kind, scanned.name, scanned.verdict) : scanned;
    const at = next;
    next += RECORD_BYTES[node.kind];
    const hash =
      node.kind === "skipped" ? undefined : node.kind === "directory" ? node.summary?.hash : node.hash;
    const isTrusted = node.kind === "directory" && node.isListingTrusted;
    const kept = node.kind === "skipped" ? node.kept : undefined;
    texts.push(node.name);
    if (hash) hashes.push(hash);
    records.setUint8(
      at + FLAGS,
      KINDS.indexOf(node.kind) |
        (hash ? HAS_HASH : 0) |
        (isTrusted ? LISTING_TRUSTED : 0) |
        (kept ? HAS_KEPT : 0),
    );
    records.setUint8(at + VERDICT, node.verdict);
    records.setUint16(
      at + MODE_OR_REASON,
      node.kind === "skipped" ? SKIP_REASONS.indexOf(node.reason) : node.mode,
    );
    if (node.kind === "skipped") return kept && write(kept);
    records.setFloat64(at + STAMP, node.size);
    records.setFloat64(at + STAMP + 8, node.mtimeMs);
    records.setFloat64(at + STAMP + 16, node.ctimeMs);
    records.setFloat64(at + STAMP + 24, node.ino);
    if (node.kind !== "directory") return;
    records.setUint32(at + COUNTS, node.children.length);
    records.setUint32(at + COUNTS + 4, node.summary?.fileCount ?? 0);
    records.setUint32(at + COUNTS + 8, node.summary?.skippedCount ?? 0);
    texts.push(node.rulesKey);
    node.children.forEach(write);
  };
  write(root);

  const hashBytes = Buffer.from(hashes.join(""), "hex");
  const sections = [Buffer.from(records.buffer), hashBytes, Buffer.from(texts.join("\0"))];
  const bytes = Buffer.concat([Buffer.alloc(HEADER_BYTES), ...sections]);
  bytes.writeUInt32BE(records.byteLength, CHECKSUM_BYTES);
  bytes.writeUInt32BE(hashBytes.length, CHECKSUM_BYTES + 4);
  checksumOf(bytes, folder).copy(bytes);
  return bytes;
}

/** `undefined` for anything but what `encodeCache` gave for this folder. */
export function decodeCache(bytes: Buffer, folder: string): DirectoryNode | undefined {
  if (!checksumOf(bytes, folder).equals(bytes.subarray(0, CHECKSUM_BYTES))) return undefined;
  try {
    return decodeSections(bytes);
  } catch (error) {
    // A length or a count leads outside the file.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function decodeSections(bytes: Buffer): DirectoryNode | undefined {
  const hashesStart = HEADER_BYTES + bytes.readUInt32BE(CHECKSUM_BYTES);
  const textsStart = hashesStart + bytes.readUInt32BE(CHECKSUM_BYTES + 4);
  const records = new DataView(bytes.buffer, bytes.byteOffset + HEADER_BYTES, hashesStart - HEADER_BYTES);
  const hashes = bytes.toString("hex", hashesStart, textsStart);
  const texts = bytes.toString("utf8", textsStart).split("\0");
  let next = 0;
  let nextHash = 0;
  let nextText = 0;

  const read = (): ScanNode => {
    const at = next;
    const flags = records.getUint8(at + FLAGS);
    const kind = KINDS[flags & KIND_BITS] ?? "skipped";
    next += RECORD_BYTES[kind];
    const name = texts[nextText++] ?? "";
    const verdict = records.getUint8(at + VERDICT);
    const modeOrReason = records.getUint16(at + MODE_OR_REASON);
    if (kind === "skipped") {
      const skipped = skippedNode(name, SKIP_REASONS[modeOrReason] ?? "unreadable", verdict);
      if (flags & HAS_KEPT) skipped.kept = read();
      return skipped;
    }
    const hash = flags & HAS_HASH ? hashes.slice(nextHash, (nextHash += HASH_DIGITS)) : undefined;
    const node = kind === "directory" ? directoryNode(name, verdict) : contentNode(kind, name, verdict);
    node.mode = modeOrReason;
    node.size = records.getFloat64(at + STAMP);
    node.mtimeMs = records.getFloat64(at + STAMP + 8);
    node.ctimeMs = records.getFloat64(at + STAMP + 16);
    node.ino = records.getFloat64(at + STAMP + 24);
    if (node.kind !== "directory") {
      node.hash = hash;
      return node;
    }
    const fileCount = records.getUint32(at + COUNTS + 4);
    node.summary = hash ? { hash, fileCount, skippedCount: records.getUint32(at + COUNTS + 8) } : undefined;
    node.savedHash = hash;
    node.isListingTrusted = (flags & LISTING_TRUSTED) !== 0;
    node.rulesKey = texts[nextText++] ?? "";
    for (let count = records.getUint32(at + COUNTS); count > 0; count--) node.children.push(read());
    return node;
  };
  const root = read();
  return root.kind === "directory" ? root : undefined;
}
