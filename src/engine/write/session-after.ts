// The session state and the gates after a write: first as planned, then from the files as they were written.
import { isDeepStrictEqual } from "node:util";
import type { Warning } from "../../model/results";
import type { ThreadState } from "../../model/session-state";
import { isContent, type Edit } from "../../model/tree";
import { clip } from "../../model/wording";
import { withGate, type Gate, type ProjectPlan } from "../../model/workflow";
import { WRITES } from "../../model/writes";
import { readConfig } from "../../store/directory/config-file";
import type { JournalEvent } from "../../store/journal/records";
import type { ObjectSink } from "../../store/objects/object-writer";
import { pendingGates, snapshotOf } from "../../workflow/gates";
import { filesAfter, filesOnDisk, type PlanFiles } from "../../workflow/plans/plan-files";
import { stateAfterWrite, type StateWrite } from "../../workflow/state-parts";
import type { Engine } from "../engine";
import { lookAtPlan } from "../lookup/session-state";
import { seenEvent } from "../record/plan-sync";
import type { Write } from "./request";
import { contentReader, type Ground } from "./three-way";

export interface SessionPlan extends Pick<StateWrite, "current" | "wanted" | "thread"> {
  /** What the files said before the write. `undefined` if they could not be read. */
  before: ProjectPlan | null | undefined;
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
  wanted: ThreadState,
  edits: readonly Edit[],
): { session: SessionPlan; state: ThreadState; warnings: Warning[] } {
  const { state: current } = ground.current;
  const onDisk = filesOnDisk(engine.fs, engine.folder);
  const session: SessionPlan = {
    current,
    wanted,
    thread: threadOf(request),
    before: planIn(engine, onDisk),
    lapsed: [],
    isProbe: request.leased !== undefined,
    resumes: request.resumes !== undefined,
  };
  const after = filesAfter(onDisk, edits, contentReader(engine, ground));
  const state = stateWith(engine, session, edits.length > 0 ? planIn(engine, after) : session.before);
  // Taking back one change is part of a review. Approving then says that the files have changed.
  const isReview = request.operation === "revert-change" || request.operation === "restore-change";
  const changesFiles = edits.some(
    (edit) => !edit.ignored && (isContent(edit.before) || isContent(edit.after)),
  );
  // What an unfinished write made stale lapsed as it began.
  const isRecovery = engine.store.writes.intent !== null && session.thread === "replay";
  const mayLapse = !request.thread && !session.isProbe && !isRecovery;
  if (mayLapse && ((changesFiles && !isReview) || state.phase !== current.phase)) {
    const lapsed = `${changesFiles ? "the files were" : "the phase was"} changed by the ${WRITES[request.operation].noun}`;
    const { gates } = engine.store.history.thread();
    // Going back to the very files that were shown leaves their request standing.
    session.lapsed = pendingGates(gates)
      .filter(({ checkpoint }) => !request.ancestry?.rewinds || request.source.id !== checkpoint)
      .map((gate) => ({ ...gate, status: "lapsed", lapsed }));
    if (session.lapsed.length > 0)
      session.current = { ...current, gate: snapshotOf(session.lapsed.reduce(withGate, [...gates])) };
  }
  const warnings = session.lapsed.map(({ text }): Warning => ({
    code: "GATE_LAPSES",
    message: `The request for approval “${clip(text, 200)}” lapses, since it is about the work as it was.`,
  }));
  return { session, state: warnings.length > 0 ? { ...state, gate: session.current.gate } : state, warnings };
}

/** The write has done all that it could. Its changes to the plan's files are not progress, so they count as seen. */
export function finishSession(
  engine: Engine,
  session: SessionPlan,
  objects: ObjectSink,
): { state: ThreadState; events: JournalEvent[] } {
  const plan = planIn(engine, filesOnDisk(engine.fs, engine.folder));
  const isSeen = plan !== undefined && !session.isProbe && hasPartIn(session, plan);
  return {
    state: stateWith(engine, session, plan),
    events: isSeen ? [seenEvent(engine, objects, plan)] : [],
  };
}

function stateWith(engine: Engine, session: SessionPlan, plan: ProjectPlan | null | undefined): ThreadState {
  if (session.isProbe) return session.wanted;
  const isFollowed = plan !== undefined && hasPartIn(session, plan);
  return stateAfterWrite({ ...session, plan: isFollowed ? plan : undefined }, engine.readDefinition());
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

/** A plan that cannot be read has its own warning, in the status. */
function planIn(engine: Engine, files: PlanFiles): ProjectPlan | null | undefined {
  const reading = lookAtPlan(engine, readConfig(engine.store), engine.readDefinition(), files);
  return "plan" in reading ? reading.plan : undefined;
}
