// What waits for review: the agents' changes on top of the reviewed tree.
import type { Change } from "./checkpoint";
import type { LineEdit } from "./diff-results";

/** A change waits no longer than this, and no longer than until this many more turns have changed files. */
export const MAX_PENDING_DAYS = 14;
export const MAX_PENDING_TURNS = 200;

export const MAX_COMMENT_CHARACTERS = 2000;
export const MAX_COMMENTS = 100;

/** The least that can be kept or undone. */
export interface PendingHunk {
  /** It stays the same for as long as the hunk does, whatever happens to the file's other hunks. */
  id: string;
  /** A `file` is all of one that was added or deleted, or that cannot be taken a line at a time. */
  kind: "lines" | "file" | "mode" | "name";
  /** As in a unified diff against the reviewed file. Empty unless patches were asked for. */
  patch: string;
  /** The ids of the turns that made it, oldest first. */
  turns: string[];
  /** From the reviewed file to the folder's. Empty where there are no lines to show. */
  edits: LineEdit[];
}

export interface PendingFile {
  path: string;
  kind: Change["kind"];
  /** The old path of a rename. */
  from?: string;
  /** The permission bits, if a change to them waits. */
  modes?: { from: number; to: number };
  /** Both are null when the file is binary or too large to compare. */
  added: number | null;
  removed: number | null;
  /** In the order of the file, after those of its name and its mode. */
  hunks: PendingHunk[];
}

export interface ReviewedTurn {
  id: string;
  prompt: string | null;
  agent: string;
  session: string;
  /** ISO time. */
  startedAt: string;
  isWorking: boolean;
}

export interface Review {
  files: PendingFile[];
  /** Those that `files` and `kept` name, newest first. */
  turns: ReviewedTurn[];
  /** What has been kept and not committed. It is empty outside a git repository. */
  kept: { path: string; turns: string[] }[];
}

export function idsOf(files: readonly PendingFile[]): string[] {
  return files.flatMap(({ hunks }) => hunks.map(({ id }) => id));
}

/** The files that a turn has a part in, each with only those hunks. */
export function filesOfTurn({ files }: Review, turn: string): PendingFile[] {
  const isOfTurn = ({ turns }: PendingHunk): boolean => turns.includes(turn);
  return files
    .filter(({ hunks }) => hunks.some(isOfTurn))
    .map((file) => ({ ...file, hunks: file.hunks.filter(isOfTurn) }));
}

/** One file's pending hunks in the text that an editor shows, which may not be saved. */
export interface MarkedText {
  /** That text without them. Null when nothing waits in it, and when it cannot be shown as lines. */
  reviewed: string | null;
  /** Their `edits` are from `reviewed` to that text. One whose lines have all been typed over is left out. */
  hunks: PendingHunk[];
}

/** It waits for an agent's next prompt. */
export interface ReviewComment {
  id: string;
  path: string;
  /** Counts from 1. It follows the line as the file changes. */
  line: number;
  text: string;
  /** ISO time. */
  at: string;
  /** Its line has been rewritten or removed since, so `line` is only near it. */
  isOutdated: boolean;
  /** The agent whose session wrote the line and is still open. Null when any agent's prompt will do. */
  agent: string | null;
}

export interface CommittedVersion {
  path: string;
  kind: "file" | "symlink";
  mode: number;
  bytes: Uint8Array;
}

/** One file's part of a commit. Null is no file. */
export interface CommitFile {
  /** Without any agent's uncommitted change. It has the user's own, so it may differ from the version in HEAD. */
  before: CommittedVersion | null;
  /** The same with the chosen changes. */
  after: CommittedVersion | null;
  /** Between their lines, split after each line feed. Null when one of them is missing, or is not taken by line. */
  edits: LineEdit[] | null;
}

export interface CommitPlan {
  files: CommitFile[];
  /** Oldest first. `reply` is the agent's closing message. `isInPart` if some of the turn's changes wait or were undone. */
  turns: (ReviewedTurn & { reply: string | null; isInPart: boolean })[];
  /** The files in which the user has typed over some of these changes. What they typed is not in the commit. */
  rewritten: string[];
  /** It is another as soon as the plan is. */
  digest: string;
}

export interface Committed {
  /** The new commit's full id. */
  commit: string;
  message: string;
}
