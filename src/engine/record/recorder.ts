// Every change to the history that is not a write to the folder goes through a Recorder.
import { isDeepStrictEqual } from "node:util";
import { markKept } from "../../history/ignored-files";
import { listSkipped } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { Change, Checkpoint, UnsavedText } from "../../model/checkpoint";
import type { Config } from "../../model/config";
import type { SaveResult, Warning } from "../../model/results";
import type { SessionState, ThreadState } from "../../model/session-state";
import { withGate, type Gate, type WorkflowDefinition } from "../../model/workflow";
import { readConfig } from "../../store/directory/config-file";
import { isSettled } from "../lookup/folder-state";
import { actorsShape } from "../../store/encoding/stored-json";
import type { ThreadLedger } from "../../store/journal/ledger";
import { treesOf, type CheckpointRecord, type JournalEvent } from "../../store/journal/records";
import { writeState } from "../../store/objects/state-objects";
import type { Transaction } from "../../store/journal/transaction";
import { StoredTrees } from "../../store/objects/stored-trees";
import { shownState, upgradedState } from "../../workflow/state-shape";
import { suggestionsAmong } from "./coverage";
import { draftCheckpoint, type Naming } from "./draft";
import type { Engine } from "../engine";
import { captureGitState, isNewGitState } from "../capture/git-state";
import { holdEvents, stillHeld } from "../capture/held-back";
import { isSwitch } from "../lookup/branch-line";
import { presenter } from "../lookup/present";
import type { ReviewGround } from "../lookup/under-review";
import { clearSaveFailure, noteSaveFailure } from "./save-failure";
import { moveArrivedHistory } from "./arrived-history";
import { askForUnsaved, takeSnapshot, type Snapshot } from "../capture/snapshot";
import { currentState, lookAtPlan } from "../lookup/session-state";
import { timed } from "./timings";
import { damageWarnings } from "../lookup/known-damage";
import { replacementWarnings } from "../capture/another-project";
import { definitionWarnings } from "./warnings";

export interface CheckpointRequest extends Naming {
  /** Otherwise it is skipped when the newest checkpoint already holds everything. */
  always?: boolean;
  /** Events that must be committed with it, or not at all. */
  alongside?: (record: CheckpointRecord) => JournalEvent[];
}

/** The current thread, under the lock. Change `state` freely: it is committed with a checkpoint, or at the end. */
export class Recorder {
  state: ThreadState;
  readonly definition: WorkflowDefinition;
  readonly config: Config;
  readonly trees: StoredTrees;
  readonly warnings: Warning[];
  readonly now = new Date().toISOString();
  /** Set once the folder has been captured. All checkpoints of one recorder share one scan. */
  snapshot: Snapshot | undefined;
  /** The changes of the checkpoint that was taken last. */
  changes: readonly Change[] = [];
  isAssuming = false;
  private committedState: ThreadState;
  private events: JournalEvent[] = [];
  private hasCreated = false;
  private hasTrustedEvents = false;
  private hasDrafted = false;
  private newest: Checkpoint | undefined;

  constructor(
    readonly engine: Engine,
    readonly transaction: Transaction,
    private readonly unsaved: UnsavedText[],
    readonly activity: Activity,
  ) {
    this.definition = engine.readDefinition();
    this.config = readConfig(engine.store);
    this.trees = new StoredTrees(transaction.objects.redundant);
    this.warnings = definitionWarnings(this.definition);
    this.committedState = this.state = upgradedState(currentState(engine), this.definition);
  }

  get thread(): ThreadLedger {
    return this.engine.store.history.thread();
  }

  /** With the changes that are not committed yet. */
  get gates(): readonly Gate[] {
    return this.events.reduce(
      (gates, event) =>
        event.kind === "gate" && event.thread === this.thread.name ? withGate(gates, event.gate) : gates,
      this.thread.gates,
    );
  }

  get shown(): SessionState {
    return shownState(this.state, this.definition);
  }

  /** A half-restored folder is no state to remember, unless someone asks for it. */
  get isPaused(): boolean {
    return !isSettled(this.engine.store);
  }

