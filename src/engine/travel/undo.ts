// Undo, redo and continue all make a recorded write's edits again: backwards, or for continue, forwards.
import { replayEdits, reversed, type ReplayOptions } from "../../history/replay";
import { mergeFile, mergeLimitOf } from "../../history/merge/file-merge";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { Scope } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import { isContent, type Edit, type SkipReason } from "../../model/tree";
import { originalOf, type Lease, type WriteRecord } from "../../store/journal/records";
import type { ObjectSink } from "../../store/objects/object-writer";
import { readState } from "../../store/objects/state-objects";
import { editsShape, pathsShape } from "../../store/encoding/stored-json";
import type { ThreadState } from "../../model/session-state";
import type { ObjectReader } from "../../store/objects/object-reader";
import { withPersonsNotes } from "../../workflow/notes";
import { replayedState } from "../../workflow/replay-state";
import { readUnchanged } from "../lookup/unchanged-file";
import { pathsAsRecorded } from "../../workspace/write/as-recorded";
import { leasedWrite } from "./bisect";
import type { Engine } from "../engine";
import { refuseIfBusy } from "../lookup/folder-state";
import { planGit } from "../write/git-plan";
import type { WriteRequest } from "../write/request";
import { replayInEditors } from "../write/replay-in-editors";
import { joinSideFileEdits } from "../write/stored-side-files";
import { resumeCheckout } from "../write/worktree-checkout";
import { writeFolder, type WriteOptions } from "../write/write-folder";
import { outsideVersionControl, skippedVersionControl } from "../../history/other-version-control";

export function undo(engine: Engine, options: WriteOptions, activity: Activity): Promise<Outcome> {
  return writeFolder(engine, "undo", options, activity, async () => ({
    ...(await reverseLast(engine, "undo", options, activity)),
    byAgent: options.byAgent,
  }));
}

export function redo(engine: Engine, options: WriteOptions, activity: Activity): Promise<Outcome> {
  return writeFolder(engine, "redo", options, activity, () => reverseLast(engine, "redo", options, activity));
}

export function continueRestore(engine: Engine, options: WriteOptions, activity: Activity): Promise<Outcome> {
  return writeFolder(engine, "restore", options, activity, async () => {
    const { intent, lease } = engine.store.writes;
    if (lease) return putBack(engine, lease, activity);
    if (intent) {
      const request = await replay(engine, intent, "forwards", options, activity);
      return intent.operation === "recover"
        ? { ...request, checkout: resumeCheckout(engine, request.source) }
        : request;
    }
    requireWholeJournal(engine, "finish");
    throw new CheckpointError("NOTHING_TO_DO", "No restore is unfinished.", "Name a checkpoint to restore.");
  });
}

function reverseLast(
  engine: Engine,
  kind: "undo" | "redo",
  options: WriteOptions,
  activity: Activity,
): Promise<WriteRequest> {
  const { intent, lease, [kind]: stack } = engine.store.writes;
  if (lease && kind === "undo") return putBack(engine, lease, activity);
  if (lease) refuseIfBusy(engine.store);
  // Asking again for what was interrupted means "finish it", not "go one further".
  if (intent?.operation === kind) return replay(engine, intent, "forwards", options, activity);
  const last = stack.at(-1);
  if (last) return replay(engine, last, kind, options, activity);
  requireWholeJournal(engine, kind);
  throw new CheckpointError(
    "NOTHING_TO_DO",
    `There is nothing to ${kind}.`,
    kind === "undo"
      ? "Undo reverses the last restore, revert, merge or switch. To go back to a checkpoint, restore it."
      : "Redo reverses the last undo.",
  );
}

/** After a bisect that was killed. */
function putBack(engine: Engine, lease: Lease, activity: Activity): Promise<WriteRequest> {
  refuseIfBusy(engine.store, "bisecting");
  return leasedWrite(engine, lease, undefined, activity);
}

function requireWholeJournal({ store }: Engine, verb: string): void {
  if (store.lostRecords === 0) return;
  throw new CheckpointError(
    "STORE_DAMAGED",
    `The journal has lost records, so what there was to ${verb} is no longer known.`,
    advise`Run ${{ kind: "repair" }}. The safety checkpoint of an earlier restore can still be restored.`,
  );
}

