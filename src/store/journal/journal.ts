import { CheckpointError, isMissing } from "../../model/errors";
import { readAt, withFile, writeAt, type FileSystem } from "../../model/file-system";
import { advise } from "../../model/remedy";
import { hashOf } from "../encoding/hashing";
import { parseStored } from "../encoding/stored-json";
import { replaceFile } from "../disk/whole-files";
import { recordShape, type JournalEntry, type JournalPosition, type JournalRecord } from "./records";

// A record is RS, a checksum, JSON and LF. JSON escapes both marks, so a reader can always find the next one.
const RECORD_START = 0x1e;
const RECORD_END = 0x0a;
const CHECKSUM_DIGITS = 16;
/** Anything that can grow is an object, so records are small. */
export const MAX_RECORD_BYTES = 1024 * 1024;

function checksumOf(json: Uint8Array | string): string {
  return hashOf(json).slice(0, CHECKSUM_DIGITS);
}

export class Journal {
  constructor(
    private readonly fs: FileSystem,
    readonly path: string,
  ) {}

  /** False when the journal was cut or replaced, so that whatever was derived from it must be rebuilt. */
  holds({ start, end, checksum }: JournalPosition): boolean {
    return end === 0 || parse(this.read(start, end - start), start)?.position.checksum === checksum;
  }

  /**
   * The intact records after a position. Anything between them, such as a torn write, is passed over. If the journal is
   * replaced meanwhile, it stops, and never goes on in the new one.
   */
  *after(position: JournalPosition): Generator<JournalEntry> {
    let last: JournalPosition | undefined;
    for (let offset = position.end; ;) {
      const window = this.read(offset, MAX_RECORD_BYTES);
      if (last && !this.holds(last)) return;
      const isLast = window.length < MAX_RECORD_BYTES;
      let start = window.indexOf(RECORD_START);
      while (start !== -1) {
        const next = window.indexOf(RECORD_START, start + 1);
        if (next === -1 && !isLast && start > 0) break;
        const entry = parse(window.subarray(start, next === -1 ? undefined : next), offset + start);
        last = entry?.position ?? last;
        if (entry) yield entry;
        start = next;
      }
      if (isLast) return;
      offset += start === -1 ? window.length : start;
    }
  }

  /** The commit point. The caller holds the lock, and has synced the objects that the record names. */
  append(record: JournalRecord): JournalPosition {
    const { bytes, checksum } = encode(record);
    return withFile(this.fs, this.path, "update", (descriptor) => {
      const start = this.fs.fstat(descriptor).size;
      try {
        writeAt(this.fs, descriptor, start, bytes);
        this.fs.sync(descriptor);
      } catch (error) {
        // The caller will be told that it failed, so it should not be listed.
        this.fs.truncate(descriptor, start);
        throw error;
      }
      return { start, end: start + bytes.length, seq: record.seq, checksum };
    });
  }

  /** Puts another journal in this one's place, in one step. The caller holds the lock. */
  replace(records: readonly JournalRecord[]): void {
    const bytes = Buffer.concat(records.map((record) => encode(record).bytes));
    replaceFile(this.fs, this.path, bytes, { durable: true });
  }

  /** For acknowledging a record that another process appended, and may have died before syncing. */
  sync(): void {
    withFile(this.fs, this.path, "update", (descriptor) => this.fs.sync(descriptor));
  }

  private read(offset: number, length: number): Buffer {
    try {
      return withFile(this.fs, this.path, "read", (descriptor) => {
        const available = Math.max(0, this.fs.fstat(descriptor).size - offset);
        return readAt(this.fs, descriptor, offset, Math.min(length, available));
      });
    } catch (error) {
      if (!isMissing(error)) throw error;
      throw new CheckpointError(
        "STORE_DAMAGED",
        `The store is damaged: its journal, ${this.path}, is missing.`,
        advise`Put it back from a backup, or run ${{ kind: "repair" }} to recover what the catalog knows.`,
      );
    }
  }
}

function encode(record: JournalRecord): { bytes: Buffer; checksum: string } {
  const json = JSON.stringify(record);
  const checksum = checksumOf(json);
  const bytes = Buffer.from(`\x1e${checksum}${json}\n`);
  if (bytes.length > MAX_RECORD_BYTES || !parse(bytes, 0))
    throw new Error("a journal record is too large or too malformed to be read back");
  return { bytes, checksum };
}

function parse(bytes: Buffer, start: number): JournalEntry | undefined {
  const end = bytes.indexOf(RECORD_END);
  if (bytes[0] !== RECORD_START || end <= CHECKSUM_DIGITS) return undefined;
  const checksum = bytes.toString("latin1", 1, 1 + CHECKSUM_DIGITS);
  const json = bytes.subarray(1 + CHECKSUM_DIGITS, end);
  if (checksumOf(json) !== checksum) return undefined;
  const record = parseStored(json, recordShape);
  return record && { record, position: { start, end: start + end + 1, seq: record.seq, checksum } };
}
