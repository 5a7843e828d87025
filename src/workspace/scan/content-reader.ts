import { createHash } from "node:crypto";
import type { Activity } from "../../model/activity";
import { isMissing, systemCode } from "../../model/errors";
import { type FileStats, type FileSystem, readAt } from "../../model/file-system";
import type { ContentEntry, Hash, SkippedEntry } from "../../model/tree";
import { isDatabaseHeader } from "../database/header";
import { openImage } from "../database/image";
import { logStampsOf } from "../database/joint-stamp";
import { FINE_TICK_MS, isSettled, msUntilSettled, sameStamp, type Stamp } from "../rules/stamp";
import { LINK_MODE, PERMISSION_BITS } from "./nodes";

export interface ReadOptions {
  pieceSize: number;
  maxFileSize: number;
  activity: Activity;
  /** Each piece is a fresh buffer. If the file changes and is read again, `index` starts again at 0. */
  onPiece?: (piece: Buffer, index: number, isLast: boolean) => void;
  /** Lets whoever takes the pieces catch up. */
  betweenPieces?: () => Promise<void>;
}

export type Reading =
  { kind: "read"; entry: ContentEntry; stamp: Stamp; isTrusted: boolean } | { kind: "gone" } | SkippedEntry;

const ATTEMPTS = 3;
const RETRY_WAIT_MS = 10;
/** Each is up to 50 ms of trying. A database is often in use for hours, so the next save would do no better. */
const DATABASE_ATTEMPTS = 8;
/** From this size, waiting out a clock tick is better than reading the file again at the next save. */
const WORTH_WAITING_BYTES = 1024 * 1024;

/** Keeps the user's disk errors apart from those of `onPiece`, which writes to another disk. */
class DiskFailure extends Error {}

function onDisk<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw systemCode(error) ? new DiskFailure("reading failed", { cause: error }) : error;
  }
}

export async function readContent(
  fs: FileSystem,
  path: string,
  kind: ContentEntry["kind"],
  options: ReadOptions,
): Promise<Reading> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    if (attempt > 0) await options.activity.pause(undefined, RETRY_WAIT_MS * attempt);
    try {
      const reading = kind === "file" ? await readFile(fs, path, options) : readLink(fs, path, options);
      if (reading) return reading;
    } catch (error) {
      if (!(error instanceof DiskFailure)) throw error;
      if (isMissing(error.cause)) return { kind: "gone" };
      // ELOOP: a link has taken the file's place.
      if (systemCode(error.cause) !== "ELOOP") return { kind: "skipped", reason: "unreadable" };
    }
  }
  return { kind: "skipped", reason: "changing" };
}

/** `undefined` if it changed meanwhile. */
function readLink(fs: FileSystem, path: string, { pieceSize, onPiece }: ReadOptions): Reading | undefined {
  const stamp = onDisk(() => fs.lstat(path));
  if (!stamp) return { kind: "gone" };
  if (!stamp.isSymbolicLink()) return undefined;
  const isTrusted = isSettled(stamp);
  const target = onDisk(() => fs.readlink(path));
  const after = onDisk(() => fs.lstat(path));
  if (!after || !sameStamp(stamp, after)) return undefined;
  const hash = createHash("sha256").update(target).digest("hex");
  for (let start = 0; start < target.length; start += pieceSize) {
    onPiece?.(
      target.subarray(start, start + pieceSize),
      start / pieceSize,
      start + pieceSize >= target.length,
    );
  }
  return {
    kind: "read",
    entry: { kind: "symlink", mode: LINK_MODE, size: target.length, hash },
    stamp,
    isTrusted,
  };
}

/** `undefined` if it changed meanwhile. */
async function readFile(fs: FileSystem, path: string, options: ReadOptions): Promise<Reading | undefined> {
  const descriptor = onDisk(() => fs.open(path, "read-no-follow"));
  try {
    return await readOpenFile(fs, path, descriptor, options);
  } finally {
    try {
      fs.close(descriptor);
    } catch {
      // Nothing was written, so nothing is lost, and this must not hide an error from `onPiece`.
    }
  }
}

