import * as crypto from "node:crypto";
import type { Hash } from "../model/tree";

export const HASH_BYTES = 32;

const createHash = (): crypto.Hash => crypto.createHash("sha256");

export function hashOf(bytes: Uint8Array | string): Hash {
  // The one-step form, from Node 20.12, takes half the time for a small object.
  return "hash" in crypto ? crypto.hash("sha256", bytes, "hex") : createHash().update(bytes).digest("hex");
}

/** The first bytes of a SHA-256, to detect damage. */
export function checksumOf(length: number, ...parts: Uint8Array[]): Buffer {
  const hash = createHash();
  for (const part of parts) hash.update(part);
  return hash.digest().subarray(0, length);
}
