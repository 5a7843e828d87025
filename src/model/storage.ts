// What the operations on disk use give back.
import type { Checkpoint } from "./checkpoint";
import type { Warning } from "./results";
import type { RemoteStatus } from "./sharing";

/** Changes the limits for some threads, for one type, or both. The last that matches wins. 0 is no limit. */
export interface RetentionOverride {
  /** `*` stands for any text. */
  thread?: string;
  type?: "auto" | "step" | "phase" | "restore" | "safety";
  /** Milliseconds. */
  maxAge?: number;
  maxPerThread?: number;
}

export type RemovalReason = "age" | "count" | "size";

export interface Pruned {
  applied: boolean;
  /** Ids, oldest first. */
  removed: string[];
  /** How many went for each limit. */
  reasons: Record<RemovalReason, number>;
  /** The newest few of them. */
  examples: Checkpoint[];
  /** The old versions that go from checkpoints that stay, by file, the largest first. */
  versions: { path: string; count: number; bytes: number }[];
  /** How many copies of agents' logs go from checkpoints that stay. */
  transcripts: number;
  /** A dry run's is an estimate. */
  freedBytes: number;
  /** Of the whole store, afterwards. */
  sizeBytes: number;
  warnings: Warning[];
}

export interface Forgotten {
  applied: boolean;
  /** How many stored versions, prompts and transcripts go. */
  objects: number;
  /** How many of those are stored copies of agents' logs. */
  transcripts: number;
  /** How many checkpoints held any. */
  checkpoints: number;
  /** Every path that had those bytes. */
  paths: string[];
  warnings: Warning[];
}

export interface Timing {
  /** Epoch milliseconds. */
  at: number;
  kind: "save" | "restore";
  ms: number;
  ok: boolean;
}

export interface TimingSummary {
  count: number;
  failures: number;
  /** Of those that worked. Null when there is none. */
  medianMs: number | null;
  slowestMs: number | null;
}

export interface CleanUp {
  /** ISO time. */
  at: string;
  removed: number;
  /** Old versions that went from checkpoints that stay. */
  versions: number;
  transcripts: number;
  freedBytes: number;
}

export interface Stats {
  store: string;
  sizeBytes: number;
  /** 0 is no limit. */
  budgetBytes: number;
  /** What the next prune would leave. */
  neededBytes: number;
  checkpoints: number;
  /** What each checkpoint's files would take as plain copies, and that against the stored contents. */
  deduplication: { logicalBytes: number; storedBytes: number; ratio: number };
  /** The largest first. Shared bytes count where they are met first, from the current thread's newest on. */
  files: { path: string; bytes: number; versions: number }[];
  threads: { name: string; bytes: number; checkpoints: number }[];
  /** The copies of agents' logs. They count in `sizeBytes`, and in no file or thread. */
  transcripts: { bytes: number; copies: number };
  saves: TimingSummary;
  restores: TimingSummary;
  /** From 0 to 1, over `recent`. */
  errorRate: number;
  /** The last few hundred, oldest first. */
  recent: Timing[];
  lastCleanUp: CleanUp | null;
  remotes: RemoteStatus[];
  warnings: Warning[];
}

export interface StoreUse {
  folder: string;
  store: string;
  sizeBytes: number;
  /** Its folder does not exist. It may be on a disk that is not mounted. */
  isOrphan: boolean;
  /** ISO time of the last commit. Null when the store itself is gone. */
  lastSavedAt: string | null;
  /** Set if the folder was a git worktree, and has been removed. */
  worktree?: RemovedWork;
}

/** What the history of a removed worktree holds that git does not. */
export interface RemovedWork {
  /** The repository's main folder. */
  repository: string;
  /** Set if its history does not say that it was a worktree, and only its last commit suggests it. */
  isGuess?: boolean;
  branch: string | null;
  /** The paths that differ from its last commit, or were staged. Null if git cannot say. */
  uncommitted: string[] | null;
  /** Such paths that later commits of its branch have changed. They are not in `uncommitted`. */
  drafts?: string[];
  /** The ignored files that are kept, other than copies of the main folder's. */
  ignored: string[];
  /** How many of its commits are on no branch, tag or remote. Null if git no longer has them, or cannot say. */
  commits: number | null;
}

/** Whether deleting its history may lose work. */
export function holdsOnlyCopy({ worktree }: StoreUse): boolean {
  if (!worktree) return false;
  // That they are only drafts is likely, which is not enough to delete them.
  if (worktree.drafts) return true;
  return worktree.uncommitted?.length !== 0 || worktree.ignored.length > 0 || worktree.commits !== 0;
}
