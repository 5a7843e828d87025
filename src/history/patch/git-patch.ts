import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import type { Change } from "../../model/checkpoint";
import { isContent, type ContentEntry } from "../../model/tree";
import { isBinary } from "../line-diff";
import { textHunks } from "./text-hunks";

const DIGITS = Buffer.from(
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
);
/** Each line starts with the letter for the number of bytes it holds: A is 1, z is 52. */
const LENGTHS = Buffer.from("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
const BYTES_PER_LINE = LENGTHS.length;
const NEWLINE = 0x0a;

/** Both versions are given whole, the new one first, so that `git apply --reverse` works too. */
function binaryHunks(before: Buffer, after: Buffer): Buffer[] {
  return [Buffer.from("GIT binary patch\n"), ...literal(after), ...literal(before)];
}

function literal(bytes: Buffer): Buffer[] {
  return [Buffer.from(`literal ${bytes.length}\n`), base85Lines(deflateSync(bytes)), Buffer.from("\n")];
}

function base85Lines(bytes: Buffer): Buffer {
  const words = Math.ceil(bytes.length / 4);
  const padded = Buffer.concat([bytes], words * 4);
  const lines = Buffer.alloc(words * 5 + Math.ceil(bytes.length / BYTES_PER_LINE) * 2);
  let at = 0;
  for (let start = 0; start < bytes.length; start += BYTES_PER_LINE) {
    const length = Math.min(BYTES_PER_LINE, bytes.length - start);
    lines[at++] = LENGTHS.readUInt8(length - 1);
    for (let offset = start; offset < start + length; offset += 4, at += 5) {
      let word = padded.readUInt32BE(offset);
      for (let place = 4; place >= 0; place--, word = Math.floor(word / 85)) {
        lines[at + place] = DIGITS.readUInt8(word % 85);
      }
    }
    lines[at++] = NEWLINE;
  }
  return lines;
}

const SHORT_ESCAPES: Record<string, string> = {
  '"': '\\"',
  "\\": "\\\\",
  "\t": "\\t",
  "\n": "\\n",
  "\r": "\\r",
};

/** A path as git writes it in a patch: bare when it is plain ASCII, else its UTF-8 bytes as a C string. */
function quotePath(path: string): string {
  const escaped = Buffer.from(path)
    .toString("latin1")
    .replace(
      /["\\]|[^ -~]/g,
      (byte) => SHORT_ESCAPES[byte] ?? `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
    );
  // Git leaves spaces bare, and then has to guess where a name ends. It reads quotes just as well.
  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`;
}

/** Larger text goes in the binary form, which needs no string of that size. */
const MAX_TEXT_BYTES = 64 * 1024 * 1024;
const SHORT_ID_LENGTH = 10;
const NO_BYTES = Buffer.alloc(0);

export type ReadContent = (side: "from" | "to", path: string, entry: ContentEntry) => Buffer;

interface Version {
  path: string;
  entry: ContentEntry;
  read(): Buffer;
}

/**
 * One change in git's patch format. That format has no folders and no permission but "executable",
 * so a change to nothing else gives no bytes.
 */
export function gitPatchOf(change: Change, read: ReadContent): Buffer[] {
  const versionOf = (side: "from" | "to", path: string, entry: Change["before"]): Version | null =>
    isContent(entry) ? { path, entry, read: () => read(side, path, entry) } : null;
  const before = versionOf("from", change.from ?? change.path, change.before);
  const after = versionOf("to", change.path, change.after);

  // Git cannot turn a file into a link, or the reverse, in one step.
  if (before && after && before.entry.kind !== after.entry.kind) {
    return [...section(before, null), ...section(null, after)];
  }
  return section(before, after);
}

function section(before: Version | null, after: Version | null): Buffer[] {
  const either = before ?? after;
  if (!either) return [];
  const headers = extendedHeaders(before, after);
  const sameBytes = before?.entry.hash === after?.entry.hash;
  if (sameBytes && headers.length === 0) return [];

  const oldName = quotePath(`a/${either.path}`);
  const newName = quotePath(`b/${(after ?? either).path}`);
  headers.unshift(`diff --git ${oldName} ${newName}`);
  if (sameBytes) return [asLines(headers)];

  const oldBytes = before?.read();
  const newBytes = after?.read();
  const binary = [oldBytes, newBytes].some(
    (bytes) => bytes && (bytes.length > MAX_TEXT_BYTES || isBinary(bytes)),
  );
  // Git applies a binary patch only when it can check both ids in full.
  const ids = [oldBytes, newBytes].map((bytes) =>
    blobId(bytes).slice(0, binary ? undefined : SHORT_ID_LENGTH),
  );
  const keptMode = before && after && gitMode(before) === gitMode(after) ? ` ${gitMode(after)}` : "";
  headers.push(`index ${ids.join("..")}${keptMode}`);

  const hunks = (binary ? binaryHunks : textHunks)(oldBytes ?? NO_BYTES, newBytes ?? NO_BYTES);
  if (!binary && hunks.length > 0) {
    headers.push(`--- ${before ? oldName : "/dev/null"}`, `+++ ${after ? newName : "/dev/null"}`);
  }
  return [asLines(headers), ...hunks];
}

function extendedHeaders(before: Version | null, after: Version | null): string[] {
  const headers: string[] = [];
  if (after && !before) headers.push(`new file mode ${gitMode(after)}`);
  if (before && !after) headers.push(`deleted file mode ${gitMode(before)}`);
  if (!before || !after) return headers;

  if (gitMode(before) !== gitMode(after))
    headers.push(`old mode ${gitMode(before)}`, `new mode ${gitMode(after)}`);
  if (before.path !== after.path) {
    if (before.entry.hash === after.entry.hash) headers.push("similarity index 100%");
    headers.push(`rename from ${quotePath(before.path)}`, `rename to ${quotePath(after.path)}`);
  }
  return headers;
}

function gitMode({ entry }: Version): string {
  if (entry.kind === "symlink") return "120000";
  return entry.mode & 0o100 ? "100755" : "100644";
}

function blobId(bytes: Buffer | undefined): string {
  if (!bytes) return "0".repeat(40);
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

function asLines(lines: string[]): Buffer {
  return Buffer.from(`${lines.join("\n")}\n`);
}
