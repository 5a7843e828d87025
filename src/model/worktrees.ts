import type { Change, Skipped } from "./checkpoint";
import type { LineCounts } from "./diff-results";
import type { ErrorJson } from "./errors";
import type { Check } from "./workflow";

export interface NamedWorktree {
  /** A real path. */
  folder: string;
  branch: string | null;
  /** False if it was removed. All that is said of it is then as it was last saved. */
  exists: boolean;
}

/** The main checkout of a repository, or one of its linked worktrees. */
export interface Worktree extends NamedWorktree {
  /** The commit that it has checked out. */
  head: string | null;
  isMain: boolean;
  /** It is the folder that was asked. */
  isCurrent: boolean;
  /** The ISO time of its newest checkpoint. Null if it has none. */
  savedAt: string | null;
  /** The one that is at work there, or else that of the latest turn. */
  agent: string | null;
  /** That of the latest turn. */
  prompt: string | null;
  /** An agent is in the middle of a turn there. */
  isWorking: boolean;
  /** The commit at which it parted from the main checkout. For the main checkout, its HEAD. */
  base: string | null;
  /** How its files differ from `base`, committed or not. */
  changes: Change[];
  /** The files of `base` that it does not capture, so that it is not known whether they changed. */
  skipped: Skipped[];
  /** The last test or build, if it ran on the files as they are. */
  check: Check | null;
  /** The last one, if they have changed since or cannot be read. */
  outdatedCheck: Check | null;
  /** Why it could not be read in full. `changes` is then empty because it is unknown. */
  error: ErrorJson | null;
}

export interface WorktreeStamp {
  folder: string;
  /** Changes with its history, its agents' work and git's HEAD. An edit that no checkpoint has does not change it. */
  stamp: string;
}

export interface WorktreeComparison {
  changes: Change[];
  skipped: Skipped[];
  /** The commit that is the older side, if no worktree is. */
  base?: string | null;
  /** One for each change that has a file. */
  lines?: LineCounts[];
  patch?: Uint8Array;
}
