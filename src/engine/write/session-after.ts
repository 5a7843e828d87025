// The session state and the gates after a write: first as planned, then from the files as they were written.
import { isDeepStrictEqual } from "node:util";
import { diffTrees } from "../../history/tree-diff";
import { isOn } from "../../model/config";
import type { Warning } from "../../model/results";
import type { ThreadState } from "../../model/session-state";
import { isContent, type Edit } from "../../model/tree";
import { clip } from "../../model/wording";
import { withGate, type Gate, type ProjectPlan, type WorkflowDefinition } from "../../model/workflow";
import { WRITES } from "../../model/writes";
import { readConfig } from "../../store/directory/config-file";
import type { JournalEvent } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { ObjectSink } from "../../store/objects/object-writer";
import { pendingGates, snapshotOf } from "../../workflow/gates";
import { choiceOf, isInFeature, type FeatureChoice } from "../../workflow/plans/features";
import { withReading } from "../../workflow/plans/follow";
import { filesAfter, filesOnDisk, type PlanFiles } from "../../workflow/plans/plan-files";
import { readPlan } from "../../workflow/plans/read-plan";
import { gateInTheWay, stateAfterWrite, type StateWrite } from "../../workflow/state-parts";
import type { Engine } from "../engine";
import { lookAtPlan, orWarning } from "../lookup/session-state";
import { seenEvent } from "../record/plan-sync";
import type { Target, Write } from "./request";
import { contentReader, type Ground } from "./three-way";

export interface SessionPlan extends Omit<StateWrite, "plan"> {
  /** What the files said before the write. `undefined` if they could not be read. */
  before: ProjectPlan | null | undefined;
  /** The feature that the work is on afterwards, whichever files are then the newest. */
  feature: string | undefined;
  definition: WorkflowDefinition;
  isFollowing: boolean;
  /** The waiting requests that the write ends. */
  lapsed: Gate[];
  /** It only shows other files for a while, and changes nothing of the session. */
  isProbe: boolean;
  resumes: boolean;
}

export function planSession(
  engine: Engine,
  request: Write,
  ground: Ground,
  target: Target,
  edits: readonly Edit[],
  definition: WorkflowDefinition,
): { session: SessionPlan; state: ThreadState; warnings: Warning[] } {
  const { state: current } = ground.current;
  const config = readConfig(engine.store);
  const reading = lookAtPlan(engine, config, definition);
  const before = "plan" in reading ? reading.plan : undefined;
  const resumes = request.resumes !== undefined;
  const movesFeatures = resumes || edits.some(({ path }) => isInFeature(path));
  const session: SessionPlan = {
    current,
    wanted: target.state,
    thread: threadOf(request),
    hasItsFiles: target.state.phase === current.phase || leavesFilesOfSource(request, ground, target),
    before,
    feature: movesFeatures ? featureAfter(request, target) : before?.path,
    definition,
    isFollowing: isOn(config, "auto.tasks"),
    lapsed: [],
    isProbe: request.leased !== undefined,
    resumes,
  };
  const files = filesAfter(filesOnDisk(engine.fs, engine.folder), edits, contentReader(engine, ground));
  const state = stateWith(session, edits.length > 0 ? readAfter(engine, session, files)?.plan : before);
  if (request.thread || session.isProbe) return { session, state, warnings: [] };

  const { history, writes } = engine.store;
  const { gates } = history.thread();
  // What an unfinished write made stale lapsed as it began, but the state does not say so yet.
  const isRecovery = writes.intent !== null && session.thread === "replay";
  const lapsed = isRecovery ? [] : lapsedBy(request, edits, state.phase !== current.phase, gates);
  const isGateStale = lapsed.length > 0 || writes.intent !== null;
  const gate = isGateStale ? snapshotOf(lapsed.reduce(withGate, [...gates])) : current.gate;
  const warnings = lapsed.map(({ text }): Warning => ({
    code: "GATE_LAPSES",
    message: `The request for approval “${clip(text, 200)}” lapses, since it is about the work as it was.`,
  }));
  const closed = gateInTheWay(session, definition);
  if (closed !== undefined)
    warnings.push({
      code: "GATE_PENDING",
      message: `The work does not move to ${target.state.phase}, because these files have not been approved for ${closed}.`,
    });
  return {
    session: { ...session, current: { ...current, gate }, lapsed },
    state: { ...state, gate },
    warnings,
  };
}

