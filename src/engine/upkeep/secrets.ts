// Finds every object that holds a path's contents, or an agent session's words. It reads past damage.
import type { Activity } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { isAtOrUnder, joinPath } from "../../model/paths";
import { isContent, type Hash, type Tree } from "../../model/tree";
import type { CatalogEntry } from "../../store/catalog/queries";
import { hashOf } from "../../store/encoding/hashing";
import { unlessDamaged } from "../../store/objects/object-reader";
import { treeCache } from "../../store/packs/read-memory";
import { wordsOfState, wordsShape } from "../../store/objects/state-objects";
import { changesShape, unsavedShape } from "../../store/encoding/stored-json";
import { decodeTree } from "../../store/encoding/tree-codec";
import type { Engine } from "../engine";
import { resolveSession } from "../lookup/refs";
import { gitBlobsIn } from "./git-versions";
import type { LogSearch } from "./log-search";
import {
  NO_TRANSCRIPTS,
  transcriptsOfFile,
  transcriptsOfSession,
  type SecretTranscripts,
} from "./secret-transcripts";
import { BLANK, findSpared, type Sighting, type Spared } from "./no-secret";
import { Renames } from "./renames";
import { ERASED, referencesOf, type ObjectKind, type Reference } from "../../store/encoding/references";
import { partsOf } from "../../store/objects/walk";
import { referencesOfLedger } from "../../store/journal/ledger";
import { checkpointShape } from "../../store/journal/records";
import { changesFromTrees } from "./worked-out-changes";
import { outsideCopiesAt } from "../lookup/outside-edits";

export interface Secrets {
  /** Versions, or words and transcripts. */
  contents: Hash[];
  /** Lists of unsaved texts that have one of it, or cannot be read. */
  lists: Hash[];
  /** Every path that had those contents. */
  paths: string[];
  /** What the file was called before and after renames. */
  otherNames: string[];
  /** Other files that had some of those contents, and keep their other versions. */
  copies: string[];
  /** Files that came or went as it did, and that damage kept from being compared with it. */
  uncompared: string[];
  /** Versions that stay, because they are no secret. */
  spared: Spared[];
  sessions: string[];
  checkpoints: number;
  /** ISO time at which the first checkpoint that held any of it was made. */
  since: string | undefined;
  /** One of them came from another machine. */
  hasArrived: boolean;
  /** How many of a session's texts stay, because another session or a channel has them too. */
  shared: number;
  /** The checkpoints with an unreadable tree that may name it. */
  damaged: CatalogEntry[];
  /** Their lists of changes cannot all be read either, so a version may have been missed. */
  isBlind: boolean;
  /** Some of the contents are stored as git's objects too. */
  isInGit?: boolean;
  /** Those that quote it. For a session these are in `contents` too. */
  transcripts: SecretTranscripts;
  /** The sessions with a prompt, a plan or a closing message that quotes the file. Those stay. */
  quotedBy: string[];
}

export const NO_SECRETS: Secrets = {
  ...{ contents: [], lists: [], paths: [], otherNames: [], copies: [], sessions: [], damaged: [] },
  spared: [],
  uncompared: [],
  transcripts: NO_TRANSCRIPTS,
  quotedBy: [],
  ...{ checkpoints: 0, since: undefined, hasArrived: false, shared: 0, isBlind: false },
};

