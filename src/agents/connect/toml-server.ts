// Checkpoint's table in Codex's config.toml. The text around it is never rewritten.
import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError, type TomlTable } from "smol-toml";
import { isOwnServer, SERVER_NAME, type ServerCommand } from "./commands";
import { lineEndingOf, unusableFile } from "./files";

const HEADER = `[mcp_servers.${SERVER_NAME}]`;
const OWN_HEADER = new RegExp(`^\\s*\\[\\s*mcp_servers\\s*\\.\\s*"?${SERVER_NAME}"?\\s*[.\\]]`);

export function parseToml(file: string, text: string): TomlTable {
  try {
    return parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const problem = error.message.split("\n", 1).join("").replace("Invalid TOML document: ", "");
    throw unusableFile(`${file}:${error.line}:${error.column}`, `is not valid TOML (${problem})`);
  }
}

/** The file's settings, apart from the server of Checkpoint's name. */
function read(file: string, text: string): { server: unknown; others: unknown } {
  const { mcp_servers: servers = {}, ...rest } = parseToml(file, text);
  if (typeof servers !== "object" || Array.isArray(servers) || servers instanceof Date)
    throw unusableFile(file, 'has a value for "mcp_servers" that is not a table');
  const { [SERVER_NAME]: server, ...otherServers } = servers;
  return { server, others: [rest, otherServers] };
}

export function tomlServer(file: string, text: string): unknown {
  return read(file, text).server;
}

export function addTomlServer(file: string, text: string, server: ServerCommand): string {
  if (tomlServer(file, text) !== undefined) return text;
  const eol = lineEndingOf(text);
  const table = `${HEADER}\n${stringify(server).trimEnd()}`.replaceAll("\n", eol);
  const isEmpty = /^\uFEFF?$/.test(text);
  // A file that lacks a last line break goes on lacking one, which tells removal what to give back.
  const added = isEmpty ? table + eol : text.endsWith("\n") ? eol + table + eol : eol + eol + table;
  return checked(file, text, text + added, true);
}

export function removeTomlServer(file: string, text: string, server: ServerCommand): string {
  if (!isOwnServer(tomlServer(file, text), server)) return text;
  const mark = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const kept: string[] = [];
  let isOwn = false;
  let isLastDropped = false;
  for (const line of text.slice(mark.length).split(/(?<=\n)/)) {
    if (/^\s*\[/.test(line)) isOwn = OWN_HEADER.test(line);
    if (OWN_HEADER.test(line) && kept.at(-1)?.trim() === "") kept.pop();
    isLastDropped = isOwn && !/^\s*(#|$)/.test(line);
    if (!isLastDropped) kept.push(line);
  }
  const rest = isLastDropped && !text.endsWith("\n") ? kept.join("").replace(/\r?\n$/, "") : kept.join("");
  return checked(file, text, mark + rest, false);
}

/** Lines are edited without a syntax tree, so the parser confirms that nothing else changed. */
function checked(file: string, before: string, after: string, hasServer: boolean): string {
  const refusal = unusableFile(
    file,
    'writes "mcp_servers" in a form that cannot be edited safely',
    "Give each server a [mcp_servers.NAME] table of its own, then try again.",
  );
  let result: ReturnType<typeof read>;
  try {
    result = read(file, after);
  } catch (cause) {
    throw Object.assign(refusal, { cause });
  }
  const isIntact = isDeepStrictEqual(result.others, read(file, before).others);
  if (!isIntact || (result.server !== undefined) !== hasServer) throw refusal;
  return after;
}
