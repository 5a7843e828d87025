import { randomBytes } from "node:crypto";
import { CheckpointError } from "../../model/errors";
import { clip } from "../../model/wording";
import { withGate, type Gate } from "../../model/workflow";
import type { JournalEvent } from "../../store/journal/records";
import { pendingGates, snapshotOf } from "../../workflow/gates";
import { documentsIn, startOfReview } from "../lookup/review-start";
import { changedSinceShown } from "../lookup/under-review";
import type { Recorder } from "./recorder";

const MAX_PENDING = 20;

/**
 * Saves a checkpoint and the request together. Asking again for the same thing with the same files gives the same gate.
 * With `joinsAny`, so does any request that opens the same phase, whatever has changed.
 */
export async function openGate(
  recorder: Recorder,
  request: Pick<Gate, "text" | "phase" | "enters">,
  { joinsAny = false } = {},
): Promise<Gate> {
  const same = pendingGates(recorder.gates).find(
    ({ text, phase }) => phase === request.phase && (text === request.text || joinsAny),
  );
  if (same && (joinsAny || changedSinceShown(await recorder.ground(), same)?.length === 0)) {
    const gate = { ...same, enters: same.enters || request.enters };
    await recorder.checkpoint({
      type: "step",
      label: labelOf(gate),
      alongside: () => (gate.enters === same.enters ? [] : [eventFor(recorder, gate)]),
    });
    return gate;
  }
  if (same)
    updateGate(recorder, { ...same, status: "lapsed", lapsed: "it was asked again, about other files" });
  // Checkpoint's own requests are one for each phase at most. Refusing one would fail every save and every answer.
  if (!joinsAny && pendingGates(recorder.gates).length >= MAX_PENDING) {
    throw new CheckpointError(
      "GATE_PENDING",
      `${MAX_PENDING} requests are already waiting for approval.`,
      "Answer some of them first.",
    );
  }

  const { since, ...subject } = await workUnderReview(recorder);
  const id = `gate_${randomBytes(6).toString("hex")}`;
  return saveWith(recorder, (checkpoint) => ({
    id,
    status: "pending",
    note: null,
    ...request,
    enters: request.enters || same?.enters === true,
    used: false,
    checkpoint,
    since: since ?? checkpoint,
    ...subject,
    requestedAt: recorder.now,
    answeredAt: null,
  }));
}

/** Makes a waiting request one about the folder as it is now. Only a person may, who is then told or shown what has changed. */
export async function renewGate(recorder: Recorder, gate: Gate): Promise<Gate> {
  const { since: _since, ...subject } = await workUnderReview(recorder);
  return saveWith(recorder, (checkpoint) => ({ ...gate, ...subject, checkpoint }));
}

export async function workUnderReview(
  recorder: Recorder,
): Promise<Partial<Pick<Gate, "since" | "documents" | "feature">>> {
  const ground = await recorder.ground();
  const documents = documentsIn(ground, recorder.state.phase);
  return {
    since: startOfReview(ground, recorder.state),
    ...(documents.length > 0 && { documents }),
    ...(ground.plan && { feature: ground.plan.path }),
  };
}

async function saveWith(recorder: Recorder, gateAt: (checkpoint: string) => Gate): Promise<Gate> {
  showInState(recorder, gateAt(""));
  const saved = await recorder.checkpoint({
    type: "step",
    label: labelOf(gateAt("")),
    always: true,
    alongside: (record) => [eventFor(recorder, gateAt(record.id))],
  });
  return gateAt(saved.id);
}

export function updateGate(recorder: Recorder, gate: Gate): void {
  showInState(recorder, gate);
  recorder.record(eventFor(recorder, gate));
}

function showInState(recorder: Recorder, changed: Gate): void {
  recorder.state = { ...recorder.state, gate: snapshotOf(withGate(recorder.gates, changed)) };
}

function eventFor({ thread }: Recorder, gate: Gate): JournalEvent {
  return { kind: "gate", thread: thread.name, gate };
}

function labelOf({ text }: Pick<Gate, "text">): string {
  return `Approval requested: ${clip(text, 200)}`;
}