function leavesFilesOfSource(request: Write, { trees }: Ground, { tree }: Target): boolean {
  if (request.ancestry?.rewinds || threadOf(request) !== "same") return true;
  const saved = request.source.tree;
  return !saved || unlessDamaged(() => diffTrees(trees, saved, tree))?.edits.length === 0;
}

/** The write has done all that it could. Its changes to the plan's files are not progress, so they count as seen. */
export function finishSession(
  engine: Engine,
  planned: SessionPlan,
  objects: ObjectSink,
): { state: ThreadState; events: JournalEvent[] } {
  // The write may have changed the workflow file too.
  const session = { ...planned, definition: engine.readDefinition() };
  const after = readAfter(engine, session, filesOnDisk(engine.fs, engine.folder));
  const state = stateWith(session, after?.plan);
  if (!after) return { state, events: [] };
  const { plan, choice } = after;
  if (!session.isProbe && hasPartIn(session, plan))
    return { state, events: [seenEvent(engine, objects, plan, { choice })] };
  const { name, seen } = engine.store.history.thread();
  if (!seen || isDeepStrictEqual(seen.choice, choice)) return { state, events: [] };
  return { state, events: [{ kind: "plan", thread: name, seen: { ...seen, choice } }] };
}

function lapsedBy(
  request: Write,
  edits: readonly Edit[],
  movesPhase: boolean,
  gates: readonly Gate[],
): Gate[] {
  const { operation, ancestry, source } = request;
  // Taking back one change is part of a review. Approving then says that the files have changed.
  const isReview = operation === "revert-change" || operation === "restore-change";
  const changesFiles = edits.some(
    ({ ignored, before, after }) => !ignored && (isContent(before) || isContent(after)),
  );
  if (!movesPhase && (isReview || !changesFiles)) return [];
  const lapsed = `${changesFiles ? "the files were" : "the phase was"} changed by the ${WRITES[operation].noun}`;
  // Going back to the very files that were shown leaves their request standing.
  const shown = ancestry?.rewinds ? source.id : undefined;
  return pendingGates(gates)
    .filter(({ checkpoint }) => checkpoint !== shown)
    .map((gate) => ({ ...gate, status: "lapsed", lapsed }));
}

function stateWith(session: SessionPlan, plan: ProjectPlan | null | undefined): ThreadState {
  if (session.isProbe) return session.wanted;
  const { definition, isFollowing } = session;
  // Files that are not followed have not gone, so they take no phase with them.
  if (!isFollowing)
    return withReading(stateAfterWrite({ ...session, plan: undefined }, definition), null, false);
  const isFollowed = plan !== undefined && hasPartIn(session, plan);
  return stateAfterWrite({ ...session, plan: isFollowed ? plan : undefined }, definition);
}

/** A write that leaves the plan alone must not swallow a tick from just before it, which is yet to be acted on. */
function hasPartIn({ current, wanted, before, resumes }: SessionPlan, plan: ProjectPlan | null): boolean {
  const positionOf = ({ phase, step, followed }: ThreadState): unknown => [phase, step, followed];
  return (
    resumes || !isDeepStrictEqual(before, plan) || !isDeepStrictEqual(positionOf(current), positionOf(wanted))
  );
}

function threadOf({ operation, thread, resumes }: Write): StateWrite["thread"] {
  if (thread) return thread.origin ? "new" : "other";
  return resumes || WRITES[operation].countsAs !== "restore" ? "replay" : "same";
}

/** Putting a feature's files back is no work on it. A write that brings in work, such as a merge, counts as an edit. */
function featureAfter(
  { operation, ancestry, thread, leased }: Write,
  { feature, state }: Target,
): string | undefined {
  const goesBack = ancestry?.rewinds || thread || leased || operation === "revert";
  return feature ?? (goesBack ? state.followed?.path : undefined);
}

/** `undefined` for a plan that cannot be read, which has its own warning in the status. */
function readAfter(
  engine: Engine,
  { feature, definition, isFollowing }: SessionPlan,
  files: PlanFiles,
): { plan: ProjectPlan | null; choice?: FeatureChoice } | undefined {
  if (!isFollowing) return { plan: null };
  const { environment } = engine.options;
  const reading = orWarning(() => {
    const choice = feature && definition.tasks === null ? choiceOf(files, environment, feature) : undefined;
    return { plan: readPlan(files, definition, environment, choice), choice };
  });
  return "warning" in reading ? undefined : reading;
}
