// Reads packs that are built to exhaust a reader, in a process of its own so that its memory can be measured.
import { brotliCompressSync, constants } from "node:zlib";
import { ByteWriter } from "../../src/store/encoding/bytes";
import { hashOf } from "../../src/store/encoding/hashing";
import { encodePieceList, HEADER_BYTES, PIECE_SIZE, type StoredObject } from "../../src/store/packs/block";
import { readOrDamaged } from "./damage";
import { blockOf, resealBlock, whole, withPack } from "./forgery";

const TARGET = hashOf("target");
const zeros = Buffer.alloc(PIECE_SIZE);
const copyAll = new ByteWriter()
  .number(PIECE_SIZE)
  .number(PIECE_SIZE * 2 + 1)
  .number(0)
  .finish();

function delta(hash: string, base: string, bytes = copyAll): [string, StoredObject] {
  return [hash, { encoding: { form: "delta", base }, bytes }];
}

function declaring(offset: number, value: number) {
  const block = blockOf([TARGET, whole(zeros)[1]]);
  block.writeUInt32BE(value, offset);
  return resealBlock(block);
}

function decompressingTo(bytes: number) {
  // Untouched zeros take no memory, so making this does not raise the peak that is measured.
  const payload = brotliCompressSync(Buffer.alloc(bytes), {
    params: { [constants.BROTLI_PARAM_QUALITY]: 1 },
  });
  const block = declaring(9, payload.length);
  return resealBlock(Buffer.concat([block.subarray(0, HEADER_BYTES + block.readUInt32BE(5)), payload]));
}

/** The piece is a delta, so that each reading of it is a new buffer. */
function repeating(count: number) {
  const piece = Buffer.from(zeros).fill(1, 0, 1);
  const instructions = new ByteWriter().number(PIECE_SIZE).number(2).bytes(piece.subarray(0, 1));
  const bytes = encodePieceList({ size: count * PIECE_SIZE, pieces: Array(count).fill(hashOf(piece)) });
  return Buffer.concat([
    blockOf(
      whole(zeros),
      delta(
        hashOf(piece),
        hashOf(zeros),
        instructions
          .number(PIECE_SIZE * 2 - 1)
          .number(0)
          .finish(),
      ),
    ),
    blockOf([TARGET, { encoding: { form: "pieces" }, bytes }]),
  ]);
}

function chain(length: number, copies: number) {
  const link = (index: number) =>
    index === 0 ? TARGET : index === length ? hashOf(zeros) : hashOf(`${index}`);
  const links = Array.from({ length }, (_, index) => blockOf(delta(link(index), link(index + 1))));
  return Buffer.concat([blockOf(whole(zeros)), ...Array(copies).fill(links).flat()]);
}

const BOMBS = {
  "a huge table": () => declaring(5, 0xffffffff),
  "a huge stored length": () => declaring(9, 0xffffffff),
  "a huge raw length": () => declaring(13, 0xffffffff),
  "a decompression bomb": () => decompressingTo(256 * PIECE_SIZE),
  "a delta of a terabyte": () =>
    blockOf(whole(zeros), delta(TARGET, hashOf(zeros), new ByteWriter().number(2 ** 40).finish())),
  "a cycle of deltas": () => blockOf(delta(TARGET, hashOf("other")), delta(hashOf("other"), TARGET)),
  "a chain deeper than the stack": () => chain(10_000, 1),
  "a maze of copies": () => chain(40, 3),
  "one piece, 200 times": () => repeating(200),
  "one piece, 130,000 times": () => repeating(130_000),
  "nothing but block marks": () => Buffer.alloc(PIECE_SIZE / 2, "CKB1"),
};

const peak = () => process.resourceUsage().maxRSS * 1024;
const before = peak();
for (const [name, make] of Object.entries(BOMBS)) {
  const isRefused = withPack(process.argv[2], make(), (reader) => !readOrDamaged(() => reader.get(TARGET)));
  console.log(JSON.stringify({ name, isRefused, peakGrowth: peak() - before }));
}
