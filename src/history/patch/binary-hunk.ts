import { deflateSync } from "node:zlib";

const DIGITS = Buffer.from(
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
);
/** Each line starts with the letter for the number of bytes it holds: A is 1, z is 52. */
const LENGTHS = Buffer.from("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
const BYTES_PER_LINE = LENGTHS.length;
const NEWLINE = 0x0a;

/** Both versions are given whole, the new one first, so that `git apply --reverse` works too. */
export function binaryHunks(before: Buffer, after: Buffer): Buffer[] {
  return [Buffer.from("GIT binary patch\n"), ...literal(after), ...literal(before)];
}

function literal(bytes: Buffer): Buffer[] {
  return [Buffer.from(`literal ${bytes.length}\n`), base85Lines(deflateSync(bytes)), Buffer.from("\n")];
}

function base85Lines(bytes: Buffer): Buffer {
  const words = Math.ceil(bytes.length / 4);
  const padded = Buffer.concat([bytes], words * 4);
  const lines = Buffer.alloc(words * 5 + Math.ceil(bytes.length / BYTES_PER_LINE) * 2);
  let at = 0;
  for (let start = 0; start < bytes.length; start += BYTES_PER_LINE) {
    const length = Math.min(BYTES_PER_LINE, bytes.length - start);
    lines[at++] = LENGTHS.readUInt8(length - 1);
    for (let offset = start; offset < start + length; offset += 4, at += 5) {
      let word = padded.readUInt32BE(offset);
      for (let place = 4; place >= 0; place--, word = Math.floor(word / 85)) {
        lines[at + place] = DIGITS.readUInt8(word % 85);
      }
    }
    lines[at++] = NEWLINE;
  }
  return lines;
}
