// Reads a `-wal` file, as https://sqlite.org/fileformat2.html#the_write_ahead_log lays it out.
//
// A writer appends frames, each with a new version of one page. From time to time it copies them into the database
// file. Once all are copied, it writes a new header and starts again at the top. We call each such run a generation.
import { isPageSize } from "./header";
import type { Overlay, Source } from "./overlay";

/** The lowest bit is set if the checksums read the bytes as big-endian words. */
const MAGIC = 0x377f0682;
const HEADER = { pageSize: 8, salts: 16, checksum: 24, length: 32 };
const FRAME = { page: 0, pageCount: 4, salts: 8, checksum: 16, length: 24 };
const FRAMES_PER_READ = 16;

type Checksum = readonly [number, number];

/** The end of a frame. Each checksum goes on from the one before, so `seal` vouches for all the frames up to there. */
interface Place {
  offset: number;
  /** The frame's salts and checksum. */
  seal: Buffer;
}

export function isWalHeader(start: Buffer): boolean {
  return start.length >= 4 && (start.readUInt32BE(0) & ~1) === MAGIC;
}

/** One generation of the log, as far as it has been read. */
export class WriteAheadLog {
  /** The newest committed version of each page. */
  readonly pages = new Map<number, number>();
  readonly pageSize: number;
  private readonly uncommitted = new Map<number, number>();
  private pageCount = 0;
  private lastCommit: Place;
  private reached: Place;
  /** The last read stopped at a whole frame that does not belong, and not at the end of the file. */
  private metStranger = false;

  private constructor(
    private readonly log: Source,
    private readonly header: Buffer,
  ) {
    this.pageSize = header.readUInt32BE(HEADER.pageSize);
    this.lastCommit = this.reached = { offset: HEADER.length, seal: header.subarray(HEADER.salts) };
  }

  /** `undefined` without a sound header, which SQLite too takes for an empty log. */
  static open(log: Source): WriteAheadLog | undefined {
    const header = log.read(0, HEADER.length);
    if (header.length < HEADER.length || !isWalHeader(header)) return undefined;
    const wal = new WriteAheadLog(log, header);
    const checksum = wal.checksumOf(header.subarray(0, HEADER.checksum), [0, 0]);
    return isPageSize(wal.pageSize) && isAt(checksum, header, HEADER.checksum) ? wal : undefined;
  }

  /** Reads on to the last commit. `undefined` if there has been none. */
  overlay(): Overlay | undefined {
    this.readOn();
    const { log, pageSize, pages, pageCount } = this;
    return pageCount === 0 ? undefined : { log, pageSize, pages, size: pageCount * pageSize };
  }

  /** While this holds, no committed frame has been overwritten. */
  isCurrent(): boolean {
    return this.header.equals(this.log.read(0, HEADER.length));
  }

  /** The next generation, provided that `pages` is sure to list all that this one changed. */
  successor(): WriteAheadLog | undefined {
    this.readOn();
    const wasCutShort = !this.metStranger && this.log.size() !== this.lastCommit.offset;
    // The next generation overwrites from the top, so it has not passed a frame that is still there.
    if (wasCutShort || !this.isStillThere(this.lastCommit)) return undefined;
    const next = WriteAheadLog.open(this.log);
    // The first salt counts the generations.
    const expected = (this.header.readUInt32BE(HEADER.salts) + 1) >>> 0;
    return next?.header.readUInt32BE(HEADER.salts) === expected ? next : undefined;
  }

  readOn(): void {
    // The frames of an open transaction may be rolled back or written again.
    if (this.reached !== this.lastCommit && !this.isStillThere(this.reached)) {
      this.reached = this.lastCommit;
      this.uncommitted.clear();
    }
    const frameBytes = FRAME.length + this.pageSize;
    for (;;) {
      const block = this.log.read(this.reached.offset, FRAMES_PER_READ * frameBytes);
      for (let start = 0; start + frameBytes <= block.length; start += frameBytes) {
        this.metStranger = !this.take(block.subarray(start, start + frameBytes));
        if (this.metStranger) return;
      }
      this.metStranger = false;
      if (block.length < FRAMES_PER_READ * frameBytes) return;
    }
  }

  /** False for a frame that is left from an earlier generation, or is only partly written. */
  private take(frame: Buffer): boolean {
    const { offset, seal } = this.reached;
    const page = frame.readUInt32BE(FRAME.page);
    if (page === 0 || seal.compare(frame, FRAME.salts, FRAME.checksum, 0, 8) !== 0) return false;
    const start = this.checksumOf(frame.subarray(0, FRAME.salts), [
      seal.readUInt32BE(8),
      seal.readUInt32BE(12),
    ]);
    if (!isAt(this.checksumOf(frame.subarray(FRAME.length), start), frame, FRAME.checksum)) return false;

    this.uncommitted.set(page, offset + FRAME.length);
    this.reached = { offset: offset + frame.length, seal: frame.subarray(FRAME.salts, FRAME.length) };
    // Only the last frame of a transaction says how large the database is.
    const pageCount = frame.readUInt32BE(FRAME.pageCount);
    if (pageCount === 0) return true;
    for (const [each, at] of this.uncommitted) this.pages.set(each, at);
    this.uncommitted.clear();
    this.pageCount = pageCount;
    this.lastCommit = this.reached;
    return true;
  }

  private isStillThere({ offset, seal }: Place): boolean {
    const frameStart = offset - this.pageSize - FRAME.length;
    return frameStart > 0 && seal.equals(this.log.read(frameStart + FRAME.salts, seal.length));
  }

  private checksumOf(bytes: Buffer, [first, second]: Checksum): Checksum {
    const isLittleEndian = (this.header.readUInt32BE(0) & 1) === 0;
    const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    [first, second] = [first | 0, second | 0];
    for (let at = 0, end = bytes.length; at < end; at += 8) {
      first = (first + words.getInt32(at, isLittleEndian) + second) | 0;
      second = (second + words.getInt32(at + 4, isLittleEndian) + first) | 0;
    }
    return [first, second];
  }
}

function isAt([first, second]: Checksum, bytes: Buffer, offset: number): boolean {
  return first === bytes.readInt32BE(offset) && second === bytes.readInt32BE(offset + 4);
}
