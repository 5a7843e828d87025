/** What changes whenever a file or a directory's listing does, so long as the clock has moved on. */
export interface Stamp {
  size: number;
  mtimeMs: number;
  ctimeMs: number;
  ino: number;
}

/** Kernels stamp files from a clock that moves every 1 to 16 ms. */
export const FINE_TICK_MS = 25;
/** FAT keeps times to two seconds; HFS+, ext3 and some network disks to one. */
const COARSE_TICK_MS = 2000 + FINE_TICK_MS;

export function sameStamp(a: Stamp, b: Stamp): boolean {
  return a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;
}

export function copyStamp(from: Stamp, to: Stamp): void {
  to.size = from.size;
  to.mtimeMs = from.mtimeMs;
  to.ctimeMs = from.ctimeMs;
  to.ino = from.ino;
}

function tickOf(time: number): number {
  return time % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
}

/**
 * How long until any further write is sure to change the stamp. What is read before then cannot be
 * remembered by its stamp.
 */
export function msUntilSettled({ mtimeMs, ctimeMs }: Stamp, now = Date.now()): number {
  // An mtime far ahead was set by hand, and the next write would bring it back to the present.
  const mtimeWait = mtimeMs - now > tickOf(mtimeMs) ? 0 : mtimeMs + tickOf(mtimeMs) - now;
  return Math.max(0, mtimeWait, ctimeMs + tickOf(ctimeMs) - now);
}

/** Ask before reading, not after. */
export function isSettled(stamp: Stamp): boolean {
  return msUntilSettled(stamp) === 0;
}
