// Changes to the session state. Only a change of phase takes a checkpoint: the rest rides on the next one.
import type { Activity } from "../../model/activity";
import { CheckpointError, explain } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { SaveResult } from "../../model/results";
import type { SessionState, ThreadState } from "../../model/session-state";
import { readConfig } from "../../store/directory/config-file";
import { applyContext, canonicalPhase } from "../../workflow/apply-context";
import { lastAnswerFor, pendingGates } from "../../workflow/gates";
import { hasWorkLeft } from "../../workflow/tasks";
import type { Engine } from "../engine";
import { markTransition, moveTo, tryPhase } from "./phases";
import { isNews, lookAtPlan } from "../lookup/session-state";
import { syncPlan } from "./plan-sync";
import { withRecorder, type Recorder } from "./recorder";
import { isSettled } from "../lookup/folder-state";

export function setPhase(
  engine: Engine,
  { byAgent, ...input }: ParsedInputOf<"setPhase">,
  activity: Activity,
): Promise<SaveResult> {
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    // Otherwise a change in the task files from before this would be acted on after it, and overrule it.
    await syncPlan(recorder);
    const phase = canonicalPhase(input.phase, recorder.definition);
    const old = recorder.state.phase;
    if (!(await tryPhase(recorder, phase, !byAgent))) {
      if (recorder.hasUncommitted) recorder.commit();
      throw needsApproval(recorder, phase);
    }
    if (old === phase) {
      if (!byAgent) moveTo(recorder, phase, true);
      return recorder.result({ samePhase: true });
    }
    await markTransition(recorder, old);
    return recorder.result();
  });
}

export function setStep(
  engine: Engine,
  { step }: ParsedInputOf<"setStep">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (recorder) => {
    const { followed } = recorder.state;
    if (followed && hasWorkLeft(followed.tasks))
      engine.options.onNotice(
        `The step stays as the task list of ${followed.path} has it. Tick a task there to move it.`,
      );
    return applyContext(recorder.state, { workflow: { step } }, recorder);
  });
}

export function decide(
  engine: Engine,
  { text, byAgent }: ParsedInputOf<"decide">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (recorder) => withDecision(recorder, text, byAgent));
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
  { agent, decisions, byAgent }: ParsedInputOf<"editSession">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (recorder) =>
    applyContext(recorder.state, { agent, workflow: { decisions } }, recorder, {
      from: byAgent ? "agent" : "person",
    }),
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

export function withDecision({ state, now }: Recorder, text: string, byAgent = false): ThreadState {
  const decisions = [...state.notes.decisions, { text, at: now, ...(byAgent && { byAgent }) }];
  return { ...state, notes: { ...state.notes, decisions } };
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

function needsApproval({ gates }: Recorder, phase: string): CheckpointError {
  const isAsked = pendingGates(gates).some((gate) => gate.phase === phase);
  const lapsed = lastAnswerFor(gates, phase)?.lapsed;
  const unasked = lapsed === undefined ? "has not been approved" : `its approval lapsed when ${lapsed}`;
  return new CheckpointError(
    "GATE_PENDING",
    `${phase} is a gated phase, and ${isAsked ? "its approval is still pending" : unasked}.`,
    isAsked
      ? advise`Answer with ${{ kind: "approve" }} or ${{ kind: "reject" }}.`
      : advise`Ask for approval with ${{ kind: "requestApproval" }}.`,
    { phase },
  );
}
