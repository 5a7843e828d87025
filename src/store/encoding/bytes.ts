import { damaged } from "../../model/errors";
import type { Hash } from "../../model/tree";
import { HASH_BYTES } from "./hashing";

/** Builds a binary record. Numbers are unsigned LEB128. */
export class ByteWriter {
  private buffer = Buffer.allocUnsafe(1024);
  length = 0;

  number(value: number): this {
    this.reserve(8);
    for (; value >= 0x80; value = Math.floor(value / 0x80))
      this.buffer[this.length++] = (value % 0x80) | 0x80;
    this.buffer[this.length++] = value;
    return this;
  }

  bytes(bytes: Uint8Array): this {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
    return this;
  }

  hash(hash: Hash): this {
    this.reserve(HASH_BYTES);
    this.length += this.buffer.write(hash, this.length, HASH_BYTES, "hex");
    return this;
  }

  text(text: string): this {
    if (text.length < 0x80 && this.ascii(text)) return this;
    const length = Buffer.byteLength(text);
    this.number(length).reserve(length);
    this.length += this.buffer.write(text, this.length);
    return this;
  }

  finish(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  /** A short name is copied sooner than Node can be asked to. */
  private ascii(text: string): boolean {
    this.reserve(text.length + 1);
    const { buffer, length } = this;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= 0x80) return false;
      buffer[length + 1 + at] = code;
    }
    buffer[length] = text.length;
    this.length += text.length + 1;
    return true;
  }

  private reserve(more: number): void {
    if (this.length + more <= this.buffer.length) return;
    const grown = Buffer.allocUnsafe(Math.max(this.buffer.length * 2, this.length + more));
    this.buffer.copy(grown, 0, 0, this.length);
    this.buffer = grown;
  }
}

/** Reads what ByteWriter wrote, and reports damage instead of reading past the end. */
export class ByteReader {
  private offset = 0;

  constructor(
    private readonly buffer: Buffer,
    private readonly what: string,
  ) {}

  get atEnd(): boolean {
    return this.offset >= this.buffer.length;
  }

  number(): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 42; scale *= 0x80) {
      const byte = this.buffer[this.offset++] ?? this.fail();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return this.fail();
  }

  bytes(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.offset);
  }

  hash(): Hash {
    return this.buffer.toString("hex", this.skip(HASH_BYTES), this.offset);
  }

  text(): string {
    return this.buffer.toString("utf8", this.skip(this.number()), this.offset);
  }

  fail(): never {
    throw damaged(`${this.what} is malformed`);
  }

  private skip(length: number): number {
    if (length > this.buffer.length - this.offset) this.fail();
    return (this.offset += length) - length;
  }
}
