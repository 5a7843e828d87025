/** How many bytes of objects or documents one request carries. */
export const BATCH_BYTES = 4 * 1024 * 1024;

/** Runs of at most `mostItems`, and of at most `BATCH_BYTES` unless one item is larger. */
export function* batchesOf<Item>(
  items: Iterable<Item>,
  mostItems: number,
  bytesOf: (item: Item) => number = () => 0,
): Generator<Item[]> {
  let batch: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = bytesOf(item);
    if (batch.length === mostItems || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
