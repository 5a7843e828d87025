// The checkpoint that holds a worktree's work as it was before the worktree was removed.
import { diffTrees } from "../../history/tree-diff";
import { BURST_LABEL } from "../../model/checkpoint";
import { isContent } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { treesOf } from "../../store/journal/records";
import { readStoredGitState, type StoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Store } from "../../store/store";
import { isLinkedWorktree } from "../../model/git-state";

/** A removal is over long before this many checkpoints have caught it. */
const MAX_LOOKED_AT = 100;

export interface LastState {
  source: CatalogEntry;
  /** Undefined if git gave no answer then. */
  git: StoredGitState | undefined;
  /** The newest checkpoint, if that lacks files which `source` has. */
  passedOver: CatalogEntry | undefined;
}

/**
 * A removal takes time, so the newest checkpoints may show a part of it. Those are passed over: one that has lost its
 * `.git`, one that has lost most of its files, and a deletion that only the file watcher saw. To bring back a file that
 * was deleted on purpose is the lesser mistake.
 */
export function lastStateOf(store: Store, catalog: CatalogQueries): LastState | undefined {
  const trees = new StoredTrees(store.scratch());
  const gitOf = ({ gitState }: CatalogEntry): StoredGitState | undefined =>
    gitState ? unlessDamaged(() => readStoredGitState(store.objects, gitState)) : undefined;
  const isUnlinked = (entry: CatalogEntry): boolean => {
    const git = gitOf(entry);
    return entry.gitState === null || (git !== undefined && !isLinkedWorktree(git.repository));
  };
  const changed = (from: CatalogEntry, to: CatalogEntry): { deleted: number; others: number } => {
    const diff = unlessDamaged(() => diffTrees(trees, treesOf(from).full, treesOf(to).full));
    const deleted = diff?.edits.filter(({ before, after }) => isContent(before) && !after).length ?? 0;
    return { deleted, others: diff?.edits.filter(({ after }) => after).length ?? 1 };
  };

  const all = catalog
    .find({ thread: store.history.currentThread, limit: MAX_LOOKED_AT })
    .filter(({ tree, folderId, lineage }) => tree !== null && folderId !== null && !lineage.isPartial);
  const [newest] = all;
  const linked = all.slice(all.findIndex((entry) => !isUnlinked(entry)));
  let [source] = linked;
  if (!newest || !source || isUnlinked(source)) return undefined;

  // Newest first: the checkpoints since which files have only been deleted, with HEAD where it is.
  const shrinking = [{ entry: source, deleted: 0 }];
  for (const entry of linked.slice(1)) {
    const later = shrinking[shrinking.length - 1]!;
    const { deleted, others } = changed(entry, later.entry);
    if (others > 0 || entry.git.head !== later.entry.git.head) break;
    later.deleted = deleted;
    shrinking.push({ entry, deleted: 0 });
  }
  const most = Math.max(...shrinking.map(({ entry }) => entry.stats.fileCount));
  const isUnexplained = ({ type, label, isBoundary }: CatalogEntry): boolean =>
    !isBoundary && (type === "auto" || label === BURST_LABEL);
  source =
    shrinking.find(
      ({ entry, deleted }) => entry.stats.fileCount >= most / 2 && !(deleted > 0 && isUnexplained(entry)),
    )?.entry ?? source;
  const lacksFiles = source !== newest && changed(source, newest).deleted > 0;
  return { source, git: gitOf(source), passedOver: lacksFiles ? newest : undefined };
}
