import type { Overview } from "../../model/results";
import type { Gate } from "../../model/workflow";

export function waitingIn(overview: Overview | null): Gate[] {
  return overview?.gates.filter(({ status }) => status === "pending") ?? [];
}

/** "moves to Testing", or null when approving opens no phase. */
export function effectOfApproving({ phase, enters }: Gate): string | null {
  return phase === null ? null : `${enters ? "moves to" : "opens"} ${phase}`;
}

export function describeApproving(gate: Gate): string {
  return `Approving ${effectOfApproving(gate) ?? "does not change the phase"}.`;
}

export function describeEnd({ status, lapsed }: Gate): string {
  return status === "lapsed" ? `That request lapsed when ${lapsed}.` : `That request was already ${status}.`;
}
