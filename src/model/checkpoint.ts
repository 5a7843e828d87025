import type { GraphAddress } from "./graph";
import type { SessionState } from "./session-state";
import type { Hash, PathState, SkipReason } from "./tree";
import type { Check } from "./workflow";
import type { Actor, CheckpointTurn, Transcript } from "./agents";

export const CHECKPOINT_TYPES = ["user", "phase", "step", "auto", "safety", "restore"] as const;
export type CheckpointType = (typeof CHECKPOINT_TYPES)[number];

export const DEFAULT_THREAD = "main";

/** Of the `step` that is taken when changes from outside the editor have settled. */
export const BURST_LABEL = "Outside changes";
/** How that label begins instead, when git has gone to another branch. */
export const SWITCH_LABEL = "Git switched to ";

/** What git did since the checkpoint before: it made a stash, popped one, or renamed the present branch. */
export const GIT_EVENTS = ["stash", "pop", "rename"] as const;
export type GitEvent = (typeof GIT_EVENTS)[number];

/** Both are null outside a repository; `branch` on a detached HEAD; `head` before the first commit. */
export interface GitPosition {
  branch: string | null;
  head: string | null;
}

export interface ChangeCounts {
  added: number;
  modified: number;
  deleted: number;
  renamed: number;
}

export interface Checkpoint extends SessionState {
  id: string;
  /** A unique prefix of the id, for text. */
  shortId: string;
  type: CheckpointType;
  label: string | null;
  /** ISO time. */
  createdAt: string;
  thread: string;
  parent: string | null;
  /** After a merge: the second parent. */
  merged: string | null;
  pinned: boolean;
  git: GitPosition;
  fileCount: number;
  skippedCount: number;
  /** What it added to the store. */
  sizeBytes: number;
  /** Against its parent. */
  counts: ChangeCounts;
  /** Shared by checkpoints taken together in a multi-root window. */
  group: string | null;
  /** For `safety` and `restore`: the checkpoint that was brought back. */
  source: string | null;
  /** The last result of each test and build command that ran on these files. */
  checks: Check[];
  /** The one of them that counts. */
  check: Check | null;
  /** The agent's turn that it was taken in. */
  turn: CheckpointTurn | null;
  /** It keeps ignored files, which `fileCount` leaves out. */
  hasIgnored?: true;
  /** Set when the user saved, made, renamed or deleted a file in the editor. */
  isEditorSave?: true;
  /** It was taken during a git rebase, or holds what one brought. */
  isRebase: boolean;
  /** Set when it is the first since a switch of branch that has a row, with how many of its changes git made. */
  switched?: { changeCount: number };
  gitEvent?: GitEvent;
  transcript: Transcript | null;
  /** Set when it is a step of a graph. One that is waiting was interrupted, and has not been resumed. */
  graph?: GraphAddress & { isWaiting: boolean; hasFiles: boolean };
  /** ISO time. Set when it came in a bundle or from a remote, so that its text is not to be trusted. */
  arrivedAt?: string;
  /** Set when a pick copied it: the branch of that worktree, or else its folder's name. */
  pickedFrom?: string;
  /** Set when its session state cannot be read, and is shown as empty. */
  damaged?: true;
}

/** A folder is listed only when it is empty and comes or goes, or when its mode changes. */
export interface Change {
  path: string;
  kind: keyof ChangeCounts;
  /** The old path of a rename. */
  from?: string;
  /** SHA-256 of the new bytes. */
  hash?: Hash;
  before?: PathState;
  after?: PathState;
  /** Given for a checkpoint's own changes, and for a revert's: whose change it takes back. */
  actor?: Actor;
  /** The file is ignored, so it is kept on this machine only. */
  ignored?: true;
  /** Set when it is between what the editor showed, and not between files on disk. Only when that was asked for. */
  unsaved?: UnsavedKind;
}

/** An untitled document's name can also be that of a file. */
export const UNSAVED_KINDS = ["file", "untitled"] as const;
export type UnsavedKind = (typeof UNSAVED_KINDS)[number];

/** Why a write left a path alone although nothing skips it. */
export type WriteProblem =
  | "blocked" // skipped content, a .git or another file's name is in the way
  | "changed" // it changed after the safety checkpoint
  | "unwritable";

export interface Skipped {
  path: string;
  /** `other-actor`: a revert left it, because git or an unknown actor changed it. */
  reason: SkipReason | WriteProblem | "other-actor";
  /** Set when there is more to say, such as that the checkpoint's version was not brought back. */
  detail?: string;
  /** The checkpoint holds a version of it, which was not written over what is there now. */
  notRestored?: true;
  /** It is ignored, and a private copy is kept. Of a folder, that may be only a part. */
  kept?: true;
  /** It is ignored and would be kept, but for this. */
  notKept?: Skipped["reason"];
  /** It was there at the checkpoint without being captured, and has gone since. */
  lost?: true;
}

/** Text in an editor that is not on disk. */
export interface UnsavedText {
  /** Relative to the folder; for an untitled document, its name. */
  path: string;
  text: string;
  untitled?: boolean;
  languageId?: string;
  /** Set for a notebook, whose `text` is what saving it would write. */
  notebookType?: string;
}

export function countChanges(changes: readonly Change[]): ChangeCounts {
  const counts: ChangeCounts = { added: 0, modified: 0, deleted: 0, renamed: 0 };
  for (const { kind } of changes) counts[kind]++;
  return counts;
}

export function totalChanges({ added, modified, deleted, renamed }: ChangeCounts): number {
  return added + modified + deleted + renamed;
}

/** Without the changes of a switch of branch, which are no one's work. */
export function countOwnChanges({ counts, switched }: Pick<Checkpoint, "counts" | "switched">): number {
  return Math.max(0, totalChanges(counts) - (switched?.changeCount ?? 0));
}

/** Parts the changes of a checkpoint, or those since the newest, in the same way. */
export function partChanges({ changes, switched }: { changes: Change[]; switched?: object }): {
  own: Change[];
  ofSwitch: Change[];
} {
  const isOfSwitch = ({ actor }: Change): boolean => switched !== undefined && actor?.kind === "git";
  return { own: changes.filter((change) => !isOfSwitch(change)), ofSwitch: changes.filter(isOfSwitch) };
}

/** True when a path was left out by a failure, not by a rule: the work was done only in part. */
export function isFailure({ reason }: Skipped): boolean {
  return ["unreadable", "changing", "blocked", "changed", "unwritable"].includes(reason);
}

/** True when a write did not bring a path back, whether a failure or a rule was the cause. */
export function isMissed(skipped: Skipped): boolean {
  return isFailure(skipped) || skipped.notRestored === true;
}

/** True when a failure kept a write from a path that it had to change, as opposed to one that it merely could not read. */
export function wasPrevented(skipped: Skipped): boolean {
  return (
    ["blocked", "changed", "unwritable"].includes(skipped.reason) ||
    (isFailure(skipped) && skipped.notRestored === true)
  );
}
