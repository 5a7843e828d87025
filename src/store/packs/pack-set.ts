import { damaged, isMissing } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import type { Hash } from "../../model/tree";
import { BlockCache, ReadMemory } from "./read-memory";
import { decodePayload, type BlockHead, type Encoding } from "./block";
import { listPacks, Pack, packPath } from "./pack";

/** The committed length of each pack, by number. */
export type PackLengths = Record<number, number>;

/** One stored copy of an object. There is more than one when a damaged object was stored again. */
export interface Copy {
  encoding: Encoding;
  /** Sorting reads by this reads each block once. */
  position: number;
  read(): Buffer;
}

export function newestPack(lengths: PackLengths): number {
  return Math.max(0, ...Object.keys(lengths).map(Number));
}

/** All the packs of a store, with a cache of their blocks. */
export class PackSet {
  private packs: Pack[] = [];
  private vanishings = 0;
  /** When any pack was last written to, as of `follow`. */
  modifiedAt = 0;
  readonly memory = new ReadMemory();
  private stamps = new Map<number, number | undefined>();
  private readonly cache = new BlockCache();

  constructor(
    private readonly fs: FileSystem,
    readonly directory: string,
    private readonly onUnreadable: () => void = () => {},
    /** A pack's file has gone, as after a compaction by another process. It must `follow` again. */
    private readonly onVanished?: () => void,
  ) {}

  /** Newest first. */
  get all(): readonly Pack[] {
    return this.packs;
  }

  /** Follows the journal. Older packs count in full even if the records that announced them were lost. False if one is missing. */
  follow(committed: PackLengths): boolean {
    const newest = newestPack(committed);
    const present = listPacks(this.fs, this.directory);
    for (const gone of this.packs.filter(({ number }) => !present.includes(number))) gone.close();
    this.packs = this.packs.filter(({ number }) => present.includes(number));
    const stamps = new Map<number, number | undefined>();
    let hasOneGone = false;
    this.modifiedAt = 0;
    for (const number of present.filter((each) => each <= newest)) {
      const { size = 0, mtimeMs = 0, ctimeMs } = this.fs.stat(packPath(this.directory, number)) ?? {};
      hasOneGone ||= ctimeMs === undefined;
      stamps.set(number, ctimeMs);
      this.modifiedAt = Math.max(this.modifiedAt, mtimeMs);
      this.extend(number, number === newest ? Math.min(size, committed[number] ?? 0) : size);
    }
    if ([...this.stamps].some(([number, stamp]) => stamps.get(number) !== stamp)) this.memory.clear();
    this.stamps = stamps;
    if (hasOneGone) return false;
    return Object.entries(committed).every(
      ([number, length]) => length === 0 || present.includes(Number(number)),
    );
  }

  /** The caller holds the lock, and has appended to the newest pack at most. */
  noteOwnWrites(): void {
    const [newest] = this.packs;
    if (newest)
      this.stamps.set(newest.number, this.fs.stat(packPath(this.directory, newest.number))?.ctimeMs);
  }

  extend(number: number, length: number): Pack {
    let pack = this.packs.find((each) => each.number === number);
    if (!pack) {
      pack = new Pack(this.fs, this.directory, number);
      this.packs = [...this.packs, pack].sort((a, b) => b.number - a.number);
    }
    pack.length = Math.max(pack.length, length);
    return pack;
  }

  /** Newest first. */
  *copiesOf(hash: Hash, exceptPack?: number): Generator<Copy> {
    for (let vanishings = -1; vanishings !== this.vanishings;) {
      ({ vanishings } = this);
      yield* this.copiesIn(this.packs, hash, exceptPack);
    }
  }

  private *copiesIn(packs: readonly Pack[], hash: Hash, exceptPack: number | undefined): Generator<Copy> {
    for (const pack of packs) {
      if (pack.number === exceptPack) continue;
      for (const offset of this.unlessVanished(pack, () => pack.blocksFor(hash)) ?? []) {
        const position = pack.number * 2 ** 32 + offset;
        const head = this.cache.heads.get(position) ?? this.unlessVanished(pack, () => pack.headAt(offset));
        const row = head?.objects.get(hash);
        if (!head || !row) continue;
        this.cache.heads.set(position, head);
        const read = (): Buffer => {
          const payload =
            this.cache.payloads.get(position) ??
            this.unlessVanished(pack, () => this.readPayload(pack, offset, head));
          if (!payload) throw damaged("a pack has gone");
          this.cache.payloads.set(position, payload);
          return payload.subarray(row.start, row.end);
        };
        yield { encoding: row.encoding, position, read };
      }
    }
  }

  /** Makes the next reads go to the disk, which may no longer have what was read from it before. */
  dropCaches(): void {
    this.cache.clear();
    this.memory.clear();
  }

  /** Closes files and drops cached blocks, so that an idle engine is small. */
  rest(): void {
    this.cache.clear();
    this.memory.trim();
    for (const pack of this.packs) pack.close();
  }

  /** Forgets the indexes too, when they may describe bytes that are gone. Call `follow` next. */
  forget(): void {
    const { packs } = this;
    this.packs = [];
    this.memory.clear();
    this.rest();
    for (const pack of packs) pack.close();
  }

  /** What it held is looked for again, in the packs that there are now. */
  private unlessVanished<T>(pack: Pack, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!isMissing(error) || !this.onVanished) throw error;
      this.onVanished();
      if (this.packs.includes(pack)) throw error;
      this.vanishings++;
      return undefined;
    }
  }

  private readPayload(pack: Pack, offset: number, head: BlockHead): Buffer {
    const { failedReads } = pack;
    const stored = pack.storedPayload(offset, head);
    if (pack.failedReads > failedReads) this.onUnreadable();
    return decodePayload(head, stored);
  }
}
