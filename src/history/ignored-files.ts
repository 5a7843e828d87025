// A checkpoint has two trees. In the project's, each ignored path is skipped. The full one is the same, but has what is
// kept of those paths in their place. Only code that asks for the full tree can see an ignored file.
import type { Change, Skipped } from "../model/checkpoint";
import { ancestorsOf, comparePaths, joinPath, Scope } from "../model/paths";
import {
  treeOf,
  type BothTrees,
  type Edit,
  type Entry,
  type Hash,
  type SkippedEntry,
  type Tree,
  type Trees,
  type TreeSummary,
} from "../model/tree";
import { changesOf } from "./changes";
import { diffTrees } from "./tree-diff";
import type { Replacement } from "./tree-edit";
import { listSkipped, lookUp } from "./tree-walk";

const IGNORED: SkippedEntry = { kind: "skipped", reason: "ignored" };

export function isIgnoredEntry(entry: Entry | Skipped | undefined): boolean {
  return !!entry && "reason" in entry && (entry.reason === "ignored" || entry.reason === "held-back");
}

/** Whether any of these project trees has a path as ignored. */
export function ignoredIn(trees: Trees, ...roots: (Hash | undefined)[]): (path: string) => boolean {
  return (path) => roots.some((root) => isIgnoredEntry(lookUp(trees, root, path)));
}

/** The project's tree with these entries in place. `base` is an earlier full tree. */
export function graft(
  trees: Trees,
  root: Hash,
  entries: ReadonlyMap<string, Entry | undefined>,
  base?: Hash,
): Hash {
  const scope = new Scope([...entries.keys()]);
  const visit = (directory: string, hash: Hash, old: Hash | undefined): TreeSummary => {
    const tree: Tree = new Map(trees.read(hash));
    for (const [name, entry] of tree) {
      if (entry.kind === "file") continue;
      const path = joinPath(directory, name);
      const grafted = entries.get(path);
      if (grafted) tree.set(name, grafted);
      else if (entries.has(path)) tree.delete(name);
      else if (entry.kind === "directory" && scope.reaches(path))
        tree.set(name, { ...entry, ...visit(path, entry.hash, treeOf(trees.read(old).get(name))) });
    }
    return trees.write(tree, old ?? hash);
  };
  return entries.size === 0 ? root : visit("", root, base).hash;
}

/** The project's tree, with what the full tree has at these paths. Any other ignored path stays skipped. */
export function revealing(
  trees: Trees,
  { project, full }: BothTrees,
  paths: readonly string[],
): Hash | undefined {
  if (paths.length === 0 || project === full) return project;
  const scope = new Scope(paths);
  const visit = (directory: string, plain: Hash | undefined, whole: Hash | undefined): TreeSummary => {
    const tree: Tree = new Map();
    for (const [name, entry] of trees.read(whole)) {
      const [path, shown] = [joinPath(directory, name), trees.read(plain).get(name) ?? IGNORED];
      if (scope.contains(path)) tree.set(name, entry);
      else if (entry.kind !== "directory" || !scope.reaches(path)) tree.set(name, shown);
      else tree.set(name, { ...entry, ...visit(path, treeOf(shown), entry.hash) });
    }
    return trees.write(tree, whole);
  };
  return visit("", project, full).hash;
}

/** The edits between two project trees, and those between their full trees. No rename leads from one kind to the other. */
export function changesWithIgnored(project: readonly Edit[], full: readonly Edit[]): Change[] {
  const ignored = changesOf(onlyIgnored(full, project));
  if (ignored.length === 0) return changesOf(project);
  // A folder with nothing else in it is not empty, so its coming or going is no change of its own.
  const holders = new Set(ignored.flatMap(({ path, from = path }) => [path, from].flatMap(ancestorsOf)));
  const isHolder = ({ path, kind, before, after }: Change): boolean =>
    kind !== "modified" && (before ?? after)?.kind === "directory" && holders.has(path);
  const listed = changesOf(project).filter((change) => !isHolder(change));
  return [...listed, ...ignored].sort((a, b) => comparePaths(a.path, b.path));
}

/** What a checkpoint lists as its changes. The first has no `from`, and its ignored files are no one's change. */
export function changesBetween(trees: Trees, from: BothTrees | undefined, to: BothTrees): Change[] {
  const { edits } = diffTrees(trees, from?.project, to.project);
  return changesWithIgnored(edits, from?.project ? diffTrees(trees, from.full, to.full).edits : []);
}

export function onlyIgnored(all: readonly Edit[], listed: readonly Edit[]): Edit[] {
  const paths = new Set(listed.map(({ path }) => path));
  return all.filter(({ path }) => !paths.has(path)).map((edit) => ({ ...edit, ignored: true }));
}

/** What edits of the full tree, which is now `full`, mean for the project's tree as it was. */
export function projectReplacements(
  trees: Trees,
  { project, full }: BothTrees,
  edits: readonly Edit[],
): Map<string, Replacement> {
  const replacements = new Map<string, Replacement>();
  const ignored = new Set(edits.flatMap(({ path, ignored }) => (ignored ? path : [])));
  for (const { path, after } of edits) {
    const outermost = [...ancestorsOf(path), path].find((each) => {
      const entry = lookUp(trees, project, each);
      return entry ? entry.kind === "skipped" : ignored.has(each);
    });
    if (outermost === undefined) replacements.set(path, after);
    else if (!lookUp(trees, full, outermost)) replacements.set(outermost, null);
    else if (!lookUp(trees, project, outermost)) replacements.set(outermost, IGNORED);
  }
  return replacements;
}

/** The paths that the project's tree skips, with those marked that the full tree holds. */
export function markKept(trees: Trees, full: Hash | undefined, skipped: readonly Skipped[]): Skipped[] {
  return skipped.map((each) => {
    const entry = isIgnoredEntry(each) ? lookUp(trees, full, each.path) : undefined;
    if (!entry) return each;
    if (entry.kind === "directory" && entry.fileCount === 0 && entry.skippedCount > 0) {
      const limit = listSkipped(trees, entry.hash).find(({ reason }) => reason !== "ignored");
      return limit ? { ...each, notKept: limit.reason } : each;
    }
    if (entry.kind !== "skipped") return { ...each, kept: true };
    return isIgnoredEntry(entry) ? each : { ...each, notKept: entry.reason };
  });
}

/** The same, and after each folder that is kept in part, what is left out of it. */
export function withUnkeptParts(trees: Trees, { project, full }: BothTrees): Skipped[] {
  const skipped = markKept(trees, full, listSkipped(trees, project));
  const kept = new Set(skipped.flatMap(({ path, kept }) => (kept ? path : [])));
  const inner = listSkipped(trees, full)
    .filter(({ path }) => ancestorsOf(path).some((above) => kept.has(above)))
    .map(({ path, reason }): Skipped => ({
      path,
      reason: "ignored",
      ...(reason !== "ignored" && { notKept: reason }),
    }));
  return [...skipped, ...inner];
}
