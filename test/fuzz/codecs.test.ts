import assert from "node:assert/strict";
import fc from "fast-check";
import { SKIP_REASONS, type Entry } from "../../src/model/tree";
import { ByteWriter } from "../../src/store/encoding/bytes";
import { hashOf } from "../../src/store/encoding/hashing";
import { applyDelta, createDelta } from "../../src/store/packs/delta";
import { decodeTree, encodeTree } from "../../src/store/encoding/tree-codec";
import { noise, propertyOptions } from "../support/seeded";
import { damages, outcomes, readOrDamaged, spoil } from "./damage";

const base = noise(2000, "base");
const anyNumber = fc.oneof(fc.nat(50), fc.nat(2100), fc.constantFrom(2 ** 20 + 1, 2 ** 31, 2 ** 32, 2 ** 47));

describe("fuzzing deltas", () => {
  it("round-trips any edit, and survives any damage to its delta", () => {
    const seen = outcomes("read", "refused");
    const property = fc.property(damages, damages, (edits, damage) => {
      const target = spoil(base, edits);
      const delta = createDelta(base, target);
      assert.deepEqual(applyDelta(base, delta), target);
      seen.note(readOrDamaged(() => applyDelta(base, spoil(delta, damage))) ? "read" : "refused");
    });
    fc.assert(property, propertyOptions(1000));
    seen.assertAllSeen();
  });

  it("gives what the instructions say, or refuses those that leave the base or the declared size", () => {
    const seen = outcomes("read", "refused");
    const copies = fc.array(fc.tuple(anyNumber, anyNumber), { maxLength: 4 });
    const property = fc.property(copies, fc.option(anyNumber, { freq: 2 }), (ranges, declared) => {
      const expected = Buffer.concat(ranges.map(([start, length]) => base.subarray(start, start + length)));
      const size = declared ?? expected.length;
      const delta = new ByteWriter().number(size);
      for (const [start, length] of ranges) delta.number(length * 2 + 1).number(start);
      const isValid =
        size === expected.length &&
        ranges.every(([start, length]) => !length || start + length <= base.length);
      assert.deepEqual(
        readOrDamaged(() => applyDelta(base, delta.finish())),
        isValid ? expected : undefined,
      );
      seen.note(isValid ? "read" : "refused");
    });
    fc.assert(property, propertyOptions(1000));
    seen.assertAllSeen();
  });
});

describe("fuzzing trees", () => {
  const facts = { mode: fc.nat(0o7777), hash: fc.string().map((text) => hashOf(text)) };
  const entry: fc.Arbitrary<Entry> = fc
    .oneof(
      fc.record({ kind: fc.constantFrom("file", "symlink"), ...facts, size: anyNumber }),
      fc.record({ kind: fc.constant("directory"), ...facts, fileCount: anyNumber, skippedCount: anyNumber }),
      fc.record({ kind: fc.constant("skipped"), reason: fc.constantFrom(...SKIP_REASONS) }),
    )
    .map((made) => ({ ...made }));
  const name = fc.constantFrom(
    "a",
    "b.txt",
    "..a",
    ",",
    "-.",
    ".gis",
    ".GIU",
    "a.b",
    "日本語",
    "😀",
    "git~0",
  );
  const tree = fc.array(fc.tuple(name, entry), { minLength: 1 }).map((entries) => new Map(entries));

  it("round-trips any tree, and never reads a name that leaves the folder from a damaged one", () => {
    const seen = outcomes("read", "refused");
    const property = fc.property(tree, damages, (original, damage) => {
      const bytes = encodeTree(original);
      assert.deepEqual(decodeTree(bytes), original);
      const read = readOrDamaged(() => decodeTree(spoil(bytes, damage)));
      seen.note(read ? "read" : "refused");
      if (!read) return;
      assert.deepEqual(decodeTree(encodeTree(read)), read);
      for (const [name, { kind }] of read) {
        if (kind !== "skipped") assert.doesNotMatch(name, /^(\.{0,2}|\.git|git~1)$|[/\0]/i);
      }
    });
    fc.assert(property, propertyOptions(2000));
    seen.assertAllSeen();
  });
});