async function readOpenFile(
  fs: FileSystem,
  path: string,
  descriptor: number,
  options: ReadOptions,
): Promise<Reading | undefined> {
  const fstat = (): FileStats => onDisk(() => fs.fstat(descriptor));
  let stamp = fstat();
  const wait = waitWorthMaking([stamp]);
  if (wait > 0) {
    await options.activity.pause(undefined, wait);
    stamp = fstat();
  }
  if (!stamp.isFile()) return undefined;
  const { size } = stamp;
  if (size > options.maxFileSize) return { kind: "skipped", reason: "too-large" };

  const wasSettled = isSettled(stamp);
  const read = (position: number, length: number): Buffer => readAt(fs, descriptor, position, length);
  // The first piece is needed anyway, so telling a database costs no read of its own.
  const first = onDisk(() => read(0, Math.min(size, options.pieceSize)));
  if (isDatabaseHeader(first)) return readDatabase(fs, path, descriptor, options);
  const hash = await hashStart(
    (position, length) => (position === 0 ? first : read(position, length)),
    size,
    options,
  );
  if (!hash) return undefined;
  const after = fstat();
  const isSame = sameStamp(stamp, after);
  if (!isSame && after.size <= size) return undefined;
  // A file that grew may be a log, and a read within one clock tick can be torn without a trace.
  // In both cases, bytes that read the same twice were all there together.
  if (!isSame || !wasSettled) {
    if (hash !== (await hashStart(read, size, { ...options, onPiece: undefined }))) return undefined;
  }
  const entry = { kind: "file", mode: stamp.mode & PERMISSION_BITS, size, hash } as const;
  return { kind: "read", entry, stamp, isTrusted: wasSettled && isSame };
}

/** Reads the database's image, which has the rows of its logs too. `undefined` if it kept changing. */
async function readDatabase(
  fs: FileSystem,
  path: string,
  descriptor: number,
  options: ReadOptions,
): Promise<Reading | undefined> {
  const { activity, maxFileSize: maxSize } = options;
  const wait = waitWorthMaking(onDisk(() => logStampsOf(fs, path)));
  if (wait > 0) await activity.pause(undefined, wait);
  for (let attempt = 0; attempt < DATABASE_ATTEMPTS; attempt++) {
    if (attempt > 0) await activity.pause(undefined, RETRY_WAIT_MS);
    const image = onDisk(() => openImage(fs, path, descriptor, { maxSize, mustCopy: attempt > 0 }));
    if (!image) continue;
    try {
      const { size, stats, stamp, isTrusted } = image;
      if (size > maxSize) return { kind: "skipped", reason: "too-large" };
      const hash = await hashStart(image.read, size, options);
      if (!hash || !onDisk(image.wasSteady)) continue;
      const entry = { kind: "file", mode: stats.mode & PERMISSION_BITS, size, hash } as const;
      return { kind: "read", entry, stamp, isTrusted };
    } finally {
      onDisk(image.close);
    }
  }
  return undefined;
}

/** In milliseconds, or 0. */
function waitWorthMaking(stamps: readonly Stamp[]): number {
  let wait = 0;
  for (const stamp of stamps)
    if (stamp.size >= WORTH_WAITING_BYTES) wait = Math.max(wait, msUntilSettled(stamp));
  // Timers may fire a millisecond early.
  return wait > 0 && wait <= 2 * FINE_TICK_MS ? Math.ceil(wait) + 2 : 0;
}

/** Hashes the first `size` bytes. `undefined` if there are fewer. */
async function hashStart(
  read: (position: number, length: number) => Buffer,
  size: number,
  { pieceSize, activity, onPiece, betweenPieces }: ReadOptions,
): Promise<Hash | undefined> {
  const hash = createHash("sha256");
  for (let index = 0; ; index++) {
    const start = index * pieceSize;
    const length = Math.min(pieceSize, size - start);
    const piece = onDisk(() => read(start, length));
    if (piece.length < length) return undefined;
    const isLast = start + length === size;
    hash.update(piece);
    onPiece?.(piece, index, isLast);
    if (isLast) return hash.digest("hex");
    await betweenPieces?.();
    if (activity.isDue()) await activity.pause();
  }
}
