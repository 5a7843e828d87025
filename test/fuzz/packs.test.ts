import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { hashOf } from "../../src/store/encoding/hashing";
import type { ObjectReader } from "../../src/store/objects/object-reader";
import { ObjectWriter } from "../../src/store/objects/object-writer";
import { encodePieceList, HEADER_BYTES, PIECE_SIZE } from "../../src/store/packs/block";
import { createDelta } from "../../src/store/packs/delta";
import { packPath } from "../../src/store/packs/pack";
import { useScratch } from "../support/scratch";
import { noise, propertyOptions } from "../support/seeded";
import { damages, outcomes, readOrDamaged, spoil } from "./damage";
import { blockOf, disposable, resealBlock, whole, withPack } from "./forgery";

const random = noise(300, "random");
const text = Buffer.from("a line that compresses\n".repeat(30));
const edited = Buffer.concat([text, Buffer.from("and one more")]);
const pieces = [Buffer.alloc(PIECE_SIZE, "piece"), Buffer.from("the last piece")];
const large = Buffer.concat(pieces);

const listing = (size: number, parts: Buffer[]) => {
  const bytes = encodePieceList({ size, pieces: parts.map((part) => hashOf(part)) });
  return blockOf([hashOf(large), { encoding: { form: "pieces" }, bytes }]);
};

const BLOCKS = [
  blockOf(whole(random)),
  blockOf(whole(text), whole(pieces[1])),
  blockOf([
    hashOf(edited),
    { encoding: { form: "delta", base: hashOf(text) }, bytes: createDelta(text, edited) },
  ]),
  blockOf(whole(pieces[0])),
  listing(large.length, pieces),
];
const OBJECTS = [
  { bytes: random, needs: [0] },
  { bytes: text, needs: [1] },
  { bytes: edited, needs: [1, 2] },
  { bytes: large, needs: [1, 3, 4] },
].map((object) => ({ ...object, hash: hashOf(object.bytes) }));

/** Whether it can be read. If it can, whole or in part, the bytes are right. */
function isReadable(reader: ObjectReader, { hash, bytes } = OBJECTS[3]) {
  const start = bytes.length - 20;
  const part = readOrDamaged(() => reader.range(hash, start, 15));
  if (part) assert.deepEqual(part, bytes.subarray(start, start + 15));
  const all = readOrDamaged(() => reader.get(hash));
  assert.ok(!all || all.equals(bytes));
  return all !== undefined;
}

describe("fuzzing packs", function () {
  this.timeout(540_000);
  const makeScratch = useScratch();

  it("gives right bytes or reports damage, wherever a pack is damaged", () => {
    const { folder } = makeScratch();
    const seen = outcomes("true", "false");
    const property = fc.property(damages, (damage) =>
      withPack(folder, spoil(Buffer.concat(BLOCKS), damage), (reader) => {
        for (const object of OBJECTS) seen.note(`${isReadable(reader, object)}`);
      }),
    );
    fc.assert(property, propertyOptions(300));
    seen.assertAllSeen();
  });

  it("loses only what needs a damaged block, even one whose checksums are right", () => {
    const { folder } = makeScratch();
    const property = fc.property(
      fc.nat(BLOCKS.length - 1),
      damages,
      fc.boolean(),
      (chosen, damage, reseals) => {
        const spoilt = spoil(BLOCKS[chosen], damage);
        const blocks = BLOCKS.with(chosen, reseals ? resealBlock(spoilt) : spoilt);
        // A head that claims exactly the blocks after it cannot be told from a whole one without reading them.
        const claimed =
          spoilt.length < HEADER_BYTES ? 0 : HEADER_BYTES + spoilt.readUInt32BE(5) + spoilt.readUInt32BE(9);
        fc.pre(
          !blocks.some(
            (_, last) => last > chosen && Buffer.concat(blocks.slice(chosen, last + 1)).length === claimed,
          ),
        );
        const pack = Buffer.concat(blocks);
        withPack(folder, pack, (reader) => {
          for (const object of OBJECTS)
            assert.ok(isReadable(reader, object) || object.needs.includes(chosen));
        });
      },
    );
    fc.assert(property, propertyOptions(300));
  });

  it("takes no list of pieces on trust, and stores a file again over a false one", () => {
    const { folder } = makeScratch();
    const others = [Buffer.alloc(PIECE_SIZE, "other"), Buffer.alloc(2 * PIECE_SIZE), Buffer.alloc(0), text];
    const contents = [...BLOCKS.slice(0, -1), ...others.map((bytes) => blockOf(whole(bytes)))];
    const parts = fc.array(fc.constantFrom(...[...pieces, ...others].keys()), { maxLength: 3 });
    const property = fc.property(parts, fc.constantFrom(0, 1, PIECE_SIZE - 14), (chosen, short) => {
      const named = chosen.map((index) => [...pieces, ...others][index]);
      const size = Math.max(0, named.length * PIECE_SIZE - short);
      const blocks = [...contents, listing(size, named)];
      withPack(folder, Buffer.concat(blocks), (reader, packs) => {
        const isTrue = isReadable(reader);
        const writer = new ObjectWriter(
          packs,
          (block) => blocks.push(block),
          () => {},
        );
        assert.equal(writer.has(hashOf(large)), isTrue);
        writer.put(large);
        writer.flush();
      });
      assert.ok(withPack(folder, Buffer.concat(blocks), (reader) => isReadable(reader)));
    });
    fc.assert(property, {
      ...propertyOptions(40),
      examples: [
        [[2, 1], PIECE_SIZE - 14],
        [[0, 1], 0],
      ],
    });
  });

  it("ignores a damaged index, and reads no wrong bytes through a forged one", () => {
    const { folder } = makeScratch();
    const filler = Array.from({ length: 64 }, (_, index) => blockOf(whole(Buffer.from(`${index}`))));
    const pack = Buffer.concat([...BLOCKS, ...filler]);
    withPack(folder, pack, (reader, packs) => isReadable(reader) && packs.all[0].saveIndexIfDue());
    const path = packPath(folder, 1, "index");
    const index = fs.readFileSync(path);
    const property = fc.property(damages, fc.boolean(), (damage, reseals) => {
      fs.writeFileSync(path, reseals ? disposable(spoil(index.subarray(8), damage)) : spoil(index, damage));
      withPack(folder, pack, (reader) => {
        for (const object of OBJECTS) assert.ok(isReadable(reader, object) || reseals);
      });
    });
    fc.assert(property, propertyOptions(200));
  });

  it("refuses bombs, cycles and endless chains in bounded memory", () => {
    const scratch = makeScratch();
    const args = ["--require", "tsx/cjs", join(__dirname, "bombs.ts"), scratch.folder];
    const { signal, stdout, stderr } = spawnSync(process.execPath, args, {
      env: scratch.env,
      encoding: "utf8",
      timeout: 120_000,
    });
    assert.deepEqual([signal, stderr], [null, ""], stdout);
    const results = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.equal(results.length, 11);
    for (const { name, isRefused, peakGrowth } of results) {
      assert.ok(isRefused, name);
      assert.ok(peakGrowth < 128 * 1024 * 1024, `${name} took ${peakGrowth} bytes`);
    }
  });
});
