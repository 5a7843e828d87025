import type { Actor } from "../../model/agents";
import type { Change, Skipped, UnsavedText } from "../../model/checkpoint";
import type { Scope } from "../../model/paths";
import type { Conflict, OtherBranch, Warning } from "../../model/results";
import type { ThreadState } from "../../model/session-state";
import type { Hash, Trees } from "../../model/tree";
import type { WriteKind } from "../../model/writes";
import type { CheckpointRecord, Lease, WriteRecord } from "../../store/journal/records";
import type { ObjectSink } from "../../store/objects/object-writer";
import type { Snapshot } from "../capture/snapshot";
import type { Checkout, GitPlan } from "./git-plan";

/** What the session should become. */
export interface Target {
  tree: Hash;
  /** Given by a write that may change ignored files. */
  ignored?: {
    /** What the plan starts from: the folder's tree, with as much of the ignored files as `tree` speaks of. */
    from: Hash;
    /** For a path that the folder does not have: whether it comes back as an ignored one. */
    wasIgnored(path: string): boolean;
    /** What it leaves unless asked: a list, or the full tree that asking would give. */
    left?: Change[] | Hash;
  };
  /** Given by a write that may change git's own state, or that says how it differs. */
  git?: GitPlan;
  otherBranch?: OtherBranch;
  /** Given by a write that knows better than `warningsFor` what to say of git having moved. */
  gitMoved?: Warning[];
  /** The safety checkpoint is to be pinned under this label, because it holds work that nothing else does. */
  keepAs?: string;
  scope: Scope;
  /** What a person said, and what is read from files, are put right afterwards. */
  state: ThreadState;
  /** The feature that the work is on afterwards, for a write that knows better than its `state`. */
  feature?: string;
  unsaved: UnsavedText[];
  conflicts: Conflict[];
  skipped: Skipped[];
  marked?: string[];
  warnings?: Warning[];
  /** For a revert: whose change each path loses. */
  actors?: ReadonlyMap<string, Actor>;
}

/** An operation that writes to the folder says only this much. The one write path does the rest. */
export interface WriteRequest {
  /** Ends the labels of the checkpoints before and after it: the "redis" of "Merged redis". */
  subject: string;
  /** For an undo or a redo: the write that it reverses, however many times over. */
  original?: WriteRecord["original"];
  /** The checkpoint being brought back. */
  source: Pick<CheckpointRecord, "id" | "label"> & Partial<CheckpointRecord>;
  /** What the user agrees to bring, where that is not `source`, because it gets its checkpoint only when it is applied. */
  approvedAs?: string;
  touchesFiles: boolean;
  /** It may change git's own state. */
  includesGit?: boolean;
  /** It brings back a removed worktree. */
  checkout?: Checkout;
  /** An agent asked for it, and not the user. */
  byAgent?: boolean;
  /** The merges that the files hold afterwards, if those change, the second parent of a merge, and whether it goes back to `source`. */
  ancestry?: { merges: readonly string[]; merged?: string; rewinds?: true };
  /** The thread that it ends on. One that has an `origin` is made first, from that or from the safety checkpoint. */
  thread?: { name: string; origin?: CheckpointRecord | "safety" };
  /** It is a bisect's. With `ends`, it puts the folder back. */
  leased?: { lease: Lease; ends: boolean };
  /** The open write that this one finishes. */
  resumes?: WriteRecord;
  /** Paths to capture whatever the rules now say, because an earlier write put them there. */
  forced?: ReadonlySet<string>;
  /** For a write that learns what it is about only from the folder as it is now. It is called before `target`. */
  prepare?(current: Snapshot, trees: Trees): Promise<Pick<WriteRequest, "subject" | "source">>;
  target(current: Snapshot, trees: Trees, objects: ObjectSink): Target;
}

/** A request, and what follows from its kind. */
export interface Write extends WriteRequest {
  /** An undo that finishes an open write, or that ends a killed bisect, counts as that write. */
  operation: WriteKind;
  /** It keeps later work, so it does not matter where git was. */
  isThreeWay: boolean;
}
