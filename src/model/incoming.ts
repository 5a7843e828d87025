// What a bundle or a remote may hold. These bound the memory and the time that refusing it takes.
import { CheckpointError } from "./errors";
import type { Advice } from "./remedy";

const MB = 1024 * 1024;

export const INCOMING_LIMITS = {
  checkpoints: 200_000,
  /** On a remote, with those that are here already. */
  listed: 2_000_000,
  threads: 1000,
  objects: 2_000_000,
  /** Of all checkpoints' records together. */
  recordBytes: 256 * MB,
  /** Of a tree, a list, or all the parts of a session state. */
  metadataBytes: 32 * MB,
  transcriptBytes: 256 * MB,
  jsonDepth: 500,
  treeDepth: 512,
  nameBytes: 1024,
  linkBytes: 4096,
  /** Of the list of one checkpoint's paths or changes, and of all the lists of changes. */
  listBytes: 256 * MB,
  allListBytes: 1024 * MB,
} as const;

/** `why` completes a sentence that begins with "… was refused:". */
export function refused(
  why: string,
  advice: Advice = "Ask for it to be exported or pushed again.",
): CheckpointError {
  return new CheckpointError("INCOMING_REFUSED", why, advice);
}

export function pastLimit(why: string): CheckpointError {
  return refused(why, "If it is genuine, send less of it at a time, such as one thread or one checkpoint.");
}
