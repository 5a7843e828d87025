// Picking again brings only what is new. The files that it starts from are then those that were picked before.
import type { Engine } from "../../../engine/engine";
import { ancestryOf } from "../../../engine/lookup/ancestry";
import type { WorktreeLine } from "../../../engine/sharing/picked-turns";
import { editsSince, mergeEditSets, type MergedTree } from "../../../history/merge/tree-merge";
import type { PlacedFile } from "../../../history/renames";
import { diffTrees } from "../../../history/tree-diff";
import { editTree, type Replacement } from "../../../history/tree-edit";
import { lookUp } from "../../../history/tree-walk";
import { Scope } from "../../../model/paths";
import { isContent, type Hash, type Trees } from "../../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../../store/catalog/queries";

export interface Sides {
  trees: Trees;
  /** `undefined` for a version that is stored nowhere. */
  read: (file: PlacedFile) => Buffer | undefined;
  put: (bytes: Buffer) => Hash;
  /** This folder now. */
  ours: Hash;
  /** The files of the earlier pick, of its merge base, and of today's. */
  picked: Hash;
  oldBase: Hash;
  newBase: Hash;
}

/** The last pick that this folder descends from, of the work that the worktree is still on. */
export function earlierPick(
  here: Engine,
  ours: CatalogQueries,
  theirs: CatalogQueries,
  line: WorktreeLine,
): CatalogEntry | undefined {
  const { head } = here.store.history;
  const picks = head ? [...ancestryOf(ours, head).values()] : [];
  return picks
    .sort((a, b) => b.number - a.number)
    .find(({ arrival, deleted }) => {
      const source = arrival?.pick && !deleted ? theirs.byId(arrival.pick.upTo) : undefined;
      return source && line.goesOnFrom(source);
    });
}

/** The earlier pick's files, with the commits that both folders have gained since. */
export function baseAfterPick({ trees, read, put, ours, picked, oldBase, newBase }: Sides): Hash {
  const merge = (take: string[]): MergedTree =>
    // Where the two clash, the markers make a later edit of those lines a conflict.
    mergeEditSets(
      trees,
      picked,
      [{ edits: diffTrees(trees, oldBase, newBase).edits, editsHere: editsSince(trees, oldBase) }],
      {
        read: (file) => read(file) ?? Buffer.from(file.entry.hash),
        put,
        names: { ours: "picked before", theirs: "committed since" },
        markers: true,
        keep: [],
        take,
      },
    );
  const hashAt = (root: Hash, path: string): Hash | undefined => {
    const entry = lookUp(trees, root, path);
    return isContent(entry) ? entry.hash : undefined;
  };
  const first = merge([]);
  // If this folder has the commit's version, the worktree has settled the clash already.
  const settled = [...first.marked, ...first.conflicts.map(({ path }) => path)].filter(
    (path) => hashAt(ours, path) === hashAt(newBase, path),
  );
  return (settled.length > 0 ? merge(settled) : first).tree;
}

/** The paths `unpicked`, what the earlier pick left out, and what is no longer stored of it start from the commit again. */
export function withGapsFilled(
  { trees, read, newBase }: Sides,
  base: Hash,
  theirs: Hash,
  unpicked: string[],
): Hash {
  const { edits, unknown } = diffTrees(trees, base, theirs);
  const gaps = [
    ...unknown.map(({ path }) => path),
    ...diffTrees(trees, base, newBase).unknown.map(({ path }) => path),
  ]
    .filter((path) => lookUp(trees, base, path)?.kind === "skipped")
    .concat(unpicked);
  for (const { path, before, after } of edits)
    if (isContent(before) && isContent(after) && !read({ path, entry: before })) gaps.push(path);
  if (gaps.length === 0) return base;
  const committed = diffTrees(trees, undefined, newBase, new Scope(gaps)).edits;
  const states = [
    ...gaps.map((path): [string, Replacement] => [path, null]),
    ...committed.map(({ path, after }): [string, Replacement] => [path, after]),
  ];
  return editTree(trees, base, states).root.hash;
}
