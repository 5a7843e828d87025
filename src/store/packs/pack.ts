import { join } from "node:path";
import { isMissing, systemCode } from "../../model/errors";
import { readAt, type FileSystem } from "../../model/file-system";
import type { Hash } from "../../model/tree";
import { readDisposable, writeDisposable } from "../disk/whole-files";
import { BLOCK_MAGIC, decodeHead, type BlockHead } from "./block";
import { PackIndex, ROW_BYTES } from "./pack-index";

const SEARCH_BYTES = 64 * 1024;
const SECTOR_BYTES = 4096;
const INDEX_HEADER_BYTES = 8;
/** Opening a pack reads the blocks that its saved index does not cover, so their number is kept small. */
const MAX_UNSAVED = { blocks: 64, rows: 4096 };

interface Block {
  offset: number;
  head: BlockHead;
}

export function packPath(directory: string, number: number, extension = "pack"): string {
  return join(directory, `${String(number).padStart(8, "0")}.${extension}`);
}

export function listPacks(fs: FileSystem, directory: string): number[] {
  try {
    const names = fs.readdir(directory).filter((name) => /^\d{8}\.pack$/.test(name));
    return names.map((name) => parseInt(name, 10)).sort((a, b) => a - b);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

/** Reads one pack file, and keeps its index. */
export class Pack {
  private descriptor: number | undefined;
  private index: PackIndex | undefined;
  private indexedTo = 0;
  private lastBlock = { offset: 0, checksum: 0 };
  private unsavedBlocks = 0;
  /** It was made while a sector could not be read, so it is not kept: that sector may come back. */
  private isIndexPartial = false;
  /** How often a sector has failed twice running, and been read as zeros. */
  failedReads = 0;
  /** Bytes past this belong to no commit, and are not indexed. */
  length = 0;

  constructor(
    private readonly fs: FileSystem,
    private readonly directory: string,
    readonly number: number,
  ) {}

  blocksFor(hash: Hash): number[] {
    return this.currentIndex().blocksFor(hash);
  }

  headAt(offset: number): BlockHead | undefined {
    return decodeHead((start, length) => this.read(offset + start, length));
  }

  storedPayload(offset: number, head: BlockHead): Buffer {
    return this.read(offset + head.payloadOffset, head.totalLength - head.payloadOffset);
  }

  storedBlock(offset: number, head: BlockHead): Buffer {
    return this.read(offset, head.totalLength);
  }

  /** Every block with an intact head. Damage hides only the block that it is in. */
  *blocks(from = 0): Generator<Block> {
    for (let block = this.blockAt(from) ?? this.findBlock(from); block;) {
      yield block;
      const end = block.offset + block.head.totalLength;
      // A block that lost bytes ends sooner than its head says, so a search begins inside it.
      block = end === this.length ? undefined : (this.blockAt(end) ?? this.findBlock(block.offset + 1));
    }
  }

  /** The caller holds the lock, and has committed all of the pack. */
  saveIndexIfDue(): void {
    if (!this.index) return;
    const index = this.currentIndex();
    if (this.isIndexPartial) return;
    if (this.unsavedBlocks < MAX_UNSAVED.blocks && index.unsavedRows < MAX_UNSAVED.rows) return;
    const header = Buffer.alloc(INDEX_HEADER_BYTES);
    header.writeUInt32BE(this.lastBlock.checksum, header.writeUInt32BE(this.lastBlock.offset));
    writeDisposable(
      this.fs,
      packPath(this.directory, this.number, "index"),
      Buffer.concat([header, index.serialize()]),
    );
    this.unsavedBlocks = 0;
  }

  close(): void {
    const { descriptor } = this;
    this.descriptor = undefined;
    if (this.isIndexPartial) {
      this.index = undefined;
      this.indexedTo = 0;
      this.isIndexPartial = false;
    }
    if (descriptor !== undefined) this.fs.close(descriptor);
  }

  /** After an I/O error it tries again, a sector at a time. One that fails again fails a checksum, like other damage. */
  private read(position: number, length: number): Buffer {
    const whole = this.tryRead(position, length);
    if (whole) return whole;
    const sectors: Buffer[] = [];
    for (let at = position, size; at < position + length; at += size) {
      size = Math.min(position + length - at, SECTOR_BYTES - (at % SECTOR_BYTES));
      const sector = this.tryRead(at, size);
      if (!sector) this.failedReads++;
      sectors.push(sector ?? Buffer.alloc(size));
    }
    return Buffer.concat(sectors);
  }

  private tryRead(position: number, length: number): Buffer | undefined {
    this.descriptor ??= this.fs.open(packPath(this.directory, this.number), "read");
    try {
      return readAt(this.fs, this.descriptor, position, length);
    } catch (error) {
      if (systemCode(error) === "EIO") return undefined;
      throw error;
    }
  }

  private blockAt(offset: number): Block | undefined {
    const head = offset < this.length ? this.headAt(offset) : undefined;
    return head && { offset, head };
  }

  private findBlock(from: number): Block | undefined {
    for (let start = from; start < this.length; start += SEARCH_BYTES) {
      const window = this.read(start, SEARCH_BYTES + BLOCK_MAGIC.length - 1);
      for (let at = -1; (at = window.indexOf(BLOCK_MAGIC, at + 1)) !== -1;) {
        const block = this.blockAt(start + at);
        if (block) return block;
      }
    }
    return undefined;
  }

  private currentIndex(): PackIndex {
    const index = (this.index ??= this.loadIndex());
    if (this.indexedTo >= this.length) return index;
    const { failedReads } = this;
    for (const { offset, head } of this.blocks(this.indexedTo)) {
      for (const hash of head.objects.keys()) index.add(hash, offset);
      this.noteIndexed(offset, head);
      this.unsavedBlocks++;
    }
    this.isIndexPartial ||= this.failedReads > failedReads;
    this.indexedTo = Math.max(this.indexedTo, this.length);
    return index;
  }

  /** A saved index names the last block that it covers. If that block is not there, it is another pack's. */
  private loadIndex(): PackIndex {
    const saved = readDisposable(this.fs, packPath(this.directory, this.number, "index"));
    if (!saved || (saved.length - INDEX_HEADER_BYTES) % ROW_BYTES !== 0) return new PackIndex();
    const offset = saved.readUInt32BE(0);
    const head = offset < this.length ? this.headAt(offset) : undefined;
    if (head?.checksum !== saved.readUInt32BE(4)) return new PackIndex();
    this.noteIndexed(offset, head);
    return new PackIndex(saved.subarray(INDEX_HEADER_BYTES));
  }

  private noteIndexed(offset: number, head: BlockHead): void {
    this.lastBlock = { offset, checksum: head.checksum };
    this.indexedTo = offset + head.totalLength;
  }
}
