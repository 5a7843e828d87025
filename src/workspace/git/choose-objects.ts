// Chooses the objects to keep with a repository's state: those that no remote-tracking ref reaches, within a budget.
//
// The newest commits come first, each with only what it changed. The commits that they rest on are their "bases". With
// its whole tree a base can be the oldest commit of a shallow repository, so those trees come next, if they fit.
import { createHash } from "node:crypto";
import { blobsOf, readablePath, tipsOf, TAGS, type RepositoryState } from "../../model/git-state";
import { placedObjectIn, type GitObject, type PlacedObject, type Plumbing } from "./plumbing";

export interface ChosenObject extends GitObject, PlacedObject {
  /** A remote has it too. */
  isPushed?: true;
}

export interface Budget {
  /** For what the commits changed, and what is staged. */
  changeBytes: number;
  /** For the whole trees of bases: those that only this repository has, and those that a remote has too. */
  ownBaseBytes: number;
  pushedBaseBytes: number;
}

/** What did not fit last time, so that a huge history is not measured again after each commit. */
export interface Misfits {
  depth: number;
  bases: string[];
}

export interface Choice {
  objects: ChosenObject[];
  /** The bases that a remote has. */
  pushed: string[];
  /** Some objects that no remote has were left out. */
  isPartial: boolean;
  misfits: Misfits;
}

/** How many commits to try, until they fit. */
const DEPTHS = [5000, 500, 50, 5];
const MAX_OBJECTS = 50_000;
const MAX_PUSHED_OBJECTS = 20_000;
/** Stops a listing that is sure to have too many objects. */
const BYTES_PER_ROW = 130;

interface Commits {
  chosen: string[];
  /** Where the walk of those stops. */
  bases: string[];
  own: string[];
  pushed: string[];
  /** Of `pushed`, those under HEAD. */
  ofHead: string[];
  isCut: boolean;
}

export function chooseObjects(
  plumbing: Plumbing,
  state: RepositoryState,
  budget: Budget,
  known: ReadonlyMap<string, GitObject>,
  earlier: Misfits = { depth: Infinity, bases: [] },
): Choice {
  const described = new Map(known);
  const describe = (paths: ReadonlyMap<string, string | undefined>): ChosenObject[] => {
    for (const object of plumbing.describe([...paths.keys()].filter((id) => !described.has(id))))
      described.set(object.id, object);
    return [...paths].flatMap(([id, path]) => {
      const object = described.get(id);
      return object ? { id, type: object.type, size: object.size, path } : [];
    });
  };
  const list = (args: string[], input: string[], most: number): ChosenObject[] | undefined => {
    if (input.every((line) => line.startsWith("^"))) return [];
    const command = ["rev-list", "--objects", "--missing=allow-any", ...args, "--stdin"];
    const rows = plumbing.linesUpTo(most * BYTES_PER_ROW, command, input);
    if (!rows || rows.length > most) return undefined;
    return describe(new Map(rows.map(placedObjectIn).map(({ id, path }) => [id, path])));
  };

  const { tags, commits: tips } = peelTips(plumbing, state);
  const staged = state.staged.flatMap((each) =>
    blobsOf(each).map((id) => [id, readablePath(each.path)] as const),
  );
  const loose = describe(new Map([...staged, ...tags.map((id) => [id, undefined] as const)]));
  // One huge file must not cost all the commits around it.
  const isSmall = ({ size }: GitObject): boolean => size <= budget.changeBytes / 2;
  const depths = DEPTHS.filter((depth) => depth <= earlier.depth);
  let commits: Commits;
  let changes: ChosenObject[] | undefined;
  let depth: number;
  do {
    depth = depths.shift() ?? 1;
    commits = listCommits(plumbing, state, tips, depth);
    changes = list([], [...commits.chosen, ...commits.bases.map((id) => `^${id}`)], MAX_OBJECTS);
  } while (depths.length > 0 && (!changes || sizeOf(changes.filter(isSmall)) > budget.changeBytes));
  const wanted = [...new Map([...loose, ...(changes ?? [])].map((each) => [each.id, each])).values()];
  const kept = smallestWithin(wanted.filter(isSmall), budget.changeBytes);

  const misfits: string[] = [];
  const treesOf = (bases: string[], bytes: number, most: number): ChosenObject[] | undefined => {
    const key = createHash("sha256").update(`${bases.join()} ${bytes}`).digest("hex").slice(0, 16);
    const objects = earlier.bases.includes(key) ? undefined : list(["--no-walk"], bases, most);
    if (objects && sizeOf(objects) <= bytes) return objects;
    misfits.push(key);
    return undefined;
  };
  const own = treesOf(commits.own, budget.ownBaseBytes, MAX_OBJECTS);
  const pushedTreesOf = (bases: string[]): ChosenObject[] | undefined =>
    treesOf(bases, budget.pushedBaseBytes, MAX_PUSHED_OBJECTS);
  // Where the repository is not in the folder, deleting the folder's files does not reach it.
  const isInFolder = state.workTree === "" && state.link === null;
  const pushed = isInFolder ? (pushedTreesOf(commits.pushed) ?? pushedTreesOf(commits.ofHead)) : [];
  const all = [
    ...(pushed ?? []).map((each) => ({ ...each, isPushed: true as const })),
    ...(own ?? []),
    ...kept,
  ];
  return {
    objects: [...new Map(all.map((each) => [each.id, each])).values()],
    pushed: commits.pushed,
    isPartial: commits.isCut || !changes || kept.length < wanted.length || !own,
    misfits: { depth: commits.isCut ? depth : Number.MAX_SAFE_INTEGER, bases: misfits },
  };
}

