// A remote in Redis. This file starts a bundle of its own: see esbuild.mjs.
import { isUtf8 } from "node:buffer";
import type { Hash } from "../../model/tree";
import { batchesOf, type Backend, type BackendOptions } from "../backend";
import type { Listing, RemoteEntry } from "../remote";
import { incomplete, tooNew, unavailable } from "../remote-errors";
import type { RedisAddress } from "../remote-url";
import { Connection } from "./connection";
import * as scripts from "./scripts";

const FORMAT = 1;
/** A few milliseconds of the server's time. */
const KEYS_PER_REQUEST = 1000;
/** How long objects outlive their checkpoint, so that a pull that has begun can finish. */
const GRACE_MS = 3_600_000;
/** Covers the slightly later deadline of another who pushes the same checkpoint meanwhile. */
const LEEWAY_MS = 300_000;
const MAX_ATTEMPTS = 10;

export class RedisBackend implements Backend {
  private connecting?: Promise<Connection>;
  /** A prefix has no braces, so no two projects can share a key. */
  private readonly stem: string;
  private readonly objectKey = (hash: Hash): string => `${this.stem}object:${hash}`;
  private readonly entryKey = (id: string): string => `${this.stem}checkpoint:${id}`;
  private readonly listKey: string;
  /** Objects get this much more than they need, so that most pushes leave the unchanged ones alone. */
  private readonly spareMs: number;

  constructor(
    private readonly address: RedisAddress,
    private readonly options: BackendOptions,
  ) {
    this.stem = `${address.prefix}:{${address.project}}:`;
    this.listKey = `${this.stem}list`;
    this.spareMs = Math.max(GRACE_MS, Math.round((address.expiryMs ?? 0) / 10));
  }

  async open(): Promise<void> {
    await this.begin();
  }

  /** One that is about to expire is missing too: it could go before the push lists what needs it. */
  async missing(hashes: readonly Hash[]): Promise<Hash[]> {
    const connection = await this.begin();
    const missing: Hash[] = [];
    for (const batch of batchesOf(hashes, KEYS_PER_REQUEST)) {
      const places = await connection.run<number[]>(scripts.MISSING, batch.map(this.objectKey), [
        GRACE_MS / 2,
      ]);
      missing.push(...places.flatMap((place) => batch[place] ?? []));
    }
    return missing;
  }

  async putObjects(objects: ReadonlyMap<Hash, Uint8Array>): Promise<void> {
    const connection = await this.begin({ writes: true });
    const { expiryMs } = this.address;
    const life = expiryMs ? expiryMs + GRACE_MS + this.spareMs : 0;
    for (const batch of batchesOf(objects, KEYS_PER_REQUEST, ([, bytes]) => bytes.length)) {
      const keys = batch.map(([hash]) => this.objectKey(hash));
      const contents = batch.map(([, bytes]) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
      await connection.run(scripts.PUT_OBJECTS, keys, [life, ...contents]);
    }
  }

  getObjects(hashes: readonly Hash[]): AsyncGenerator<[Hash, Buffer]> {
    return this.fetch<Buffer>(scripts.GET_OBJECTS, hashes, this.objectKey);
  }

  /** All on one connection, since a server that has restarted meanwhile may have lost what was checked. */
  async publish(entries: readonly RemoteEntry[], needs: readonly Hash[]): Promise<void> {
    const connection = await this.begin({ writes: true });
    const deadline = await this.deadlineFromNow(connection);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      // A checkpoint that is listed already keeps a later deadline, and its objects must then reach that.
      let covered = deadline;
      for (const batch of batchesOf(entries, KEYS_PER_REQUEST)) {
        const keys = batch.map(({ id }) => this.entryKey(id));
        covered = await connection.run<number>(scripts.LATEST_DEADLINE, keys, [covered]);
      }
      covered &&= covered + LEEWAY_MS;
      await this.keepObjects(connection, needs, covered && covered + GRACE_MS);
      if (await this.putEntries(connection, entries, deadline, covered)) return;
    }
    throw unavailable(this.address.url, "others keep changing the expiry of these checkpoints", "Try again.");
  }

