import { randomBytes } from "node:crypto";
import { CheckpointError } from "../../model/errors";
import { clip } from "../../model/wording";
import { withGate, type Gate } from "../../model/workflow";
import type { JournalEvent } from "../../store/journal/records";
import { currentGate, pendingGates } from "../../workflow/gates";
import type { Recorder } from "./recorder";

const MAX_PENDING = 20;

/** Saves a checkpoint and the request together. Asking again for the same thing gives the same gate, and with
 * `joinsAny` so does any request that opens the same phase. */
export async function openGate(
  recorder: Recorder,
  request: Pick<Gate, "text" | "phase" | "enters">,
  { joinsAny = false } = {},
): Promise<Gate> {
  const pending = pendingGates(recorder.thread.gates);
  const same = pending.find(
    ({ text, phase }) => phase === request.phase && (text === request.text || joinsAny),
  );
  if (same) {
    const gate = { ...same, enters: same.enters || request.enters };
    await recorder.checkpoint({
      type: "step",
      label: labelOf(gate),
      alongside: () => (gate.enters === same.enters ? [] : [eventFor(recorder, gate)]),
    });
    return gate;
  }
  if (pending.length >= MAX_PENDING) {
    throw new CheckpointError(
      "GATE_PENDING",
      `${MAX_PENDING} requests are already waiting for approval.`,
      "Answer some of them first.",
    );
  }

  const { phase } = recorder.state.workflow;
  const since = (await recorder.engine.catalog.current(recorder.activity)).startOfPhase(
    recorder.thread.name,
    phase,
  )?.id;
  const id = `gate_${randomBytes(6).toString("hex")}`;
  const gateAt = (checkpoint: string): Gate => ({
    id,
    status: "pending",
    note: null,
    ...request,
    used: false,
    checkpoint,
    since: since ?? checkpoint,
    requestedAt: recorder.now,
    answeredAt: null,
  });
  showInState(recorder, gateAt(""));
  const saved = await recorder.checkpoint({
    type: "step",
    label: labelOf(request),
    always: true,
    alongside: (record) => [eventFor(recorder, gateAt(record.id))],
  });
  return gateAt(saved.id);
}

export function updateGate(recorder: Recorder, gate: Gate): void {
  showInState(recorder, gate);
  recorder.record(eventFor(recorder, gate));
}

/** `workflow.gate` is only a snapshot, so that a checkpoint shows what was being waited for. */
function showInState(recorder: Recorder, changed: Gate): void {
  const { id, status, note } = currentGate(withGate(recorder.thread.gates, changed)) ?? changed;
  recorder.state = {
    ...recorder.state,
    workflow: { ...recorder.state.workflow, gate: { id, status, note } },
  };
}

function eventFor({ thread }: Recorder, gate: Gate): JournalEvent {
  return { kind: "gate", thread: thread.name, gate };
}

function labelOf({ text }: Pick<Gate, "text">): string {
  return `Approval requested: ${clip(text, 200)}`;
}
