import { LRUCache } from "lru-cache";
import type { Hash, Tree } from "../../model/tree";
import type { BlockHead } from "./block";

const IDLE_BYTES = 4 * 1024 * 1024;

export interface Piece {
  bytes: Buffer;
  /** How many deltas were applied to get it. */
  depth: number;
  /** The whole copy at the start of the chain. */
  root: Hash;
  /** All of the chain is in the packs. */
  isStored: boolean;
}

/**
 * What was read from the packs and checked, kept between operations so that a save does not follow the same chains
 * again. It is cleared when anyone else touches a pack, or damage is seen.
 */
export class ReadMemory {
  /** Only delta bases. */
  readonly pieces = new LRUCache<Hash, Piece>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: ({ bytes }) => bytes.length + 200,
  });
  readonly trees = treeCache();
  readonly keepsChains: boolean;

  /** `keepsChains` keeps every link of a chain of deltas that is followed, for a reader that goes back in time. */
  constructor({ keepsChains = false } = {}) {
    this.keepsChains = keepsChains;
  }

  /** Between operations it keeps less than a large restore can use. */
  trim(): void {
    while (this.pieces.calculatedSize > IDLE_BYTES) this.pieces.pop();
  }

  clear(): void {
    this.pieces.clear();
    this.trees.clear();
  }
}

export function treeCache(): LRUCache<Hash, Tree> {
  return new LRUCache({ maxSize: 100_000, sizeCalculation: (tree) => tree.size + 4 });
}

/** The heads and the decompressed payloads of the blocks that were last read, by position. */
export class BlockCache {
  readonly heads = new LRUCache<number, BlockHead>({
    maxSize: 100_000,
    sizeCalculation: (head) => head.objects.size + 1,
  });
  readonly payloads = new LRUCache<number, Buffer>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: (payload) => payload.length + 256,
  });

  clear(): void {
    this.heads.clear();
    this.payloads.clear();
  }
}
