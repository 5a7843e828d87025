import type { Overview } from "../../model/results";
import type { Gate } from "../../model/workflow";

const DAY_MS = 24 * 3_600_000;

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

export function describeStart(overview: Overview | null, { since }: Gate): string {
  const isApproval = overview?.gates.some(
    ({ status, checkpoint }) => status === "approved" && checkpoint === since,
  );
  return isApproval ? "the last approval" : "the start of the phase";
}

/** The last request, for a day, if it leaves something to do: a restore after a rejection, or asking again. */
export function unfinishedIn({ gates, workflow, undo }: Overview): Gate | undefined {
  const gate = gates.at(-1);
  if (!gate || gates.some(({ status }) => status === "pending")) return undefined;
  const endedAt = gate.answeredAt ?? gate.requestedAt;
  if (Date.now() - Date.parse(endedAt) > DAY_MS || (gate.phase !== null && gate.phase === workflow.phase))
    return undefined;
  const wasRestored = undo !== null && undo.at > endedAt;
  return gate.status === "lapsed" || (gate.status === "rejected" && !wasRestored) ? gate : undefined;
}