/** `known` are versions of it that another store has found, or that the folder has now. */
export async function findPath(
  engine: Engine,
  path: string,
  known: readonly Hash[],
  activity: Activity,
): Promise<Secrets> {
  const objects = engine.store.quietObjects;
  const catalog = await engine.catalog.current(activity);
  const ofLedger = referencesOfLedger(engine.store);
  const entries = catalog.all();
  const hashes = new Set([...catalog.hashesAt(path), ...outsideCopiesAt(engine.store, path)]);
  const living = entries.filter(({ deleted }) => !deleted);
  const pauseIfDue = async (done: number): Promise<void> => {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: entries.length });
  };

  // As they are stored, since an entry whose bytes are absent still has their hash.
  const decoded = treeCache();
  const read = (hash: Hash): Tree | undefined => {
    const tree = decoded.get(hash) ?? unlessDamaged(() => decodeTree(objects.get(hash)));
    if (tree) decoded.set(hash, tree);
    return tree;
  };
  const collected = new Map<string, boolean>();
  /** False if a tree on the way cannot be read. */
  const collect = (hash: Hash, at: string): boolean => {
    let isWhole = collected.get(`${hash}${at}`);
    if (isWhole !== undefined) return isWhole;
    const tree = read(hash);
    isWhole = tree !== undefined || hash === ERASED;
    for (const [name, entry] of tree ?? []) {
      const child = joinPath(at, name);
      if (isContent(entry) && isAtOrUnder(child, path)) hashes.add(entry.hash);
      if (entry.kind === "directory" && (isAtOrUnder(child, path) || isAtOrUnder(path, child)))
        isWhole = collect(entry.hash, child) && isWhole;
    }
    collected.set(`${hash}${at}`, isWhole);
    return isWhole;
  };

  const renames = new Renames(objects);
  const workOut = changesFromTrees(engine.store, entries);
  const damaged: CatalogEntry[] = [];
  let isBlind = false;
  for (const [done, entry] of entries.entries()) {
    await pauseIfDue(done);
    const changes = unlessDamaged(() => objects.getList(entry.changes, changesShape));
    renames.add(changes ?? workOut(entry) ?? []);
    // What a deleted checkpoint held stays on disk until a compaction, and no list of changes need name it.
    const unreadable = hashesIn("tree", entry).filter((tree) => !collect(tree, ""));
    if (unreadable.length === 0 || entry.deleted) continue;
    damaged.push(entry);
    isBlind ||= !changes;
  }
  for (const tree of hashesOf("tree", ofLedger)) collect(tree, "");
  const inGit = gitBlobsIn(objects, [
    ...living.flatMap((entry) => referencesOf(checkpointShape, entry)),
    ...ofLedger,
  ]);
  for (const blob of inGit)
    if (blob.path !== undefined && isAtOrUnder(blob.path, path)) hashes.add(blob.hash);
  const { names, versions, uncompared } = renames.follow(path);
  for (const hash of versions) hashes.add(hash);
  for (const hash of [hashOf(""), ERASED]) hashes.delete(hash);
  const spared = [...hashes].flatMap((hash): Spared[] =>
    BLANK.has(hash) ? [{ hash, reason: "blank" }] : [],
  );

  const wanted = new Set([...hashes, ...known].filter((hash) => !BLANK.has(hash)));
  const sightings = new Map<Hash, Sighting>();
  const searched = new Map<string, boolean>();
  const holds = (hash: Hash, position: number, at = ""): boolean => {
    let isFound = searched.get(`${hash}${at}`);
    if (isFound !== undefined) return isFound;
    isFound = false;
    for (const [name, entry] of read(hash) ?? []) {
      if (entry.kind === "directory") isFound = holds(entry.hash, position, joinPath(at, name)) || isFound;
      if (!isContent(entry) || !wanted.has(entry.hash)) continue;
      const seen = sightings.get(entry.hash) ?? { size: entry.size, firstAt: new Map<string, number>() };
      if (!seen.firstAt.has(joinPath(at, name))) seen.firstAt.set(joinPath(at, name), position);
      sightings.set(entry.hash, seen);
      isFound = true;
    }
    searched.set(`${hash}${at}`, isFound);
    return isFound;
  };
  const holding = new Set<CatalogEntry>();
  const search = async (): Promise<void> => {
    for (const each of [holding, sightings, searched]) each.clear();
    for (const [done, entry] of living.entries()) {
      await pauseIfDue(done);
      for (const tree of hashesIn("tree", entry)) if (holds(tree, done)) holding.add(entry);
    }
    for (const tree of hashesOf("tree", ofLedger)) holds(tree, living.length);
  };
  await search();
  spared.push(...(await findSpared(engine, { path, names }, sightings, activity)));
  for (const { hash } of spared) for (const each of [hashes, wanted]) each.delete(hash);
  if (spared.some(({ hash }) => sightings.has(hash))) await search();
  for (const hash of wanted) if (sightings.has(hash) || objects.holds(hash)) hashes.add(hash);
  const paths = new Set([...sightings.values()].flatMap(({ firstAt }) => [...firstAt.keys()]));

  const lists = new Set<Hash>();
  const consider = (hash: Hash, mayHaveOtherName: boolean, isNeeded: boolean): void => {
    const isSecret = (text: UnsavedText): boolean =>
      text.untitled !== true && (isAtOrUnder(text.path, path) || (mayHaveOtherName && names.has(text.path)));
    if (unlessDamaged(() => objects.getList(hash, unsavedShape))?.some(isSecret) ?? isNeeded) lists.add(hash);
  };
  const isFound = hashes.size > 0;
  for (const entry of entries)
    for (const hash of hashesIn("unsaved", entry))
      consider(hash, entry.deleted || holding.has(entry), isFound && !entry.deleted);
  for (const hash of hashesOf("unsaved", ofLedger)) consider(hash, false, isFound);

  const holders = living.filter((entry) => holding.has(entry) || (entry.unsaved && lists.has(entry.unsaved)));
  return {
    ...NO_SECRETS,
    ...heldBy(holders),
    contents: [...hashes],
    lists: [...lists],
    paths: [...paths].sort(),
    otherNames: [...names].filter((name) => !isAtOrUnder(name, path)).sort(),
    copies: renames.sharing(hashes).filter((name) => !isAtOrUnder(name, path)),
    uncompared: [...uncompared].filter((name) => !names.has(name)).sort(),
    spared,
    damaged,
    isBlind,
    isInGit: inGit.some(({ hash }) => hashes.has(hash)),
  };
}

