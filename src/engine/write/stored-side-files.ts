// Earlier versions stored a database's side files as ordinary files. There the database and its logs together hold the
// rows, so a write gets their image in their place, and never writes a side file.
import { changesOf } from "../../history/changes";
import { editTree, type Replacement } from "../../history/tree-edit";
import { lookUp, pairUp } from "../../history/tree-walk";
import type { Change, Skipped } from "../../model/checkpoint";
import { joinPath, type Scope } from "../../model/paths";
import type { Warning } from "../../model/results";
import {
  samePathState,
  treeOf,
  type Edit,
  type Entry,
  type FileEntry,
  type Hash,
  type PathState,
  type Trees,
} from "../../model/tree";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { ObjectSink } from "../../store/objects/object-writer";
import { isDatabaseHeader, isWholePages } from "../../workspace/database/header";
import { readOverlaid, type Source } from "../../workspace/database/overlay";
import { RollbackJournal } from "../../workspace/database/rollback-journal";
import {
  databaseOf,
  databaseOfLog,
  JOURNAL,
  SIDE_HEADER_BYTES,
  SIDE_SUFFIXES,
  startsLikeSideFile,
  WAL,
} from "../../workspace/database/side-files";
import { WriteAheadLog } from "../../workspace/database/write-ahead-log";

/** The image is put together in memory, and its size comes from a log that may be damaged. */
const LARGEST_IMAGE = 2 * 1024 ** 3;

type Found = Entry | PathState | undefined;

interface Ground {
  folder: string;
  trees: Trees;
  objects: ObjectSink;
  /** The folder's tree, which has no side files. */
  now: Hash;
  scope: Scope;
  isThreeWay: boolean;
}

export interface Folded {
  tree: Hash;
  skipped: Skipped[];
  warnings: Warning[];
}

export function withoutSideFiles(target: Hash, ground: Ground): Folded {
  const { trees, objects, now, scope } = ground;
  const replacements = new Map<string, Replacement>();
  const skipped: Skipped[] = [];
  const warnings: Warning[] = [];

  for (const [path, database, entry] of namedLikeSideFiles(ground, "", now, target)) {
    const owner = lookUp(trees, target, database);
    if (owner?.kind !== "file" || !isDatabaseHeader(startOf(objects, owner))) {
      const mayBeEncrypted = owner?.kind === "file" && isWholePages(owner.size);
      const isSideFile =
        entry.kind === "file" && entry.size > 0
          ? startsLikeSideFile(path, startOf(objects, entry))
          : owner?.kind === "skipped";
      if (isSideFile && !mayBeEncrypted) replacements.set(path, null);
      continue;
    }
    replacements.set(path, null);
    if (databaseOfLog(path) === undefined) continue;
    const present = lookUp(trees, now, database);
    const isAsNow = present?.kind === "file" && present.hash === owner.hash;
    if (entry.kind !== "file") {
      const message = `The checkpoint holds ${database} without ${path}, so it may lack the rows that were committed last.`;
      if (path.endsWith(WAL) && scope.contains(database) && !isAsNow)
        warnings.push({ code: "NOT_RESTORED", message });
    } else if (scope.contains(database) && !(ground.isThreeWay && isAsNow)) {
      if (!replacements.has(database))
        replacements.set(
          database,
          imageOf(database, owner, (each) => lookUp(trees, target, each), ground),
        );
    } else if (scope.contains(path) && entry.size > 0) {
      // The database stays as it is today, and a log from another time would corrupt it.
      skipped.push({ path, reason: "blocked", detail: `it can be restored only together with ${database}` });
    }
  }
  const tree = replacements.size === 0 ? target : editTree(trees, target, replacements).root.hash;
  return { tree, skipped, warnings };
}

/**
 * Recorded changes, in which those of a database and its side files are one change of its image, since that is what the
 * folder is compared with. The roots give the files that did not change.
 */
