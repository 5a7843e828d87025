import { isOn } from "../../model/config";
import { isGated, pendingGates, permitFor } from "../../workflow/gates";
import { withoutWaiting } from "../../workflow/plans/follow";
import { whyApprovalLapsed } from "../lookup/under-review";
import { openGate, updateGate } from "./gates";
import type { Recorder } from "./recorder";
import { gateWarning } from "./warnings";

/** Every change of phase outside a write goes through here. It does not ask whether the phase is gated. */
export function moveTo(recorder: Recorder, phase: string | null, isPhaseByPerson: boolean): void {
  if (phase !== recorder.state.phase)
    for (const gate of pendingGates(recorder.gates))
      updateGate(recorder, { ...gate, status: "lapsed", lapsed: "the phase changed" });
  recorder.state = { ...recorder.state, phase, isPhaseByPerson };
}

/** Sets the phase and uses up its approval. False when it needs one that it lacks, or that has lapsed. */
export async function tryPhase(recorder: Recorder, phase: string, isByPerson: boolean): Promise<boolean> {
  if (phase === recorder.state.phase) return true;
  const permit = permitFor(recorder.gates, phase);
  const lapsed = permit && whyApprovalLapsed(await recorder.ground(), permit);
  if (permit) updateGate(recorder, lapsed ? { ...permit, lapsed } : { ...permit, used: true });
  const isApproved = permit !== undefined && !lapsed;
  if (!isApproved && isGated(recorder.definition, phase)) return false;
  moveTo(recorder, phase, isByPerson || isApproved);
  recorder.state = withoutWaiting(recorder.state);
  return true;
}

/** For a move that no one is there to be refused: it saves, keeps the old phase and asks. */
export async function askToEnter(recorder: Recorder, phase: string): Promise<void> {
  recorder.warnings.push(
    gateWarning(
      await openGate(recorder, { text: `Move to ${phase}`, phase, enters: true }, { joinsAny: true }),
    ),
  );
}

/** Call it after the phase has changed from `old`. */
export async function markTransition(recorder: Recorder, old: string | null): Promise<void> {
  const { phase } = recorder.state;
  if (!isOn(recorder.config, "auto.phase")) return;
  await recorder.checkpoint({
    type: "phase",
    label: old === null ? `Start of ${phase}` : `${old} → ${phase}`,
    always: true,
  });
}
