import type { Hash } from "../../model/tree";

const KEY_BYTES = 6;
export const ROW_BYTES = KEY_BYTES + 4;

function keyOf(hash: Hash): number {
  return parseInt(hash.slice(0, KEY_BYTES * 2), 16);
}

/**
 * From the start of a hash to the blocks that may hold it. It is only a hint: a block's own table says
 * what is in it, which is why a row can be this small.
 */
export class PackIndex {
  private readonly recent = new Map<number, number[]>();

  /** `rows` are sorted, and searched in place so that opening a large store parses nothing. */
  constructor(private rows: Buffer = Buffer.alloc(0)) {}

  get unsavedRows(): number {
    return this.recent.size;
  }

  add(hash: Hash, blockOffset: number): void {
    const key = keyOf(hash);
    this.recent.set(key, [...(this.recent.get(key) ?? []), blockOffset]);
  }

  /** Newest first. */
  blocksFor(hash: Hash): number[] {
    const key = keyOf(hash);
    const offsets: number[] = [];
    for (let at = this.firstRowFrom(key); at < this.rows.length && this.keyAt(at) === key; at += ROW_BYTES) {
      offsets.push(this.rows.readUInt32BE(at + KEY_BYTES));
    }
    return offsets.concat(this.recent.get(key) ?? []).sort((a, b) => b - a);
  }

  /** Merges the recent rows into the sorted ones, and gives them all. */
  serialize(): Buffer {
    const added = [...this.recent.values()].reduce((count, offsets) => count + offsets.length, 0);
    const merged = Buffer.allocUnsafe(this.rows.length + added * ROW_BYTES);
    let [read, written] = [0, 0];
    for (const key of Float64Array.from(this.recent.keys()).sort()) {
      const upTo = this.firstRowFrom(key);
      written += this.rows.copy(merged, written, read, upTo);
      read = upTo;
      for (const offset of this.recent.get(key) ?? []) {
        written = merged.writeUInt32BE(offset, merged.writeUIntBE(key, written, KEY_BYTES));
      }
    }
    this.rows.copy(merged, written, read);
    this.recent.clear();
    return (this.rows = merged);
  }

  private keyAt(at: number): number {
    return this.rows.readUIntBE(at, KEY_BYTES);
  }

  private firstRowFrom(key: number): number {
    let [low, high] = [0, this.rows.length / ROW_BYTES];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.keyAt(middle * ROW_BYTES) < key) low = middle + 1;
      else high = middle;
    }
    return low * ROW_BYTES;
  }
}
