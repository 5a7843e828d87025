import type { Database as SqlJsDatabase, SqlJsStatic, SqlValue, Statement } from "sql.js";
import { checksumOf } from "../encoding/hashing";

export type Row = Record<string, SqlValue>;
type RangeTest = (first: number, last: number) => boolean;
/**
 * A query reads a map with `look_up(?, key)`, which costs the same however large the map is. It calls a function with
 * `accepts(?, first, last)`.
 */
export type Parameter = SqlValue | ReadonlyMap<string, number> | RangeTest;

// SQLite has no checksums, and a damaged page can give wrong rows without an error. So the file's own
// `user_version` field holds a checksum of the rest.
const USER_VERSION_AT = 60;

let library: Promise<SqlJsStatic> | undefined;

/** A sql.js database, with statements prepared once and values always bound. */
export class Database {
  private readonly statements = new Map<string, Statement>();
  private readonly database: SqlJsDatabase;
  /** Those of the query that is running. A map or a function is bound as its index here. */
  private parameters: Parameter[] = [];

  private constructor(
    private readonly library: SqlJsStatic,
    image?: Buffer,
  ) {
    this.database = new library.Database(image);
    this.defineFunctions();
  }

  /** sql.js takes tens of milliseconds to start, so it is loaded only here. */
  static async open(image?: Buffer): Promise<Database> {
    library ??= import("sql.js").then((module) => module.default());
    return new Database(await library, image);
  }

  /** For callers that cannot wait. */
  openAnother(image: Buffer): Database {
    return new Database(this.library, image);
  }

  static isIntact(image: Buffer): boolean {
    return checksumOfImage(image).equals(image.subarray(USER_VERSION_AT, USER_VERSION_AT + 4));
  }

  execute(script: string): void {
    this.database.exec(script);
  }

  run(sql: string, values: SqlValue[] = []): void {
    this.prepare(sql).run(values);
  }

  all(sql: string, values: Parameter[] = []): Row[] {
    const statement = this.prepare(sql);
    const rows: Row[] = [];
    try {
      this.parameters = values;
      statement.bind(
        values.map((value, index) =>
          value instanceof Map || typeof value === "function" ? index : (value as SqlValue),
        ),
      );
      while (statement.step()) rows.push(statement.getAsObject());
    } finally {
      statement.reset();
    }
    return rows;
  }

  export(): Buffer {
    const image = Buffer.from(this.database.export());
    checksumOfImage(image).copy(image, USER_VERSION_AT);
    return image;
  }

  close(): void {
    this.database.close();
  }

  private defineFunctions(): void {
    // SQLite's own lower() knows only ASCII.
    this.database.create_function("fold", (text: unknown) =>
      typeof text === "string" ? text.toLowerCase() : null,
    );
    this.database.create_function(
      "look_up",
      (index: number, key: string) =>
        (this.parameters[index] as ReadonlyMap<string, number>).get(key) ?? null,
    );
    this.database.create_function("accepts", (index: number, first: number, last: number) =>
      (this.parameters[index] as RangeTest)(first, last),
    );
  }

  private prepare(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement;
  }
}

function checksumOfImage(image: Buffer): Buffer {
  return checksumOf(4, image.subarray(0, USER_VERSION_AT), image.subarray(USER_VERSION_AT + 4));
}
