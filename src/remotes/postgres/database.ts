// A pool of connections to one PostgreSQL database, whose failures are CheckpointErrors.
import type { Socket } from "node:net";
import { userInfo } from "node:os";
import type { ConnectionOptions } from "node:tls";
import { DatabaseError, Pool, type PoolClient, type QueryResultRow } from "pg";
import { CheckpointError } from "../../model/errors";
import type { BackendOptions } from "../backend";
import { denied, unavailable, unreachable } from "../remote-errors";
import type { PostgresAddress } from "../remote-url";
import { readTlsFiles } from "../tls-files";
import { Silence, strictClient } from "./strict-client";

export type Query = <Row extends QueryResultRow>(text: string, values?: unknown[]) => Promise<Row[]>;

const MAX_CONNECTIONS = 4;
const NO_ACCESS_RULE = "28000";
/** No rule in pg_hba.conf, a wrong password, a missing privilege and a read-only server. */
const DENIALS = [NO_ACCESS_RULE, "28P01", "42501", "25006"];

export class Database {
  private pool?: Pool;
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly address: PostgresAddress,
    private readonly options: BackendOptions,
  ) {
    options.closing.addEventListener("abort", () => this.disconnect());
  }

  async connect(): Promise<void> {
    const [first = false, second] = await this.transports();
    try {
      await this.connectWith(first).catch((error: unknown) => {
        if (second === undefined || !dependsOnTransport(error)) throw error;
        return this.connectWith(second);
      });
    } catch (error) {
      throw this.explain(error);
    }
  }

  readonly query: Query = (text, values) => this.withConnection((query) => query(text, values));

  transaction<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    return this.withConnection(async (query) => {
      // The limit keeps a laptop that falls asleep from holding its locks against everyone else.
      await query(
        `BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(this.options.timeoutMs) * 4}`,
      );
      const result = await work(query);
      await query("COMMIT");
      return result;
    });
  }

  private async withConnection<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    let client: PoolClient | undefined;
    try {
      if (!this.pool) throw new Error("the connection is closed");
      const held = (client = await this.pool.connect());
      const result = await work(async (text, values) => (await held.query(text, values)).rows);
      held.release();
      return result;
    } catch (error) {
      // Dropping the connection rolls back, and does not wait for a server that may be gone.
      client?.release(true);
      throw this.explain(error);
    }
  }

  /** What to try, in order, as libpq does for each sslmode. */
  private async transports(): Promise<(ConnectionOptions | false)[]> {
    const { url, host, sslMode, tls } = this.address;
    if (sslMode === "disable" || host.startsWith("/")) return [false];
    const files = await readTlsFiles(url, tls);
    const encrypted: ConnectionOptions =
      sslMode === "verify-full"
        ? { ...files, rejectUnauthorized: true }
        : { ...files, rejectUnauthorized: files.ca !== undefined, checkServerIdentity: () => undefined };
    if (sslMode === "allow") return [false, encrypted];
    return sslMode === "prefer" ? [encrypted, false] : [encrypted];
  }

  private async connectWith(ssl: ConnectionOptions | false): Promise<void> {
    const { url, host, port, user = userInfo().username, database = user } = this.address;
    const { password, timeoutMs, closing } = this.options;
    this.disconnect();
    closing.throwIfAborted();
    this.pool = new Pool({
      Client: strictClient(timeoutMs, this.sockets),
      max: MAX_CONNECTIONS,
      // An idle connection goes before it would count as silent.
      idleTimeoutMillis: timeoutMs / 2,
      host,
      port,
      user,
      database,
      ssl,
      sslnegotiation: "postgres",
      application_name: "checkpoint",
      // As a function, since pg would otherwise fall back on PGPASSWORD and ~/.pgpass.
      password: () => password ?? Promise.reject(denied(url, "it asks for a password, and none is set")),
    });
    // An idle connection that breaks leaves the pool, and the next call makes another or reports why it cannot.
    this.pool.on("error", () => undefined);
    (await this.pool.connect()).release();
  }

  private disconnect(): void {
    void this.pool?.end();
    this.pool = undefined;
    for (const socket of this.sockets) socket.destroy();
  }

  private explain(error: unknown): CheckpointError {
    const { url } = this.address;
    if (error instanceof CheckpointError) return error;
    if (!(error instanceof DatabaseError)) return unreachable(url, error);
    return DENIALS.includes(error.code ?? "")
      ? denied(url, error.message)
      : unavailable(url, error.message, "Check the URL and the server's log, then try again.");
  }
}

/** False when the server is down, silent or refuses the password, which it would do with or without TLS. */
function dependsOnTransport(error: unknown): boolean {
  if (error instanceof DatabaseError) return error.code === NO_ACCESS_RULE;
  if (error instanceof CheckpointError || error instanceof Silence || error instanceof AggregateError)
    return false;
  return !(error instanceof Error && "syscall" in error && error.syscall !== "read");
}
