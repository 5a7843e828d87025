// A worktree's work, committed or not: how its files differ from the commit at which it parted from this folder.
import { captureFolder } from "../../../engine/capture/capture";
import { currentGit } from "../../../engine/lookup/current-git";
import type { Engine } from "../../../engine/engine";
import { restingPoint } from "../../../engine/lookup/ancestry";
import { isSettled } from "../../../engine/lookup/folder-state";
import { lastStateOf } from "../../../engine/lookup/last-state";
import { readUnchanged } from "../../../engine/lookup/unchanged-file";
import { changesOf } from "../../../history/changes";
import type { PlacedFile } from "../../../history/renames";
import { diffTrees } from "../../../history/tree-diff";
import { lookUp } from "../../../history/tree-walk";
import type { Activity } from "../../../model/activity";
import type { Change, GitPosition, Skipped } from "../../../model/checkpoint";
import { CheckpointError } from "../../../model/errors";
import type { Edit, Hash, Trees } from "../../../model/tree";
import { treesOf, type CheckpointRecord } from "../../../store/journal/records";
import type { ObjectSink } from "../../../store/objects/object-writer";
import { StoredTrees } from "../../../store/objects/stored-trees";
import type { Folders } from "../side-folder";
import { baseOf, checkoutOf, type Checkout, type GitFolder } from "./base";

export { findWorktree } from "./find";

/** A worktree's files at one moment. */
export interface WorktreeFiles {
  git: GitPosition;
  /** Holds the trees below. What is written to it is not stored. */
  trees: Trees;
  objects: ObjectSink;
  tree: Hash;
  /** The same with the ignored files that are kept. */
  full: Hash;
  /** Set if the files are a checkpoint's, as when the worktree was removed, or is in the middle of a restore or a bisect. */
  checkpoint?: CheckpointRecord;
  read(file: PlacedFile): Buffer;
}

export interface Work extends WorktreeFiles {
  /** The merge base of its HEAD and this folder's. With no commit in common, it has no files. */
  base: Checkout;
  /** From `base.tree` to `tree`. */
  changes: Change[];
  /** The paths of the base that the worktree skips, so that it is not known whether they changed. */
  unknown: Skipped[];
}

/** Runs work on a worktree's engine, whether or not the worktree is there or has a store. It makes no store. */
export async function withWorktree<T>(
  folders: Pick<Folders, "open">,
  folder: string,
  activity: Activity,
  work: (engine: Engine) => Promise<T> | T,
): Promise<T> {
  const client = folders.open(folder);
  try {
    await client.call("getConfig", {}, activity.options);
    const engine = client.openEngine;
    if (!engine) throw new Error("a folder that was called has no engine");
    return await engine.run(() => work(engine), activity);
  } finally {
    await client.close();
  }
}

/** It only reads. `there` may be `here`, whose work is then what it has not committed. `isSaved` takes its last checkpoint. */
export async function workOf(
  here: GitFolder,
  there: Engine,
  activity: Activity,
  isSaved = false,
): Promise<Work> {
  const files = await filesOf(there, activity, isSaved);
  const base = await checkoutOf(here, there, baseOf(here, there, files), files.trees, [files.tree], activity);
  const { edits, unknown } = diffTrees(files.trees, base.tree, files.tree);
  return {
    ...files,
    base,
    changes: changesOf(withoutBareFolders(files.trees, files.tree, edits)),
    unknown: unknown.filter(({ path }) => base.files.get(path)?.kind !== "submodule"),
    read: (file) => base.read(file.entry.hash) ?? files.read(file),
  };
}

/** A new folder that holds only what is skipped, such as logs or other worktrees, is no work. */
export function withoutBareFolders(trees: Trees, root: Hash, edits: readonly Edit[]): Edit[] {
  return edits.filter(({ path, before, after }) => {
    const entry = !before && after?.kind === "directory" ? lookUp(trees, root, path) : undefined;
    return entry?.kind !== "directory" || entry.fileCount > 0 || entry.skippedCount === 0;
  });
}

export async function filesOf(there: Engine, activity: Activity, isSaved = false): Promise<WorktreeFiles> {
  const { fs, folder, store } = there;
  const objects = store.scratch();
  const trees = new StoredTrees(objects);
  const read = ({ path, entry: { hash, size } }: PlacedFile): Buffer =>
    store.objects.holds(hash) ? store.objects.get(hash, size) : readUnchanged(there, path, hash);
  if (!isSaved && fs.stat(folder) && isSettled(store)) {
    const capture = (): ReturnType<typeof captureFolder> =>
      captureFolder(there, { trees, withIgnored: true, activity });
    const { hash, full } = await there.inTurn(activity, capture);
    const { branch, head } = currentGit(there);
    return { git: { branch, head }, trees, objects, tree: hash, full, read };
  }
  const { head } = store.history;
  const catalog = await there.catalog.current(activity);
  // As for a recovery. What a checkpoint caught of the removal is no part of the work.
  const beforeRemoval = fs.stat(folder) ? undefined : lastStateOf(store, catalog)?.source;
  const checkpoint = beforeRemoval ?? (head && restingPoint(catalog, head));
  if (!checkpoint?.tree)
    throw new CheckpointError(
      "FOLDER_MISSING",
      `The worktree ${folder} is gone, and no checkpoint has its files.`,
      "What it committed is still on its branch, unless that was deleted.",
    );
  const { git, tree } = checkpoint;
  return { git, trees, objects, tree, full: treesOf(checkpoint).full ?? tree, checkpoint, read };
}
