// A damaged last record looks exactly like a torn one, which is harmless. This file tells them apart: it holds
// the number of the last record that was synced. It is not synced itself, so it can be behind, and never ahead.
import { readFileIfPresent, withFile, writeAt, type FileSystem } from "../../model/file-system";
import { checksumOf } from "../encoding/hashing";

const NUMBER_BYTES = 6;

function encode(seq: number): Buffer {
  const number = Buffer.alloc(NUMBER_BYTES);
  number.writeUIntBE(seq, 0, NUMBER_BYTES);
  return Buffer.concat([number, checksumOf(8, number)]);
}

export function readAcknowledged(fs: FileSystem, path: string): number {
  const bytes = readFileIfPresent(fs, path);
  const seq = bytes && bytes.length >= NUMBER_BYTES ? bytes.readUIntBE(0, NUMBER_BYTES) : 0;
  return bytes?.subarray(0, encode(seq).length).equals(encode(seq)) ? seq : 0;
}

export function writeAcknowledged(fs: FileSystem, path: string, seq: number): void {
  withFile(fs, path, fs.lstat(path) ? "update" : "create", (descriptor) =>
    writeAt(fs, descriptor, 0, encode(seq)),
  );
}
