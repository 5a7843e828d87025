// Rename detection: which deleted file became which added one. Diffs, change counts, file history, blame, merges and
// `forget` all ask here. The rules are those of `git diff -M`, but candidates come from an index, so the cost grows
// with the size of the files and not with the number of pairs.
import { posix } from "node:path";
import type { Activity } from "../model/activity";
import { toCheckpointError } from "../model/errors";
import { baseName, parentPath } from "../model/paths";
import type { ContentEntry } from "../model/tree";
import { isBinary } from "./line-diff";

export interface PlacedFile {
  path: string;
  entry: ContentEntry;
}

export interface Rename<File> {
  from: File;
  to: File;
  /** Another file fitted just as well, by content and by name. Show such a rename, but do not merge through it. */
  isAmbiguous: boolean;
  /** That other file was an added one, so it is not even known where `from` went. */
  isTargetAmbiguous: boolean;
}

export type ReadFile = (file: PlacedFile, side: "from" | "to") => Buffer;

/** Git's thresholds: for any pair, and for a pair that wins by its file name against more similar ones. */
const MIN_SIMILARITY = 0.5;
const MIN_SIMILARITY_BY_NAME = 0.75;
const MAX_CHUNK_BYTES = 64;

/** Files beyond these limits stay deleted and added. In a merge that is a conflict, so nothing is lost. */
const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_BYTES_PER_SIDE = 128 * 1024 * 1024;
const MAX_INDEXED_CHUNKS = 2_000_000;

/** These two bound the work for each deleted file. */
const MAX_CANDIDATES = 8;
const MAX_VOTES = 1000;

const withoutExtension = (path: string): string => path.slice(0, path.length - posix.extname(path).length);

/** What two paths can have in common, strongest first. Any two paths share the last. */
const NAME_KEYS: ((path: string) => string)[] = [
  withoutExtension,
  (path) => `${baseName(parentPath(path))}/${baseName(path)}`,
  baseName,
  (path) => withoutExtension(baseName(path)),
  () => "",
];

/** Each file is in at most one rename. Without `read`, only files with the same bytes are paired. */
export function findRenames<File extends PlacedFile>(
  deleted: readonly File[],
  added: readonly File[],
  read?: ReadFile,
): Rename<File>[] {
  const steps = search(deleted, added, read);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

/** The same as `findRenames`, but it reports progress and can be cancelled. */
export async function findRenamesWithProgress<File extends PlacedFile>(
  deleted: readonly File[],
  added: readonly File[],
  read: ReadFile,
  activity: Activity,
): Promise<Rename<File>[]> {
  const steps = search(deleted, added, read);
  for (let step = steps.next(), done = 0; ; step = steps.next(), done++) {
    if (step.done) return step.value;
    if (activity.isDue()) await activity.pause({ stage: "reading", done });
  }
}

/** Yields after each file that it reads. */
function* search<File extends PlacedFile>(
  deleted: readonly File[],
  added: readonly File[],
  read: ReadFile | undefined,
): Generator<void, Rename<File>[]> {
  const renames: Rename<File>[] = [];
  const paired = new Set<File>();
  const isFree = (file: File): boolean => file.entry.size > 0 && !paired.has(file);
  /** Files that fitted as well as another of their side. Those that a tie leaves over are as much a guess. */
  const tied = new Set<File>();
  const noteTie = (files: File[]): void => {
    if (files.length > 1) for (const file of files) tied.add(file);
  };
  const pair = (from: File, to: File): void => {
    renames.push({ from, to, isAmbiguous: tied.has(from) || tied.has(to), isTargetAmbiguous: tied.has(to) });
    paired.add(from).add(to);
  };

  for (const nameKey of deleted.length > 0 && added.length > 0 ? NAME_KEYS : []) {
    const keyOf = ({ path, entry }: File): string => `${entry.kind}${entry.hash}${nameKey(path)}`;
    const targets = groupBy(added.filter(isFree), keyOf);
    for (const [key, sources] of groupBy(deleted.filter(isFree), keyOf)) {
      const copies = targets.get(key) ?? [];
      if (copies.length > 0) [sources, copies].forEach(noteTie);
      for (const [position, from] of sources.entries()) {
        const to = copies[position];
        if (to) pair(from, to);
      }
    }
  }
  if (!read) return renames;

  const matches = yield* similarPairs(deleted.filter(isFree), added.filter(isFree), read);
  const [bySource, byTarget] = [groupBy(matches, ({ from }) => from), groupBy(matches, ({ to }) => to)];
  const isOpen = ({ from, to }: Match<File>): boolean => isFree(from) && isFree(to);
  for (const match of matches.sort(bestFirst)) {
    if (!isOpen(match)) continue;
    const equals = (others: Match<File>[] = []): Match<File>[] =>
      others.filter((other) => isOpen(other) && bestFirst(match, other) === 0);
    noteTie(equals(bySource.get(match.from)).map(({ to }) => to));
    noteTie(equals(byTarget.get(match.to)).map(({ from }) => from));
    pair(match.from, match.to);
  }
  return renames;
}

interface Match<File> {
  from: File;
  to: File;
  /** The similarity, plus 1 if the pair wins by its file name. */
  score: number;
  /** The position of the first of `NAME_KEYS` that the two paths share. */
  nameDistance: number;
}

function bestFirst<File>(a: Match<File>, b: Match<File>): number {
  return b.score - a.score || a.nameDistance - b.nameDistance;
}

/** Compares each deleted file with the few added files that share its name or its rarest lines. */
function* similarPairs<File extends PlacedFile>(
  deleted: readonly File[],
  added: readonly File[],
  read: ReadFile,
): Generator<void, Match<File>[]> {
  const targets = new Map<File, Chunks>();
  const holders = new Map<number, File[]>();
  let indexed = 0;
  for (const to of worthReading(added, deleted)) {
    const chunks = readChunks(read, to, "to");
    if ((indexed += chunks.size) > MAX_INDEXED_CHUNKS) break;
    targets.set(to, chunks);
    for (const chunk of chunks.keys()) if (!holders.get(chunk)?.push(to)) holders.set(chunk, [to]);
    yield;
  }

  const names = NAME_KEYS.map((key) => ({ key, files: groupBy(targets.keys(), ({ path }) => key(path)) }));
  const namesakes = groupBy([...deleted, ...added], ({ path }) => baseName(path));
  const matches: Match<File>[] = [];
  for (const from of worthReading(deleted, [...targets.keys()])) {
    const chunks = readChunks(read, from, "from");
    const byName = names.flatMap(({ key, files }) => {
      const group = files.get(key(from.path)) ?? [];
      return group.length <= MAX_CANDIDATES ? group : [];
    });
    for (const to of new Set([...byName, ...likeliestHolders(chunks, holders)])) {
      const theirs = targets.get(to);
      let shared = 0;
      for (const [chunk, bytes] of chunks) shared += Math.min(bytes, theirs?.get(chunk) ?? 0);
      const similarity = shared / Math.max(from.entry.size, to.entry.size);
      if (similarity < MIN_SIMILARITY) continue;
      const name = baseName(from.path);
      const winsByName =
        similarity >= MIN_SIMILARITY_BY_NAME &&
        name === baseName(to.path) &&
        namesakes.get(name)?.length === 2;
      const nameDistance = NAME_KEYS.findIndex((key) => key(from.path) === key(to.path));
      matches.push({ from, to, score: similarity + Number(winsByName), nameDistance });
    }
    yield;
  }
  return matches;
}

/** Each chunk votes for the files that hold it. Rare chunks vote first, since a licence header tells nothing. */
function likeliestHolders<File>(chunks: Chunks, holders: ReadonlyMap<number, File[]>): File[] {
  const ballots = [...chunks].map(([chunk, bytes]) => ({ bytes, files: holders.get(chunk) ?? [] }));
  const votes = new Map<File, number>();
  let left = MAX_VOTES + chunks.size;
  for (const { bytes, files } of ballots.sort((a, b) => a.files.length - b.files.length)) {
    if ((left -= files.length) < 0) break;
    for (const file of files) votes.set(file, (votes.get(file) ?? 0) + bytes);
  }
  return [...votes]
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_CANDIDATES)
    .map(([file]) => file);
}

