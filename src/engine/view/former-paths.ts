// What today's files and folders were called in an earlier checkpoint.
import { changesOf, filesOf, withEditedRenames } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { isAtOrUnder, Scope } from "../../model/paths";
import { isContent, type Entry, type Hash, type Trees } from "../../model/tree";
import type { CatalogQueries, Lineage } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import { openLiveFile } from "../../workspace/live-file";
import { captureFolder } from "../capture/capture";
import type { Engine } from "../engine";
import { editedRenamesIn } from "../lookup/own-changes";

export interface Move {
  /** Its path in the checkpoint. */
  from: string;
  to: string;
}

/**
 * The files at or under `paths` that the checkpoint lacks, and has under a name outside those paths. A folder that was
 * renamed is one move, and comes first. It scans the folder, so use it only within `inTurn`.
 */
export async function movesSince(
  engine: Engine,
  { id, tree, fullTree }: Pick<CheckpointRecord, "id" | "tree" | "fullTree">,
  paths: readonly string[],
  activity: Activity,
): Promise<Move[]> {
  const scope = new Scope(paths);
  if (tree === null || scope.isEverything) return [];
  const trees = new StoredTrees(engine.store.scratch());
  const then = (path: string): Entry | undefined =>
    unlessDamaged(() => lookUp(trees, fullTree ?? tree, path));
  if (paths.every((path) => isContent(then(path)))) return [];

  const { hash: now } = await captureFolder(engine, { trees, mayBeMissing: true, activity });
  const added = filesOf(
    changesOf(unlessDamaged(() => diffTrees(trees, tree, now, scope))?.edits ?? []),
    "added",
  );
  const absent = paths.filter((path) => !then(path));
  const wanted = new Set([...absent, ...added.map(({ path }) => path)]);
  if (wanted.size === 0) return [];

  const { head } = engine.store.history;
  const unrecorded = await renamesToFolder(engine, trees, head?.tree ?? undefined, now, activity);
  const catalog = await engine.catalog.current(activity);
  const recordedName = nameFinder(engine, catalog, catalog.lineageOf(head?.id), catalog.lineageOf(id));
  const traced = [...wanted].map((to) => ({ to, from: recordedName(unrecorded.get(to) ?? to) }));
  // The history has no rename for a file that was copied, and whose original was deleted later.
  const alike = traced.some(({ from, to }) => !then(from) && isContent(lookUp(trees, now, to)))
    ? await renamesToFolder(engine, trees, tree, now, activity)
    : undefined;
  const files = traced
    .map(({ from, to }) => ({ to, from: then(from) ? from : (alike?.get(to) ?? to) }))
    .filter(({ from }) => !scope.contains(from) && then(from) && then(from)?.kind !== "directory");

  const folders = absent
    .flatMap((to) => formerFolders(to, files).map((from) => ({ from, to })))
    .filter((folder) => {
      const old = then(folder.from);
      const moved = files.filter((file) => isPartOf(file, folder)).length;
      return old?.kind === "directory" && moved * 2 >= old.fileCount && !lookUp(trees, now, folder.from);
    })
    .filter((folder, _, all) => !all.some((other) => other !== folder && isPartOf(folder, other)));
  return [...folders, ...files.filter((file) => !folders.some((folder) => isPartOf(file, folder)))];
}

function isPartOf(file: Move, folder: Move): boolean {
  return isAtOrUnder(file.from, folder.from) && isAtOrUnder(file.to, folder.to);
}

/** The old path of each file that has another in the folder than in a stored tree. */
async function renamesToFolder(
  { fs, folder, store }: Engine,
  trees: Trees,
  stored: Hash | undefined,
  now: Hash,
  activity: Activity,
): Promise<Map<string, string | undefined>> {
  const changes = await withEditedRenames(
    changesOf(unlessDamaged(() => diffTrees(trees, stored, now))?.edits ?? []),
    ({ path, entry }, side) =>
      side === "from"
        ? store.objects.get(entry.hash, entry.size)
        : (openLiveFile(fs, folder, path)?.read() ?? Buffer.alloc(0)),
    activity,
  );
  return new Map(changes.map(({ path, from }) => [path, from]));
}

/** Follows a path back through the renames of `line`, as far as the checkpoints that it shares with `until`. */
function nameFinder(
  engine: Engine,
  catalog: CatalogQueries,
  line: Lineage,
  until: Lineage,
): (path: string) => string {
  const edited = new Map<string, ReturnType<typeof editedRenamesIn>>();
  return (path) => {
    for (let before = Number.MAX_SAFE_INTEGER; ;) {
      const arrival = catalog.lastArrivalAt(path, line, before);
      if (!arrival || arrival.entry.number <= (until.get(arrival.entry.thread) ?? 0)) return path;
      const { entry, from } = arrival;
      if (from === null && !edited.has(entry.id))
        edited.set(entry.id, unlessDamaged(() => editedRenamesIn(engine.store, entry)) ?? new Map());
      [path, before] = [from ?? edited.get(entry.id)?.get(path)?.path ?? path, entry.number];
    }
  };
}

/** The folders that files came from to the same place under `folder`. */
function formerFolders(folder: string, files: readonly Move[]): string[] {
  const former = files.flatMap(({ from, to }) => {
    const rest = to.slice(folder.length);
    return to.startsWith(`${folder}/`) && from.endsWith(rest) ? from.slice(0, -rest.length) : [];
  });
  return [...new Set(former)];
}
