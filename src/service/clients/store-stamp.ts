import { join } from "node:path";
import { folderState } from "../../engine/lookup/folder-state";
import { messageOf } from "../../model/errors";
import { STORE_FILES } from "../../store/directory/store-directory";
import { positionFilesOf } from "../../workspace/git/position";
import { findRepository, workTreesOf } from "../../workspace/git/repository";
import type { LocalClient } from "./local-client";

/** A few stats twice a second work on every file system, which a watcher does not. */
export const POLL_MS = 500;

const WATCHED = [
  "journal",
  "heartbeats",
  "config",
  "saveFailure",
  "hookFailure",
  "suspect",
  "damaged",
  "examined",
  "cleanUp",
  "remotes",
  "remoteHealth",
] as const;

/**
 * Changes whenever the history or the state of protection does, through any process. A failure is a stamp too:
 * listeners then call the engine, and get the error with its way out.
 */
export function stampOf(local: LocalClient): string {
  const { fs, registry, folder } = local;
  try {
    const store = registry.find(folder)?.store;
    if (store === undefined) return "no store";
    const stats = WATCHED.map((file) => fs.lstat(join(store, STORE_FILES[file])));
    // The death of a process that was writing changes no file, but it does change this.
    const state = local.openEngine ? folderState(local.openEngine.store).kind : "settled";
    return [store, state, ...stats.map((each) => `${each?.size} ${each?.mtimeMs}`)].join();
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * It changes when git's HEAD moves, also in a linked worktree and in a folder below the top of its repository, and when
 * a worktree is made or removed.
 */
export function gitStampOf({ fs, folder }: LocalClient): string {
  try {
    const repository = findRepository(fs, folder);
    if (!repository) return "";
    const stats = positionFilesOf(repository).map((file) => fs.lstat(file));
    return [
      workTreesOf(fs, repository).length,
      ...stats.map((each) => `${each?.size} ${each?.mtimeMs}`),
    ].join();
  } catch (error) {
    return messageOf(error);
  }
}
