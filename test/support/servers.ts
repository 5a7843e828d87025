// Real PostgreSQL and Redis servers, each on a loopback port and in a temporary folder of its own.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { freePort, ServerProcess, type Owner } from "./servers-process";

export interface TestServer {
  url(project: string): string;
  password: string;
  port: number;
  /** With SIGKILL. */
  kill(): Promise<void>;
  /** On the same port, with the same data. */
  restart(): Promise<void>;
  /** Until `resume`, connections stay open and nothing answers. */
  pause(): void;
  resume(): void;
  /** Also deletes its data. */
  stop(): Promise<void>;
}

/** Paths of PEM files. */
export interface ServerTls {
  ca: string;
  cert: string;
  key: string;
}

export const POSTGRES_USER = "tester";

/** PostgreSQL will not run as root. */
const POSTGRES_OWNER: Owner = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

/** `access` is lines for pg_hba.conf, which come before the one that asks everyone for a password. */
export async function startPostgres(
  options: { tls?: ServerTls; access?: string[] } = {},
): Promise<TestServer> {
  const installed = process.env.CHECKPOINT_POSTGRES || (await (await installer()).ensurePostgres());
  const { folder, password, port } = await makePlace("chk-postgres-");
  const own = (name: string, content: string | Buffer) => {
    fs.writeFileSync(join(folder, name), content, { mode: 0o600 });
    return handOver(join(folder, name));
  };
  handOver(folder);
  const bin = dirname(fs.realpathSync(installed));
  const data = join(folder, "data");
  const settings = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    hba_file: own(
      "access",
      [...(options.access ?? []), "host all all 127.0.0.1/32 scram-sha-256\n"].join("\n"),
    ),
    // In the folder, so that a kill leaves nothing in /dev/shm.
    dynamic_shared_memory_type: "mmap",
    ...(options.tls && {
      ssl: "on",
      ssl_ca_file: own("ca.pem", fs.readFileSync(options.tls.ca)),
      ssl_cert_file: own("cert.pem", fs.readFileSync(options.tls.cert)),
      ssl_key_file: own("key.pem", fs.readFileSync(options.tls.key)),
    }),
  };
  const server = new ServerProcess({
    command: [
      join(bin, "postgres"),
      "-D",
      data,
      ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`),
    ],
    folder,
    owner: POSTGRES_OWNER,
    ready: /ready to accept connections/,
    stopSignal: "SIGQUIT",
  });
  const setUp = ["-D", data, "-U", POSTGRES_USER, `--pwfile=${own("password", password)}`];
  const choices = ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"];
  await promisify(execFile)(join(bin, "initdb"), [...setUp, ...choices], server.spawnOptions);
  const url = (project: string) =>
    `postgres://${POSTGRES_USER}@127.0.0.1:${port}/postgres?project=${project}`;
  return started(server, { url, password, port });
}

/** With `tls` it speaks nothing else, and asks for a client certificate. */
export async function startRedis({ tls }: { tls?: ServerTls } = {}): Promise<TestServer> {
  const program = process.env.CHECKPOINT_REDIS || (await (await installer()).ensureRedis());
  const { folder, password, port } = await makePlace("chk-redis-");
  const settings = {
    bind: "127.0.0.1",
    port: tls ? 0 : port,
    requirepass: password,
    dir: folder,
    save: "",
    appendonly: "yes",
    // By default Redis answers before it has written, whenever the disk is slow.
    appendfsync: "always",
    "auto-aof-rewrite-percentage": 0,
    ...(tls && {
      "tls-port": port,
      "tls-ca-cert-file": tls.ca,
      "tls-cert-file": tls.cert,
      "tls-key-file": tls.key,
    }),
  };
  const server = new ServerProcess({
    command: [program, ...Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)])],
    folder,
    owner: {},
    ready: /Ready to accept connections/,
    stopSignal: "SIGKILL",
  });
  const url = (project: string) => `${tls ? "rediss" : "redis"}://127.0.0.1:${port}?project=${project}`;
  return started(server, { url, password, port });
}

/** For a script that `npm test` did not start. */
function installer(): Promise<Record<"ensurePostgres" | "ensureRedis", () => Promise<string>>> {
  return import("../../scripts/setup/database-servers.mjs");
}

async function makePlace(prefix: string) {
  const folder = fs.mkdtempSync(join(tmpdir(), prefix));
  return { folder, password: `pw-${randomBytes(12).toString("hex")}`, port: await freePort() };
}

async function started(
  server: ServerProcess,
  address: Pick<TestServer, "url" | "password" | "port">,
): Promise<TestServer> {
  await server.start();
  return {
    ...address,
    kill: () => server.kill(),
    restart: () => server.kill().then(() => server.start()),
    pause: () => server.pause(),
    resume: () => server.resume(),
    stop: () => server.stop(),
  };
}

function handOver(path: string): string {
  if (POSTGRES_OWNER.uid !== undefined) fs.chownSync(path, POSTGRES_OWNER.uid, POSTGRES_OWNER.gid ?? -1);
  return path;
}
