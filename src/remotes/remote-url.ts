// Reads a remote's URL. One that is refused may hold a password, so no message repeats it or a value from it.
import { isAbsolute } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseAge } from "../model/config-values";
import { CheckpointError, hasCode } from "../model/errors";
import { advise, type Advice } from "../model/remedy";

interface Address {
  /** Normalised, and safe to show and store. */
  url: string;
  project: string;
  directory?: string;
}

export interface DirectoryAddress extends Address {
  kind: "file";
  directory: string;
}

/** Absolute paths of PEM files. */
export interface TlsFiles {
  ca?: string;
  cert?: string;
  key?: string;
}

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] as const;

export interface PostgresAddress extends Address {
  kind: "postgres";
  /** A name, an IP address or the directory of a Unix socket. */
  host: string;
  port: number;
  user?: string;
  database?: string;
  sslMode: (typeof SSL_MODES)[number];
  tls: TlsFiles;
}

export interface RedisAddress extends Address {
  kind: "redis";
  host: string;
  port: number;
  user?: string;
  database: number;
  prefix: string;
  expiryMs?: number;
  /** Set for `rediss:`. */
  tls?: TlsFiles;
}

export type RemoteAddress = DirectoryAddress | PostgresAddress | RedisAddress;

type Parameters = ReadonlyMap<string, string>;

export const DEFAULT_PROJECT = "default";
const FORMS = "Write it like /mnt/backup, postgres://USER@HOST/DATABASE or redis://HOST.";
const PASSWORD_ADVICE = advise`Leave the password out, and give it with ${{ kind: "setPassword", variable: "CHECKPOINT_PASSWORD_<NAME>" }}.`;

export function parseRemoteUrl(text: string): RemoteAddress {
  const typed = asUrl(text.trim());
  if (holdsPassword(text.trim())) throw invalid("A remote's URL may not hold a password.", PASSWORD_ADVICE);
  if (typed.length > 4096 || /\p{Cc}/u.test(typed) || !URL.canParse(typed))
    throw invalid("That is not a valid URL.", FORMS);
  if (typed.includes("#")) throw invalid("A remote's URL may not hold a #.", "Write that character as %23.");
  const url = new URL(typed);
  if (url.protocol === "file:") return directoryAddress(url, typed);
  if (url.protocol === "postgres:" || url.protocol === "postgresql:") return postgresAddress(url);
  if (url.protocol === "redis:" || url.protocol === "rediss:") return redisAddress(url);
  throw invalid("A remote's URL starts with file:, postgres:, redis: or rediss:.", FORMS);
}

/** An absolute path is that directory, whatever characters it has, but for a `?project=` at its end. */
function asUrl(typed: string): string {
  if (!isAbsolute(typed) || /\p{Cc}/u.test(typed)) return typed;
  const at = typed.search(/\?project=[^/\\]*$|$/);
  return `${pathToFileURL(typed.slice(0, at)).href}${typed.slice(at)}`;
}

function holdsPassword(typed: string): boolean {
  // A password with a /, ? or # in it parses as a port and a path, so this looks at the text.
  const [, scheme = "", authority = ""] = /^([a-z][a-z\d+.-]*):\/\/(.*)@/is.exec(typed) ?? [];
  const isPath = scheme.toLowerCase() === "file" && authority.startsWith("/");
  return (
    (!isPath && authority.includes(":")) || /[?&;][^=&/]*(pass|pwd|secret|token|auth)[^=&/]*=/i.test(typed)
  );
}

function directoryAddress(url: URL, typed: string): DirectoryAddress {
  const parameters = parametersOf(url, ["project"]);
  const refusal = invalid(
    "A file: URL needs an absolute path on this machine.",
    "Write it with three slashes, like file:///mnt/backup.",
  );
  if (!/^file:[/\\]/i.test(typed)) throw refusal;
  url.pathname = url.pathname.replace(/\/{2,}/g, "/").replace(/(?<=[^:])\/$/, "");
  decode(url.pathname);
  let directory: string;
  try {
    directory = fileURLToPath(url);
  } catch {
    throw refusal;
  }
  return { kind: "file", ...shared(`file://${url.host}${url.pathname}`, parameters), directory };
}

function postgresAddress(url: URL): PostgresAddress {
  const parameters = parametersOf(url, ["project", "sslmode", "sslrootcert", "sslcert", "sslkey"]);
  const { host, port, authority } = serverOf(url, 5432);
  const user = decode(url.username) || undefined;
  const database = decode(url.pathname.slice(1)) || undefined;
  const trustsSystem = parameters.get("sslrootcert") === "system";
  const tls = tlsFiles(parameters, trustsSystem ? undefined : "sslrootcert", "sslcert", "sslkey");
  const mode = parameters.get("sslmode") ?? (trustsSystem ? "verify-full" : "prefer");
  const sslMode = SSL_MODES.find((each) => each === mode);
  if (!sslMode) throw invalid("That sslmode does not exist.", `Choose from ${SSL_MODES.join(", ")}.`);
  if (trustsSystem && sslMode !== "verify-full")
    throw invalid("sslrootcert=system needs sslmode=verify-full.", "Set that mode, or leave sslmode out.");
  if (sslMode === "verify-ca" && !tls.ca)
    throw invalid("sslmode=verify-ca needs a certificate authority.", "Name its file in sslrootcert.");
  const start = `postgres://${user ? `${encodeURIComponent(user)}@` : ""}${authority}`;
  const base = database ? `${start}/${encodeURIComponent(database)}` : start;
  return { kind: "postgres", ...shared(base, parameters), host, port, user, database, sslMode, tls };
}

