// Every copy of every object in the packs, from the blocks' tables alone.
import type { Activity } from "../../model/activity";
import type { Hash } from "../../model/tree";
import { newestPack } from "../packs/pack-set";
import type { Store } from "../store";

export interface StoredCopy {
  pack: number;
  /** Its share of its block on disk. */
  bytes: number;
  base: Hash | undefined;
  isPieceList: boolean;
  /** The next older copy. */
  older: StoredCopy | undefined;
}

export class Inventory {
  /** In the order in which they were first stored. */
  readonly newestCopies = new Map<Hash, StoredCopy>();
  /** The disk failed a read, so an object that is not listed may still be there. */
  isPartial = false;
  /** For each pack, how many of its bytes are in blocks whose tables can be read. */
  readonly listedBytes = new Map<number, number>();
  private readonly readTo = new Map<number, number>();

  private readonly failedBefore: Map<number, number>;

  constructor(private readonly store: Store) {
    this.failedBefore = new Map(store.packs.all.map(({ number, failedReads }) => [number, failedReads]));
  }

  /** The packs of which the disk has failed a read since this was begun. */
  failingPacks(): number[] {
    return this.store.packs.all.flatMap(({ number, failedReads }) =>
      failedReads > (this.failedBefore.get(number) ?? 0) ? number : [],
    );
  }

  /** Reads what was committed since the last time. */
  async catchUp(activity: Activity): Promise<void> {
    const { packs, history } = this.store;
    const newest = newestPack(history.packs);
    // A save in this process may be appending. If it gives up, other blocks will take the place of its own.
    const committed = packs.all.map((pack) => ({
      pack,
      end: pack.number < newest ? pack.length : Math.min(pack.length, history.packs[pack.number] ?? 0),
    }));
    for (const { pack, end: committedEnd } of committed.reverse()) {
      const { failedReads } = pack;
      const from = this.readTo.get(pack.number) ?? 0;
      for (const { offset, head } of from < committedEnd ? pack.blocks(from) : []) {
        if (offset >= committedEnd) break;
        const overhead = head.payloadOffset / head.objects.size;
        const ratio = (head.totalLength - head.payloadOffset) / Math.max(1, head.rawLength);
        for (const [hash, { encoding, start, end }] of head.objects) {
          this.newestCopies.set(hash, {
            pack: pack.number,
            bytes: overhead + (end - start) * ratio,
            base: encoding.form === "delta" ? encoding.base : undefined,
            isPieceList: encoding.form === "pieces",
            older: this.newestCopies.get(hash),
          });
        }
        this.listedBytes.set(pack.number, (this.listedBytes.get(pack.number) ?? 0) + head.totalLength);
        this.readTo.set(pack.number, offset + head.totalLength);
        if (activity.isDue()) await activity.pause({ stage: "measuring", done: this.newestCopies.size });
      }
      this.isPartial ||= pack.failedReads > failedReads;
    }
    const present = new Set(packs.all.map(({ number }) => number));
    for (const number of this.readTo.keys()) if (!present.has(number)) this.drop(number);
  }

  /** Newest first. */
  copiesOf(hash: Hash): StoredCopy[] {
    const copies: StoredCopy[] = [];
    for (let copy = this.newestCopies.get(hash); copy; copy = copy.older) copies.push(copy);
    return copies;
  }

  private drop(pack: number): void {
    this.readTo.delete(pack);
    for (const [hash, newest] of this.newestCopies) {
      if (newest.pack !== pack && !newest.older) continue;
      const left = this.copiesOf(hash).filter((copy) => copy.pack !== pack);
      for (const [index, copy] of left.entries()) copy.older = left[index + 1];
      if (left[0]) this.newestCopies.set(hash, left[0]);
      else this.newestCopies.delete(hash);
    }
  }
}
