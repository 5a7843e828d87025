// Decides which transcripts go with a forgotten file or session, and keeps their logs from being copied again.
import type { Activity } from "../../model/activity";
import type { Transcript } from "../../model/agents";
import type { Hash } from "../../model/tree";
import type { CatalogEntry } from "../../store/catalog/queries";
import { hashOf } from "../../store/encoding/hashing";
import { PIECE_SIZE } from "../../store/packs/block";
import { Quotes } from "../../store/purge/quotes";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { smallFilesAt } from "./live-versions";
import { recordIdsIn, type Addition, type LogSearch } from "./log-search";

/** A fork may leave out a record or two. */
const IDS_PER_SESSION = 3;
/** A hook reads no more than this of the forgotten files that are still in the folder. */
const MAX_LIVE_BYTES = PIECE_SIZE / 4;

export interface SecretTranscripts {
  hashes: Hash[];
  /** The sessions that those are of. */
  sessions: string[];
  /** Sessions whose logs go on past their last copy, and so could not be searched to the end. */
  unsearched: string[];
  /** Ids of the first records that go, by which a later fork of those logs is recognised. */
  recordIds: string[];
  /** The sessions that keep any copy. */
  keeping: string[];
}

export const NO_TRANSCRIPTS: SecretTranscripts = {
  hashes: [],
  sessions: [],
  unsearched: [],
  recordIds: [],
  keeping: [],
};

interface Copy extends Addition {
  hash: Hash;
  session: string;
}

/** Those that quote a file or name it. A session's copies from before it did so stay. */
export async function transcriptsOfFile(
  engine: Engine,
  search: LogSearch,
  activity: Activity,
): Promise<SecretTranscripts> {
  const entries = (await engine.catalog.current(activity)).all();
  const copies = await readCopies(engine, entries, search, activity);
  return { ...choose(copies, ({ isSuspect }) => isSuspect), unsearched: unsearchedSessions(engine, entries) };
}

/** The session's own, and those of later sessions that continue its log or quote its words. */
export async function transcriptsOfSession(
  engine: Engine,
  session: string,
  search: LogSearch,
  activity: Activity,
): Promise<SecretTranscripts> {
  const entries = (await engine.catalog.current(activity)).all();
  const copies = await readCopies(engine, entries, search, activity);
  const byAge = [...new Set(oldestFirst(entries).flatMap((entry) => sessionOf(engine, entry) ?? []))];
  const earlier = new Set(byAge.slice(0, Math.max(0, byAge.indexOf(session))));
  const marksOf = ({ recordIds, firstLine }: Copy): string[] => recordIds.concat(firstLine ?? []);
  const own = new Set(copies.filter((copy) => copy.session === session).flatMap(marksOf));
  // What it took over from the conversation that it was forked from is not its own.
  for (const copy of copies)
    if (earlier.has(copy.session)) for (const mark of marksOf(copy)) own.delete(mark);
  return choose(
    copies,
    (copy) =>
      copy.session === session ||
      (!earlier.has(copy.session) && (copy.isSuspect || marksOf(copy).some((mark) => own.has(mark)))),
  );
}

/**
 * A test for the bytes that a hook is about to copy: whether they continue a log that was purged, or quote a forgotten
 * file that the folder still has. `undefined` when there is nothing to look for.
 */
export function testForForgotten(engine: Engine): ((bytes: Buffer) => boolean) | undefined {
  const { store } = engine;
  const { paths, logRecords } = store.withheld();
  const quotes = new Quotes();
  if (!store.fingerprints.isEmpty)
    for (const bytes of smallFilesAt(engine, paths, MAX_LIVE_BYTES)) {
      const hash = hashOf(bytes);
      // One that is stored again was included on purpose.
      if (store.fingerprints.has(hash) && !store.objects.holds(hash)) quotes.addFile(bytes);
    }
  if (quotes.size + logRecords.length === 0) return undefined;
  const purged = new Set(logRecords);
  return (bytes) => quotes.areIn(bytes) || recordIdsIn(bytes).some((id) => purged.has(id));
}

/** `copies` are oldest first. */
function choose(copies: readonly Copy[], holdsSecret: (copy: Copy) => boolean): SecretTranscripts {
  const hashes = new Set<Hash>();
  for (const copy of copies)
    if ((copy.after !== undefined && hashes.has(copy.after)) || holdsSecret(copy)) hashes.add(copy.hash);
  const staying = copies.filter(({ hash }) => !hashes.has(hash));
  const harmless = new Set(staying.flatMap(({ recordIds }) => recordIds));
  const firstIds = new Map<string, string[]>();
  for (const { hash, session, recordIds } of copies) {
    if (!hashes.has(hash)) continue;
    const ids = (firstIds.get(session) ?? []).concat(recordIds.filter((id) => !harmless.has(id)));
    firstIds.set(session, [...new Set(ids)].slice(0, IDS_PER_SESSION));
  }
  return {
    hashes: [...hashes],
    sessions: [...firstIds.keys()],
    unsearched: [],
    recordIds: [...firstIds.values()].flat(),
    keeping: [...new Set(staying.map(({ session }) => session))],
  };
}

/** Oldest first. That of a deleted checkpoint counts until a compaction has dropped it. */
async function readCopies(
  engine: Engine,
  entries: readonly CatalogEntry[],
  search: LogSearch,
  activity: Activity,
): Promise<Copy[]> {
  const objects = engine.store.quietObjects;
  const latest = new Map<string, Transcript>();
  const copies: Copy[] = [];
  for (const entry of oldestFirst(entries)) {
    const { transcript, deleted } = entry;
    if (!transcript || (deleted ? !objects.holds(transcript.hash) : objects.isWithheld(transcript.hash)))
      continue;
    const session = sessionOf(engine, entry) ?? "unknown";
    const previous = latest.get(session);
    if (previous?.hash === transcript.hash) continue;
    latest.set(session, transcript);
    const addition = await search.read(objects, transcript, previous, activity);
    copies.push({ ...addition, hash: transcript.hash, session });
  }
  return copies;
}

/** Those in the middle of a turn, and those whose last turn has no copy. Their next hook would copy what no one searched. */
function unsearchedSessions({ store }: Engine, entries: readonly CatalogEntry[]): string[] {
  const isSearched = new Map<string, boolean>();
  for (const { turn, transcript } of oldestFirst(entries))
    if (turn && turn.role !== "during")
      isSearched.set(
        turn.session,
        turn.role === "end" && transcript !== undefined && store.quietObjects.holds(transcript.hash),
      );
  // It knows of turns while checkpoints are paused.
  for (const { session, turn, isTurnOpen } of store.history.agents.sessions)
    if (isTurnOpen || (turn !== null && !entries.some((entry) => entry.turn?.id === turn)))
      isSearched.set(session, false);
  return [...isSearched].flatMap(([session, isDone]) => (isDone ? [] : session));
}

function oldestFirst(entries: readonly CatalogEntry[]): CatalogEntry[] {
  return entries.toSorted((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}

/** Of a checkpoint that is in a turn or has a transcript. */
function sessionOf(engine: Engine, entry: CatalogEntry): string | null {
  if (entry.turn) return entry.turn.session;
  return entry.transcript && !entry.deleted ? presenter(engine)(entry).agent.session : null;
}
