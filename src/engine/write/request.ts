import type { Skipped, UnsavedText } from "../../model/checkpoint";
import type { Scope } from "../../model/paths";
import type { Conflict, WriteKind } from "../../model/results";
import type { ThreadState } from "../../model/session-state";
import type { Hash, Trees } from "../../model/tree";
import type { CheckpointRecord, WriteRecord } from "../../store/journal/records";
import type { ObjectSink } from "../../store/object-writer";
import type { Snapshot } from "../snapshot";

/** What the session should become. */
export interface Target {
  tree: Hash;
  scope: Scope;
  state: ThreadState;
  unsaved: UnsavedText[];
  conflicts: Conflict[];
  skipped: Skipped[];
}

/** An operation that writes to the folder says only this much. The one write path does the rest. */
export interface WriteRequest {
  kind: WriteKind;
  /** For the checkpoints before and after it. */
  labels: { safety: string; result: string };
  /** The checkpoint being brought back. */
  source: Pick<CheckpointRecord, "id" | "label"> & Partial<CheckpointRecord>;
  touchesFiles: boolean;
  /** The open write that this one finishes. */
  resumes?: WriteRecord;
  /** Paths to capture whatever the rules now say, because an earlier write put them there. */
  forced?: ReadonlySet<string>;
  target(current: Snapshot, trees: Trees, objects: ObjectSink): Target;
}
