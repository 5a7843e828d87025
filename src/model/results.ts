import type { Change, Checkpoint, GitPosition, Skipped, UnsavedText } from "./checkpoint";
import type { ErrorJson, Warned } from "./errors";
import type { GitOutcome } from "./git-state";
import type { SessionState } from "./session-state";
import type { Gate, ProjectPlan, WorkflowDefinition } from "./workflow";
import type { AgentPresence } from "./agents";
import type { WriteKind, WriteSummary } from "./writes";
import type { OutsideFile } from "./outside";

export interface Warning extends Warned {
  code:
    | "NOT_PROTECTED"
    | "SAVE_FAILED"
    | "INTERRUPTED"
    | "GIT_MOVED"
    | "GIT_BUSY"
    | "WORK_KEPT"
    | "STILL_STAGED"
    | "GIT_UNPROTECTED"
    | "NOT_REWOUND"
    | "NOT_RESTORED"
    | "UNSAVED_LEFT"
    | "UNSAVED_REPLACED"
    | "WORKFLOW_FILE"
    | "PLAN_UNREADABLE"
    | "VALUE_REFUSED"
    | "GATE_PENDING"
    | "GATE_LAPSES"
    | "HOOK_FAILED"
    | "HOOKS_CHANGE"
    | "HOOKS_OUTDATED"
    | "HOOKS_MISSING"
    | "HOOKS_SKIPPED"
    | "OUTSIDE_FOLDER"
    | "HARD_LINK"
    | "TURN_OPEN"
    | "OTHERS_WORK"
    | "FOLDER_REPLACED"
    | "FOLDER_MOVED"
    | "FOLDER_MISSING"
    | "RECOVERY"
    | "WORKTREE_REMOVED"
    | "STORE_DAMAGED"
    | "BISECTING"
    | "INFERRED"
    | "MARKERS"
    | "NOT_PICKED"
    | "STATE_CLASH"
    | "OVER_BUDGET"
    | "LIMIT_LOWERED"
    | "CLEAN_UP_FAILED"
    | "REPEATED_FAILURES"
    | "SLOW_SAVES"
    | "FORGETTING"
    | "SET_ASIDE"
    | "REMOTE_DAMAGED"
    | "REMOTE_LOST"
    | "REMOTE_UNRELATED"
    | "SIDE_FOLDER";
  /** Set if the user has yet to hear of it, because it was found in the background: what to tell them. */
  news?: string;
}

export interface SaveResult {
  checkpoint: Checkpoint;
  /** False when nothing had changed, and `checkpoint` is the newest one. */
  created: boolean;
  /** Set when nothing was saved because a restore is unfinished. */
  paused?: boolean;
  /** Set when nothing was saved because the phase was already the one asked for. */
  samePhase?: boolean;
  /** As it is now. It is ahead of the checkpoint's when a phase was set with `auto.phase` off. */
  state: SessionState;
  warnings: Warning[];
  skipped: Skipped[];
  /** As in `Coverage`. */
  suggestions: string[];
}

export interface CheckpointDetails extends Checkpoint {
  changes: Change[];
  skipped: Skipped[];
  /** For a step of a turn: the files outside the folder that the turn wrote, if any. */
  outside?: OutsideFile[];
  /** Paths that had unsaved text. */
  unsaved: string[];
}

/** What is known without reading the folder. */
export interface Overview extends SessionState {
  folder: string;
  /** A path. Before the first save, where the store will be. */
  store: string;
  thread: string;
  /** 1 until a thread is forked. Graphs' threads are counted apart. */
  threadCount: number;
  graphThreadCount: number;
  /** The repository's worktrees that are there, the main one included. 0 outside a repository. */
  worktreeCount: number;
  /** A bisect is running, so the folder may show an old state. */
  isBisecting: boolean;
  /** The id of the newest checkpoint. */
  head: string | null;
  /** All of the history came from elsewhere, so none of it holds the folder's own files. */
  hasOnlyArrivals: boolean;
  latest: Checkpoint | null;
  /** The git branch that the folder is on now. */
  branch: string | null;
  undo: WriteSummary | null;
  redo: WriteSummary | null;
  /** A write that began and did not finish. */
  interrupted: WriteSummary | null;
  /** Why the last save failed, until one succeeds. */
  saveFailure: ErrorJson | null;
  definition: WorkflowDefinition;
  /** The project's spec or task files, when they are being followed. */
  plan: (Pick<ProjectPlan, "source" | "path" | "files" | "goal"> & { taskCount: number }) | null;
  /** Every pending request for approval and the last few answered ones, oldest first. */
  gates: Gate[];
  /** The agent sessions that were heard from lately, the latest last. */
  sessions: AgentPresence[];
  warnings: Warning[];
}

