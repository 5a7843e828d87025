import type { Skipped } from "../model/checkpoint";
import { comparePaths, joinPath } from "../model/paths";
import { treeOf, type Entry, type Hash, type Tree, type Trees } from "../model/tree";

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
  const counted = skippedUnder(trees, root, "", []);
  const listed = new Set(counted.map(({ path }) => path));
  const withheld = (trees.withheldPaths ?? []).filter((path) => {
    const entry = listed.has(path) ? undefined : lookUp(trees, root, path);
    return entry?.kind === "skipped" && entry.reason === "withheld";
  });
  return [...counted, ...withheld.map((path): Skipped => ({ path, reason: "withheld" }))];
}

function skippedUnder(trees: Trees, root: Hash | undefined, directory: string, into: Skipped[]): Skipped[] {
  for (const [name, entry] of trees.read(root)) {
    const path = joinPath(directory, name);
    if (entry.kind === "skipped" && entry.reason !== "git") into.push({ path, reason: entry.reason });
    else if (entry.kind === "directory" && entry.skippedCount > 0)
      skippedUnder(trees, entry.hash, path, into);
  }
  return into;
}

/** The names in either tree, in order, with what each tree has there. */
export function pairUp(a: Tree, b: Tree): [name: string, a: Entry | undefined, b: Entry | undefined][] {
  const names = [...new Set([...a.keys(), ...b.keys()])].sort(comparePaths);
  return names.map((name) => [name, a.get(name), b.get(name)]);
}
