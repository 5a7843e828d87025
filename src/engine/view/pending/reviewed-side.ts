// The reviewed tree: the folder without the changes that wait.
import { fileOf, isReviewed, type WovenFile } from "../../../history/review/weave";
import { editTree, type Replacement } from "../../../history/tree-edit";
import { lookUp } from "../../../history/tree-walk";
import { ancestorsOf } from "../../../model/paths";
import type { ContentEntry, Hash, Trees } from "../../../model/tree";
import { hashOf } from "../../../store/encoding/hashing";
import { treesOf } from "../../../store/journal/records";
import type { CatalogQueries } from "../../../store/catalog/queries";
import { unlessDamaged } from "../../../store/objects/object-reader";
import type { FollowedFile, Pending } from "./pending";
import { beforeTurn } from "../../lookup/turn-record";
import { versionOf } from "./tracks";

export interface Reversal {
  file: FollowedFile;
  /** What it is to become. */
  woven: WovenFile | null;
}

export function reversalsOfAll({ files }: Pending): Reversal[] {
  return files.flatMap((file) =>
    file.waiting ? { file, woven: fileOf(file.weaver.weave(), isReviewed) } : [],
  );
}

/** `blocked` are the paths that a file would return to, where something else is now. Those files stay as they are. */
export function treeWith(
  { trees, tree, catalog }: { trees: Trees; tree: Hash; catalog: CatalogQueries },
  reversals: readonly Reversal[],
  put: (bytes: Buffer) => Hash,
): { tree: Hash; blocked: string[] } {
  const pathNow = ({ file }: Reversal): string | undefined => versionOf(file.weaver.track)?.path;
  const leaving = reversals.filter((each) => pathNow(each) !== each.woven?.path);
  let without = editTree(
    trees,
    tree,
    leaving.flatMap((each): [string, Replacement][] => (pathNow(each) ? [[pathNow(each) ?? "", null]] : [])),
  ).root.hash;
  const emptied = leaving.flatMap((each) => (pathNow(each) ? madeFor(each.file, trees, catalog) : []));
  without = editTree(
    trees,
    without,
    emptied.map((path) => [path, null]),
  ).root.hash;

  const taken = new Set<string>();
  const isBlocked = (each: Reversal): boolean => {
    const path = each.woven?.path;
    if (path === undefined || path === pathNow(each)) return false;
    const isFile = (above: string): boolean =>
      (lookUp(trees, without, above)?.kind ?? "directory") !== "directory";
    return (
      taken.size === taken.add(path).size || !!lookUp(trees, without, path) || ancestorsOf(path).some(isFile)
    );
  };
  const blocked = new Set(reversals.filter(isBlocked));
  if (blocked.size > 0) {
    const rest = treeWith(
      { trees, tree, catalog },
      reversals.filter((each) => !blocked.has(each)),
      put,
    );
    return { ...rest, blocked: [...[...blocked].flatMap(({ woven }) => woven?.path ?? []), ...rest.blocked] };
  }
  const files = reversals.flatMap(({ woven }): [string, Replacement][] =>
    woven ? [[woven.path, entryOf(woven, put)]] : [],
  );
  const folders = leaving
    .flatMap((each) => foldersLeft(each, trees, catalog))
    .filter(([path]) => !lookUp(trees, without, path));
  return { tree: editTree(trees, without, [...folders, ...files]).root.hash, blocked: [] };
}

export function entryOf(
  { kind, mode, content }: WovenFile,
  put: (bytes: Buffer) => Hash = hashOf,
): ContentEntry {
  return Buffer.isBuffer(content)
    ? { kind, mode, size: content.length, hash: put(content) }
    : { kind, mode, size: content.size, hash: content.hash };
}

/** The folders above a file that were not there before the turn that put it there. One that is not empty stays anyway. */
function madeFor({ weaver }: FollowedFile, trees: Trees, catalog: CatalogQueries): string[] {
  const { track } = weaver;
  const turn = weaver.weave().name.findLast(({ added }) => added)?.added?.turn;
  return foldersAbove(track.path, turn, trees, catalog).flatMap(([path, folder]) => (folder ? [] : path));
}

/** The folders above the place that a file returns to, as they were before it left: a private one must be so again. */
function foldersLeft({ file, woven }: Reversal, trees: Trees, catalog: CatalogQueries): Folder[] {
  if (!woven) return [];
  const turn = file.weaver.weave().name.findLast(({ text }) => text === woven.path)?.removed?.turn;
  return foldersAbove(woven.path, turn, trees, catalog).filter(([, folder]) => folder);
}

/** A path, and null if there was no folder. */
type Folder = [path: string, folder: Replacement];

/** As they were before a turn. Empty if that is not known. */
function foldersAbove(
  path: string,
  turn: string | undefined,
  trees: Trees,
  catalog: CatalogQueries,
): Folder[] {
  const above = ancestorsOf(path);
  const before = turn === undefined || above.length === 0 ? undefined : beforeTurn(catalog, { id: turn });
  if (!before) return [];
  const folderAt = (each: string): Folder => {
    const entry = lookUp(trees, treesOf(before).project, each);
    return [each, entry?.kind === "directory" ? { kind: "directory", mode: entry.mode } : null];
  };
  return unlessDamaged(() => above.map(folderAt)) ?? [];
}
