import { randomBytes } from "node:crypto";
import { CheckpointError } from "../../model/errors";
import { clip } from "../../model/wording";
import { withGate, type Gate } from "../../model/workflow";
import type { JournalEvent } from "../../store/journal/records";
import { currentGate, pendingGates } from "../../workflow/gates";
import type { Session } from "./session";

const MAX_PENDING = 20;

/** Saves a checkpoint and the request together. Asking again for the same thing gives the same gate, and with
 * `joinsAny` so does any request that opens the same phase. */
export async function openGate(
  session: Session,
  request: Pick<Gate, "text" | "phase" | "enters">,
  { joinsAny = false } = {},
): Promise<Gate> {
  const pending = pendingGates(session.thread.gates);
  const same = pending.find(
    ({ text, phase }) => phase === request.phase && (text === request.text || joinsAny),
  );
  if (same) {
    const gate = { ...same, enters: same.enters || request.enters };
    await session.checkpoint({
      type: "step",
      label: labelOf(gate),
      alongside: () => (gate.enters === same.enters ? [] : [eventFor(session, gate)]),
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

  const { phase } = session.state.workflow;
  const since = (await session.engine.catalog.current(session.activity)).startOfPhase(
    session.thread.name,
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
    requestedAt: session.now,
    answeredAt: null,
  });
  showInState(session, gateAt(""));
  const saved = await session.checkpoint({
    type: "step",
    label: labelOf(request),
    always: true,
    alongside: (record) => [eventFor(session, gateAt(record.id))],
  });
  return gateAt(saved.id);
}

export function updateGate(session: Session, gate: Gate): void {
  showInState(session, gate);
  session.record(eventFor(session, gate));
}

/** `workflow.gate` is only a snapshot, so that a checkpoint shows what was being waited for. */
function showInState(session: Session, changed: Gate): void {
  const { id, status, note } = currentGate(withGate(session.thread.gates, changed)) ?? changed;
  session.state = { ...session.state, workflow: { ...session.state.workflow, gate: { id, status, note } } };
}

function eventFor({ thread }: Session, gate: Gate): JournalEvent {
  return { kind: "gate", thread: thread.name, gate };
}

function labelOf({ text }: Pick<Gate, "text">): string {
  return `Approval requested: ${clip(text, 200)}`;
}
