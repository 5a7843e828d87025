// Reads a `-journal` file, as https://sqlite.org/fileformat2.html#the_rollback_journal lays it out.
//
// A writer copies each page into the journal before it overwrites that page in the database file. So the file with
// those pages put back is what was last committed, whether the writer is still at work or has crashed.
import { isPageSize } from "./header";
import type { Overlay, Source } from "./overlay";

const MAGIC = Buffer.from("d9d505f920a163d7", "hex");
const HEADER = { records: 8, nonce: 12, pageCount: 16, sectorSize: 20, pageSize: 24, length: 28 };
/** A record is a page's number, its bytes and a checksum. */
const NUMBER_BYTES = 4;
const CHECKSUM_STRIDE = 200;
/** After the name of a super-journal: its length, its checksum and the magic number. */
const TRAILER_BYTES = 16;
const LONGEST_NAME = 4096;

export const JOURNAL_HEADER_BYTES = HEADER.length;

/** The magic number is written only once the journal is synced, and `journal_mode=persist` zeroes it to commit. */
export function isJournalHeader(start: Buffer): boolean {
  if (start.length < HEADER.length) return false;
  const isBlank = (end: number): boolean => start.subarray(0, end).every((byte) => byte === 0);
  if (isBlank(HEADER.length)) return true;
  return (hasMagic(start) || isBlank(HEADER.nonce)) && isPageSize(start.readUInt32BE(HEADER.pageSize));
}

/** One transaction's journal. */
export class RollbackJournal {
  private constructor(
    private readonly log: Source,
    private readonly header: Buffer,
  ) {}

  /** `undefined` when no transaction has begun in it. */
  static open(log: Source): RollbackJournal | undefined {
    const header = log.read(0, HEADER.length);
    const hasBegun = isJournalHeader(header) && header.readUInt32BE(HEADER.pageSize) !== 0;
    return hasBegun ? new RollbackJournal(log, header) : undefined;
  }

  /** False once the transaction has ended, since each one picks a random nonce. */
  isCurrent(): boolean {
    return this.header
      .subarray(HEADER.nonce)
      .equals(this.log.read(HEADER.nonce, HEADER.length - HEADER.nonce));
  }

  /** `undefined` when there is nothing to roll back. `exists` is asked about the path of a super-journal. */
  overlay(exists: (path: string) => boolean): Overlay | undefined {
    const { log, header } = this;
    const sectorSize = header.readUInt32BE(HEADER.sectorSize);
    if (!hasMagic(log.read(0, MAGIC.length)) || sectorSize < HEADER.length) return undefined;
    // A transaction on several databases commits by deleting its super-journal.
    const superJournal = this.superJournal();
    if (superJournal !== undefined && !exists(superJournal)) return undefined;
    const pageSize = header.readUInt32BE(HEADER.pageSize);
    const size = header.readUInt32BE(HEADER.pageCount) * pageSize;
    return { log, pageSize, size, superJournal, pages: new Map(this.records(pageSize, sectorSize)) };
  }

  /** A transaction that outgrows the writer's cache has several runs of records, each with its own header. */
  private *records(pageSize: number, sectorSize: number): Generator<[page: number, offset: number]> {
    const recordBytes = pageSize + 2 * NUMBER_BYTES;
    for (let offset = 0; ; offset = Math.ceil(offset / sectorSize) * sectorSize) {
      const header = this.log.read(offset, HEADER.length);
      if (header.length < HEADER.length || !hasMagic(header)) return;
      offset += sectorSize;
      // A writer that does not sync gives the largest count there is, and the records end where the checksums do.
      for (let left = header.readUInt32BE(HEADER.records); left > 0; left--, offset += recordBytes) {
        const record = this.log.read(offset, recordBytes);
        if (record.length < recordBytes || record.readUInt32BE(0) === 0) return;
        let checksum = header.readUInt32BE(HEADER.nonce);
        for (let at = pageSize - CHECKSUM_STRIDE; at > 0; at -= CHECKSUM_STRIDE)
          checksum += record.readUInt8(NUMBER_BYTES + at);
        if (checksum >>> 0 !== record.readUInt32BE(NUMBER_BYTES + pageSize)) return;
        yield [record.readUInt32BE(0), offset + NUMBER_BYTES];
      }
    }
  }

  private superJournal(): string | undefined {
    const end = this.log.size() - TRAILER_BYTES;
    const trailer = this.log.read(Math.max(0, end), TRAILER_BYTES);
    if (trailer.length < TRAILER_BYTES || !hasMagic(trailer.subarray(-MAGIC.length))) return undefined;
    const length = trailer.readUInt32BE(0);
    if (length === 0 || length > Math.min(end, LONGEST_NAME)) return undefined;
    const name = this.log.read(end - length, length);
    return name.includes(0) ? undefined : name.toString();
  }
}

function hasMagic(bytes: Buffer): boolean {
  return MAGIC.equals(bytes.subarray(0, MAGIC.length));
}
