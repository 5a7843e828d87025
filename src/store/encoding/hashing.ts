import { createHash, hash as hashAtOnce } from "node:crypto";
import type { Hash } from "../../model/tree";

export const HASH_BYTES = 32;

export function hashOf(bytes: Uint8Array | string): Hash {
  // The one-step form, from Node 20.12, takes half the time for a small object.
  return hashAtOnce ? hashAtOnce("sha256", bytes, "hex") : createHash("sha256").update(bytes).digest("hex");
}

/** The first bytes of a SHA-256, to detect damage. */
export function checksumOf(length: number, ...parts: Uint8Array[]): Buffer {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest().subarray(0, length);
}
