// What lies behind a `Remote`. Checking arguments, closing and hiding the password are done once, in front of it.
import type { Remote, RemoteAccess } from "./remote";

export const CHECKPOINT_ID = /^chk_[\da-f]{32}$/;
export const REVISION = /^[\da-f]{16}$/;

/** Its arguments are well formed and have no repeats. */
export interface Backend extends Omit<Remote, "close" | "presence">, Partial<Pick<Remote, "presence">> {
  /** Connects, and refuses a newer format. It writes nothing. */
  open(): Promise<void>;
}

export interface BackendOptions extends Pick<RemoteAccess, "salvage"> {
  password: string | undefined;
  timeoutMs: number;
  /** Aborted on closing, when a backend lets go of everything and starts nothing more. */
  closing: AbortSignal;
}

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
