import { MalformedFile } from "../rules/rule-files";

// Lists the paths in git's index, whose layout is in gitformat-index(5). A save must capture tracked files that match
// an ignore rule, with or without git, so this does not ask `git ls-files`.

export interface IndexEntries {
  /** One character per byte, so that string order is git's order. */
  paths: string[];
  /** The paths that are submodules. */
  gitlinks: string[];
}

export interface IndexFile extends IndexEntries {
  /** In a split index, the entries above are changes to a shared one. */
  shared: { id: string; deleted: Buffer } | undefined;
}

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const MODE_OFFSET = 24;
const GITLINK_TYPE = 0o16;
const EXTENDED_FLAG = 0x4000;

function expect(condition: boolean): asserts condition {
  if (!condition) throw new MalformedFile("it is not a whole git index");
}

export function parseIndex(bytes: Buffer, objectIdBytes: number): IndexFile {
  const end = bytes.length - objectIdBytes;
  expect(end >= HEADER_BYTES && bytes.toString("latin1", 0, 4) === "DIRC");
  const version = bytes.readUInt32BE(4);
  if (version < 2 || version > 4) throw new MalformedFile(`git index version ${version} is not known`);
  const paths: string[] = [];
  const gitlinks: string[] = [];
  let position = HEADER_BYTES;
  let path = "";
  for (let remaining = bytes.readUInt32BE(8); remaining > 0; remaining--) {
    const start = position;
    position += STAT_BYTES + objectIdBytes;
    expect(position + 2 < end);
    position += bytes.readUInt16BE(position) & EXTENDED_FLAG ? 4 : 2;
    let kept = 0;
    if (version === 4) {
      // Each path is the previous one, less some bytes at its end, plus a suffix.
      let dropped = -1;
      for (let more = true; more;) {
        expect(position < end);
        const byte = bytes.readUInt8(position++);
        dropped = (dropped + 1) * 128 + (byte & 127);
        more = byte >= 128;
      }
      kept = path.length - dropped;
    }
    const terminator = bytes.indexOf(0, position);
    expect(kept >= 0 && terminator !== -1 && terminator < end);
    path = path.slice(0, kept) + bytes.toString("latin1", position, terminator);
    paths.push(path);
    if (bytes.readUInt32BE(start + MODE_OFFSET) >>> 12 === GITLINK_TYPE) gitlinks.push(path);
    position = version === 4 ? terminator + 1 : start + ((terminator - start + 8) & ~7);
  }
  expect(position <= end);
  const link = findExtension(bytes.subarray(position, end), "link");
  const id = link?.toString("hex", 0, objectIdBytes) ?? "";
  const shared = link && /[^0]/.test(id) ? { id, deleted: link.subarray(objectIdBytes) } : undefined;
  return { paths, gitlinks, shared };
}

function findExtension(extensions: Buffer, signature: string): Buffer | undefined {
  for (let start = 0; start < extensions.length;) {
    expect(start + 8 <= extensions.length);
    const end = start + 8 + extensions.readUInt32BE(start + 4);
    expect(end <= extensions.length);
    if (extensions.toString("latin1", start, start + 4) === signature)
      return extensions.subarray(start + 8, end);
    start = end;
  }
  return undefined;
}

/** Applies a split index to its shared one. An entry with no path only replaces a shared entry's stats. */
export function mergeSplitIndex(shared: IndexEntries, changes: IndexEntries, deleted: Buffer): IndexEntries {
  const isDeleted = expandBitmap(deleted, shared.paths.length);
  const kept = shared.paths.filter((_, position) => !isDeleted[position]);
  return {
    paths: kept.concat(changes.paths.filter((path) => path !== "")).sort(),
    gitlinks: shared.gitlinks.filter((path) => kept.includes(path)).concat(changes.gitlinks),
  };
}

/** EWAH: 64-bit words, where each marker gives a run of equal words and a count of literal ones. */
function expandBitmap(bitmap: Buffer, length: number): Uint8Array {
  const bits = new Uint8Array(length);
  if (bitmap.length === 0) return bits;
  expect(bitmap.length >= 8);
  const end = 8 + bitmap.readUInt32BE(4) * 8;
  expect(end <= bitmap.length);
  let next = 0;
  let literals = 0;
  for (let position = 8; position < end; position += 8) {
    const word = bitmap.readBigUInt64BE(position);
    if (literals > 0) {
      literals--;
      for (let bit = 0n; bit < 64n; bit++) bits[next++] = Number((word >> bit) & 1n);
    } else {
      const run = Number((word >> 1n) & 0xffffffffn) * 64;
      bits.fill(Number(word & 1n), next, next + run);
      next += run;
      literals = Number(word >> 33n);
    }
  }
  return bits;
}
