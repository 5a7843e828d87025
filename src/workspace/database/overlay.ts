// Both kinds of log come down to the same thing: pages that take the place of those in the database file.

/** A file on disk or in the store. */
export interface Source {
  size(): number;
  /** Gives fewer bytes at the end of the file. */
  read(position: number, length: number): Buffer;
}

export interface Overlay {
  log: Source;
  pageSize: number;
  /** The committed database's size in bytes, which may be more or less than that of its file. */
  size: number;
  /** Where in the log each page is, by its number. The first page is 1. */
  pages: ReadonlyMap<number, number>;
  /** It holds only as long as that file exists, which the stamps of the database and its logs do not show. */
  superJournal?: string;
}

/** Part of the committed database. A page that neither file has is a free one, and reads as zeros. */
export function readOverlaid(database: Source, overlay: Overlay, position: number, length: number): Buffer {
  const { log, pageSize, pages, size } = overlay;
  const end = Math.min(size, position + length);
  const bytes = Buffer.alloc(Math.max(0, end - position));
  database.read(position, bytes.length).copy(bytes);
  for (let start = position - (position % pageSize); start < end; start += pageSize) {
    const offset = pages.get(start / pageSize + 1);
    const before = Math.max(0, position - start);
    if (offset !== undefined)
      log.read(offset + before, pageSize - before).copy(bytes, start + before - position);
  }
  return bytes;
}
