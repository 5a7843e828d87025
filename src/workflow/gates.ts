import type { GateSnapshot } from "../model/session-state";
import type { Gate, WorkflowDefinition } from "../model/workflow";

export function isGated({ phases }: WorkflowDefinition, phase: string): boolean {
  return phases.some(({ name, gated }) => gated && name === phase);
}

export function pendingGates(gates: readonly Gate[]): Gate[] {
  return gates.filter(({ status }) => status === "pending");
}

/** The one that has waited longest, else the last that was answered. */
export function currentGate(gates: readonly Gate[]): Gate | null {
  return pendingGates(gates)[0] ?? gates.at(-1) ?? null;
}

/** The approval that opens a phase. A later rejection takes it back. */
export function permitFor(gates: readonly Gate[], phase: string): Gate | undefined {
  const last = lastAnswerFor(gates, phase);
  return last?.status === "approved" && !last.used && last.lapsed === undefined ? last : undefined;
}

export function lastAnswerFor(gates: readonly Gate[], phase: string): Gate | undefined {
  return gates.findLast((gate) => gate.phase === phase && gate.answeredAt !== null);
}

/** `ThreadState.gate`, so that a checkpoint shows what was being waited for. */
export function snapshotOf(gates: readonly Gate[]): GateSnapshot | null {
  const gate = currentGate(gates);
  return gate && { id: gate.id, status: gate.status, note: gate.note };
}

/** Which gated phase a request opens when it names none: one that its text mentions, else the next in order. */
export function phaseAskedFor(
  { phases }: WorkflowDefinition,
  current: string | null,
  text: string,
): string | null {
  const at = phases.findIndex(({ name }) => name === current);
  const ahead = phases.slice(at + 1).filter((phase) => phase.gated);
  const gated = [...ahead, ...phases.slice(0, Math.max(0, at)).filter((phase) => phase.gated)];
  const wordsOf = (phrase: string): string =>
    ` ${phrase
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim()} `;
  const mentioned = gated.find(({ name }) => wordsOf(text).includes(wordsOf(name)));
  return (mentioned ?? ahead[0])?.name ?? null;
}