  /** Adds to the next commit. */
  record(...events: JournalEvent[]): void {
    this.events.push(...events);
  }

  /** A boundary takes a checkpoint only then, so that most of them write nothing. Git's own state counts. */
  async haveFilesChanged(): Promise<boolean> {
    const { tree, full, gitState, wasThorough } = await this.capture(true);
    const { head } = this.thread;
    const saved = treesOf(head);
    return (
      wasThorough ||
      tree.hash !== saved.project ||
      full !== saved.full ||
      isNewGitState(gitState, head?.gitState)
    );
  }

  /**
   * Until `lookAgain`, checkpoints hold the newest one's files, and the folder is not read. They name no folder, since
   * none was seen so. False if there is no such checkpoint.
   */
  assumeUnchanged(): boolean {
    const { head } = this.thread;
    if (!head?.tree || this.isAssuming) return false;
    const { fileCount, skippedCount } = head.stats;
    this.snapshot = {
      tree: { hash: head.tree, fileCount, skippedCount },
      full: head.fullTree ?? head.tree,
      skipped: listSkipped(this.trees, head.tree),
      keptOut: [],
      state: this.state,
      unsaved: [],
      elsewhere: [],
      git: { ...head.git, busy: null },
      gitState: head.gitState,
      folderId: null,
      wasThorough: false,
    };
    return (this.isAssuming = true);
  }

  lookAgain(): void {
    this.isAssuming = false;
    this.snapshot = undefined;
  }

  /** For comparing the folder with what a request for approval showed. */
  async ground(): Promise<ReviewGround> {
    const { engine, config, definition, trees, activity } = this;
    const { hash: tree } = (await this.capture(false)).tree;
    const { reader } = this.transaction.objects;
    const catalog = await engine.catalog.current(activity);
    const reading = lookAtPlan(engine, config, definition);
    const plan = "plan" in reading ? reading.plan : null;
    return { engine, config, definition, trees, reader, tree, catalog, plan };
  }

  private async capture(mayTrustEvents: boolean): Promise<Snapshot> {
    const { engine, unsaved, trees, activity } = this;
    if (this.snapshot && (mayTrustEvents || !this.hasTrustedEvents || this.isAssuming)) return this.snapshot;
    this.hasTrustedEvents = mayTrustEvents;
    const contents = this.transaction.objects;
    const files = await takeSnapshot(engine, unsaved, { trees, contents, mayTrustEvents, activity });
    const gitState = await captureGitState(engine, contents, { isThorough: files.wasThorough, activity });
    return (this.snapshot = { ...files, gitState });
  }

  /** Gives the new checkpoint, or the newest if none was needed. */
  async checkpoint(request: CheckpointRequest): Promise<CheckpointRecord> {
    const { engine, trees, activity } = this;
    const { objects } = this.transaction;
    const isFirst = !this.hasDrafted;
    // The timer's checkpoints scan in full, which bounds how long a change that raised no event goes unseen.
    const snapshot = await this.capture(request.type === "step" || request.isBoundary === true);
    this.hasDrafted = true;
    const moved = moveArrivedHistory(engine.store.history, snapshot.tree.hash);
    const thread = moved?.thread ?? this.thread;
    const draft = draftCheckpoint(engine, objects, trees, { ...snapshot, state: this.state }, thread);
    const { head } = thread;
    if (moved) {
      this.events.unshift(...moved.events);
      this.warnings.push(moved.warning);
    }
    if (isFirst) this.warnings.unshift(...replacementWarnings(trees, head, snapshot));
    const [record, firstPart] =
      head && !draft.isNews && !request.always ? [head] : draft.finishInParts(request);
    this.changes = draft.changes;
    if (!this.isAssuming)
      this.record(
        ...holdEvents(engine, objects, [...stillHeld(engine, snapshot.skipped), ...snapshot.keptOut]),
      );
    if (firstPart) this.record({ kind: "checkpoint", checkpoint: firstPart });
    if (record !== head) this.record({ kind: "checkpoint", checkpoint: record });
    this.record(...(request.alongside?.(record) ?? []));

    // Presented now, so that nothing can fail between the commit and the answer.
    const presented = presenter(engine, undefined, this.definition)(record);
    if (head && record !== head && isSwitch(head.git, record.git)) {
      const ofGit = objects.reader
        .getList(record.actors ?? null, actorsShape)
        .find(({ actor }) => actor.kind === "git");
      if (ofGit) presented.switched = { changeCount: ofGit.paths.length };
    }
    if (isFirst) activity.throwIfCancelled();
    // A thorough pass may have stored damaged objects again, which is worth a commit of its own.
    this.commit({ stateIsRecorded: record !== head, evenIfEmpty: isFirst && snapshot.wasThorough });
    this.hasCreated ||= record !== head;
    this.newest = presented;
    if (snapshot.wasThorough && engine.store.history.recentTree === snapshot.tree.hash)
      engine.store.damage.clearSuspicion();
    return record;
  }

