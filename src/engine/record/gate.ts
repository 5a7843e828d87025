import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import { clip } from "../../model/wording";
import type { Gate } from "../../model/workflow";
import type { History } from "../../store/journal/ledger";
import { canonicalPhase } from "../../workflow/apply-context";
import { currentGate, pendingGates, phaseAskedFor } from "../../workflow/gates";
import type { Engine } from "../engine";
import { openGate, updateGate } from "./gates";
import { markTransition, tryPhase } from "./phases";
import { syncPlan } from "./plan-sync";
import { withRecorder } from "./recorder";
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
      phase: phaseAskedFor(definition, state.workflow.phase, text),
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
  input: ParsedInputOf<"answerGate">,
  activity: Activity,
): Promise<Gate> {
  const { id } = gateToAnswer(engine.store.history, input.id);
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    const { approved, note = null } = input;
    const asked = gateToAnswer(engine.store.history, id);
    const answered: Gate = {
      ...asked,
      status: approved ? "approved" : "rejected",
      note,
      answeredAt: recorder.now,
    };
    updateGate(recorder, answered);
    recorder.state = withDecision(
      recorder,
      `${approved ? "Approved" : "Rejected"}: ${asked.text}${note ? ` — ${note}` : ""}`,
    );
    const old = recorder.state.workflow.phase;
    if (!approved) return answered;
    if (asked.enters && asked.phase !== null && asked.phase !== old) {
      tryPhase(recorder, asked.phase, answered);
      await markTransition(recorder, old);
    }
    if (recorder.hasUncommitted) recorder.commit();
    // The project's files may have been waiting for this, and may have moved on meanwhile.
    await syncPlan(recorder, { catchUp: true });
    return findGate(recorder.thread.gates, id);
  });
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

function gateToAnswer(history: History, id: string | undefined): Gate {
  requireOnThisThread(history, id);
  const { gates } = history.thread();
  const candidates = id === undefined ? pendingGates(gates) : [findGate(gates, id)];
  const [first, second] = candidates;
  if (second) {
    const listed = candidates.map((each) => `${each.id} (${clip(each.text, 40)})`).join(", ");
    throw new CheckpointError(
      "AMBIGUOUS_REF",
      `More than one request is waiting: ${listed}.`,
      advise`Name one by its id, as in ${{ kind: "showGate", id: second.id }}.`,
    );
  }
  if (first?.status === "pending") return first;
  const message = first ? `That request was already ${first.status}.` : "No request is waiting for approval.";
  throw new CheckpointError(
    "NOTHING_TO_DO",
    message,
    advise`Use ${{ kind: "showGate" }} to see the last one.`,
  );
}
