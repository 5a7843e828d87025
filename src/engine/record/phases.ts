import { isOn } from "../../model/config";
import type { Gate } from "../../model/workflow";
import { isGated, permitFor } from "../../workflow/gates";
import { openGate, updateGate } from "./gates";
import type { Recorder } from "./recorder";
import { gateWarning } from "./warnings";

/** Sets the phase and uses up its approval. False, with nothing changed, when it needs one that it lacks. */
export function tryPhase(recorder: Recorder, phase: string, approval?: Gate): boolean {
  if (phase === recorder.state.workflow.phase) return true;
  const permit = approval ?? permitFor(recorder.thread.gates, phase);
  if (permit) updateGate(recorder, { ...permit, used: true });
  else if (isGated(recorder.definition, phase)) return false;
  recorder.state = { ...recorder.state, workflow: { ...recorder.state.workflow, phase } };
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
  const { phase } = recorder.state.workflow;
  if (!isOn(recorder.config, "auto.phase")) return;
  await recorder.checkpoint({
    type: "phase",
    label: old === null ? `Start of ${phase}` : `${old} → ${phase}`,
    always: true,
  });
}
