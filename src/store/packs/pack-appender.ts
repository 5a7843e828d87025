import { unlinkIfPresent, withFile, writeAt, type FileSystem } from "../../model/file-system";
import { makeDirectories } from "../disk/whole-files";
import { isPayloadIntact } from "./block";
import { listPacks, Pack, packPath } from "./pack";
import { newestPack, type PackLengths, type PackSet } from "./pack-set";

const PACK_SIZE = 64 * 1024 * 1024;

/** Appends blocks for one holder of the lock. */
export class PackAppender {
  private current: { number: number; length: number };
  /** Where the last sync, or the start of this writer's work, left off. */
  private kept: { number: number; length: number };
  private readonly unsynced = new Set<number>();
  private unrecorded: PackLengths = {};
  private hasNewFile = false;
  /** Some pack is shorter than the journal says, or gone. */
  readonly foundLoss: boolean;

  constructor(
    private readonly fs: FileSystem,
    private readonly packs: PackSet,
    committed: PackLengths,
    /** Nothing is appended to the packs up to `sealed`. */
    { mayCut, sealed = 0 }: { mayCut: boolean; sealed?: number },
  ) {
    const newest = newestPack(committed);
    for (const [number, length] of Object.entries(committed)) {
      const size = this.sizeOf(Number(number));
      if (size < length) this.unrecorded[Number(number)] = size;
    }
    this.foundLoss = Object.keys(this.unrecorded).length > 0;
    // A pack that lost its end is never appended to: old indexes would point into the new blocks.
    const length = committed[newest] ?? 0;
    const isUsable = length > 0 && !(newest in this.unrecorded);
    this.current = isUsable ? { number: newest, length } : { number: newest + 1, length: 0 };
    const first = length === 0 && this.sizeOf(newest) > 0 ? newest : this.current.number;
    for (const number of listPacks(fs, packs.directory)) {
      if (number >= first) this.adoptLeftovers(number, committed[number] ?? 0, mayCut);
    }
    if (sealed >= this.current.number) this.startPack(sealed + 1);
    else if (sealed > 0 && this.current.length === 0) this.startPack(this.current.number);
    this.kept = { ...this.current };
  }

  append(block: Buffer): void {
    if (this.current.length >= PACK_SIZE) this.current = { number: this.current.number + 1, length: 0 };
    const { number, length } = this.current;
    const isNew = length === 0;
    if (isNew && !this.fs.stat(this.packs.directory)) makeDirectories(this.fs, this.packs.directory);
    if (isNew) unlinkIfPresent(this.fs, this.pathOf(number));
    this.hasNewFile ||= isNew;
    this.unsynced.add(number);
    withFile(this.fs, this.pathOf(number), isNew ? "create" : "update", (descriptor) =>
      writeAt(this.fs, descriptor, length, block),
    );
    this.grow(number, length + block.length);
  }

  /** Makes everything durable, and gives the lengths for the journal to record. */
  sync(): PackLengths {
    for (const number of this.unsynced) {
      withFile(this.fs, this.pathOf(number), "update", (descriptor) => this.fs.sync(descriptor));
    }
    if (this.hasNewFile) this.fs.syncDirectory(this.packs.directory);
    // Every record has the newest pack's length, so that losing one does not hide what later ones need.
    const { number, length } = this.current;
    const lengths = { ...this.unrecorded, ...(length > 0 && { [number]: length }) };
    this.unsynced.clear();
    this.unrecorded = {};
    this.hasNewFile = false;
    this.kept = { ...this.current };
    return lengths;
  }

  /** Gives back the space of work that will not be committed. True if there was any. */
  discardUnsynced(): boolean {
    if (this.unsynced.size === 0) return false;
    this.packs.forget();
    for (const number of this.unsynced) {
      if (number > this.kept.number || (number === this.kept.number && this.kept.length === 0)) {
        unlinkIfPresent(this.fs, this.pathOf(number));
      } else if (number === this.kept.number) this.truncate(number, this.kept.length);
    }
    return true;
  }

  /**
   * Bytes that no commit covers come from a writer that died, or belong to a journal record that was lost.
   * Whole blocks are kept, since they may be someone's only copy; from the first torn one on they are cut.
   * When records are known to be lost, or the disk would not give the bytes, nothing is cut and a new pack begins.
   */
  private adoptLeftovers(number: number, from: number, mayCut: boolean): void {
    const size = this.sizeOf(number);
    if (size === from && from > 0) return;
    const pack = new Pack(this.fs, this.packs.directory, number);
    let end = from;
    try {
      if (from > 0 && !pack.headAt(from)) end = endOfCommittedBlocks(pack, from, size);
      for (let head; (head = pack.headAt(end)) && isPayloadIntact(head, pack.storedPayload(end, head));) {
        end += head.totalLength;
      }
    } finally {
      pack.close();
    }
    const staysWhole = end < size && (!mayCut || pack.failedReads > 0);
    if (end < size && !staysWhole) this.truncate(number, end);
    this.unsynced.add(number);
    this.hasNewFile = true;
    this.grow(number, staysWhole ? size : end);
    if (!staysWhole) return;
    this.startPack(number + 1);
  }

  /** Recorded even if it stays empty, so that no later writer appends behind a torn block or reuses a number. */
  private startPack(number: number): void {
    this.current = { number, length: 0 };
    this.unrecorded[number] = 0;
  }

  private grow(number: number, length: number): void {
    this.current = { number, length };
    this.unrecorded[number] = length;
    this.packs.extend(number, length);
  }

  private truncate(number: number, length: number): void {
    withFile(this.fs, this.pathOf(number), "update", (descriptor) => this.fs.truncate(descriptor, length));
  }

  private sizeOf(number: number): number {
    return this.fs.stat(this.pathOf(number))?.size ?? 0;
  }

  private pathOf(number: number): string {
    return packPath(this.packs.directory, number);
  }
}

/** Bytes that got into the middle of a pack push its last blocks past the recorded length. */
function endOfCommittedBlocks(pack: Pack, recorded: number, size: number): number {
  pack.length = recorded;
  let end = recorded;
  for (const { offset, head } of pack.blocks()) {
    if (offset + head.totalLength <= size) end = Math.max(end, offset + head.totalLength);
  }
  return end;
}
