import type { Hash } from "../../model/tree";
import { encodeBlock, encodeBlockElsewhere, type StoredObject } from "./block";

/** A save this large goes on reading while other threads compress. A smaller one would lose more by the handover. */
const AHEAD_FROM_BLOCKS = 8;
const WAIT_FROM_BLOCKS = 48;

interface Queued {
  objects: ReadonlyMap<Hash, StoredObject>;
  block?: Buffer;
  done: Promise<unknown>;
}

/** Turns batches of objects into blocks, and writes them in the order given. */
export class BlockQueue {
  /** Set by a caller that calls `keepUp` whenever `isBehind`. */
  mayRunAhead = false;
  private readonly queued: Queued[] = [];
  private count = 0;

  constructor(private readonly write: (block: Buffer, objects: ReadonlyMap<Hash, StoredObject>) => void) {}

  add(objects: ReadonlyMap<Hash, StoredObject>): void {
    if (!this.mayRunAhead || ++this.count <= AHEAD_FROM_BLOCKS || this.queued.length > 2 * WAIT_FROM_BLOCKS) {
      this.finish();
      return this.write(encodeBlock(objects), objects);
    }
    // A block that fails there is compressed here instead, and fails where the caller sees it.
    const entry: Queued = {
      objects,
      done: encodeBlockElsewhere(objects).then(
        (block) => (entry.block = block),
        () => undefined,
      ),
    };
    this.queued.push(entry);
  }

  /** Not compressed, so that it is read back at once. */
  addPlain(objects: ReadonlyMap<Hash, StoredObject>): void {
    this.finish();
    this.write(encodeBlock(objects, { isPlain: true }), objects);
  }

  get isBehind(): boolean {
    return this.queued.length >= WAIT_FROM_BLOCKS;
  }

  /** Writes the older part of the queue, or with `all`, the whole of it. */
  async keepUp({ all = false } = {}): Promise<void> {
    while (this.queued.length > (all ? 0 : (WAIT_FROM_BLOCKS * 2) / 3)) {
      await this.queued[0]?.done;
      this.writeNext();
    }
  }

  finish(): void {
    while (this.queued.length > 0) this.writeNext();
  }

  private writeNext(): void {
    const next = this.queued.shift();
    if (next) this.write(next.block ?? encodeBlock(next.objects), next.objects);
  }
}