export function joinSideFileChanges(
  changes: Change[],
  roots: Record<"before" | "after", Hash | undefined>,
  ground: Pick<Ground, "folder" | "trees" | "objects">,
): Change[] {
  const { trees, objects } = ground;
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const databases = changes.flatMap(({ path, before, after }) => {
    const file = before ?? after;
    return databaseOf(path) ?? (file?.kind === "file" && isWholePages(file.size) ? path : []);
  });
  let joined = changes;
  for (const database of new Set(databases)) {
    const paths = [database, ...SIDE_SUFFIXES.map((suffix) => database + suffix)];
    const parts = paths.flatMap((path) => byPath.get(path) ?? []);
    const [first] = parts;
    if (!first || parts.some(({ kind }) => kind === "renamed")) continue;
    /** `undefined` if the files are not known to be a database and its side files. */
    const stateAt = (side: "before" | "after"): Replacement | undefined => {
      const at = (path: string): Found =>
        byPath.has(path) ? byPath.get(path)?.[side] : lookUp(trees, roots[side], path);
      const [file, ...others] = paths.map(at);
      const sideFiles = others.flatMap((each) => (each?.kind === "file" ? each : []));
      if (sideFiles.length === 0) return file ?? null;
      const isWhole = file?.kind === "file" && sideFiles.every(({ hash }) => objects.reader.holds(hash));
      return isWhole && isDatabaseHeader(startOf(objects, file))
        ? imageOf(database, file, at, ground)
        : undefined;
    };
    // Damage in what is then written is reported when the plan's contents are read back.
    const [before, after] = (["before", "after"] as const).map((side) => unlessDamaged(() => stateAt(side)));
    if (
      before === undefined ||
      after === undefined ||
      before?.kind === "skipped" ||
      after?.kind === "skipped"
    )
      continue;
    const own = byPath.get(database);
    if (parts.length === 1 && own && before === (own.before ?? null) && after === (own.after ?? null))
      continue;
    const whole = samePathState(before, after) ? [] : changesOf([{ path: database, before, after }]);
    const { actor } = own ?? first;
    joined = [
      ...joined.filter((each) => !parts.includes(each)),
      ...whole.map((each) => ({ ...each, actor })),
    ];
  }
  return joined;
}

/** The same for a write's edits. `root` is the folder on either side of them. */
export function joinSideFileEdits(
  edits: readonly Edit[],
  root: Hash | undefined,
  ground: Pick<Ground, "folder" | "trees" | "objects">,
): Edit[] {
  const changes = edits.map(({ path, before, after }): Change => ({
    path,
    kind: "modified",
    before: before ?? undefined,
    after: after ?? undefined,
  }));
  return joinSideFileChanges(changes, { before: root, after: root }, ground).map(
    ({ path, before = null, after = null }) => ({ path, before, after }),
  );
}

/** A preview stores nothing, so a file that a three-way write takes from the folder may not be in the store. */
function startOf({ reader }: ObjectSink, { hash }: FileEntry): Buffer {
  return reader.holds(hash) ? reader.range(hash, 0, SIDE_HEADER_BYTES) : Buffer.alloc(0);
}

/** Those that the folder's tree lacks. One that it has is an ordinary file. */
function* namedLikeSideFiles(
  ground: Ground,
  directory: string,
  now: Hash | undefined,
  wanted: Hash | undefined,
): Generator<[path: string, database: string, entry: Entry]> {
  const { trees, scope } = ground;
  if (wanted === undefined || now === wanted) return;
  for (const [name, present, entry] of pairUp(trees.read(now), trees.read(wanted))) {
    const path = joinPath(directory, name);
    const database = databaseOf(path);
    if (entry?.kind === "directory") {
      if (scope.reaches(path) && present?.kind !== "skipped")
        yield* namedLikeSideFiles(ground, path, treeOf(present), entry.hash);
    } else if (entry && entry.kind !== "symlink" && !present && database !== undefined) {
      if (scope.contains(path) || scope.contains(database)) yield [path, database, entry];
    }
  }
}

function imageOf(
  path: string,
  file: FileEntry,
  at: (path: string) => Found,
  { folder, objects }: Pick<Ground, "folder" | "objects">,
): Replacement {
  const sourceOf = (entry: Found): Source => {
    const bytes = entry?.kind === "file" ? objects.reader.get(entry.hash, entry.size) : Buffer.alloc(0);
    return {
      size: () => bytes.length,
      read: (position, length) => bytes.subarray(position, position + length),
    };
  };
  const log = (suffix: string): Source => sourceOf(at(path + suffix));
  const hadSuperJournal = (absolute: string): boolean =>
    !absolute.startsWith(`${folder}/`) || at(absolute.slice(folder.length + 1)) !== undefined;
  const overlay =
    RollbackJournal.open(log(JOURNAL))?.overlay(hadSuperJournal) ?? WriteAheadLog.open(log(WAL))?.overlay();
  if (!overlay) return file;
  if (overlay.size > LARGEST_IMAGE) return { kind: "skipped", reason: "too-large" };
  const image = readOverlaid(sourceOf(file), overlay, 0, overlay.size);
  return { ...file, size: image.length, hash: objects.put(image, file.hash) };
}
