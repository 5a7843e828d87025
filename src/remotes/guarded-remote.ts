// The promises of `Remote` that are the same for every backend.
import { CheckpointError, messageOf } from "../model/errors";
import { advise } from "../model/remedy";
import type { Hash } from "../model/tree";
import { formatBytes } from "../model/wording";
import { CHECKPOINT_ID, REVISION, type Backend, type BackendOptions } from "./backend";
import {
  MAX_DOCUMENT_BYTES,
  MAX_OBJECT_BYTES,
  type Listing,
  type Presence,
  type Remote,
  type RemoteAccess,
  type RemoteEntry,
} from "./remote";
import { closed, unavailable } from "./remote-errors";

const DEFAULT_TIMEOUT_MS = 15_000;
const LONGEST_MESSAGE = 1000;
/** It stands for a damaged one, and is no checkpoint's, so the next push replaces the entry. */
const UNKNOWN_REVISION = "0".repeat(16);
const HASH = /^[\da-f]{64}$/;

export class GuardedRemote implements Remote {
  private readonly closing = new AbortController();
  private readonly waiting = new Set<(error: Error) => void>();
  private readonly backend: Backend;
  private readonly onAbort = (): void => void this.close();

  private constructor(
    private readonly access: RemoteAccess,
    makeBackend: (options: BackendOptions) => Backend,
  ) {
    const { password, timeoutMs = DEFAULT_TIMEOUT_MS, signal, salvage } = access;
    this.backend = makeBackend({
      password: password || undefined,
      timeoutMs,
      salvage,
      closing: this.closing.signal,
    });
    if (signal?.aborted) this.onAbort();
    else signal?.addEventListener("abort", this.onAbort);
  }

  static async open(
    access: RemoteAccess,
    makeBackend: (options: BackendOptions) => Backend,
  ): Promise<Remote> {
    const remote = new GuardedRemote(access, makeBackend);
    try {
      await remote.call(() => remote.backend.open());
      return remote;
    } catch (error) {
      await remote.close();
      throw error;
    }
  }

  presence(): Promise<Presence> {
    return this.call(async () => (await this.backend.presence?.()) ?? "present");
  }

  missing(hashes: readonly Hash[]): Promise<Hash[]> {
    return this.call(() => this.backend.missing(distinct(hashes, HASH)));
  }

  putObjects(objects: ReadonlyMap<Hash, Uint8Array>): Promise<void> {
    return this.call(async () => {
      distinct(objects.keys(), HASH);
      for (const [hash, bytes] of objects) checkSize(`Object ${hash}`, bytes.length, MAX_OBJECT_BYTES);
      if (objects.size > 0) await this.backend.putObjects(objects);
    });
  }

  getObjects(hashes: readonly Hash[]): AsyncIterable<[Hash, Buffer]> {
    return this.iterate(() => this.backend.getObjects(distinct(hashes, HASH)));
  }

  publish(entries: readonly RemoteEntry[], needs: readonly Hash[]): Promise<void> {
    return this.call(async () => {
      entries.forEach(checkEntry);
      const lastOfEach = [...new Map(entries.map((entry) => [entry.id, entry])).values()];
      await this.backend.publish(lastOfEach, distinct(needs, HASH));
    });
  }

  list(): AsyncIterable<Listing> {
    return this.wellFormed(this.iterate(() => this.backend.list()));
  }

  getEntries(ids: readonly string[]): AsyncIterable<RemoteEntry> {
    return this.wellFormed(this.iterate(() => this.backend.getEntries(distinct(ids, CHECKPOINT_ID))));
  }

  async close(): Promise<void> {
    this.access.signal?.removeEventListener("abort", this.onAbort);
    for (const reject of this.waiting) reject(closed(this.access.url));
    this.closing.abort(closed(this.access.url));
  }

  private call<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.closing.signal.aborted) return reject(closed(this.access.url));
      this.waiting.add(reject);
      void (async () => work())()
        .then(resolve, (error: unknown) => reject(this.safeToShow(error)))
        .finally(() => this.waiting.delete(reject));
    });
  }

  /** A backend holds nothing between items, so there is nothing to release when the caller stops early. */
  private async *iterate<Item>(start: () => AsyncIterable<Item>): AsyncGenerator<Item> {
    const items = await this.call(async () => start()[Symbol.asyncIterator]());
    for (;;) {
      const next = await this.call(() => items.next());
      if (next.done) return;
      yield next.value;
    }
  }

  private async *wellFormed<Item extends Listing>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
    for await (const item of items) {
      // Like a stray file in a directory, an entry with a malformed id is no checkpoint.
      if (!CHECKPOINT_ID.test(item.id)) continue;
      yield REVISION.test(item.revision) ? item : { ...item, revision: UNKNOWN_REVISION };
    }
  }

  /** A server may repeat what it was sent. The URL is spared, since a mask in it would tell what the password is. */
  private safeToShow(error: unknown): CheckpointError {
    const { url, password } = this.access;
    const { code, message, advice } =
      error instanceof CheckpointError ? error : unavailable(url, messageOf(error));
    const start = message.startsWith(url) ? url : "";
    const rest = message.slice(start.length);
    const masked = password ? rest.replaceAll(password, "***") : rest;
    return new CheckpointError(code, start + masked.slice(0, LONGEST_MESSAGE), advice);
  }
}

/** These become file names and keys. */
function distinct(names: Iterable<string>, form: RegExp): string[] {
  const all = [...new Set(names)];
  if (!all.every((name) => form.test(name))) throw malformed("A hash or a checkpoint's id is malformed.");
  return all;
}

function checkEntry({ id, revision, document }: RemoteEntry): void {
  if (!CHECKPOINT_ID.test(id) || !REVISION.test(revision))
    throw malformed("A checkpoint's id or revision is malformed.");
  const bytes = Buffer.from(document);
  checkSize(`The description of ${id}`, bytes.length, MAX_DOCUMENT_BYTES);
  // JSON.stringify escapes a lone surrogate. One that is not escaped has no UTF-8 form to come back from.
  if (bytes.toString() !== document || !isJsonObject(document))
    throw malformed(`The description of ${id} is not a JSON object.`);
}

function isJsonObject(text: string): boolean {
  try {
    JSON.parse(text);
    return text.trimStart().startsWith("{");
  } catch {
    return false;
  }
}

function checkSize(what: string, bytes: number, most: number): void {
  if (bytes > most)
    throw new CheckpointError(
      "INCOMING_REFUSED",
      `${what} is larger than the ${formatBytes(most)} that a remote takes.`,
      "Leave that checkpoint out.",
    );
}

function malformed(message: string): CheckpointError {
  return new CheckpointError(
    "INVALID_INPUT",
    message,
    advise`Run ${{ kind: "verify" }}, and report it if that finds nothing.`,
  );
}
