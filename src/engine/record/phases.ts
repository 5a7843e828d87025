import { isOn } from "../../model/config";
import type { Gate } from "../../model/workflow";
import { isGated, permitFor } from "../../workflow/gates";
import { openGate, updateGate } from "./gates";
import type { Session } from "./session";
import { gateWarning } from "./warnings";

/** Sets the phase and uses up its approval. False, with nothing changed, when it needs one that it lacks. */
export function tryPhase(session: Session, phase: string, approval?: Gate): boolean {
  if (phase === session.state.workflow.phase) return true;
  const permit = approval ?? permitFor(session.thread.gates, phase);
  if (permit) updateGate(session, { ...permit, used: true });
  else if (isGated(session.definition, phase)) return false;
  session.state = { ...session.state, workflow: { ...session.state.workflow, phase } };
  return true;
}

/** For a move that no one is there to be refused: it saves, keeps the old phase and asks. */
export async function askToEnter(session: Session, phase: string): Promise<void> {
  session.warnings.push(
    gateWarning(
      await openGate(session, { text: `Move to ${phase}`, phase, enters: true }, { joinsAny: true }),
    ),
  );
}

/** Call it after the phase has changed from `old`. */
export async function markTransition(session: Session, old: string | null): Promise<void> {
  const { phase } = session.state.workflow;
  if (!isOn(session.config, "auto.phase")) return;
  await session.checkpoint({
    type: "phase",
    label: old === null ? `Start of ${phase}` : `${old} → ${phase}`,
    always: true,
  });
}
