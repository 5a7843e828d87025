import type { Skipped } from "../model/checkpoint";
import { comparePaths, joinPath } from "../model/paths";
import {
  isContent,
  samePathState,
  treeOf,
  type Entry,
  type Hash,
  type Tree,
  type Trees,
} from "../model/tree";

/** What is at a path. Beneath a skipped path, everything is that skipped entry. */
export function lookUp(trees: Trees, root: Hash | undefined, path: string): Entry | undefined {
  let tree = root;
  let entry: Entry | undefined;
  for (const name of path.split("/")) {
    entry = trees.read(tree).get(name);
    if (!entry || entry.kind === "skipped") return entry;
    tree = treeOf(entry);
  }
  return entry;
}

export function listSkipped(trees: Trees, root: Hash | undefined): Skipped[] {
  const counted = skippedUnder(trees, root, "");
  const { withheldPaths } = trees;
  if (!withheldPaths?.length) return [...counted];
  const listed = new Set(counted.map(({ path }) => path));
  const withheld = withheldPaths.flatMap((path): Skipped[] => {
    const entry = listed.has(path) ? undefined : lookUp(trees, root, path);
    return entry?.kind === "skipped" && (entry.reason === "withheld" || entry.reason === "pruned")
      ? [{ path, reason: entry.reason }]
      : [];
  });
  return [...counted, ...withheld];
}

/** A tree never changes, so the answer for one that is still in memory is kept with it. */
const knownSkipped = new WeakMap<Tree, { directory: string; skipped: readonly Skipped[] }>();

function skippedUnder(trees: Trees, root: Hash | undefined, directory: string): readonly Skipped[] {
  const tree = trees.read(root);
  const known = knownSkipped.get(tree);
  if (known?.directory === directory) return known.skipped;
  const skipped: Skipped[] = [];
  for (const [name, entry] of tree) {
    if (entry.kind === "skipped" && entry.reason !== "git")
      skipped.push({ path: joinPath(directory, name), reason: entry.reason });
    if (entry.kind !== "directory" || entry.skippedCount === 0) continue;
    for (const each of skippedUnder(trees, entry.hash, joinPath(directory, name))) skipped.push(each);
  }
  knownSkipped.set(tree, { directory, skipped });
  return skipped;
}

/** The names in either tree, in order, with what each has there. Files that are the same in both are left out. */
export function pairUp(a: Tree, b: Tree): [name: string, a: Entry | undefined, b: Entry | undefined][] {
  const pairs: ReturnType<typeof pairUp> = [];
  for (const [name, entry] of a) {
    const other = b.get(name);
    if (!isContent(entry) || !isContent(other) || !samePathState(entry, other))
      pairs.push([name, entry, other]);
  }
  for (const [name, entry] of b) if (!a.has(name)) pairs.push([name, undefined, entry]);
  return pairs.sort(([one], [other]) => comparePaths(one, other));
}
