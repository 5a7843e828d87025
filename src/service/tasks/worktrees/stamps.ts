// Tells an editor which worktrees are worth reading again, for the price of a few stats each.
import { join, relative } from "node:path";
import { TURN_EXPIRY_MS } from "../../../engine/lookup/turns";
import { messageOf } from "../../../model/errors";
import type { FileStats } from "../../../model/file-system";
import type { WorktreeStamp } from "../../../model/worktrees";
import { STORE_FILES } from "../../../store/directory/store-directory";
import { positionFilesOf } from "../../../workspace/git/position";
import { findRepository, workTreesOf } from "../../../workspace/git/repository";
import type { Registry } from "../../stores/registry";
import type { Place } from "../../stores/relink";
import { worktreesOf, type WorktreePlace } from "../../stores/worktrees";

const known = new WeakMap<Registry, { key: string; all: WorktreePlace[] }>();

/** As `worktreesOf`, which opens the store of every folder that has gone, and is therefore asked only after a change. */
export function worktreesNow(place: Place): WorktreePlace[] {
  const { fs, folder, registry } = place;
  const repository = findRepository(fs, folder);
  if (!repository) return [];
  const part = relative(repository.workTree, folder);
  const present = workTreesOf(fs, repository).filter(({ workTree }) => fs.stat(join(workTree, part)));
  const key = [...present.map(({ workTree }) => workTree), registry.stamp()].join("\0");
  const last = known.get(registry);
  const all = last?.key === key ? last.all : worktreesOf(place);
  known.set(registry, { key, all });
  return all;
}

export function worktreeStamps(place: Place): WorktreeStamp[] {
  const all = worktreesNow(place);
  // Each one's changes are counted from where it parted from the main checkout.
  const base = headStampOf(place, all.find(({ isMain }) => isMain)?.folder ?? place.folder);
  return all.map(({ folder, exists, store }) => ({
    folder,
    stamp: [base, exists && headStampOf(place, folder), store && historyStampOf(place, store)].join(),
  }));
}

function headStampOf({ fs }: Place, folder: string): string {
  return orFailure(() => {
    const repository = findRepository(fs, folder);
    if (!repository) return "";
    // A new worktree gets its index when all of its files have been written.
    const isCheckedOut = fs.lstat(join(repository.gitDirectory, "index")) !== undefined;
    return [isCheckedOut, ...positionFilesOf(repository).map((file) => stampOf(fs.lstat(file)))].join();
  });
}

/** A tool call that changes nothing leaves it as it is, but a turn that falls silent or wakes again does not. */
function historyStampOf({ fs }: Place, store: string): string {
  return orFailure(() => {
    const heardAt = fs.lstat(join(store, STORE_FILES.heartbeats))?.mtimeMs ?? 0;
    return `${stampOf(fs.lstat(join(store, STORE_FILES.journal)))} ${Date.now() - heardAt < TURN_EXPIRY_MS}`;
  });
}

function stampOf(stats: FileStats | undefined): string {
  return `${stats?.size} ${stats?.mtimeMs}`;
}

/** A failure is a stamp too: reading that worktree then gives the error with its way out. */
function orFailure(stamp: () => string): string {
  try {
    return stamp();
  } catch (error) {
    return messageOf(error);
  }
}
