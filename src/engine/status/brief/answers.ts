// The requests for approval and the decisions, with what has become of each since.
import type { ThreadState } from "../../../model/session-state";
import type { Gate } from "../../../model/workflow";
import type { BriefFacts } from "../../../workflow/brief/facts";
import { pendingGates, permitFor } from "../../../workflow/gates";
import { whyApprovalLapsed } from "../../lookup/under-review";
import type { StandingWork } from "./standing-work";
import { wasShownBy, type Attempt } from "./undone";

export function answersOf(
  work: StandingWork,
  { gate: snapshot, notes }: ThreadState,
  undone: readonly Attempt[],
): Pick<BriefFacts, "approval" | "decisions"> {
  const gates = work.engine.store.history.threads.flatMap((thread) => thread.gates);
  const gate = gates.find(({ id }) => id === snapshot?.id);
  // An answer is also recorded as a decision, with the same time.
  const answers = new Map(gates.map((each) => [each.answeredAt, each]));
  return {
    approval: gate && snapshot ? approvalOf(work, { ...gate, ...snapshot }, undone) : null,
    decisions: notes.decisions.map(({ text, at, byAgent }) => {
      const answer = byAgent ? undefined : answers.get(at);
      return {
        text,
        isUsers: !byAgent && (!answer || answer.note !== null),
        isRejection: answer?.status === "rejected" && answer.note !== null,
        isUndone: answer !== undefined && isUndoneSince(work, answer, undone),
      };
    }),
  };
}

/** Whether an approval still opens its phase is known only for the newest checkpoint. */
function approvalOf(work: StandingWork, gate: Gate, undone: readonly Attempt[]): BriefFacts["approval"] {
  const { engine, catalog, trees, tip, isNow } = work;
  const { gates } = engine.store.history.thread();
  const isPermit = isNow && gate.phase !== null && permitFor(gates, gate.phase)?.id === gate.id;
  let lapsed = isNow || gate.status === "lapsed" ? gate.lapsed : undefined;
  // A lapse is recorded only when someone tries to enter the phase.
  if (isPermit && tip?.tree) {
    const [definition, reader] = [engine.readDefinition(), engine.store.objects];
    lapsed = whyApprovalLapsed({ engine, catalog, definition, trees, reader, tree: tip.tree }, gate);
  }
  return {
    ...gate,
    lapsed,
    isPermit,
    isUndone: isUndoneSince(work, gate, undone),
    waitingCount: isNow ? pendingGates(gates).length : 0,
  };
}

function isUndoneSince(work: StandingWork, gate: Gate, undone: readonly Attempt[]): boolean {
  const shown = gate.status === "approved" && work.catalog.byId(gate.checkpoint);
  if (!shown) return false;
  // A restore to the same files goes back over the request, and not over its work.
  const isGone = !work.stands(shown) && !work.entries.some(({ tree }) => tree === shown.tree);
  return isGone || undone.some(wasShownBy(work, gate));
}
