// What a backend must do. It keeps opaque objects and a list of checkpoints, and understands neither.
import type { Hash } from "../model/tree";

/** A stored piece of 1 MiB with its framing fits, and so does the list of pieces of the largest file. */
export const MAX_OBJECT_BYTES = 4 * 1024 * 1024;
export const MAX_DOCUMENT_BYTES = 1024 * 1024;

export type Presence = "present" | "unmarked" | "absent";

/** Where an object lies among the bytes of several. */
export interface PackedObject {
  hash: Hash;
  offset: number;
  length: number;
}

export interface Listing {
  /** `chk_` and 32 hex digits. */
  id: string;
  /** 16 hex digits, which change when the document is worth reading again. */
  revision: string;
}

export interface RemoteEntry extends Listing {
  /** A JSON object, which comes back exactly as it was given. */
  document: string;
}

/**
 * Every call rejects with a CheckpointError that holds no password, and none waits for ever. What cannot be read,
 * or is past the limits above, is left out of an answer, so that one damaged item does not hide the others.
 */
export interface Remote {
  /**
   * Whether the place that the URL names is there. A directory is "unmarked" when nothing was ever pushed to it, which
   * is also how a mount point looks while its disk is away. A server that answers is always "present".
   */
  presence(): Promise<Presence>;
  /** Those of these that it does not hold. */
  missing(hashes: readonly Hash[]): Promise<Hash[]>;
  /** Each is stored whole or not at all, in place of any earlier bytes. */
  putObjects(objects: ReadonlyMap<Hash, Uint8Array>): Promise<void>;
  /** Those of these that it holds, in any order, and never more than a few MB of them in memory at once. */
  getObjects(hashes: readonly Hash[]): AsyncIterable<[Hash, Buffer]>;
  /**
   * Lists these, in order, in place of any with the same ids. `needs` are all of the objects that they need. Unless
   * it holds each, and will for as long as they are listed, it lists none and rejects with REMOTE_INCOMPLETE.
   */
  publish(entries: readonly RemoteEntry[], needs: readonly Hash[]): Promise<void>;
  /** Every listed checkpoint once, in any order. */
  list(): AsyncIterable<Listing>;
  /** Those of these that are listed, in any order. */
  getEntries(ids: readonly string[]): AsyncIterable<RemoteEntry>;
  /** Does not wait for the server, and makes any call that is under way reject. */
  close(): Promise<void>;
}

export interface RemoteAccess {
  /** As `parseRemoteUrl` accepts it. */
  url: string;
  password?: string;
  /** Aborting it gives up connecting, and later closes the remote. */
  signal?: AbortSignal;
  /** How long a server may be silent. */
  timeoutMs?: number;
  /** Finds the intact objects in a file whose table is damaged. Only the caller knows what an object looks like. */
  salvage?: (bytes: Buffer) => PackedObject[];
}
