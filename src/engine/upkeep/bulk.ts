// The costly old versions that can go to make room while their checkpoints stay.
import { join } from "node:path";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { baseName, joinPath } from "../../model/paths";
import { isContent, type Hash, type Trees } from "../../model/tree";
import type { CatalogEntry } from "../../store/catalog/queries";
import type { Reachable } from "../../store/compaction/reachable";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import { GIT_IGNORE } from "../../workspace/rules/rule-files";
import type { Engine } from "../engine";

/** Of the versions that a checkpoint is the last to hold, the cheapest go only with it, up to this many stored bytes. */
const INSEPARABLE_BYTES = 256 * 1024;

export interface BulkyVersion {
  hash: Hash;
  paths: [string, ...string[]];
  size: number;
  /** What it adds to the store. */
  cost: number;
  /** 1 for the last version of its path that may go, 2 for the one before, and so on. */
  rank: number;
  /** It is ignored now and lies unchanged in the folder, so the store's copy is a second one. */
  isSpare: boolean;
}

/** The most worth keeping first. `needed` has what stays whatever happens. */
export async function findBulk(
  engine: Engine,
  expendable: readonly CatalogEntry[],
  needed: Reachable,
  activity: Activity,
): Promise<BulkyVersion[]> {
  const trees = new StoredTrees(engine.store.scratch());
  const versions = new Map<Hash, BulkyVersion>();
  const ranks = new Map<string, number>();
  const walked = new Set<string>();

  async function* newIn(tree: Hash, directory: string): AsyncGenerator<BulkyVersion> {
    if (needed.copies.has(tree) || walked.size === walked.add(tree + directory).size) return;
    if (activity.isDue()) await activity.pause({ stage: "measuring", done: versions.size });
    for (const [name, entry] of unlessDamaged(() => trees.read(tree)) ?? []) {
      const path = joinPath(directory, name);
      if (entry.kind === "directory") yield* newIn(entry.hash, path);
      if (!isContent(entry) || needed.copies.has(entry.hash)) continue;
      const { hash, size } = entry;
      const known = versions.get(hash);
      if (known) {
        if (walked.size < walked.add(hash + path).size && known.paths[0] !== path) known.paths.push(path);
        continue;
      }
      const rank = (ranks.get(path) ?? 0) + 1;
      ranks.set(path, rank);
      const cost = needed.costOf(hash);
      const version: BulkyVersion = { hash, paths: [path], size, cost, rank, isSpare: false };
      versions.set(hash, version);
      yield version;
    }
  }

  const bulk: BulkyVersion[] = [];
  for (const entry of expendable.toSorted((a, b) => b.number - a.number)) {
    const lastHeld: BulkyVersion[] = [];
    const tree = entry.fullTree ?? entry.tree;
    if (tree) for await (const version of newIn(tree, "")) lastHeld.push(version);
    let total = 0;
    for (const version of lastHeld.sort((a, b) => a.cost - b.cost)) {
      if ((total += version.cost) <= INSEPARABLE_BYTES) continue;
      version.isSpare = isStillInFolder(engine, trees, version, Date.parse(entry.createdAt));
      bulk.push(version);
    }
  }
  // A checkpoint's own rules say which of its files are private, so they stay as long as it does.
  return bulk
    .filter(({ paths }) => !paths.some((path) => baseName(path) === GIT_IGNORE))
    .sort((a, b) => a.cost * a.rank - b.cost * b.rank);
}

function isStillInFolder(
  { fs, folder, store }: Engine,
  trees: Trees,
  { paths: [path], size, rank }: BulkyVersion,
  savedAt: number,
): boolean {
  // An ignored file that is kept has changed since, or the newest checkpoint would need this version.
  const { head, recentTree } = store.history;
  const now = unlessDamaged(() => lookUp(trees, head?.fullTree ?? recentTree ?? undefined, path));
  if (rank > 1 || now?.kind !== "skipped" || !["ignored", "dependency"].includes(now.reason)) return false;
  const stat = fs.lstat(join(folder, path));
  return stat?.size === size && stat.mtimeMs < savedAt + 1;
}