  /** The newest checkpoint as a save's result. Without one, the folder is saved now. */
  async result(facts: Partial<SaveResult> = {}): Promise<SaveResult> {
    const head = this.thread.head ?? (await this.checkpoint({ type: "auto", label: "Baseline" }));
    const { hasCreated: created, warnings, shown: state } = this;
    const { store } = this.engine;
    store.attempt("look for known damage", () => {
      for (const warning of damageWarnings(store))
        if (!warnings.some(({ message }) => message === warning.message)) warnings.push(warning);
    });
    const skipped = markKept(this.trees, this.snapshot?.full, this.snapshot?.skipped ?? []);
    const result = {
      checkpoint: this.newest ?? presenter(this.engine, undefined, this.definition)(head),
      created,
      skipped,
      state,
      warnings,
    };
    let suggestions: string[] = [];
    store.attempt(
      "look for ignored configuration",
      () => (suggestions = suggestionsAmong(this.engine, skipped)),
    );
    return { ...result, suggestions, ...facts };
  }

  commit({ stateIsRecorded = false, evenIfEmpty = false } = {}): void {
    const { objects, commit } = this.transaction;
    if (!stateIsRecorded && !isDeepStrictEqual(this.state, this.committedState)) {
      const { name, state } = this.thread;
      this.record({ kind: "state", thread: name, state: writeState(objects.redundant, this.state, state) });
      objects.flushAndMeasure();
    }
    // With nothing to add, the answer still rests on a record that its writer may have died before syncing.
    if (this.events.length > 0 || evenIfEmpty) commit(this.events);
    else this.engine.store.journal.sync();
    this.events = [];
    this.committedState = this.state;
  }

  get hasUncommitted(): boolean {
    return this.events.length > 0 || this.state !== this.committedState;
  }
}

/** `saves` says that the work may take a checkpoint, so that its failure is a failure to protect. */
export async function withRecorder<T>(
  engine: Engine,
  activity: Activity,
  { saves }: { saves: boolean },
  work: (recorder: Recorder) => Promise<T> | T,
): Promise<T> {
  let hasScanned = false;
  let isNoted = !saves;
  // Under the lock where possible: once that is released, another save may succeed, and this failure is no longer the last.
  const onFailure = (error: unknown): void => {
    if (!isNoted) noteSaveFailure(engine, error);
    isNoted = true;
  };
  const run = (): Promise<T> =>
    engine.inTurn(activity, async () => {
      const unsaved = saves ? await askForUnsaved(engine) : [];
      const record = async (transaction: Transaction): Promise<T> => {
        const recorder = new Recorder(engine, transaction, unsaved, activity);
        const result = await work(recorder);
        if (recorder.hasUncommitted) recorder.commit();
        hasScanned = recorder.snapshot !== undefined;
        if (hasScanned) clearSaveFailure(engine);
        return result;
      };
      return engine.store.transact(activity, record, { onFailure });
    });
  try {
    return await (saves ? timed(engine.store, "save", run, () => hasScanned) : run());
  } catch (error) {
    onFailure(error);
    throw error;
  }
}
