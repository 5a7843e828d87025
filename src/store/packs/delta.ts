// A delta is the size of the result, then instructions: copy a range of the base, or insert bytes.
import { ByteReader, ByteWriter } from "../encoding/bytes";
import { PIECE_SIZE } from "./block";

const WINDOW = 16;
const STRIDE = 512;
const MULTIPLIER = 0x01000193;
const LEAVING = Array.from({ length: WINDOW }).reduce<number>((power) => Math.imul(power, MULTIPLIER), 1);

export function createDelta(base: Buffer, target: Buffer): Buffer {
  // Most edits touch one place, so the common ends are found first and only the middle is searched.
  const shorter = Math.min(base.length, target.length);
  let head = 0;
  while (head + STRIDE <= shorter && base.compare(target, head, head + STRIDE, head, head + STRIDE) === 0)
    head += STRIDE;
  while (head < shorter && base[head] === target[head]) head++;
  let tail = 0;
  const isSameBefore = (end: number): boolean =>
    base.compare(
      target,
      target.length - end - STRIDE,
      target.length - end,
      base.length - end - STRIDE,
      base.length - end,
    ) === 0;
  while (tail + STRIDE <= shorter - head && isSameBefore(tail)) tail += STRIDE;
  while (tail < shorter - head && base[base.length - 1 - tail] === target[target.length - 1 - tail]) tail++;

  const delta = new ByteWriter().number(target.length);
  copy(delta, 0, head);
  encodeMiddle(
    delta,
    base.subarray(head, base.length - tail),
    head,
    target.subarray(head, target.length - tail),
  );
  copy(delta, base.length - tail, tail);
  return delta.finish();
}

export function applyDelta(base: Buffer, delta: Buffer): Buffer {
  const reader = new ByteReader(delta, "a delta");
  const size = reader.number();
  if (size > PIECE_SIZE) reader.fail();
  const result = Buffer.allocUnsafe(size);
  let filled = 0;
  while (!reader.atEnd) {
    const instruction = reader.number();
    const length = Math.floor(instruction / 2);
    const start = instruction % 2 === 1 ? reader.number() : undefined;
    const bytes = start === undefined ? reader.bytes(length) : base.subarray(start, start + length);
    if (bytes.length !== length || filled + length > size) reader.fail();
    filled += bytes.copy(result, filled);
  }
  return filled === size ? result : reader.fail();
}

function copy(delta: ByteWriter, start: number, length: number): void {
  if (length > 0) delta.number(length * 2 + 1).number(start);
}

function insert(delta: ByteWriter, bytes: Buffer): void {
  if (bytes.length > 0) delta.number(bytes.length * 2).bytes(bytes);
}

function hashWindow(bytes: Buffer, start: number): number {
  let hash = 0;
  for (let at = start; at < start + WINDOW; at++) hash = (Math.imul(hash, MULTIPLIER) + (bytes[at] ?? 0)) | 0;
  return hash;
}

/** Slides a window over the target, looking each position up among the base's aligned windows. */
function encodeMiddle(delta: ByteWriter, base: Buffer, baseOffset: number, target: Buffer): void {
  const bits = Math.max(4, Math.ceil(Math.log2(base.length / WINDOW + 1)) + 1);
  const slotOf = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> (32 - bits);
  const windows = new Int32Array(2 ** bits).fill(-1);
  // Backwards, so that the first of equal windows wins and a repetitive run is copied in one go.
  for (let start = (Math.floor(base.length / WINDOW) - 1) * WINDOW; start >= 0; start -= WINDOW) {
    windows[slotOf(hashWindow(base, start))] = start;
  }

  let written = 0;
  let hash = hashWindow(target, 0);
  for (let at = 0; at + WINDOW <= target.length;) {
    const match = windows[slotOf(hash)] ?? -1;
    let length = 0;
    while (match >= 0 && at + length < target.length && base[match + length] === target[at + length])
      length++;
    if (length < WINDOW) {
      hash =
        (Math.imul(hash, MULTIPLIER) + (target[at + WINDOW] ?? 0) - Math.imul(target[at] ?? 0, LEAVING)) | 0;
      at++;
      continue;
    }
    let back = 0;
    while (at - back > written && back < match && base[match - back - 1] === target[at - back - 1]) back++;
    insert(delta, target.subarray(written, at - back));
    copy(delta, baseOffset + match - back, back + length);
    written = at += length;
    hash = hashWindow(target, at);
  }
  insert(delta, target.subarray(written));
}
