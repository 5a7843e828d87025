// What the operations that move through history give back.
import type { Actor } from "./agents";
import type { Change, Checkpoint } from "./checkpoint";
import type { Warned } from "./errors";

/** How a merge treats the session state. */
export const STATE_STRATEGIES = ["merge", "overwrite", "preserve", "error"] as const;
export type StateStrategy = (typeof STATE_STRATEGIES)[number];

export interface Thread {
  name: string;
  /** The folder is on it. */
  current: boolean;
  /** The id of its newest checkpoint, which for a new thread is the one that it was forked from. */
  head: string | null;
  latest: Checkpoint | null;
  /** The id of the checkpoint that it was forked from. */
  forkedFrom: string | null;
  /** Set when it was forked into a directory of its own. */
  folder: string | null;
  /** The current thread already has all that was saved on it. */
  merged: boolean;
}

export interface BlameLine {
  /** From 1. */
  line: number;
  /** Without its ending. */
  text: string;
  /** An id. Null when the line is not saved yet, or the checkpoint that wrote it was removed. */
  checkpoint: string | null;
  shortId: string | null;
  /** The checkpoint's label, or else its kind. */
  title: string | null;
  /** ISO time. */
  createdAt: string | null;
  actor: Actor;
  /** What the agent was asked in the turn that wrote it. */
  prompt: string | null;
  /** No checkpoint holds it yet. */
  isNew: boolean;
  /** Set when its turn was in that other worktree. `checkpoint` is the one in which git brought it here, or that worktree's own if the file is in it. */
  worktree?: string;
}

/** One change of one file. `change.path` is what the file was called then. */
export interface FileVersionEntry {
  checkpoint: Checkpoint;
  change: Change;
  /** Why the version that the change made, or deleted, is no longer stored. */
  gone?: Gone;
}

export type Gone = "pruned" | "withheld";

export const GONE_WORDS: Record<Gone, string> = {
  pruned: "removed to make room",
  withheld: "forgotten or withheld",
};

export interface DeletedFile {
  path: string;
  /** The id of the first checkpoint without it. Null when none has been taken since. */
  checkpoint: string | null;
  /** The ISO time at which the deletion was noticed. */
  at: string;
  /** Why no version of it is stored any more. */
  gone?: Gone;
}

/** A state that a bisect may try. */
export interface BisectState {
  /** Null for the folder as it is, when no checkpoint holds that yet. */
  checkpoint: Checkpoint | null;
  /** States with equal files have equal keys. */
  key: string;
  /** Some work was stashed, or git had stopped half way through a merge or the like. */
  isInterlude?: true;
}

export interface BisectResult {
  firstBad: Checkpoint;
  /** The newest state before it that passed. After a switch of branch, that is not its parent. */
  lastGood: Checkpoint;
  /** Git made all of its changes, as in a rebase or a pull. */
  isGits: boolean;
  /** Skipped states just before it, any of which may be the real first. Oldest first. */
  untested: Checkpoint[];
  /** How many times the command ran. */
  runs: number;
  warnings: ({ code: string } & Warned)[];
}

export function isLockfile(name: string): boolean {
  return /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb|go\.sum|packages\.lock\.json|Package\.resolved|.+\.lock(file)?)$/.test(
    name,
  );
}
