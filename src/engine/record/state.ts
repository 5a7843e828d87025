// Changes to the session state. Only a change of phase takes a checkpoint: the rest rides on the next one.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { SaveResult } from "../../model/results";
import type { SessionState, ThreadState } from "../../model/session-state";
import { readConfig } from "../../store/directory/config-file";
import { applyContext, canonicalPhase } from "../../workflow/apply-context";
import { pendingGates } from "../../workflow/gates";
import type { Engine } from "../engine";
import { markTransition, tryPhase } from "./phases";
import { dropOwedPhase, isNews, lookAtPlan, syncPlan } from "./plan-sync";
import { inSession, type Session } from "./session";
import { isFolderInFlux } from "../../store/journal/ledger";

export function setPhase(
  engine: Engine,
  input: ParsedInputOf<"setPhase">,
  activity: Activity,
): Promise<SaveResult> {
  return inSession(engine, activity, { saves: true }, async (session) => {
    // Otherwise a change in the task files from before this would be acted on after it, and overrule it.
    await syncPlan(session);
    const phase = canonicalPhase(input.phase, session.definition);
    const old = session.state.workflow.phase;
    if (old === phase) return session.result({ samePhase: true });
    if (!tryPhase(session, phase)) throw needsApproval(session, phase);
    dropOwedPhase(session);
    await markTransition(session, old);
    return session.result();
  });
}

export function setStep(
  engine: Engine,
  { step }: ParsedInputOf<"setStep">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (session) =>
    applyContext(session.state, { workflow: { step } }, session),
  );
}

export function decide(
  engine: Engine,
  { text }: ParsedInputOf<"decide">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (session) => withDecision(session, text));
}

export function setChannel(
  engine: Engine,
  { name, value, replace }: ParsedInputOf<"setChannel">,
  activity: Activity,
): Promise<SessionState> {
  return changeState(engine, activity, (session) =>
    applyContext(session.state, { channels: { [name]: value } }, session, { replace }),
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
  return changeState(engine, activity, (session) =>
    applyContext(session.state, { agent, workflow: { decisions } }, session),
  );
}

export async function followPlan(
  engine: Engine,
  _input: unknown,
  activity: Activity,
): Promise<{ isFollowed: boolean }> {
  const { store } = engine;
  const reading =
    store.exists && !isFolderInFlux(store.ledger)
      ? lookAtPlan(engine, readConfig(store), engine.readDefinition())
      : undefined;
  if (!reading || "warning" in reading) return { isFollowed: false };
  // This is asked every second, and the answer is nearly always that nothing changed. That needs no lock.
  if (isNews(engine, reading.plan)) await inSession(engine, activity, { saves: true }, syncPlan);
  return { isFollowed: reading.plan !== null };
}

export function withDecision({ state, now }: Session, text: string): ThreadState {
  return {
    ...state,
    workflow: { ...state.workflow, decisions: [...state.workflow.decisions, { text, at: now }] },
  };
}

function changeState(
  engine: Engine,
  activity: Activity,
  change: (session: Session) => ThreadState,
): Promise<SessionState> {
  return inSession(engine, activity, { saves: true }, async (session) => {
    await syncPlan(session);
    session.state = change(session);
    for (const { message } of session.warnings) engine.options.onNotice(message);
    return session.shown;
  });
}

function needsApproval({ thread }: Session, phase: string): CheckpointError {
  const isAsked = pendingGates(thread.gates).some((gate) => gate.phase === phase);
  return new CheckpointError(
    "GATE_PENDING",
    `${phase} is a gated phase, and ${isAsked ? "its approval is still pending" : "has not been approved"}.`,
    isAsked
      ? "Answer with `checkpoint gate approve` or `checkpoint gate reject`."
      : "Ask for approval with `checkpoint gate request`.",
    { phase },
  );
}
