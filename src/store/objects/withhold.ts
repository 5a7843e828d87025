import type { Hash } from "../../model/tree";
import type { JournalEvent } from "../journal/records";
import { putJson, type ObjectWriter } from "./object-writer";
import type { Purge } from "../purge/pending";
import type { Withheld } from "./withheld";

type WithholdEvent = Extract<JournalEvent, { kind: "withhold" }>;

/** Adds to what is withheld. It drops no bytes: a compaction does that. */
export function withholdEvent(
  objects: ObjectWriter,
  more: Omit<Withheld, "pruned" | "sessions" | "logRecords" | "promptsOff"> & Partial<Withheld>,
): JournalEvent {
  const old = objects.reader.withheld();
  const replacements = new Map(old.replacements);
  const bySender = new Set(old.bySender);
  for (const [hash, standIn] of more.replacements) {
    // What was forgotten stays so, whoever else leaves it out.
    if (more.bySender.has(hash) && replacements.has(hash)) continue;
    replacements.set(hash, standIn);
    if (more.bySender.has(hash)) bySender.add(hash);
    else bySender.delete(hash);
  }
  const paths = [...new Set([...old.paths, ...more.paths])];
  const pruned = new Map([...old.pruned, ...(more.pruned ?? [])]);
  return eventFor(objects, { ...old, replacements, bySender, paths, pruned });
}

/** For forgotten contents that history from another store names, and any that it has `pruned`: neither was copied. */
export function forgottenEvents(
  objects: ObjectWriter,
  hashes: readonly Hash[],
  pruned?: Withheld["pruned"],
): JournalEvent[] {
  const { replacements, bySender } = objects.reader.withheld();
  const news = hashes.filter((hash) => !replacements.has(hash) || bySender.has(hash));
  if (news.length === 0 && !pruned?.size) return [];
  return [
    withholdEvent(objects, {
      replacements: new Map(news.map((hash) => [hash, null])),
      paths: [],
      bySender: new Set(),
      pruned,
    }),
  ];
}

/** After a purge nothing names what was forgotten, so only its paths and sessions are listed. */
export function afterPurgeEvent(objects: ObjectWriter, purge: Purge): WithholdEvent {
  const { hashes, paths, sessions, barredSessions, logRecords } = purge;
  const old = objects.reader.withheld();
  const gone = new Set(hashes);
  const bySender = new Set([...old.bySender].filter((hash) => !gone.has(hash)));
  return eventFor(objects, {
    replacements: new Map([...old.replacements].filter(([hash]) => bySender.has(hash))),
    bySender,
    pruned: new Map([...old.pruned].filter(([hash]) => !gone.has(hash))),
    paths: [...new Set([...old.paths, ...paths])],
    sessions: [...new Set([...old.sessions, ...sessions, ...barredSessions])],
    logRecords: [...new Set([...old.logRecords, ...logRecords])],
    promptsOff: old.promptsOff,
  });
}

/** For a session whose log has turned out to hold something that was forgotten. */
export function stopCopyingEvent(objects: ObjectWriter, session: string): JournalEvent {
  const old = objects.reader.withheld();
  return eventFor(objects, { ...old, sessions: [...new Set([...old.sessions, session])] });
}

/** For a session whose log has a turn from when `agents.prompts` was off. */
export function promptsOffEvent(objects: ObjectWriter, session: string, record: string | null): JournalEvent {
  const old = objects.reader.withheld();
  return eventFor(objects, { ...old, promptsOff: new Map(old.promptsOff).set(session, record) });
}

/** Lists the versions and transcripts that go to make room, and no longer those that nothing names. */
export function prunedEvents(
  objects: ObjectWriter,
  going: Withheld["pruned"],
  isNamed: (hash: Hash) => boolean,
): JournalEvent[] {
  const old = objects.reader.withheld();
  // One that was to go may have been forgotten since.
  const pruned = new Map([...old.pruned, ...going].filter(([hash]) => isNamed(hash)));
  if (going.size === 0 && pruned.size === old.pruned.size) return [];
  return [eventFor(objects, { ...old, pruned })];
}

/** What a sender once left out, and has now sent, is like any other object. */
export function arrivalEvents(objects: ObjectWriter, sent: readonly Hash[]): JournalEvent[] {
  const old = objects.reader.withheld();
  const arrived = sent.filter((hash) => old.bySender.has(hash));
  if (arrived.length === 0) return [];
  const [replacements, bySender] = [new Map(old.replacements), new Set(old.bySender)];
  for (const hash of arrived) for (const listed of [replacements, bySender]) listed.delete(hash);
  return [eventFor(objects, { ...old, replacements, bySender })];
}

function eventFor(
  objects: ObjectWriter,
  { replacements, paths, bySender, pruned, sessions, logRecords, promptsOff }: Withheld,
): WithholdEvent {
  const withheld = putJson(objects.redundant, {
    objects: [...replacements],
    paths,
    leftOut: bySender.size > 0 ? [...bySender] : undefined,
    sessions: sessions.length > 0 ? sessions : undefined,
    logRecords: logRecords.length > 0 ? logRecords : undefined,
    promptsOff: promptsOff.size > 0 ? [...promptsOff] : undefined,
    pruned: pruned.size > 0 ? [...pruned] : undefined,
  });
  objects.flushAndMeasure();
  return { kind: "withhold", withheld };
}
