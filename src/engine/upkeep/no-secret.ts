// Which versions of a file that is being forgotten are no secret. A purge takes bytes from every file that has them,
// so these stay.
import { dirname, join, relative, sep } from "node:path";
import type { Activity } from "../../model/activity";
import { isAtOrUnder } from "../../model/paths";
import type { Hash } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import { unlessDamaged } from "../../store/objects/object-reader";
import { findRepository } from "../../workspace/git/repository";
import { blobIds, idsOf } from "../../workspace/git/objects";
import { isNamedLikeExample } from "../../workspace/rules/secret-names";
import type { Engine } from "../engine";
import { versionsInFolder } from "./live-versions";

/** Contents that say nothing. Length is no guide: a PIN is as short. */
export const BLANK: ReadonlySet<Hash> = new Set(
  ["", "{}", "{ }", "{\n}", "{\r\n}", "[]", "[ ]", "null", "---", '""'].flatMap((text) =>
    ["", "\uFEFF"].flatMap((mark) => ["", "\n", "\r\n"].map((end) => hashOf(mark + text + end))),
  ),
);

const MAX_COMPARED_BYTES = 64 * 1024 * 1024;

/** Where the history has some contents. */
export interface Sighting {
  size: number;
  /** Each path that had them, and the position of the first checkpoint in which it did. */
  firstAt: Map<string, number>;
}

export interface Spared {
  hash: Hash;
  reason: "blank" | "git" | "example";
  /** The other file that shows it, unless it is blank. */
  path?: string;
}

/** `names` are those that the file had before and after renames. */
export async function findSpared(
  engine: Engine,
  forgotten: { path: string; names: ReadonlySet<string> },
  sightings: ReadonlyMap<Hash, Sighting>,
  activity: Activity,
): Promise<Spared[]> {
  const isNamed = (path: string): boolean => isAtOrUnder(path, forgotten.path);
  const isOwn = (path: string): boolean =>
    isNamed(path) || (forgotten.names.has(path) && !isNamedLikeExample(path));
  const shared = [...sightings].filter(([, { firstAt }]) => ![...firstAt.keys()].every(isOwn));
  const inGit = idsInGit(engine, new Set(shared.flatMap(([, { firstAt }]) => [...firstAt.keys()])));
  const { quietObjects: objects } = engine.store;
  const forgottenBefore = engine.store.withheld().paths;

  const spared: Spared[] = [];
  for (const [hash, { size, firstAt }] of shared) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done: spared.length });
    const paths = [...firstAt.keys()];
    const mayBeInGit = size <= MAX_COMPARED_BYTES && paths.some((path) => inGit.has(path));
    const bytes = mayBeInGit ? unlessDamaged(() => objects.get(hash, size)) : undefined;
    // A tracked name is not enough: a secret may have been in the file without ever reaching git.
    const isTracked = (path: string): boolean => {
      const id = inGit.get(path);
      return bytes !== undefined && id !== undefined && blobIds(bytes, id.length / 2).includes(id);
    };
    // Otherwise two such files would each keep the other from being forgotten.
    const isInsisted = paths.some((path) => isNamed(path) && (isTracked(path) || isNamedLikeExample(path)));
    const others = paths.filter(
      (path) => !isOwn(path) && !(isInsisted && forgottenBefore.some((each) => isAtOrUnder(path, each))),
    );
    const ownFirst = Math.min(...[...firstAt].flatMap(([path, at]) => (isOwn(path) ? at : [])));
    /** An example that was made from the secret, and stripped later, did hold it. */
    const isOriginal = async (path: string): Promise<boolean> => {
      const at = firstAt.get(path) ?? Infinity;
      if (!isNamedLikeExample(path) || at > ownFirst) return false;
      if (at < ownFirst && ownFirst !== Infinity) return true;
      return (await versionsInFolder(engine, path, activity)).some((each) => each.hash === hash);
    };
    for (const path of others) {
      const reason = isTracked(path) ? "git" : (await isOriginal(path)) && "example";
      if (reason) spared.push({ hash, reason, path });
    }
  }
  return spared;
}

/** The id of what git's index has for each path that it tracks. */
function idsInGit({ fs, folder, git }: Engine, paths: ReadonlySet<string>): Map<string, string> {
  const byWorkTree = new Map<string, Map<string, string>>();
  for (const path of paths) {
    const file = join(folder, path);
    const workTree = findRepository(fs, dirname(file))?.workTree;
    if (workTree === undefined) continue;
    const inside = byWorkTree.get(workTree) ?? new Map<string, string>();
    byWorkTree.set(workTree, inside.set(relative(workTree, file).replaceAll(sep, "/"), path));
  }
  const ids = new Map<string, string>();
  for (const [workTree, inside] of byWorkTree) {
    // A purge goes on without git. Its plan names every file that loses a version.
    const names = [...inside.keys()].map((name) => `:0:${name}`);
    const found = git.attempt(() => idsOf(git, workTree, names, "blob"));
    for (const [at, path] of [...inside.values()].entries()) if (found?.[at]) ids.set(path, found[at]);
  }
  return ids;
}
