// The one path by which anything is written to the folder: plan, verify, safety checkpoint, intent, apply.
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { UnsavedText } from "../../model/checkpoint";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import { isContent, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { WRITES, type WriteKind } from "../../model/writes";
import type { CheckpointRecord, JournalEvent, Lease } from "../../store/journal/records";
import type { ObjectSink, ObjectWriter } from "../../store/objects/object-writer";
import type { Transaction } from "../../store/journal/transaction";
import { StoredTrees } from "../../store/objects/stored-trees";
import { draftCheckpoint, type Naming } from "../record/draft";
import type { Engine } from "../engine";
import { PrivateFiles } from "../lookup/private-files";
import { moveArrivedHistory } from "../record/arrived-history";
import { captureGitState, previewGitState } from "../capture/git-state";
import { askForUnsaved, takeSnapshot } from "../capture/snapshot";
import { timed } from "../record/timings";
import { noteDamageOf, readingFrom } from "../lookup/known-damage";
import { carryOut } from "./carry-out";
import { refuseIfBusy } from "../lookup/folder-state";
import { findDamaged, planFor, type Planned } from "./preview";
import type { Write, WriteRequest } from "./request";

export type WriteOptions = ParsedInputOf<"undo">;

interface Attempt {
  engine: Engine;
  options: WriteOptions;
  unsaved: UnsavedText[];
  activity: Activity;
}

/** `describe` is called once the store is up to date, which for a real write is under the lock. */
export function writeFolder(
  engine: Engine,
  kind: WriteKind,
  options: WriteOptions,
  activity: Activity,
  describe: () => Promise<WriteRequest> | WriteRequest,
): Promise<Outcome> {
  const { store } = engine;
  const { canRecover, isThreeWay } = WRITES[kind];
  const request = async (): Promise<Write> => {
    if (!canRecover) refuseIfBusy(store);
    const described = await describe();
    const operation = described.leased ? "bisect" : (described.resumes?.operation ?? kind);
    return { ...described, operation, isThreeWay };
  };
  return engine.inTurn(activity, async () => {
    const attempt = { engine, options, activity, unsaved: await askForUnsaved(engine) };
    if (options.stage !== "preview" && store.exists) {
      const run = (): Promise<Outcome> =>
        store.transact(activity, async (transaction) => write(attempt, await request(), transaction));
      return timed(store, "restore", run, ({ applied }) => applied);
    }
    const objects = store.scratch();
    return (await plan(attempt, await request(), new StoredTrees(objects), objects)).preview;
  });
}

async function plan(
  attempt: Attempt,
  request: Write,
  trees: StoredTrees,
  objects: ObjectSink,
  contents?: ObjectWriter,
): Promise<Planned> {
  const { engine, options, activity } = attempt;
  if (!request.leased) refuseIfBusy(engine.store, "bisecting");
  const files = await takeSnapshot(engine, attempt.unsaved, {
    trees,
    contents,
    forced: request.forced,
    mayBeMissing: true,
    activity,
  });
  const gitState = contents
    ? await captureGitState(engine, contents, { isThorough: files.wasThorough, activity })
    : await previewGitState(engine, objects, { needsObjects: request.includesGit === true, activity });
  const current = { ...files, gitState };
  Object.assign(request, await request.prepare?.(current, trees));
  const spared =
    request.source.arrival?.sentAs && !request.isThreeWay
      ? await PrivateFiles.open(engine, objects.reader, activity)
      : undefined;
  const planned = readingFrom(engine.store, request.source.id, () =>
    planFor(engine, request, current, { trees, objects, restoreUnsaved: options.restoreUnsaved, spared }),
  );
  // Any write ends an abandoned lease. One that covers only a part would leave the rest as the probe had it.
  const isWhole = request.touchesFiles && planned.target.scope.isEverything;
  if (!isWhole) refuseIfBusy(engine.store, "bisect-interrupted");
  if (request.ancestry?.merged && moveArrivedHistory(engine.store.history, current.tree.hash))
    throw new CheckpointError(
      "NOTHING_TO_DO",
      `The folder does not yet have the files that arrived on "${engine.store.history.currentThread}".`,
      advise`Run ${{ kind: "restore", ref: "latest" }} to get them, or ${{ kind: "save" }} to keep the folder as it is. Then merge.`,
    );
  if (request.thread) requireAllRead(planned, engine.store.history.currentThread);
  // A preview stores nothing, so what only moves or changes mode may be in the folder alone.
  const { edits } = planned.plan;
  const inFolder = new Set(
    contents ? [] : edits.flatMap(({ before }) => (isContent(before) ? before.hash : [])),
  );
  const needed = edits.filter(({ after }) => !isContent(after) || !inFolder.has(after.hash));
  const missing = await findDamaged(objects.reader, needed, "after", activity);
  if (missing.length === 0) return planned;
  noteDamageOf(engine.store, request.source.id);
  throw new CheckpointError(
    "STORE_DAMAGED",
    `Checkpoint ${planned.preview.source.shortId} is damaged: the stored content of ${nameSome(missing)} cannot be read.`,
    advise`Nothing was written. ${{ kind: "repair" }} heals what it can and names every damaged checkpoint. Other paths can be restored by name.`,
    { paths: missing },
  );
}

async function write(attempt: Attempt, request: Write, transaction: Transaction): Promise<Outcome> {
  const { engine, options, activity } = attempt;
  const { objects } = transaction;
  // What this process remembers having read says nothing of what the safety checkpoint can give back.
  engine.store.packs.dropCaches();
  const trees = new StoredTrees(objects.redundant);

  let planned = await plan(attempt, request, trees, objects, objects);
  // The safety checkpoint must really hold what is about to go. Finding damage makes the next capture store it anew.
  if ((await findDamaged(objects.reader, planned.plan.edits, "before", activity)).length > 0) {
    planned = await plan(attempt, request, trees, objects, objects);
  }
  const { preview, current } = planned;
  if (preview.conflicts.length > 0) return preview;
  requireApproval(preview, options.approved);

  const { group } = options;
  const { history } = engine.store;
  const isWholeRestore =
    request.touchesFiles && planned.target.scope.isEverything && !request.isThreeWay && !request.thread;
  const moved = isWholeRestore ? undefined : moveArrivedHistory(history, current.tree.hash);
  if (moved) preview.warnings.push(moved.warning);
  const thread = moved?.thread ?? history.thread();
  const { head } = thread;
  const draft = draftCheckpoint(engine, objects, trees, current, thread);
  const wasPrepared =
    head?.type === "safety" && head.group === group && head.tree === current.tree.hash && !draft.isNews;
  // There is nothing to save, and a checkpoint of nothing would credit every file to the recovery.
  const isRemovedWorktree = request.checkout !== undefined && current.folderId === null;
  // What a probe wrote is in the checkpoint that it came from.
  const lease = request.leased?.lease;
  const standing = lease
    ? !differsFromProbe(trees, lease, current.tree.hash) && lease.safety
    : (wasPrepared || isRemovedWorktree) && head;
  const ancestry = head?.arrival?.sentAs && (await arrivalWith(engine, head, current.tree.hash, activity));
  const { keepAs } = planned.target;
  const lead = request.resumes ? "Before finishing:" : WRITES[request.operation].labels.safety;
  const safety = standing || {
    ...draft.finish({
      type: "safety",
      label: keepAs ?? `${lead} ${request.subject}`,
      group,
      source: request.source.id,
      ancestry,
    }),
    pinned: keepAs !== undefined,
  };
  const events: JournalEvent[] = standing
    ? []
    : [...(moved?.events ?? []), { kind: "checkpoint", checkpoint: safety }];

  activity.throwIfCancelled();
  if (options.stage === "apply") {
    return carryOut(engine, {
      planned,
      safety,
      events,
      transaction,
      trees,
      activity: activity.uncancellable(),
    });
  }
  transaction.commit(events);
  return { ...preview, safety: safety.id };
}

/** Whether the folder holds anything that the last probe did not put there. What is merely skipped now is safe. */
export function differsFromProbe(trees: Trees, lease: Lease, tree: Hash): boolean {
  const { edits, unknown } = diffTrees(trees, lease.tree, tree);
  return edits.length > 0 || unknown.some(({ path }) => lookUp(trees, tree, path)?.kind !== "skipped");
}

/** A folder that is a copy of an earlier checkpoint of those that arrived descends from that one. */
async function arrivalWith(
  engine: Engine,
  head: CheckpointRecord,
  tree: Hash,
  activity: Activity,
): Promise<Naming["ancestry"]> {
  if (head.tree === tree) return undefined;
  const catalog = await engine.catalog.current(activity);
  const same = catalog.find({ lineage: catalog.lineageOf(head.id) }).find((each) => each.tree === tree);
  return same && { merges: [same.id] };
}

/** A file that stayed behind would lose its work from one thread, and be saved over the other's version. */
function requireAllRead({ plan: { skipped } }: Planned, thread: string): void {
  const paths = skipped
    .filter(({ reason, notRestored }) => notRestored && (reason === "unreadable" || reason === "changing"))
    .map(({ path }) => path);
  if (paths.length === 0) return;
  throw new CheckpointError(
    "IO_ERROR",
    `${nameSome(paths)} could not be read, and so cannot be kept on "${thread}".`,
    "Nothing was changed. Fix the permissions, or stop what is writing there, and try again.",
    { paths },
  );
}

export function requireApproval({ approval }: Outcome, approved: string[] | undefined): void {
  const seen = new Set(approved ?? approval);
  const unseen = approval.filter((item) => !seen.has(item));
  if (unseen.length === 0) return;
  throw new CheckpointError(
    "PLAN_CHANGED",
    `The plan is no longer the one that was previewed. It would now also: ${nameSome(unseen)}.`,
    "Nothing was written. Look at the new preview and confirm again.",
  );
}
