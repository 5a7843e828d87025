// Objects that may be absent on purpose. One that is stored again is simply there again.
import * as z from "zod";
import type { Hash } from "../../model/tree";
import { mentions, refersTo } from "../encoding/references";

export interface Withheld {
  /** Each hash, with the JSON list that stands in for it if it was a list. */
  replacements: ReadonlyMap<Hash, Hash | null>;
  /** Where such contents have been in trees. */
  paths: readonly string[];
  /** Those that a sender withheld. The rest were forgotten here, and a purge has yet to take their hashes out. */
  bySender: ReadonlySet<Hash>;
  /** Old versions and transcripts that went to make room, each with its paths. A save stores them again if it meets them. */
  pruned: ReadonlyMap<Hash, readonly string[]>;
  /** The agent sessions that were forgotten, or whose logs may hold what was. Their transcripts are not copied again. */
  sessions: readonly string[];
  /** Random ids of records in purged transcripts. A log that has one is a fork of those, and is not copied. */
  logRecords: readonly string[];
  /**
   * The agent sessions whose logs have turns from when `agents.prompts` was off, and are not copied again. Each has the
   * random id of a record from that time, if one is known, by which a fork of the log is recognised.
   */
  promptsOff: ReadonlyMap<string, string | null>;
}

export const NOTHING_WITHHELD: Withheld = {
  replacements: new Map(),
  paths: [],
  bySender: new Set(),
  pruned: new Map(),
  sessions: [],
  logRecords: [],
  promptsOff: new Map(),
};

export function listsNothing({ replacements, pruned }: Withheld): boolean {
  return replacements.size === 0 && pruned.size === 0;
}

export function isLogBarred({ sessions, promptsOff }: Withheld, session: string): boolean {
  return sessions.includes(session) || promptsOff.has(session);
}

const absent = mentions("file");

export const withheldShape = z.object({
  objects: z.array(z.tuple([absent, refersTo("standIn").nullable()])),
  paths: z.array(z.string()),
  leftOut: z.array(absent).optional(),
  sessions: z.array(z.string()).optional(),
  logRecords: z.array(z.string()).optional(),
  promptsOff: z.array(z.tuple([z.string(), z.string().nullable()])).optional(),
  pruned: z.array(z.tuple([absent, z.array(z.string())])).optional(),
});

export function withheldFrom(list: z.infer<typeof withheldShape>): Withheld {
  return {
    replacements: new Map(list.objects),
    paths: list.paths,
    bySender: new Set(list.leftOut),
    sessions: list.sessions ?? [],
    logRecords: list.logRecords ?? [],
    promptsOff: new Map(list.promptsOff),
    pruned: new Map(list.pruned),
  };
}
