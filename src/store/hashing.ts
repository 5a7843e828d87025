import { createHash } from "node:crypto";
import type { Hash } from "../model/tree";

export const HASH_BYTES = 32;

export function hashOf(bytes: Uint8Array | string): Hash {
  return createHash("sha256").update(bytes).digest("hex");
}

/** The first bytes of a SHA-256, to detect damage. */
export function checksumOf(length: number, ...parts: Uint8Array[]): Buffer {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest().subarray(0, length);
}