async function replay(
  engine: Engine,
  write: WriteRecord,
  way: "forwards" | "undo" | "redo",
  { restoreUnsaved, byAgent }: WriteOptions,
  activity: Activity,
): Promise<WriteRequest> {
  const { store } = engine;
  if (write.git && byAgent)
    throw new CheckpointError(
      "CONFIRMATION_REQUIRED",
      "That write changed git's own state, so nothing was written.",
      "Tell the user. Only they can change git through Checkpoint.",
    );
  const isForwards = way === "forwards";
  const [from, to] = isForwards ? (["before", "after"] as const) : (["after", "before"] as const);
  const recorded = store.objects.getList(write.edits, editsShape);
  const unwritten = new Set(store.objects.getList(write.unwritten, pathsShape));
  const all = isForwards ? recorded : reversed(recorded.filter(({ path }) => !unwritten.has(path)));
  const whyAbsent = ({ after }: Edit): SkipReason | undefined =>
    isContent(after) ? store.objects.whyAbsent(after.hash) : undefined;
  const edits = outsideVersionControl(all).filter((edit) => !whyAbsent(edit));
  const forgotten = all.flatMap((edit) => {
    const reason = whyAbsent(edit);
    return reason ? { path: edit.path, reason } : [];
  });
  const ignored = new Set(recorded.flatMap((edit) => (edit.ignored ? edit.path : [])));
  const id = isForwards ? write.source : write.safety;
  const catalog = await engine.catalog.current(activity);
  const source = catalog.byId(id) ?? { id, label: null, lineage: undefined };
  const thread = isForwards ? undefined : write.thread?.before;

  const stateOnThisThread = (current: ThreadState, reader: ObjectReader): ThreadState => {
    const [was, becomes] = [readState(reader, write.state[from]), readState(reader, write.state[to])];
    const state = replayedState(current, was, becomes, engine.readDefinition());
    // What a person said on a thread that has been deleted since is nowhere else.
    const brought = catalog.byId(write.source);
    const isElsewhere = brought && !brought.deleted && store.history.threadNames.includes(brought.thread);
    return isElsewhere ? state : { ...state, notes: withPersonsNotes(state.notes, current.notes) };
  };

  const target: WriteRequest["target"] = (current, trees, objects) => {
    const { reader } = objects;
    const root = ignored.size > 0 ? current.full : current.tree.hash;
    const safetyTree = catalog.byId(write.safety)?.tree;
    const joined = write.isUnfinished
      ? edits
      : joinSideFileEdits(edits, safetyTree ?? undefined, { folder: engine.folder, trees, objects });
    const replayed = replayEdits(trees, root, joined, {
      wasInterrupted: write.isUnfinished,
      merge: isForwards ? () => undefined : mergerFor(engine, objects),
    });
    // Finishing a restore leaves alone what has changed since, as the restore itself would have.
    const leftAlone = isForwards
      ? replayed.conflicts.map(({ path }) => ({ path, reason: "changed" as const }))
      : [];
    const recording = {
      write,
      edits: recorded,
      safetyTree,
      isForwards,
      restoreUnsaved,
    };
    return {
      tree: replayed.target,
      ignored: { from: root, wasIgnored: (path) => ignored.has(path) },
      git: planGit(engine, reader, {
        now: current.gitState,
        steps: write.git
          ? [{ from: write.git[from], to: write.git[to], isHalfMade: write.isUnfinished }]
          : [],
        isIncluded: true,
      }),
      scope: new Scope(),
      // Each thread keeps its own state, so none is carried across.
      state: write.thread
        ? readState(reader, store.history.thread(thread).state)
        : stateOnThisThread(current.state, reader),
      ...replayInEditors(engine, { current, trees, objects }, recording),
      conflicts: isForwards ? [] : replayed.conflicts,
      skipped: [...leftAlone, ...forgotten, ...skippedVersionControl(all)],
    };
  };

  const original = originalOf(write);
  return {
    subject: original.label,
    original,
    source,
    touchesFiles: edits.length > 0,
    includesGit: write.git !== undefined,
    resumes: isForwards ? write : undefined,
    thread: thread === undefined ? undefined : { name: thread },
    ancestry: { merges: source.lineage?.merges ?? [], rewinds: true },
    forced: await pathsAsRecorded(
      engine.fs,
      engine.folder,
      edits.filter((edit) => !edit.ignored),
      activity,
    ),
    target,
  };
}

function mergerFor(engine: Engine, objects: ObjectSink): ReplayOptions["merge"] {
  return (path, base, ours, theirs) => {
    if (
      [base, ours, theirs].some(({ size }) => size > mergeLimitOf(path)) ||
      !objects.reader.holds(base.hash) ||
      !objects.reader.holds(theirs.hash)
    )
      return undefined;
    // A preview stores nothing, so the folder's side comes from the folder.
    const merged = mergeFile(
      path,
      objects.reader.get(base.hash),
      readUnchanged(engine, path, ours.hash),
      objects.reader.get(theirs.hash),
    );
    if (merged?.conflicts !== 0) return undefined;
    return { hash: objects.put(merged.bytes, ours.hash), size: merged.bytes.length };
  };
}
