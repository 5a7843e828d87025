// Changes to the session state. Only a change of phase takes a checkpoint: the rest rides on the next one.
import type { Activity } from "../../model/activity";
import { CheckpointError, explain } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { SaveResult } from "../../model/results";
import type { SessionState, ThreadState } from "../../model/session-state";
import { readConfig } from "../../store/directory/config-file";
import { applyContext, canonicalPhase } from "../../workflow/apply-context";
import { pendingGates } from "../../workflow/gates";
import type { Engine } from "../engine";
import { markTransition, tryPhase } from "./phases";
import { dropOwedPhase, isNews, lookAtPlan, syncPlan } from "./plan-sync";
import { withRecorder, type Recorder } from "./recorder";
import { isSettled } from "../lookup/folder-state";

export function setPhase(
  engine: Engine,
  input: ParsedInputOf<"setPhase">,
  activity: Activity,
): Promise<SaveResult> {
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    // Otherwise a change in the task files from before this would be acted on after it, and overrule it.
    await syncPlan(recorder);
    const phase = canonicalPhase(input.phase, recorder.definition);
    const old = recorder.state.workflow.phase;
    if (old === phase) return recorder.result({ samePhase: true });
    if (!tryPhase(recorder, phase)) throw needsApproval(recorder, phase);
    dropOwedPhase(recorder);
    await markTransition(recorder, old);
    return recorder.result();
  });
}

export function setStep(
  engine: Engine,
  { step }: ParsedInputOf<"setStep">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (recorder) =>
    applyContext(recorder.state, { workflow: { step } }, recorder),
  );
}

export function decide(
  engine: Engine,
  { text }: ParsedInputOf<"decide">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (recorder) => withDecision(recorder, text));
}

export function setChannel(
  engine: Engine,
  { name, value, replace }: ParsedInputOf<"setChannel">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (recorder) =>
    applyContext(recorder.state, { channels: { [name]: value } }, recorder, { replace }),
  );
}

export function clearChannel(
  engine: Engine,
  { name }: ParsedInputOf<"clearChannel">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, ({ state }) => ({
    ...state,
    channels: Object.fromEntries(Object.entries(state.channels).filter(([each]) => each !== name)),
  }));
}

export function editSession(
  engine: Engine,
  { agent, decisions }: ParsedInputOf<"editSession">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (recorder) =>
    applyContext(recorder.state, { agent, workflow: { decisions } }, recorder),
  );
}

export async function followPlan(
  engine: Engine,
  _input: unknown,
  activity: Activity,
): Promise<{ isFollowed: boolean }> {
  const { store } = engine;
  const reading =
    store.exists && isSettled(store)
      ? lookAtPlan(engine, readConfig(store), engine.readDefinition())
      : undefined;
  if (!reading || "warning" in reading) return { isFollowed: false };
  // This is asked every second, and the answer is nearly always that nothing changed. That needs no lock.
  if (isNews(engine, reading.plan)) await withRecorder(engine, activity, { saves: true }, syncPlan);
  return { isFollowed: reading.plan !== null };
}

export function withDecision({ state, now }: Recorder, text: string): ThreadState {
  return {
    ...state,
    workflow: { ...state.workflow, decisions: [...state.workflow.decisions, { text, at: now }] },
  };
}

function changeState(
  engine: Engine,
  activity: Activity,
  change: (recorder: Recorder) => ThreadState,
): Promise<SessionState> {
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    await syncPlan(recorder);
    recorder.state = change(recorder);
    for (const each of recorder.warnings) engine.options.onNotice(explain(each));
    return recorder.shown;
  });
}

function needsApproval({ thread }: Recorder, phase: string): CheckpointError {
  const isAsked = pendingGates(thread.gates).some((gate) => gate.phase === phase);
  return new CheckpointError(
    "GATE_PENDING",
    `${phase} is a gated phase, and ${isAsked ? "its approval is still pending" : "has not been approved"}.`,
    isAsked
      ? advise`Answer with ${{ kind: "approve" }} or ${{ kind: "reject" }}.`
      : advise`Ask for approval with ${{ kind: "requestApproval" }}.`,
    { phase },
  );
}
