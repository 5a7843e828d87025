import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import { clip, nameSome } from "../../model/wording";
import type { Gate } from "../../model/workflow";
import type { History } from "../../store/journal/ledger";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import { canonicalPhase } from "../../workflow/apply-context";
import { currentGate, pendingGates, phaseAskedFor } from "../../workflow/gates";
import type { Engine } from "../engine";
import { refuseIfBusy } from "../lookup/folder-state";
import { changedSinceShown } from "../lookup/under-review";
import { openGate, renewGate, updateGate, workUnderReview } from "./gates";
import { markTransition, moveTo } from "./phases";
import { syncPlan } from "./plan-sync";
import { withRecorder, type Recorder } from "./recorder";
import { withDecision } from "./state";

export function requestGate(
  engine: Engine,
  input: ParsedInputOf<"requestGate">,
  activity: Activity,
): Promise<Gate> {
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    await syncPlan(recorder);
    const { definition, state } = recorder;
    const { text } = input;
    if (input.phase !== undefined)
      return openGate(recorder, { text, phase: canonicalPhase(input.phase, definition), enters: true });
    return openGate(recorder, {
      text,
      phase: phaseAskedFor(definition, state.phase, text),
      enters: false,
    });
  });
}

export function gate({ store }: Engine, { id }: ParsedInputOf<"gate">): { gate: Gate | null } {
  const { history } = store;
  // Whoever waits for an answer goes on waiting while the folder is on another thread.
  const all = history.threads.flatMap(({ gates }) => gates);
  return { gate: id === undefined ? currentGate(history.thread().gates) : findGate(all, id) };
}

export async function answerGate(
  engine: Engine,
  { approved, note, ...input }: ParsedInputOf<"answerGate">,
  activity: Activity,
): Promise<Gate> {
  const { id } = gateToAnswer(engine.store.history, input.id, approved);
  const answered = await withRecorder(engine, activity, { saves: true }, async (recorder) => {
    const asked = await gateAfterFollowing(recorder, id, approved);
    return approved ? approve(recorder, asked, note) : reject(recorder, asked, note);
  });
  // A refusal is thrown only now, so that what led to it is committed.
  if (answered instanceof CheckpointError) throw answered;
  return answered;
}

/** For a person who is about to look at a request. */
export function reviewGate(
  engine: Engine,
  { id }: ParsedInputOf<"reviewGate">,
  activity: Activity,
): Promise<Gate> {
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    const asked = await gateAfterFollowing(recorder, id, true);
    const isAsShown = recorder.isPaused || changedSinceShown(await recorder.ground(), asked)?.length === 0;
    return isAsShown ? asked : renewGate(recorder, asked);
  });
}

/** The project's files may have changed the phase since the request, and no one may have followed them yet. */
async function gateAfterFollowing(recorder: Recorder, id: string, approves: boolean): Promise<Gate> {
  await syncPlan(recorder);
  if (recorder.hasUncommitted) recorder.commit();
  return gateToAnswer(recorder.engine.store.history, id, approves);
}

async function approve(recorder: Recorder, asked: Gate, note?: string): Promise<Gate | CheckpointError> {
  refuseIfBusy(recorder.engine.store);
  const ground = await recorder.ground();
  // Format 1 left a request waiting through a change of phase.
  const shown = ground.catalog.byId(asked.checkpoint);
  const then = shown && !shown.deleted && unlessDamaged(() => readState(ground.reader, shown.state));
  if (then && then.phase !== recorder.state.phase) {
    const lapsed: Gate = { ...asked, status: "lapsed", lapsed: "the phase changed" };
    updateGate(recorder, lapsed);
    return hasLapsed(lapsed);
  }
  const changed = changedSinceShown(ground, asked);
  if (changed?.length !== 0) return notAsShown(await renewGate(recorder, asked), changed);
  const old = recorder.state.phase;
  const entered = asked.enters && asked.phase !== old ? asked.phase : null;
  answer(recorder, { ...asked, status: "approved", used: entered !== null }, note);
  if (entered !== null) {
    moveTo(recorder, entered, true);
    await markTransition(recorder, old);
  }
  if (recorder.hasUncommitted) recorder.commit();
  // The project's files may have been waiting for this.
  await syncPlan(recorder);
  return findGate(recorder.gates, asked.id);
}

