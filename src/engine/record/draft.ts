import { randomBytes } from "node:crypto";
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import { countChanges, type CheckpointType } from "../../model/checkpoint";
import type { Hash, Trees } from "../../model/tree";
import { isSettled } from "../lookup/folder-state";
import type { ThreadLedger } from "../../store/journal/ledger";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import type { Engine } from "../engine";
import type { Snapshot } from "../capture/snapshot";
import type { CheckpointTurn, Transcript } from "../../model/agents";
import { actorsOfWrite, attribute } from "../lookup/attribution";
import { turnsOpenAt } from "../lookup/turns";

/** Past this, listing them would slow the first save and weigh on the catalog ever after, to say what the tree says. */
export const MAX_FILES_LISTED_FIRST = 5000;

export interface Naming {
  type: CheckpointType;
  label?: string;
  group?: string;
  source?: string;
  /** Given by an agent's own event. Otherwise an automatic checkpoint joins the one turn that is open. */
  turn?: CheckpointTurn;
  transcript?: Transcript;
  /** For a write's result: an agent asked for it. */
  byAgent?: boolean;
  /** A write's result says these itself. Any other takes them from the head and the ledger. */
  ancestry?: Pick<CheckpointRecord["lineage"], "merges" | "merged" | "isPartial">;
}

/** A checkpoint on top of the current thread's head, whose objects are put but not yet committed. */
export interface Draft {
  /** False when the head already holds all of it. */
  isNews: boolean;
  finish(naming: Naming): CheckpointRecord;
}

function newCheckpointId(): string {
  return `chk_${randomBytes(16).toString("hex")}`;
}

/** One with no files, on top of a thread's head. */
export function blankCheckpoint(
  { name, head }: ThreadLedger,
  { type, label, group, source }: Naming,
  state: Hash,
): CheckpointRecord {
  return {
    id: newCheckpointId(),
    type,
    label: label ?? null,
    createdAt: new Date().toISOString(),
    thread: name,
    parent: head?.id ?? null,
    lineage: { source: source ?? null, ownStart: head?.lineage.ownStart },
    pinned: false,
    git: { branch: null, head: null },
    stats: { fileCount: 0, skippedCount: 0, sizeBytes: 0, counts: countChanges([]) },
    gitActivity: {},
    group: group ?? null,
    tree: null,
    state,
    changes: null,
    unsaved: null,
    folderId: null,
  };
}

export function draftCheckpoint(
  engine: Engine,
  objects: ObjectWriter,
  trees: Trees,
  snapshot: Snapshot,
  thread = engine.store.history.thread(),
): Draft {
  const { head } = thread;
  // Agents and the user work on the current thread alone.
  const isCurrent = thread.name === engine.store.history.currentThread;
  const { tree, git } = snapshot;
  const addsAll = !head && tree.fileCount > MAX_FILES_LISTED_FIRST;
  const diff = unlessDamaged(() =>
    diffTrees(
      trees,
      addsAll ? tree.hash : ((head && (head.tree ?? engine.store.history.recentTree)) ?? undefined),
      tree.hash,
    ),
  );
  if (!diff)
    engine.options.onNotice("The previous checkpoint is damaged, so this one's changes cannot be listed.");
  const state = writeState(objects.redundant, snapshot.state, thread.state);
  const unsaved =
    snapshot.unsaved.length > 0 ? putJson(objects.redundant, snapshot.unsaved, head?.unsaved) : null;

  const filesDiffer = !diff || diff.edits.length > 0 || diff.unknown.length > 0;
  const isNews =
    !head || filesDiffer || state !== head.state || (unsaved !== null && unsaved !== head.unsaved);

  const finish = (naming: Naming): CheckpointRecord => {
    const { type, label, group, source, turn, transcript, byAgent, ancestry } = naming;
    const changes = changesOf(diff?.edits ?? []);
    const changesHash = changes.length > 0 ? putJson(objects, changes) : null;
    // Only a write brings the files of a checkpoint that arrived.
    const startsOwn = head?.arrival?.sentAs !== undefined && head.tree !== tree.hash && type !== "restore";
    const { merges, merged, isPartial } = ancestry ?? {
      merges: startsOwn ? undefined : head?.lineage.merges,
      isPartial: !isSettled(engine.store) || undefined,
    };
    // What a write left half made is nobody's work.
    const made = attribute(engine, head, type === "restore" || isPartial || !isCurrent ? [] : changes, turn);
    const actors = type === "restore" ? actorsOfWrite(engine, changes, byAgent) : made.actors;
    const actorsHash =
      changes.length > 0 && actors.length > 0 ? putJson(objects.redundant, actors) : undefined;
    const [open, rival] =
      isCurrent && ["step", "auto", "phase"].includes(type) ? turnsOpenAt(engine.store) : [];
    const blank = blankCheckpoint(thread, { type, label, group, source }, state);
    return {
      ...blank,
      git: { branch: git.branch, head: git.head },
      stats: {
        fileCount: tree.fileCount,
        skippedCount: tree.skippedCount,
        sizeBytes: objects.flushAndMeasure(),
        counts: { ...countChanges(changes), ...(addsAll && { added: tree.fileCount }) },
        ...(addsAll && { addsAll }),
      },
      tree: tree.hash,
      changes: changesHash,
      unsaved,
      folderId: snapshot.folderId,
      turn: turn ?? (open && !rival ? { ...open, role: "during" } : undefined),
      transcript,
      actors: actorsHash,
      gitActivity: { mark: made.gitMark ?? undefined, isRebase: made.isRebase || undefined },
      lineage: {
        ...blank.lineage,
        ...(startsOwn && { ownStart: blank.id }),
        merges: merges?.length ? merges : undefined,
        merged,
        isPartial,
      },
    };
  };
  return { isNews, finish };
}
