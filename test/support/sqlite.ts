// Real SQLite, in processes of its own.
import assert from "node:assert/strict";
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { InputOf } from "../../src/model/operations";
import type { Session } from "./engine";

/** `-init` keeps the user's own start-up file out. */
const OPTIONS = ["-batch", "-bail", "-init", "/dev/null"];
const DONE = "--done--";

export const WAL = "pragma journal_mode = wal;";
export const TABLE = "create table t(id integer primary key, text);";
/** With so small a cache, a transaction writes its pages to disk long before it commits. */
export const SPILL = "pragma cache_size = -200; begin; update t set text = 'uncommitted' || text;";
const SUMMARY = "pragma integrity_check; select count(*) from t where text not like 'uncommitted%';";

export function insert(rows: number, bytes = 200) {
  return `insert into t(text) select printf('%0${bytes}d', value) from generate_series(1, ${rows});`;
}

/** Opens the database, runs the statements and closes it. */
export function sql(path: string, statements: string) {
  return execFileSync("sqlite3", [...OPTIONS, path], {
    input: statements,
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
}

/** The committed rows of a database, which must pass `integrity_check`. */
export function rowsIn(path: string) {
  const [verdict, rows] = sql(path, SUMMARY).split("\n");
  assert.equal(verdict, "ok");
  return Number(rows);
}

/** Writes what `read` gives to a file outside the folder, with nothing beside it. */
export async function copyOut(session: Session, side: InputOf<"read">["side"], path = "dev.db") {
  const copy = join(mkdtempSync(join(session.root, "copy-")), "copy.db");
  writeFileSync(copy, (await session.call("read", { side, path })).bytes);
  return copy;
}

export async function rowsSaved(session: Session, ref: string | null, path = "dev.db") {
  return rowsIn(await copyOut(session, { kind: "checkpoint", ref: ref ?? "" }, path));
}

/** A program that keeps a database open. */
export class Connection {
  private readonly child;
  private readonly lines;
  private readonly ended: Promise<unknown>[];
  private feeder: ChildProcess | undefined;

  constructor(path: string) {
    this.child = spawn("sqlite3", [...OPTIONS, path], { stdio: ["pipe", "pipe", "inherit"] });
    this.ended = [once(this.child, "exit")];
    this.lines = createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  get pid() {
    return this.child.pid;
  }

  get isRunning() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  async run(statements: string) {
    this.child.stdin.write(`${statements}\n.print ${DONE}\n`);
    for (;;) {
      const line = await this.lines.next();
      assert.ok(!line.done, `sqlite3 ended at: ${statements}`);
      if (line.value === DONE) return this;
    }
  }

  /** For the middle of a synchronous call. The program says that it is done by making a file in `directory`. */
  runAndBlock(statements: string, directory: string) {
    const sign = join(mkdtempSync(join(directory, "sign-")), "done");
    this.child.stdin.write(`${statements}\n.once ${sign}\nselect 1;\n`);
    while (!existsSync(sign)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  }

  /** Runs the statements over and over, at a pace that does not depend on this process. */
  repeat(statements: string) {
    this.feeder = spawn("yes", [statements], { stdio: ["ignore", this.child.stdin, "ignore"] });
    this.ended.push(once(this.feeder, "exit"));
  }

  async close() {
    this.child.stdin.end();
    await Promise.all(this.ended);
  }

  /** Its side files stay as they are. */
  async crash() {
    this.feeder?.kill("SIGKILL");
    this.child.kill("SIGKILL");
    await Promise.all(this.ended);
  }
}

/** Call once in a `describe`, before `useEngine`: gives a function that connects and runs some statements. */
export function useSqlite() {
  const made: Connection[] = [];
  before(async () => (await import("../../scripts/setup/programs.mjs")).ensureDatabaseTools());
  afterEach(async () => {
    for (const connection of made.splice(0)) await connection.crash();
  });
  return (path: string, statements: string) => {
    const connection = new Connection(path);
    made.push(connection);
    return connection.run(statements);
  };
}