  async *list(): AsyncGenerator<Listing> {
    await this.begin();
    // A scan may give a member twice.
    const seen = new Set<string>();
    let cursor = "0";
    do {
      const connection = await this.connection();
      const [next, pairs] = await connection.send<[Buffer, Buffer[]]>(
        "ZSCAN",
        this.listKey,
        cursor,
        "COUNT",
        String(KEYS_PER_REQUEST),
      );
      const ids = [...new Set(pairs.filter((_, place) => place % 2 === 0).map(String))].filter(
        (id) => !seen.has(id),
      );
      const revisions = await connection.run<(Buffer | null)[]>(
        scripts.GET_REVISIONS,
        ids.map(this.entryKey),
      );
      for (const [place, id] of ids.entries()) {
        seen.add(id);
        const revision = revisions[place];
        if (revision) yield { id, revision: revision.toString() };
      }
      cursor = next.toString();
    } while (cursor !== "0");
  }

  async *getEntries(ids: readonly string[]): AsyncGenerator<RemoteEntry> {
    for await (const [id, [revision, document]] of this.fetch<[Buffer, Buffer]>(
      scripts.GET_ENTRIES,
      ids,
      this.entryKey,
    )) {
      if (isUtf8(document)) yield { id, revision: revision.toString(), document: document.toString() };
    }
  }

  private async *fetch<Value>(
    script: string,
    names: readonly string[],
    keyOf: (name: string) => string,
  ): AsyncGenerator<[string, Value]> {
    await this.begin();
    for (let start = 0; start < names.length;) {
      const asked = names.slice(start, start + KEYS_PER_REQUEST);
      const values = await (await this.connection()).run<(Value | null)[]>(script, asked.map(keyOf));
      if (values.length === 0) throw unavailable(this.address.url, "it does not answer as Redis does");
      for (const [place, name] of asked.slice(0, values.length).entries()) {
        const value = values[place];
        if (value) yield [name, value];
      }
      start += values.length;
    }
  }

  private async deadlineFromNow(connection: Connection): Promise<number> {
    const { expiryMs } = this.address;
    if (!expiryMs) return 0;
    const [seconds, microseconds] = await connection.send<[Buffer, Buffer]>("TIME");
    return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000) + expiryMs;
  }

  private async keepObjects(connection: Connection, hashes: readonly Hash[], until: number): Promise<void> {
    let missing = 0;
    for (const batch of batchesOf(hashes, KEYS_PER_REQUEST))
      missing += await connection.run<number>(scripts.KEEP_OBJECTS, batch.map(this.objectKey), [
        until,
        until + this.spareMs,
      ]);
    if (missing > 0) throw incomplete(this.address.url, missing);
  }

  private async putEntries(
    connection: Connection,
    entries: readonly RemoteEntry[],
    deadline: number,
    covered: number,
  ): Promise<boolean> {
    for (const batch of batchesOf(entries, KEYS_PER_REQUEST, ({ document }) => document.length)) {
      const keys = [this.listKey, ...batch.map(({ id }) => this.entryKey(id))];
      const fields = batch.flatMap(({ id, revision, document }) => [id, revision, document]);
      if ((await connection.run(scripts.PUT_ENTRIES, keys, [deadline, covered, ...fields])) === 0)
        return false;
    }
    return true;
  }

  /** Before every call, since a newer client may change the format at any time. */
  private async begin({ writes = false } = {}): Promise<Connection> {
    const connection = await this.connection();
    const key = `${this.stem}format`;
    const marker = (await connection.send<Buffer>("GETRANGE", key, "0", "8")).toString();
    if (Number(marker) > FORMAT) throw tooNew(this.address.url, Number(marker));
    // A marker that names no format is damaged, and is replaced.
    if (Number(marker) !== FORMAT && writes)
      await connection.send("SET", key, String(FORMAT), marker === "" ? "NX" : "XX");
    return connection;
  }

  /** One that has ended, perhaps by lying idle, is replaced when it is next needed. */
  private async connection(): Promise<Connection> {
    const current = this.connecting;
    const connection = await current;
    if (connection?.isUsable) return connection;
    if (this.connecting && this.connecting !== current) return this.connecting;
    return (this.connecting = Connection.open(this.address, this.options).catch((error: unknown) => {
      this.connecting = undefined;
      throw error;
    }));
  }
}
