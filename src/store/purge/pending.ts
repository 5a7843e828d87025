// The note that a purge has begun. It names what is to go, so that any process can finish it, and is deleted last.
import * as z from "zod";
import { readFileIfPresent, unlinkIfPresent } from "../../model/file-system";
import type { StoreOnDisk } from "../directory/essential-files";
import { parseStored } from "../encoding/stored-json";
import { replaceJsonFile } from "../disk/whole-files";
import { hashShape } from "../encoding/references";

const purgeShape = z.object({
  /** File contents, agents' words, transcripts, and lists of unsaved texts. */
  hashes: z.array(hashShape),
  /** The files and folders that had those contents. Only their texts are taken out of a list. */
  paths: z.array(z.string()),
  sessions: z.array(z.string()),
  /** Other sessions whose logs may hold it, and ids by which forks of those logs are recognised. */
  barredSessions: z.array(z.string()).default([]),
  logRecords: z.array(z.string()).default([]),
  /** Objects that named any of it, and that the history no longer names. */
  replaced: z.array(hashShape),
  /** Damage hides which objects are versions of it, so none that is unaccounted for may stay. */
  isBlind: z.boolean(),
});
export type Purge = z.infer<typeof purgeShape>;

export const EMPTY_PURGE: Purge = {
  hashes: [],
  paths: [],
  sessions: [],
  barredSessions: [],
  logRecords: [],
  replaced: [],
  isBlind: false,
};

export function readPendingPurge(store: StoreOnDisk): Purge | undefined {
  const bytes = store.exists ? readFileIfPresent(store.fs, store.pathOf("purgePending")) : undefined;
  // A damaged note still says that a compaction is owed.
  return bytes && (parseStored(bytes, purgeShape) ?? EMPTY_PURGE);
}

export function joinPurges(a: Purge, b: Partial<Purge>): Purge {
  const both = (key: Exclude<keyof Purge, "isBlind">): string[] => [
    ...new Set([...a[key], ...(b[key] ?? [])]),
  ];
  return {
    hashes: both("hashes"),
    paths: both("paths"),
    sessions: both("sessions"),
    barredSessions: both("barredSessions"),
    logRecords: both("logRecords"),
    replaced: both("replaced"),
    isBlind: a.isBlind || b.isBlind === true,
  };
}

/** The caller holds the lock. */
export function writePendingPurge(store: StoreOnDisk, purge: Purge): void {
  replaceJsonFile(store.fs, store.pathOf("purgePending"), purge);
}

/** The caller holds the lock. */
export function clearPendingPurge(store: StoreOnDisk): void {
  unlinkIfPresent(store.fs, store.pathOf("purgePending"));
  store.fs.syncDirectory(store.path);
}
