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
  const blocked = reversals.filter(isBlocked);
  if (blocked.length > 0) {
    const rest = treeWith(
      { trees, tree, catalog },
      reversals.filter((each) => !blocked.includes(each)),
      put,
    );
    return { ...rest, blocked: [...blocked.flatMap(({ woven }) => woven?.path ?? []), ...rest.blocked] };
  }
  const files = reversals.flatMap(({ woven }): [string, Replacement][] =>
    woven ? [[woven.path, entryOf(woven, put)]] : [],
  );
  return { tree: editTree(trees, without, files).root.hash, blocked: [] };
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
  const above = ancestorsOf(track.path).filter(Boolean);
  const before = turn === undefined || above.length === 0 ? undefined : beforeTurn(catalog, { id: turn });
  return above.filter((path) => before && unlessDamaged(() => !lookUp(trees, treesOf(before).project, path)));
}