function redisAddress(url: URL): RedisAddress {
  // redis-cli reads a lone word before the @ as the password.
  if (url.username)
    throw invalid(
      "What stands before the @ of a Redis URL could be a password.",
      advise`${PASSWORD_ADVICE} Name a user with ?user=NAME.`,
    );
  const parameters = parametersOf(url, ["project", "user", "prefix", "expiry", "cacert", "cert", "key"]);
  const { host, port, authority } = serverOf(url, 6379);
  if (!/^(\/\d{0,5})?$/.test(url.pathname))
    throw invalid("The path of a Redis URL is the number of a database.", "Write it like redis://HOST/2.");
  const database = Number(url.pathname.slice(1));
  const prefix = parameters.get("prefix") ?? "checkpoint";
  if (!/^[\w.:-]{1,64}$/.test(prefix))
    throw invalid("That is not a valid key prefix.", "Use up to 64 letters, digits and the signs _ . : -");
  const files = tlsFiles(parameters, "cacert", "cert", "key");
  const usesTls = url.protocol === "rediss:";
  if (!usesTls && (files.ca ?? files.cert))
    throw invalid("A redis: URL does not use TLS, so it takes no certificates.", "Start it with rediss:.");
  return {
    kind: "redis",
    ...shared(`${url.protocol}//${authority}${database > 0 ? `/${database}` : ""}`, parameters),
    host,
    port,
    user: parameters.get("user"),
    database,
    prefix,
    expiryMs: expiryOf(parameters.get("expiry") ?? "off"),
    tls: usesTls ? files : undefined,
  };
}

function expiryOf(text: string): number | undefined {
  try {
    // A remote that is being added may not say `1m`. One that already does has always meant minutes.
    return parseAge(text.replace(/(?<=[\d ])m$/i, "min")) || undefined;
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT")) throw error;
    throw invalid("That expiry is not a length of time.", error.advice);
  }
}

function serverOf(url: URL, usualPort: number): { host: string; port: number; authority: string } {
  if (!url.hostname || url.port === "0") throw invalid("The URL names no server.", FORMS);
  if (`${url.pathname}${url.search}`.includes("@"))
    throw invalid("The URL has an @ after the server's name.", "Write that character as %40.");
  const name = url.hostname.includes("%") ? url.hostname : url.hostname.toLowerCase();
  const port = Number(url.port || usualPort);
  const authority = port === usualPort ? name : `${name}:${port}`;
  return { host: decode(name).replace(/^\[(.*)\]$/, "$1"), port, authority };
}

function parametersOf(url: URL, known: readonly string[]): Parameters {
  const parameters = new Map<string, string>();
  // Not URLSearchParams, which would turn a + in a path into a space.
  for (const pair of url.search.slice(1).split("&").filter(Boolean)) {
    const [name = "", ...rest] = pair.split("=").map(decode);
    if (!known.includes(name)) {
      const which =
        rest.length > 0 && /^[\w.-]{1,40}$/.test(name) ? `the parameter "${name}"` : "one of its parameters";
      throw invalid(`A ${url.protocol} URL does not take ${which}.`, `It takes ${known.join(", ")}.`);
    }
    if (parameters.has(name)) throw invalid(`The URL gives "${name}" twice.`, "Keep one of them.");
    if (rest.join("=") === "")
      throw invalid(`The URL gives "${name}" no value.`, "Give one, or leave it out.");
    parameters.set(name, rest.join("="));
  }
  return parameters;
}

function tlsFiles(parameters: Parameters, ca: string | undefined, cert: string, key: string): TlsFiles {
  const pathOf = (name: string): string | undefined => {
    const path = parameters.get(name);
    if (path === undefined || isAbsolute(path)) return path;
    throw invalid(`"${name}" is not an absolute path.`, "Give the whole path of a PEM file.");
  };
  if (parameters.has(cert) !== parameters.has(key))
    throw invalid(`A client certificate needs both "${cert}" and "${key}".`, "Give both, or neither.");
  return { ca: ca && pathOf(ca), cert: pathOf(cert), key: pathOf(key) };
}

function shared(base: string, parameters: Parameters): { url: string; project: string } {
  const project = parameters.get("project") ?? DEFAULT_PROJECT;
  // Lower case and no final dot, so that no disk takes two names for one.
  if (!/^[a-z\d]([a-z\d._-]{0,62}[a-z\d])?$/.test(project))
    throw invalid(
      "That is not a valid project name.",
      "Use up to 64 lower-case letters and digits, with . _ or - between them.",
    );
  const query = [...parameters]
    .filter(([name]) => name !== "project" || project !== DEFAULT_PROJECT)
    .map(([name, value]) => `${name}=${encodeURIComponent(value).replace(/%2F|%3A/g, decodeURIComponent)}`)
    .sort();
  return { url: query.length > 0 ? `${base}?${query.join("&")}` : base, project };
}

function decode(text: string): string {
  const refusal = (): CheckpointError =>
    invalid("The URL has a faulty % escape.", "Write a % itself as %25.");
  if (/%([01][\da-f]|7f)/i.test(text)) throw refusal();
  try {
    return decodeURIComponent(text);
  } catch {
    throw refusal();
  }
}

function invalid(message: string, advice: Advice): CheckpointError {
  return new CheckpointError("INVALID_INPUT", message, advice);
}
