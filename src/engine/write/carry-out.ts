// From the intent to the completion. Between them the folder is changing, so nothing here may be cancelled.
import { randomBytes } from "node:crypto";
import { isIgnoredEntry, projectReplacements } from "../../history/ignored-files";
import { diffTrees } from "../../history/tree-diff";
import { editTree, type Replacement } from "../../history/tree-edit";
import { listSkipped, lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { wasPrevented, type Checkpoint, type Skipped } from "../../model/checkpoint";
import { toCheckpointError } from "../../model/errors";
import { baseName } from "../../model/paths";
import type { Outcome } from "../../model/results";
import { isContent, samePathState, type Edit, type Hash, type Trees } from "../../model/tree";
import { WRITES } from "../../model/writes";
import type { CheckpointRecord, JournalEvent, WriteRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import type { Transaction } from "../../store/journal/transaction";
import { editsShape } from "../../store/encoding/stored-json";
import { identityOf } from "../../workspace/folder-identity";
import { CHECKPOINT_IGNORE } from "../../workspace/rules/rule-files";
import { applyEdits, type Applied } from "../../workspace/write/apply-edits";
import { recreateFolder } from "../../workspace/write/recreate-folder";
import { clearTemporaryFiles } from "../../workspace/write/temporary-files";
import { draftCheckpoint } from "../record/draft";
import type { Engine } from "../engine";
import { changesRules, findUncovered, holdEvents, pathsSkippedAs, stillHeld } from "../capture/held-back";
import { folderWarnings } from "../lookup/folder-state";
import { presenter } from "../lookup/present";
import { captureGitState } from "../capture/git-state";
import { currentGit } from "../lookup/current-git";
import { writeGit } from "./git-plan";
import { changesFor, type Planned } from "./preview";
import { finishSession } from "./session-after";

export interface Job {
  planned: Planned;
  safety: CheckpointRecord;
  /** To be committed with the intent. */
  events: JournalEvent[];
  transaction: Transaction;
  trees: Trees;
  activity: Activity;
}

export async function carryOut(engine: Engine, job: Job): Promise<Outcome> {
  const { fs, folder } = engine;
  const { planned, transaction, activity } = job;
  const { reader } = transaction.objects;
  const edits = reader.inStoredOrder(planned.plan.edits, ({ after }) =>
    isContent(after) ? after.hash : undefined,
  );
  const unkept = keptOut(job);
  planned.request.checkout?.attach();
  const write = begin(engine, job, unkept);
  const { made: written, problems } = await applyEdits(folder, edits, {
    fs,
    mayRunPrograms: engine.options.mayRunPrograms,
    token: write.token,
    assertAllowed: () => transaction.lock.assertHeld(),
    content: (hash) => reader.stream(hash),
    activity,
  });

  const ignored = new Set(edits.flatMap((edit) => (edit.ignored ? edit.path : [])));
  const made = written.map((edit): Edit => (ignored.has(edit.path) ? { ...edit, ignored: true } : edit));

  const { preview, target } = planned;
  const gitWrite = planned.request.checkout ?? target.git?.write;
  const gitProblem = gitWrite && writeGit(engine, gitWrite);
  if (gitProblem) problems.push(gitProblem);

  let { skipped } = preview;
  let checkpoint: Checkpoint | null = null;
  try {
    const brought = broughtAsIgnored(job, made);
    const holds =
      changesRules(planned.plan.edits) || brought.length > 0
        ? await findUncovered(engine, { brought, unkept }, activity)
        : undefined;
    const heldBack = new Set(holds?.uncovered);
    skipped = skipped.map((each): Skipped =>
      heldBack.has(each.path) ? { ...each, reason: "held-back" } : each,
    );
    // Git's state is read again, since the result must hold its objects, and a fetch may have brought some.
    const git = gitWrite && {
      git: currentGit(engine),
      gitState: await captureGitState(engine, transaction.objects, { isThorough: false, activity }),
    };
    const current = { ...planned.current, ...git };
    checkpoint = finish(
      engine,
      { ...job, planned: { ...planned, current } },
      write,
      { made, problems },
      holds,
    );
  } catch (error) {
    // The folder has changed, so this is work done in part and not a failure. The intent stays open.
    problems.push({
      path: ".",
      reason: "unwritable",
      detail: `the result could not be recorded: ${toCheckpointError(error).message}`,
    });
  }
  return {
    ...preview,
    applied: true,
    changes: changesFor(planned.target, made),
    ...(checkpoint && {
      stateAfter: { workflow: checkpoint.workflow, agent: checkpoint.agent, channels: checkpoint.channels },
    }),
    ...(gitProblem && preview.git && { git: { ...preview.git, isIncluded: false } }),
    skipped: [...problems, ...skipped],
    warnings: [
      ...preview.warnings,
      ...(engine.store.writes.intent ? folderWarnings({ kind: "interrupted", write }) : []),
    ],
    safety: write.safety === planned.request.leased?.lease.safety.id ? null : write.safety,
    checkpoint,
  };
}

function captures(trees: Trees, root: Hash | null | undefined, path: string): boolean {
  const entry = unlessDamaged(() => lookUp(trees, root ?? undefined, path));
  return entry !== undefined && entry.kind !== "skipped";
}

/** The ignored paths that are out of the store, and must stay out even if this write removes the rule for that. */
function keptOut({ planned: { request, current, plan }, trees }: Job): string[] {
  const paths = plan.edits.some(({ path }) => baseName(path) === CHECKPOINT_IGNORE)
    ? pathsSkippedAs(listSkipped(trees, current.full), "ignored")
    : current.keptOut;
  const isReturn = request.operation === "undo" || request.leased !== undefined;
  return paths.filter((path) => !isReturn || !captures(trees, request.source.fullTree, path));
}

/** The rule that ignored such a path may have gone, and it must not turn into a project file that is shared. */
function broughtAsIgnored({ planned, trees }: Job, made: readonly Edit[]): string[] {
  return made
    .filter(
      ({ path, before, ignored }) =>
        ignored && !before && !captures(trees, planned.request.source.tree, path),
    )
    .map(({ path }) => path);
}

function begin(
  engine: Engine,
  { planned, safety, events, transaction, trees }: Job,
  unkept: string[],
): WriteRecord {
  const { fs, folder, store } = engine;
  const { request, current, target, plan } = planned;
  const { objects } = transaction;
  if (current.folderId === null) recreateFolder(fs, folder);
  const { intent } = store.writes;
  if (intent) {
    store.attempt("clear the temporary files of an interrupted write", () =>
      clearTemporaryFiles(fs, folder, intent.token, objects.reader.getList(intent.edits, editsShape)),
    );
  }

  const { operation, thread, leased, ancestry } = request;
  const write: WriteRecord = request.resumes ?? {
    operation,
    label: `${WRITES[operation].labels.result} ${request.subject}`,
    original: request.original,
    safety: safety.id,
    at: safety.createdAt,
    group: safety.group,
    token: randomBytes(8).toString("hex"),
    source: request.source.id,
    edits: putJson(objects, plan.edits),
    isUnfinished: true,
    unwritten: null,
    state: { before: safety.state, after: writeState(objects, target.state, safety.state) },
    git: target.git?.write && {
      before: current.gitState ?? null,
      after: putJson(objects, target.git.write.after, current.gitState),
    },
    thread: thread && { before: store.history.currentThread, after: thread.name },
    merges: ancestry?.merges ?? safety.lineage.merges,
    merged: ancestry?.merged,
    rewinds: ancestry?.rewinds,
    unsaved: {
      before: safety.unsaved,
      after: target.unsaved.length > 0 ? putJson(objects, target.unsaved, safety.unsaved) : null,
    },
  };

  // Which paths the new rules uncover is known only afterwards, so until then all that might be are held.
  const mayUncover = changesRules(plan.edits) ? pathsSkippedAs(current.skipped, "ignored", "dependency") : [];
  // An undo only returns to how things were, so what was captured then is captured again.
  const held = mayUncover.filter(
    (path) => (operation !== "undo" && !leased) || !captures(trees, request.source.tree, path),
  );
  const holds = holdEvents(engine, objects, [...stillHeld(engine, current.skipped), ...held, ...unkept]);

  const origin = thread?.origin === "safety" ? safety : thread?.origin;
  const forks: JournalEvent[] =
    thread && origin
      ? [
          {
            kind: "fork",
            thread: thread.name,
            origin,
            state: write.state.after,
            seen: store.history.thread().seen,
          },
        ]
      : [];

  transaction.commit([
    ...events,
    ...forks,
    ...holds,
    ...planned.session.lapsed.map((gate): JournalEvent => ({
      kind: "gate",
      thread: store.history.currentThread,
      gate,
    })),
    { kind: "write-begin", write, resumes: request.resumes !== undefined, lock: transaction.lock.name },
  ]);
  if (current.wasThorough) store.damage.clearSuspicion();
  return write;
}

/** The result is the safety checkpoint plus the edits made, so that no one else's work is credited to it. */
function finish(
  engine: Engine,
  job: Job,
  write: WriteRecord,
  { made, problems }: Applied,
  holds: { uncovered: string[]; unkept: string[] } | undefined,
): Checkpoint | null {
  const { planned, transaction, trees } = job;
  const { request, current, target } = planned;
  const { objects } = transaction;
  const written = new Map<string, Replacement>(made.map(({ path, after }) => [path, after]));
  const edited = editTree(trees, current.full, written).root.hash;
  const replacements = projectReplacements(trees, { project: current.tree.hash, full: edited }, made);
  const held = (holds?.uncovered ?? []).map((path): [string, Replacement] => [
    path,
    { kind: "skipped", reason: "held-back" },
  ]);
  const tree = editTree(trees, current.tree.hash, [...replacements, ...held]).root;
  const full = editTree(
    trees,
    edited,
    held.filter(([path]) => isIgnoredEntry(lookUp(trees, edited, path))),
  ).root.hash;

  const folderId = identityOf(engine.fs, engine.folder);
  const { state, events } = finishSession(engine, planned.session, objects);
  const result = { ...current, tree, full, state, unsaved: target.unsaved, folderId };
  const naming = {
    type: "restore",
    label: write.label,
    group: job.safety.group ?? undefined,
    source: write.source,
    byAgent: request.byAgent,
  } as const;

  if (holds) events.push(...holdEvents(engine, objects, [...holds.uncovered, ...holds.unkept]));
  const resumed = request.resumes && objects.reader.getList(write.edits, editsShape);
  const wasUnreadable = ({ path }: Edit): boolean => {
    const entry = lookUp(trees, full, path);
    return entry?.kind === "skipped" && entry.reason === "unreadable";
  };
  // What could not be written may be writable later, so that leaves the intent open. What was left alone does not.
  // Nor can a write be called finished while one of its paths cannot be looked at.
  const staysOpen = problems.some(({ reason }) => reason === "unwritable") || resumed?.some(wasUnreadable);
  if (staysOpen) {
    const unwritten = planned.plan.edits
      .filter(({ path, before, after }) => !written.has(path) && isContent(before ?? after))
      .map(({ path }) => path);
    events.push({ kind: "write-stop", unwritten: putJson(objects, unwritten) });
  } else {
    const edits = resumed ? thoseMade(trees, full, resumed) : made;
    events.push({ kind: "write-end", edits: putJson(objects, edits, write.edits) });
  }
  const draft = draftCheckpoint(engine, objects, trees, result);
  if (request.leased) {
    const { lease, ends } = request.leased;
    // Keep the bisect open if a file that it changed is unreadable: that file must still be restored.
    const isOwed = (): boolean =>
      diffTrees(trees, lease.tree, lease.safety.tree ?? undefined).edits.some(wasUnreadable);
    const isOver = ends && !staysOpen && !isOwed();
    events.push({ kind: "lease", lease: isOver ? null : { ...lease, tree: tree.hash } });
    // A bisect adds a checkpoint only to make the head true again, after a safety checkpoint of its own.
    if (!isOver || !engine.store.history.head?.lineage.isPartial) {
      objects.flushAndMeasure();
      transaction.commit(events);
      return null;
    }
  }
  // A merge that a failure left incomplete is no base for the next, which can then bring the rest.
  const isIncomplete = [...problems, ...planned.preview.skipped].some(wasPrevented);
  const merges = write.merged !== undefined && isIncomplete ? job.safety.lineage.merges : write.merges;
  const ancestry = {
    merges,
    merged: write.merged,
    rewinds: write.rewinds,
    isPartial: staysOpen || undefined,
  };
  const record = draft.finish({ ...naming, ancestry });
  const checkpoint = presenter(engine)(record);
  transaction.commit([{ kind: "checkpoint", checkpoint: record }, ...events]);
  return checkpoint;
}

/** Of an interrupted write's edits, those that the folder now shows. */
function thoseMade(trees: Trees, root: string, edits: Edit[]): Edit[] {
  return edits.filter(({ path, after }) => {
    const entry = lookUp(trees, root, path);
    return entry?.kind !== "skipped" && samePathState(entry ?? null, after);
  });
}