function sizeOf(objects: readonly GitObject[]): number {
  return objects.reduce((sum, { size }) => sum + size, 0);
}

function smallestWithin(objects: ChosenObject[], bytes: number): ChosenObject[] {
  if (objects.length <= MAX_OBJECTS && sizeOf(objects) <= bytes) return objects;
  let total = 0;
  const sorted = objects.toSorted((a, b) => a.size - b.size).slice(0, MAX_OBJECTS);
  return sorted.filter(({ size }) => (total += size) <= bytes);
}

/** `tags` are the objects that tags name, other than commits. */
function peelTips(plumbing: Plumbing, state: RepositoryState): { tags: string[]; commits: string[] } {
  const tagged = Object.entries(state.refs).flatMap(([name, id]) => (name.startsWith(TAGS) ? id : []));
  const names = tagged.map((id) => `${id}^{}`);
  const rows = tagged.length > 0 ? plumbing.lines(["cat-file", "--batch-check"], names) : [];
  const peeled = new Map(tagged.map((id, at) => [id, rows[at]?.split(" ") ?? []]));
  const [tags, commits] = [new Set<string>(), new Set<string>()];
  for (const tip of tipsOf(state)) {
    const [id = tip, type = "commit"] = peeled.get(tip) ?? [];
    if (id !== tip) tags.add(tip);
    if (type !== "missing") (type === "commit" ? commits : tags).add(id);
  }
  return { tags: [...tags], commits: [...commits] };
}

function listCommits(plumbing: Plumbing, state: RepositoryState, tips: string[], depth: number): Commits {
  const input = [...tips, ...Object.values(state.tracking).map((id) => `^${id}`)];
  const command = ["rev-list", "--parents", `--max-count=${depth + 1}`, "--stdin"];
  const rows = tips.length > 0 ? plumbing.lines(command, input).map((row) => row.split(" ")) : [];
  const isCut = rows.length > depth;
  const parentsOf = new Map(rows.slice(0, depth).map(([id = "", ...parents]) => [id, parents]));
  // A stash keeps its untracked files in a commit with no parent. Any other such commit is a whole project.
  const untracked = new Set(state.stashes.map(({ id }) => parentsOf.get(id)?.[2]));
  const roots = [...parentsOf].flatMap(([id, parents]) =>
    parents.length > 0 || untracked.has(id) ? [] : id,
  );
  const basesOf = (starts: readonly string[]): string[] => {
    const reached = new Set(starts);
    for (const id of reached) for (const parent of parentsOf.get(id) ?? []) reached.add(parent);
    return [...reached].filter((id) => !parentsOf.has(id)).sort();
  };
  const [bases, ofHead] = [basesOf(tips), basesOf(state.head.id ? [state.head.id] : [])];
  const chosen = [...parentsOf.keys()].filter((id) => !roots.includes(id));
  const walk = { chosen, bases: [...roots, ...bases], isCut };
  // Past the cut it is not known what a remote has. Of the commits there, only those under HEAD are worth a whole tree.
  if (isCut) return { ...walk, own: [...roots, ...ofHead], pushed: [], ofHead: [] };
  return { ...walk, own: roots, pushed: bases, ofHead };
}
