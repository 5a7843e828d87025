// Room for a copy of a database that is being written. It is never in the user's folder.
import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readAt, writeAt, type FileSystem } from "../../model/file-system";
import type { OpenSource } from "./open-logs";

/** The most that is copied at once. A multiple of every page size. */
export const CHUNK_BYTES = 256 * 1024;
const CHUNKS_IN_MEMORY = 64;
const BYTES_IN_MEMORY = CHUNKS_IN_MEMORY * CHUNK_BYTES;

/** Its start is in memory and the rest in a temporary file. No write may cross the border between two chunks. */
export class PrivateCopy {
  private readonly chunks: (Buffer | undefined)[] = [];
  private passing: Buffer | undefined;
  private descriptor: number | undefined;

  constructor(private readonly fs: FileSystem) {}

  /** Copies from the same position in the database file. */
  fetch(database: OpenSource, position: number, length: number): void {
    if (position < BYTES_IN_MEMORY) return void database.readInto(this.inMemory(position, length), position);
    const bytes = (this.passing ??= Buffer.alloc(CHUNK_BYTES)).subarray(0, length);
    this.write(position, bytes.subarray(0, database.readInto(bytes, position)));
  }

  write(position: number, bytes: Buffer): void {
    if (position < BYTES_IN_MEMORY) bytes.copy(this.inMemory(position, bytes.length));
    else writeAt(this.fs, this.file(), position - BYTES_IN_MEMORY, bytes);
  }

  /** What was never written reads as zeros. */
  read(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    let filled = 0;
    while (filled < length && position + filled < BYTES_IN_MEMORY)
      filled += this.inMemory(position + filled, length - filled).copy(bytes, filled);
    if (filled < length && this.descriptor !== undefined)
      readAt(this.fs, this.descriptor, position + filled - BYTES_IN_MEMORY, length - filled).copy(
        bytes,
        filled,
      );
    return bytes;
  }

  close(): void {
    if (this.descriptor !== undefined) this.fs.close(this.descriptor);
    this.descriptor = undefined;
  }

  private inMemory(position: number, length: number): Buffer {
    const chunk = (this.chunks[Math.floor(position / CHUNK_BYTES)] ??= Buffer.alloc(CHUNK_BYTES));
    return chunk.subarray(position % CHUNK_BYTES, (position % CHUNK_BYTES) + length);
  }

  private file(): number {
    if (this.descriptor !== undefined) return this.descriptor;
    const path = join(tmpdir(), `checkpoint-database-${randomBytes(8).toString("hex")}`);
    this.descriptor = this.fs.open(path, "create", 0o600);
    // Without a name, it cannot outlive this process, however that ends.
    this.fs.unlink(path);
    return this.descriptor;
  }
}
