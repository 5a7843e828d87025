// A remote in PostgreSQL. This file starts a bundle of its own: see esbuild.mjs.
import type { Hash } from "../../model/tree";
import { batchesOf, type Backend, type BackendOptions } from "../backend";
import type { Listing, RemoteEntry } from "../remote";
import { incomplete, tooNew } from "../remote-errors";
import type { PostgresAddress } from "../remote-url";
import { Database, type Query } from "./database";
import { migrate, MIGRATIONS, schemaVersion } from "./migrations";
import * as sql from "./statements";

const HASHES_PER_CHECK = 5000;
const ROWS_PER_REQUEST = 2000;
/** Fewer, since each is indexed in depth. */
const ENTRIES_PER_INSERT = 200;

export class PostgresBackend implements Backend {
  private readonly database: Database;

  constructor(
    private readonly address: PostgresAddress,
    options: BackendOptions,
  ) {
    this.database = new Database(address, options);
  }

  async open(): Promise<void> {
    await this.database.connect();
    this.refuseNewer(await schemaVersion(this.database.query));
  }

  async missing(hashes: readonly Hash[]): Promise<Hash[]> {
    return (await this.hasSchema()) ? this.missingIn(this.database.query, hashes) : [...hashes];
  }

  async putObjects(objects: ReadonlyMap<Hash, Uint8Array>): Promise<void> {
    await this.hasSchema({ create: true });
    const sorted = [...objects].sort(([one], [other]) => (one < other ? -1 : 1));
    for (const batch of batchesOf(sorted, ROWS_PER_REQUEST, ([, bytes]) => bytes.length)) {
      const contents = batch.map(([, bytes]) => bytes);
      const sizes = contents.map(({ length }) => length);
      let end = 0;
      const starts = sizes.map((size) => (end += size) - size);
      const values = [
        this.address.project,
        joined(batch.map(([hash]) => hash)),
        Buffer.concat(contents),
        starts,
        sizes,
      ];
      await this.database.transaction((query) => query(sql.PUT_OBJECTS, values));
    }
  }

  async *getObjects(hashes: readonly Hash[]): AsyncGenerator<[Hash, Buffer]> {
    for await (const [hash, value] of this.fetch(sql.GET_OBJECTS, hashes, joined))
      yield [hash, Buffer.from(value, "hex")];
  }

  async publish(entries: readonly RemoteEntry[], needs: readonly Hash[]): Promise<void> {
    await this.hasSchema({ create: true });
    await this.database.transaction(async (query) => {
      // Pushers share this lock. It makes one wait for an administrator who locks the table to delete objects.
      await query("LOCK checkpoint.checkpoints IN ROW EXCLUSIVE MODE");
      const missing = await this.missingIn(query, needs);
      if (missing.length > 0) throw incomplete(this.address.url, missing.length);
      // All appear at the commit, so they can go in the order that avoids deadlocks.
      const sorted = entries.toSorted((one, other) => (one.id < other.id ? -1 : 1));
      for (const batch of batchesOf(sorted, ENTRIES_PER_INSERT, ({ document }) => document.length * 2)) {
        await query(sql.PUT_ENTRIES, [
          this.address.project,
          batch.map(({ id }) => id),
          batch.map(({ revision }) => revision),
          batch.map(({ document }) => document),
          batch.map(({ document }) => forJsonb(document)),
        ]);
      }
    });
  }

  async *list(): AsyncGenerator<Listing> {
    if (!(await this.hasSchema())) return;
    for (let after: string | undefined = ""; after !== undefined;) {
      const page: Listing[] = await this.database.query(sql.LIST, [
        this.address.project,
        after,
        ROWS_PER_REQUEST,
      ]);
      yield* page;
      after = page[ROWS_PER_REQUEST - 1]?.id;
    }
  }

  async *getEntries(ids: readonly string[]): AsyncGenerator<RemoteEntry> {
    const rows = this.fetch<sql.Fetched & { revision: string }>(sql.GET_ENTRIES, ids, (some) => some);
    for await (const [id, document, { revision }] of rows) yield { id, revision, document };
  }

  private async *fetch<Row extends sql.Fetched>(
    statement: string,
    keys: readonly string[],
    encode: (keys: string[]) => unknown,
  ): AsyncGenerator<[key: string, value: string, row: Row]> {
    if (!(await this.hasSchema())) return;
    for (let start = 0; start < keys.length;) {
      const asked = keys.slice(start, start + ROWS_PER_REQUEST);
      const rows = await this.database.query<Row>(statement, [this.address.project, encode(asked)]);
      for (const row of rows) {
        if (row.value !== null) yield [asked[row.n] ?? "", row.value, row];
      }
      const last = rows.at(-1);
      start += last?.fills ? last.n + 1 : asked.length;
    }
  }

  private async missingIn(query: Query, hashes: readonly Hash[]): Promise<Hash[]> {
    const missing: Hash[] = [];
    for (const batch of batchesOf(hashes, HASHES_PER_CHECK)) {
      const rows = await query<{ n: number }>(sql.MISSING, [this.address.project, joined(batch)]);
      missing.push(...rows.flatMap(({ n }) => batch[n] ?? []));
    }
    return missing;
  }

  /** Before every call, since a newer client may migrate at any time. An older schema is brought up to date. */
  private async hasSchema({ create = false } = {}): Promise<boolean> {
    let version = await schemaVersion(this.database.query);
    if (version === 0 && !create) return false;
    if (version < MIGRATIONS.length) version = await this.database.transaction((query) => migrate(query));
    this.refuseNewer(version);
    return true;
  }

  private refuseNewer(version: number): void {
    if (version > MIGRATIONS.length) throw tooNew(this.address.url, version);
  }
}

function joined(hashes: readonly Hash[]): Buffer {
  return Buffer.from(hashes.join(""), "hex");
}

/** JSONB refuses NUL and lone surrogates, so they become U+FFFD. Writing it anew leaves only those escaped as \ud…. */
function forJsonb(document: string): string {
  return JSON.stringify(JSON.parse(document)).replace(/\\(?:\\|u0000|ud[89a-f][\da-f]{2})/g, (escape) =>
    escape === "\\\\" ? escape : "\ufffd",
  );
}
