// One connection to Redis, whose failures are CheckpointErrors. It never reconnects by itself.
import { isIP } from "node:net";
import {
  ConnectionTimeoutError,
  createClient,
  ErrorReply,
  RESP_TYPES,
  SocketTimeoutError,
} from "@redis/client";
import type { CheckpointError } from "../../model/errors";
import type { BackendOptions } from "../backend";
import { denied, refused, silence, unavailable, unreachable } from "../remote-errors";
import type { RedisAddress } from "../remote-url";
import { readTlsFiles, type TlsContents } from "../tls-files";

export type Argument = string | Buffer;

const AS_BUFFERS = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } };
/** Redis has no codes but its first word, and puts ERR before what a script was refused. */
const DENIAL =
  /\b(NOAUTH|WRONGPASS|NOPERM|READONLY|DENIED|ACL failure)\b|^ERR AUTH |The user executing the script/;

export class Connection {
  private readonly client;
  /** Why it ended. Commands are only told that it did. */
  private failure?: unknown;
  private readonly ending = new AbortController();
  private readonly end = (): void => {
    this.options.closing.removeEventListener("abort", this.end);
    this.client.destroy();
    // The client cannot reach a socket that is still connecting.
    this.ending.abort();
  };

  private constructor(
    private readonly address: RedisAddress,
    private readonly options: BackendOptions,
    tls: TlsContents | undefined,
  ) {
    const { host, port, user, database } = address;
    const { password, timeoutMs } = options;
    const socket = {
      host,
      port,
      connectTimeout: timeoutMs,
      socketTimeout: timeoutMs,
      reconnectStrategy: false as const,
      signal: this.ending.signal,
    };
    const servername = isIP(host) ? undefined : host;
    this.client = createClient({
      socket: tls ? { ...socket, ...tls, tls: true, servername, rejectUnauthorized: true } : socket,
      username: user,
      password,
      database,
      RESP: 2,
      disableClientInfo: true,
      disableOfflineQueue: true,
      // With these, a server could send the client and its password to another host.
      maintNotifications: "disabled",
      // Silence is the limit, so that a slow link still works.
      commandOptions: { timeout: undefined },
    });
    this.client.on("error", (error: unknown) => {
      this.failure ??= error;
      queueMicrotask(this.end);
    });
    options.closing.addEventListener("abort", this.end);
  }

  static async open(address: RedisAddress, options: BackendOptions): Promise<Connection> {
    const tls = address.tls && (await readTlsFiles(address.url, address.tls));
    options.closing.throwIfAborted();
    const connection = new Connection(address, options, tls);
    try {
      await connection.client.connect();
      return connection;
    } catch (error) {
      connection.end();
      throw connection.explain(error);
    }
  }

  get isUsable(): boolean {
    return this.client.isReady;
  }

  /** Strings in the reply are Buffers. */
  async send<Reply>(...command: Argument[]): Promise<Reply> {
    try {
      return await this.client.sendCommand<Reply>(command, AS_BUFFERS);
    } catch (error) {
      throw this.explain(error);
    }
  }

  run<Reply>(
    script: string,
    keys: readonly string[],
    values: readonly (Argument | number)[] = [],
  ): Promise<Reply> {
    const texts = values.map((value) => (typeof value === "number" ? String(value) : value));
    return this.send("EVAL", script, String(keys.length), ...keys, ...texts);
  }

  private explain(thrown: unknown): CheckpointError {
    const { url } = this.address;
    const error = thrown instanceof ErrorReply ? thrown : (this.failure ?? thrown);
    if (error instanceof SocketTimeoutError || error instanceof ConnectionTimeoutError)
      return unavailable(url, silence(this.options.timeoutMs));
    if (!(error instanceof ErrorReply)) return unreachable(url, error);
    const cause = error.message.replace(/ script: [\da-f]{40}.*/s, "");
    if (DENIAL.test(cause)) return denied(url, cause);
    if (/\bWRONGTYPE\b/.test(cause)) return refused(url, "a key of the wrong type");
    return unavailable(url, cause, "Check the URL, and the server's log and free memory, then try again.");
  }
}