export function needsBaseline({
  head,
  hasOnlyArrivals,
}: Pick<Overview, "head" | "hasOnlyArrivals">): boolean {
  return head === null || hasOnlyArrivals;
}

export interface Status extends Overview {
  /** As in `Coverage`. */
  suggestions: string[];
  /** Since the newest checkpoint. */
  changes: Change[];
  /** Set when git has gone to another branch since then. The changes that it made have it as their `actor`. */
  switched?: GitPosition;
  /** The same for the ignored files that are kept. */
  ignored: Change[];
  skipped: Skipped[];
}

export interface Conflict {
  path: string;
  detail: string;
  /** It is between lines of text, so markers can show it. Any other needs a side. */
  canMark?: true;
  /** No lines clash, but it is not known who made the change. To take it is to undo it with the rest. */
  isDoubt?: true;
  /** It is in the session state and `path` names the field. A strategy settles it. */
  inState?: true;
}

/** What an editor must do to one document to finish a write. */
export interface UnsavedEdit extends Omit<UnsavedText, "text"> {
  /** The unsaved text that the safety checkpoint holds, or null. Any other unsaved text must be left alone. */
  expected: string | null;
  /** The unsaved text to show, or null to show what is on disk. */
  text: string | null;
}

export interface OtherBranch {
  /** The checkpoint's branch, and the folder's. Null is a detached HEAD. */
  name: string | null;
  current: string | null;
  /** Only some paths are restored. */
  isPartial: boolean;
  /** The restore could go to that branch instead. */
  canSwitch: boolean;
  /** The checkpoint's uncommitted work could be brought here instead. */
  /** Why it cannot, as in "another worktree has it checked out". */
  obstacle?: string;
  /** The checkpoint has uncommitted work that the folder lacks. */
  canReapply: boolean;
}

/** The result of a write to the folder. A preview has the same shape, with `applied` false. */
export interface Outcome {
  /** Which write this is. Finishing an interrupted write counts as that write. */
  operation: WriteKind;
  applied: boolean;
  /** The checkpoint being brought back: for an undo, the safety checkpoint of the write it reverses. */
  source: Pick<Checkpoint, "id" | "shortId" | "label">;
  /** For a pick: the worktree's path. Its `source` is a checkpoint only once the pick has been applied. */
  worktree?: string;
  /** For a recovery: the ISO time of `source`. What was edited later is not in it. */
  savedAt?: string;
  /** From the folder as it was to the folder as it is, or would be. */
  changes: Change[];
  /** The ignored files that differ too, and that it changes only when asked to. */
  ignored: Change[];
  /** Set when git's own state differs too. */
  git?: GitOutcome;
  /** Set when a restore would put the files of another git branch's work on the present branch. */
  otherBranch?: OtherBranch;
  /** When there are any, nothing is written. */
  conflicts: Conflict[];
  /** The files that get conflict markers. */
  marked: string[];
  /** The thread that the folder is on afterwards. For a fork into a directory, that directory's. */
  thread: string;
  /** Set when the write takes the folder off this thread. */
  leftThread?: string;
  skipped: Skipped[];
  /** To be shown first. */
  warnings: Warning[];
  /** The id of the safety checkpoint. Null in a preview. */
  safety: string | null;
  /** The `restore` checkpoint that records the result. Null in a preview. */
  checkpoint: Checkpoint | null;
  stateBefore: SessionState;
  stateAfter: SessionState;
  unsaved: UnsavedEdit[];
  /** Pass this back as `approved` to apply no more than was previewed. */
  approval: string[];
}

export interface ComparedSide {
  /** Null for the live folder, and for the nothing before the first checkpoint. */
  checkpoint: Checkpoint | null;
  isFolder: boolean;
  state: SessionState;
}

export interface Comparison {
  from: ComparedSide;
  to: ComparedSide;
  changes: Change[];
  /** Paths that one side holds and the other skipped, so that they cannot be compared. */
  skipped: Skipped[];
}

export interface Content {
  bytes: Uint8Array;
  /** Of the whole file, whatever range was asked for. */
  size: number;
  kind: "file" | "symlink";
}
