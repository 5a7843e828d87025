// Randomness that repeats. CHECKPOINT_TEST_SEED chooses the cases, and CHECKPOINT_TEST_RUNS multiplies them.
import { createHash } from "node:crypto";

export function propertyOptions(runs: number) {
  return {
    numRuns: Math.ceil(runs * Number(process.env.CHECKPOINT_TEST_RUNS ?? 1)),
    seed: Number(process.env.CHECKPOINT_TEST_SEED ?? 1),
  };
}

/** Bytes that do not compress, and are the same for the same name. */
export function noise(length: number, name: string) {
  return createHash("shake256", { outputLength: length }).update(name).digest();
}