/** Adds what agents have quoted of the file. `search` keeps what it learns of the file, for the next store. */
export async function withQuotes(
  engine: Engine,
  path: string,
  secrets: Secrets,
  search: LogSearch,
  activity: Activity,
): Promise<Secrets> {
  const objects = engine.store.quietObjects;
  const { quotes } = search;
  const names = [...secrets.otherNames, ...secrets.paths.filter((each) => !isAtOrUnder(each, path))];
  for (const name of [path, ...names]) search.addName(name);
  for (const hash of secrets.contents) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done: quotes.size });
    const start = quotes.isFull ? undefined : objects.findPiece(objects.piecesOf(hash)[0] ?? hash);
    if (start) quotes.addFile(start.bytes);
  }
  for (const list of secrets.lists)
    for (const typed of unlessDamaged(() => objects.getList(list, unsavedShape)) ?? [])
      if (isAtOrUnder(typed.path, path) || names.includes(typed.path))
        quotes.addFile(Buffer.from(typed.text));

  const living = (await engine.catalog.current(activity)).all().filter(({ deleted }) => !deleted);
  const speakers = new Map<Hash, string>();
  for (const state of new Set(living.map((entry) => entry.state))) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done: speakers.size });
    for (const { session, hashes } of unlessDamaged(() => wordsOfState(objects, state)) ?? [])
      if (session !== null) for (const hash of hashes) speakers.set(hash, session);
  }
  const quotedBy = [...speakers].flatMap(([hash, session]) =>
    quotes.areIn(objects.findPiece(hash)?.bytes ?? Buffer.alloc(0)) ? session : [],
  );
  const transcripts = await transcriptsOfFile(engine, search, activity);
  return { ...secrets, transcripts, quotedBy: [...new Set(quotedBy)] };
}

/** `undefined` unless this history knows exactly one such session. */
export async function findSession(
  engine: Engine,
  typed: string,
  search: LogSearch,
  activity: Activity,
): Promise<Secrets | undefined> {
  const { history, quietObjects: objects } = engine.store;
  const entries = (await engine.catalog.current(activity)).all();
  const living = entries.filter(({ deleted }) => !deleted);
  const needed = new Set([
    ...living.flatMap((entry) => hashesIn("state", entry)),
    ...hashesOf("state", referencesOfLedger(engine.store)),
  ]);
  const spoken: { state: Hash; session: string | null; hashes: Hash[] }[] = [];
  const others = new Set<Hash>();
  for (const state of new Set([...needed, ...entries.flatMap((entry) => hashesIn("state", entry))])) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done: spoken.length });
    unlessDamaged(() => {
      for (const part of needed.has(state) ? partsOf(objects, { kind: "state", hash: state }) : [])
        if (part.kind !== "words") others.add(part.hash);
    });
    for (const words of unlessDamaged(() => wordsOfState(objects, state)) ?? [])
      spoken.push({ state, ...words });
  }

  // A session's words and transcript can outlast its checkpoints, and a rebuilt catalog knows only those.
  const named = [...spoken, ...history.agents.sessions, ...entries.flatMap(({ turn }) => turn ?? [])];
  const catalog = await engine.catalog.current(activity);
  const listed = catalog.sessionsLike(typed);
  const session = resolveSession([...listed, ...named.flatMap(({ session }) => session ?? [])], typed);
  if (session === undefined) return undefined;

  const said = spoken.filter((words) => words.session === session && words.hashes.length > 0);
  const own = new Set(said.flatMap(({ hashes }) => hashes));
  const holding = new Set(said.map(({ state }) => state));
  for (const words of spoken)
    if (words.session !== session && needed.has(words.state))
      for (const hash of words.hashes) others.add(hash);
  // Words that another session used too, such as "continue", are not this one's to take.
  const words = [...own].filter((hash) => !others.has(hash));
  for (const hash of words) {
    const text = unlessDamaged(() => objects.getJson(hash, wordsShape));
    if (text) search.quotes.addWords(text);
  }
  const transcripts = await transcriptsOfSession(engine, session, search, activity);
  // With those that have gone to make room, whose hashes are still named.
  const copies = [
    ...entries.filter(({ turn }) => turn?.session === session),
    ...catalog.find({ session }).filter(({ turn }) => !turn),
    ...history.agents.sessions.filter((each) => each.session === session),
  ].flatMap(({ transcript }) => transcript?.hash ?? []);
  return {
    ...NO_SECRETS,
    ...heldBy(living.filter(({ state }) => holding.has(state))),
    contents: [...new Set([...words, ...copies, ...transcripts.hashes])],
    transcripts,
    sessions: [session],
    shared: [...own].filter((hash) => others.has(hash)).length,
  };
}

function heldBy(holders: readonly CatalogEntry[]): Pick<Secrets, "checkpoints" | "since" | "hasArrived"> {
  return {
    checkpoints: holders.length,
    since: holders.map(({ createdAt }) => createdAt).sort()[0],
    hasArrived: holders.some(({ arrival }) => arrival?.sentAs),
  };
}

function hashesOf(kind: ObjectKind, references: readonly Reference[]): Hash[] {
  return references.flatMap((reference) => (reference.kind === kind ? reference.hash : []));
}

function hashesIn(kind: ObjectKind, entry: CatalogEntry): Hash[] {
  return hashesOf(kind, referencesOf(checkpointShape, entry));
}
