// A SQLite database is known by its first bytes, whatever its name.
import { readAt, withFile, type FileSystem } from "../../model/file-system";

const MAGIC = Buffer.from("SQLite format 3\0", "latin1");
export const HEADER_BYTES = MAGIC.length;
const SMALLEST_PAGE = 512;
const LARGEST_PAGE = 65536;

export function isDatabaseHeader(start: Buffer): boolean {
  return MAGIC.equals(start.subarray(0, HEADER_BYTES));
}

/** False for a link, since SQLite keeps its side files beside the file that a link leads to. */
export function isDatabase(fs: FileSystem, absolute: string): boolean {
  return fs.lstat(absolute)?.isFile() === true && isDatabaseHeader(startOf(fs, absolute, HEADER_BYTES));
}

export function startOf(fs: FileSystem, absolute: string, length: number): Buffer {
  return withFile(fs, absolute, "read-no-follow", (descriptor) => readAt(fs, descriptor, 0, length));
}

/** True of every sound database, even an encrypted one, which has no header. */
export function isWholePages(size: number): boolean {
  return size > 0 && size % SMALLEST_PAGE === 0;
}

export function isPageSize(size: number): boolean {
  return size >= SMALLEST_PAGE && size <= LARGEST_PAGE && (size & (size - 1)) === 0;
}
