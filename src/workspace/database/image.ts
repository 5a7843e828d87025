// The one file that stands for a database: what SQLite would leave if it recovered the logs and closed. Folding a
// write-ahead log into the database file therefore does not change the image.
import type { FileStats, FileSystem } from "../../model/file-system";
import { isSettled, sameStamp, type Stamp } from "../rules/stamp";
import { BusyCopy } from "./busy-copy";
import { jointStamp, logStampsOf } from "./joint-stamp";
import { OpenLogs, sourceOf } from "./open-logs";
import { readOverlaid } from "./overlay";
import { PrivateCopy } from "./private-copy";

/** How long one call goes on trying to copy a busy database. */
const COPYING_MS = 50;

export interface Image {
  size: number;
  /** Of the database file alone. */
  stats: FileStats;
  stamp: Stamp;
  /** Any later commit is sure to change `stamp`. */
  isTrusted: boolean;
  /** False if it is the database file byte for byte. */
  hasOverlay: boolean;
  read: (position: number, length: number) => Buffer;
  /** Ask after the last read. If false, what was read may be a mixture. */
  wasSteady: () => boolean;
  close: () => void;
}

export interface ImageOptions {
  /** An image over this size is only measured, and must not be read. */
  maxSize?: number;
  /** For after a read in place has been disturbed. */
  mustCopy?: boolean;
}

type Pages = Pick<Image, "size" | "isTrusted" | "hasOverlay" | "read" | "wasSteady" | "close">;

/** `undefined` if a writer gave no chance. The descriptor must stay open as long as the image. */
export function openImage(
  fs: FileSystem,
  absolute: string,
  descriptor: number,
  { maxSize = Infinity, mustCopy = false }: ImageOptions = {},
): Image | undefined {
  const logs = logStampsOf(fs, absolute);
  const stats = fs.fstat(descriptor);
  const isQuiet = [stats, ...logs].every((stamp) => isSettled(stamp));
  const pages =
    isQuiet && !mustCopy
      ? inPlace(fs, absolute, descriptor, stats)
      : copied(fs, absolute, descriptor, maxSize);
  return pages && { ...pages, stats, stamp: jointStamp(stats, logs, pages.size) };
}

/** For code that cannot step aside. `undefined` if it kept changing. */
export function withImage<T>(
  fs: FileSystem,
  absolute: string,
  descriptor: number,
  use: (image: Image) => T,
): T | undefined {
  for (const mustCopy of [false, true, true]) {
    const image = openImage(fs, absolute, descriptor, { mustCopy });
    try {
      const result = image && use(image);
      if (image?.wasSteady()) return result;
    } finally {
      image?.close();
    }
  }
  return undefined;
}

/** Commits that are only appended to the write-ahead log meanwhile do not disturb it. */
function inPlace(fs: FileSystem, absolute: string, descriptor: number, stats: FileStats): Pages {
  const database = sourceOf(fs, absolute, descriptor);
  const logs = OpenLogs.of(fs, absolute);
  try {
    const overlay = logs.overlay();
    return {
      size: overlay?.size ?? stats.size,
      isTrusted: overlay?.superJournal === undefined,
      hasOverlay: overlay !== undefined,
      read: (position, length) =>
        overlay ? readOverlaid(database, overlay, position, length) : database.read(position, length),
      wasSteady: () => logs.areCurrent() && sameStamp(stats, fs.fstat(descriptor)) && database.isAtItsPath(),
      close: () => logs.close(),
    };
  } catch (error) {
    logs.close();
    throw error;
  }
}

function copied(fs: FileSystem, absolute: string, descriptor: number, maxSize: number): Pages | undefined {
  const copy = new PrivateCopy(fs);
  let pages: Pages | undefined;
  try {
    const copier = new BusyCopy(fs, absolute, descriptor, copy, maxSize);
    const deadline = performance.now() + COPYING_MS;
    let result = copier.attempt();
    while (!result && performance.now() < deadline) result = copier.attempt();
    pages = result && {
      ...result,
      isTrusted: false,
      read: (position, length) => copy.read(position, length),
      wasSteady: () => true,
      close: () => copy.close(),
    };
    return pages;
  } finally {
    if (!pages) copy.close();
  }
}