/** The regular files that are near enough in size to one of `others`, smallest first, within the limits. */
function worthReading<File extends PlacedFile>(files: readonly File[], others: readonly File[]): File[] {
  const scaleOf = ({ entry }: File): number => Math.floor(Math.log2(entry.size));
  const scales = new Set(others.map(scaleOf));
  let total = 0;
  return files
    .filter(({ entry }) => entry.kind === "file" && entry.size <= MAX_FILE_BYTES)
    .filter((file) => [-1, 0, 1].some((step) => scales.has(scaleOf(file) + step)))
    .sort((a, b) => a.entry.size - b.entry.size)
    .filter(({ entry }) => (total += entry.size) <= MAX_BYTES_PER_SIDE);
}

/** For the hash of each line, or piece of a long line, how many of the file's bytes are such chunks. */
type Chunks = Map<number, number>;

const [TAB, LINE_FEED, RETURN, SPACE] = [9, 10, 13, 32];

/** Unlike git's, the hash leaves out white space, so a file is still followed after it was indented anew. */
function readChunks(read: ReadFile, file: PlacedFile, side: "from" | "to"): Chunks {
  const chunks: Chunks = new Map();
  let bytes: Buffer;
  try {
    bytes = read(file, side);
  } catch (error) {
    // An unreadable file is like no other. It is still listed, and opening it gives the reason.
    if (["IO_ERROR", "STORE_DAMAGED", "CONTENT_REMOVED"].includes(toCheckpointError(error).code))
      return chunks;
    throw error;
  }
  // Two databases can be nine tenths the same padding, and `forget` would purge one with the other.
  if (isBinary(bytes)) return chunks;
  for (let at = 0, start = 0, hash = 0, hashed = 0; at < bytes.length;) {
    const byte = bytes[at++] ?? 0;
    if (byte !== SPACE && byte !== TAB && byte !== RETURN && byte !== LINE_FEED) {
      hash = Math.imul(hash ^ (byte + 1), 16777619);
      hashed++;
    }
    if (byte !== LINE_FEED && hashed < MAX_CHUNK_BYTES && at < bytes.length) continue;
    chunks.set(hash, (chunks.get(hash) ?? 0) + at - start);
    [start, hash, hashed] = [at, 0, 0];
  }
  return chunks;
}

function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
