// The ways in which bytes get damaged, and what a reader may do about it.
import assert from "node:assert/strict";
import fc from "fast-check";
import { hasCode } from "../../src/model/errors";

/** A fraction of the length, so that one damage suits any file. */
export const place = fc.noBias(fc.nat(999_999)).map((millionths) => millionths / 1e6);

const damage = fc.record({
  kind: fc.constantFrom("flip", "truncate", "insert", "remove", "zero", "overwrite", "swap"),
  at: place,
  other: place,
  junk: fc.uint8Array({ minLength: 1, maxLength: 200, size: "max" }),
});

export const damages = fc.array(damage, { minLength: 1, maxLength: 3 });
type Damage = typeof damage extends fc.Arbitrary<infer T> ? T : never;

export function spoil(original: Buffer, all: Damage[]): Buffer {
  return all.reduce((before, { kind, at, other, junk }) => {
    const bytes = Buffer.from(before);
    const [start, second] = [at, other].map((fraction) => Math.floor(fraction * bytes.length));
    const end = Math.min(bytes.length, start + junk.length);
    if (kind === "truncate") return bytes.subarray(0, start);
    if (kind === "insert") return Buffer.concat([bytes.subarray(0, start), junk, bytes.subarray(start)]);
    if (kind === "remove") return Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]);
    if (kind === "flip") bytes[start] ^= 1 << (junk[0] % 8);
    if (kind === "zero") bytes.fill(0, start, end);
    if (kind === "overwrite") bytes.set(junk.subarray(0, end - start), start);
    if (kind === "swap") {
      before.copy(bytes, second, start, end);
      before.copy(bytes, start, second, second + junk.length);
    }
    return bytes;
  }, original);
}

/** A block's payload is the largest thing that a reader has to hold. */
const MAX_ALLOCATION = 4 * 1024 * 1024 + 64;

/** Runs a reader that may report damage, which gives `undefined`, and may do nothing else wrong. */
export function readOrDamaged<T>(read: () => T): T | undefined {
  const { alloc, allocUnsafe } = Buffer;
  let largest = 0;
  const measured =
    (allocate) =>
    (size: number, ...rest) => {
      largest = Math.max(largest, size);
      return allocate(size, ...rest);
    };
  Object.assign(Buffer, { alloc: measured(alloc), allocUnsafe: measured(allocUnsafe) });
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "STORE_DAMAGED")) return undefined;
    throw error;
  } finally {
    Object.assign(Buffer, { alloc, allocUnsafe });
    assert.ok(largest <= MAX_ALLOCATION, `${largest} bytes were allocated at once`);
  }
}

/** Counts how cases turned out, so that a fuzz test that reaches only one outcome fails. */
export function outcomes<Name extends string>(...expected: Name[]) {
  const seen = new Set<Name>();
  return {
    note: (name: Name) => void seen.add(name),
    assertAllSeen: () => assert.deepEqual([...seen].sort(), expected.sort()),
  };
}