async function reject(recorder: Recorder, asked: Gate, note?: string): Promise<Gate> {
  // Another request may have been approved meanwhile, and a restore must keep that work.
  const hasRival = recorder.gates.some(
    ({ status, answeredAt }) => status === "approved" && (answeredAt ?? "") >= asked.requestedAt,
  );
  const since = hasRival && asked.status === "pending" ? (await workUnderReview(recorder)).since : undefined;
  return answer(
    recorder,
    { ...asked, status: "rejected", since: since ?? asked.since, lapsed: undefined },
    note,
  );
}

function answer(recorder: Recorder, gate: Gate, note: string | undefined): Gate {
  const answered = { ...gate, note: note ?? null, answeredAt: recorder.now };
  updateGate(recorder, answered);
  const verdict = gate.status === "approved" ? "Approved" : "Rejected";
  recorder.state = withDecision(recorder, `${verdict}: ${gate.text}${note ? ` — ${note}` : ""}`);
  return answered;
}

function notAsShown({ id }: Gate, changed: string[] | undefined): CheckpointError {
  return new CheckpointError(
    "PLAN_CHANGED",
    `Nothing was approved: ${changed ? nameSome(changed) : "the folder may have"} changed since the request.`,
    advise`The request is now about the files as they are. Look again with ${{ kind: "reviewGate", id }}, then answer it.`,
    { id, paths: changed ?? [] },
  );
}

function hasLapsed({ id, text, lapsed }: Gate): CheckpointError {
  return new CheckpointError(
    "GATE_PENDING",
    `Nothing was approved: the request “${clip(text, 200)}” lapsed when ${lapsed}.`,
    advise`Ask again with ${{ kind: "requestApproval" }}.`,
    { id },
  );
}

function findGate(gates: readonly Gate[], id: string): Gate {
  const found = gates.find((each) => each.id === id);
  if (found) return found;
  throw new CheckpointError(
    "UNKNOWN_REF",
    `There is no approval request "${id}".`,
    advise`Use ${{ kind: "showGate" }} to see the current one.`,
  );
}

/** An answer is a decision of its own thread, and may move that to another phase. */
function requireOnThisThread(history: History, id: string | undefined): void {
  const isMeant = (gate: Gate): boolean => (id === undefined ? gate.status === "pending" : gate.id === id);
  const owner = [history.thread(), ...history.threads].find(({ gates }) => gates.some(isMeant));
  if (!owner || owner.name === history.currentThread) return;
  throw new CheckpointError(
    "NOTHING_TO_DO",
    `The request was made on the thread "${owner.name}", and the folder is on "${history.currentThread}".`,
    `Switch to "${owner.name}" to answer it.`,
  );
}

/** A request that has lapsed can still be rejected, so that the reason reaches the agent. */
function gateToAnswer(history: History, id: string | undefined, approves: boolean): Gate {
  requireOnThisThread(history, id);
  const { gates } = history.thread();
  const waiting = pendingGates(gates);
  const lapsed = waiting.length > 0 ? [] : gates.slice(-1).filter(({ status }) => status === "lapsed");
  const candidates = id === undefined ? [...waiting, ...lapsed] : [findGate(gates, id)];
  const [first, second] = candidates;
  if (second) {
    const listed = candidates.map((each) => `${each.id} (${clip(each.text, 40)})`).join(", ");
    throw new CheckpointError(
      "AMBIGUOUS_REF",
      `More than one request is waiting: ${listed}.`,
      advise`Name one by its id, as in ${{ kind: "showGate", id: second.id }}.`,
    );
  }
  if (first?.status === "pending" || (first?.status === "lapsed" && !approves)) return first;
  if (first?.status === "lapsed") throw hasLapsed(first);
  const message = first ? `That request was already ${first.status}.` : "No request is waiting for approval.";
  throw new CheckpointError(
    "NOTHING_TO_DO",
    message,
    advise`Use ${{ kind: "showGate" }} to see the last one.`,
  );
}
