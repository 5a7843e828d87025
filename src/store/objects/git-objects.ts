// Git's state as the store holds it. Each of git's objects is one of ours, without git's header, so a committed file
// shares its bytes with the checkpoints that hold that version.
import * as z from "zod";
import { blobsOf, GIT_OPERATIONS, type RepositoryState } from "../../model/git-state";
import type { Hash } from "../../model/tree";
import { refersTo } from "../encoding/references";
import { countShape } from "../encoding/stored-json";
import type { ObjectReader } from "./object-reader";
import { putJson, type ObjectSink } from "./object-writer";

// These are handed to git, so none may look like an option or hold a second command.
const id = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);
const ref = z.string().regex(/^refs\/(heads|tags|remotes)\/[^\0- ]+$/);
const text = z.string().regex(/^[^\0]*$/);

const repositoryShape = z.object({
  workTree: z.string().regex(/^(\.\.(\/\.\.)*)?$/),
  link: z.object({ gitDirectory: text, commonDirectory: text }).nullable(),
  objectFormat: z.enum(["sha1", "sha256"]),
  isReftable: z.boolean(),
  isSparse: z.literal(true).optional(),
  head: z.object({ ref: ref.nullable(), id: id.nullable() }),
  refs: z.record(ref, id),
  tracking: z.record(ref, id),
  elsewhere: z.array(ref),
  stashes: z.array(z.object({ id, message: text })),
  staged: z.array(
    z.object({
      path: text,
      entries: z.array(z.string().regex(/^\d{6} [0-9a-f]+ [0-3]$/)),
      isIntent: z.literal(true).optional(),
    }),
  ),
  busy: z.enum(GIT_OPERATIONS).nullable(),
  config: z.array(z.tuple([text, text])),
}) satisfies z.ZodType<RepositoryState>;

export const gitStateShape = z.object({
  repository: repositoryShape,
  /** Lists of git's objects. One state shares most of them with the next. */
  objects: z.array(refersTo("gitObjects")),
  /** The commits that these rest on, and that a remote has. */
  pushed: z.array(id),
  /** Why some objects that no remote has are not among them. */
  gaps: z.array(z.enum(["budget", "excluded"])),
});
export type StoredGitState = z.infer<typeof gitStateShape>;

export const gitObjectsShape = z.array(
  z.object({
    id,
    type: z.enum(["commit", "tree", "blob", "tag"]),
    size: countShape,
    hash: refersTo("gitObject"),
    /** For a blob or a tree: a path that it has in the folder. */
    path: z.string().optional(),
  }),
);
export type StoredGitObject = z.infer<typeof gitObjectsShape>[number];

/** Objects are listed by the first bits of their ids, so a commit changes only a few lists. */
const LISTS = 64;

export function readStoredGitState(objects: ObjectReader, hash: Hash): StoredGitState {
  return objects.getJson(hash, gitStateShape);
}

export function readGitObjects(objects: ObjectReader, list: Hash): StoredGitObject[] {
  return objects.getList(list, gitObjectsShape);
}

/** `earlier` are the lists of the state before, which the new ones are stored as deltas on. */
export function putGitObjects(
  sink: ObjectSink,
  all: readonly StoredGitObject[],
  earlier: ReadonlyMap<Hash, readonly StoredGitObject[]>,
): Hash[] {
  const numberOf = (object: StoredGitObject): number =>
    Math.floor((parseInt(object.id.slice(0, 2), 16) * LISTS) / 256);
  const bases = new Map([...earlier].flatMap(([hash, [first]]) => (first ? [[numberOf(first), hash]] : [])));
  const lists = Array.from({ length: LISTS }, (): StoredGitObject[] => []);
  for (const object of all) lists[numberOf(object)]?.push(object);
  return lists.flatMap((list, number) => {
    const sorted = list.sort((a, b) => (a.id < b.id ? -1 : 1));
    return list.length > 0 ? putJson(sink, sorted, bases.get(number)) : [];
  });
}

/** For each list that a purge has met: its new hash, and the ids that it has lost. */
export type RedactedLists = Map<Hash, { hash: Hash; lost: string[] }>;

/** Stores the state again without some contents. Gives the same hash if it has none of them. */
export function withoutGitObjects(
  sink: ObjectSink,
  hash: Hash,
  gone: ReadonlySet<Hash>,
  redacted: RedactedLists,
): Hash {
  const state = readStoredGitState(sink.reader, hash);
  const lists = state.objects.map((list) => {
    let result = redacted.get(list);
    if (result) return result;
    const all = readGitObjects(sink.reader, list);
    const lost = all.filter((object) => gone.has(object.hash)).map((object) => object.id);
    const left = all.filter((object) => !gone.has(object.hash));
    redacted.set(list, (result = { hash: lost.length > 0 ? putJson(sink, left) : list, lost }));
    return result;
  });
  const lost = new Set(lists.flatMap((list) => list.lost));
  if (lost.size === 0) return hash;
  const { repository } = state;
  const staged = repository.staged.filter((path) => !blobsOf(path).some((blob) => lost.has(blob)));
  return putJson(sink, {
    ...state,
    repository: { ...repository, staged },
    objects: lists.map((list) => list.hash),
    gaps: [...new Set([...state.gaps, "excluded" as const])],
  } satisfies StoredGitState);
}
