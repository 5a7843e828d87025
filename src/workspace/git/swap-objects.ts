// What git's index and object store know of a file. The pack index is git's gitformat-pack(5), version 2.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { isMissing } from "../../model/errors";
import { type FileSystem, readAt, readFileIfPresent, withFile } from "../../model/file-system";
import { readingRules } from "../rules/rule-files";
import { type EntryStats, entryStats, parseIndex } from "./index-format";
import type { Repository } from "./repository";

const FANOUT_START = 8;
const IDS_START = FANOUT_START + 256 * 4;

export interface StoredObject {
  /** When git first had it. 0 when that is not known. */
  createdMs: number;
  /** Git renews this time whenever it is given the same content again. */
  touchedMs: number;
}

/** The index's entries for some paths, which are relative to the work tree. */
export function readEntries(
  fs: FileSystem,
  { gitDirectory }: Repository,
  paths: readonly string[],
  idBytes: number,
): Map<string, EntryStats> {
  const wanted = new Map(paths.map((path) => [Buffer.from(path).toString("latin1"), path]));
  const entries = new Map<string, EntryStats>();
  const read = (name: string): string | undefined =>
    readingRules(join(gitDirectory, name), () => {
      const bytes = readFileIfPresent(fs, join(gitDirectory, name));
      if (!bytes) return undefined;
      return parseIndex(bytes, idBytes, (key, start) => {
        const path = wanted.get(key);
        if (path && !entries.has(path)) entries.set(path, entryStats(bytes, start, idBytes));
      }).shared?.id;
    });
  const shared = read("index");
  if (shared) read(`sharedindex.${shared}`);
  return entries;
}

/** The ids that content has as it is, and with the line ends that git may have converted. */
export function blobIds(content: Buffer, idBytes: number): string[] {
  const converted = Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  return [content, converted].map((bytes) =>
    createHash(idBytes === 20 ? "sha1" : "sha256")
      .update(`blob ${bytes.length}\0`)
      .update(bytes)
      .digest("hex"),
  );
}

export function findObject(
  fs: FileSystem,
  { commonDirectory }: Repository,
  id: string,
): StoredObject | undefined {
  const loose = fs.stat(join(commonDirectory, "objects", id.slice(0, 2), id.slice(2)));
  const packs = join(commonDirectory, "objects", "pack");
  const packTimes = (fs.stat(packs) ? fs.readdir(packs) : [])
    .filter((name) => name.endsWith(".idx") && packHas(fs, join(packs, name), Buffer.from(id, "hex")))
    .map((name) => fs.stat(join(packs, name.replace(/idx$/, "pack")))?.mtimeMs ?? 0);
  if (packTimes.length > 0) return { createdMs: 0, touchedMs: Math.max(loose?.mtimeMs ?? 0, ...packTimes) };
  return loose && { createdMs: loose.birthtimeMs || loose.mtimeMs, touchedMs: loose.mtimeMs };
}

function packHas(fs: FileSystem, path: string, id: Buffer): boolean {
  try {
    return withFile(fs, path, "read", (descriptor) => {
      const head = readAt(fs, descriptor, 0, IDS_START);
      if (head.length < IDS_START || head.readUInt32BE(4) !== 2) return false;
      for (let low = 0, high = head.readUInt32BE(IDS_START - 4); low < high;) {
        const middle = Math.floor((low + high) / 2);
        const order = readAt(fs, descriptor, IDS_START + middle * id.length, id.length).compare(id);
        if (order === 0) return true;
        if (order < 0) low = middle + 1;
        else high = middle;
      }
      return false;
    });
  } catch (error) {
    // Git repacks in the background.
    if (isMissing(error)) return false;
    throw error;
  }
}
