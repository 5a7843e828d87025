// The requests for approval and the decisions, with what has become of each since.
import type { ThreadState } from "../../../model/session-state";
import type { Gate } from "../../../model/workflow";
import type { BriefFacts } from "../../../workflow/brief/facts";
import { readConfig } from "../../../store/directory/config-file";
import { pendingGates, permitFor, phaseAskedFor } from "../../../workflow/gates";
import { isLater } from "../../../workflow/plans/follow";
import { lookAtPlan } from "../../lookup/session-state";
import { whyApprovalLapsed } from "../../lookup/under-review";
import type { StandingWork } from "./standing-work";
import { wasShownBy, type Attempt } from "./undone";

export function answersOf(
  work: StandingWork,
  { gate: snapshot, notes }: ThreadState,
  undone: readonly Attempt[],
  phase: string | null,
): Pick<BriefFacts, "approval" | "closed" | "decisions"> {
  const gates = work.engine.store.history.threads.flatMap((thread) => thread.gates);
  const gate = gates.find(({ id }) => id === snapshot?.id);
  // An answer is also recorded as a decision, with the same time.
  const answers = new Map(gates.map((each) => [each.answeredAt, each]));
  return {
    approval: gate && snapshot ? approvalOf(work, { ...gate, ...snapshot }, undone) : null,
    closed: work.isNow ? nextClosed(work, phase) : null,
    decisions: notes.decisions.map(({ text, at, byAgent }) => {
      const answer = byAgent ? undefined : answers.get(at);
      return {
        text,
        isUsers: !byAgent && (!answer || answer.note !== null),
        isRejection: answer?.status === "rejected" && answer.note !== null,
        isUndone: answer
          ? isUndoneSince(work, answer, undone)
          : byAgent === true && wasSaidIn(work, undone, at),
      };
    }),
  };
}

function wasSaidIn({ catalog }: StandingWork, attempts: readonly Attempt[], at: string): boolean {
  const timeOf = (number: number): number => Date.parse(catalog.byNumber(number)?.createdAt ?? "");
  return attempts.some(({ from, to }) => timeOf(from) <= Date.parse(at) && Date.parse(at) <= timeOf(to));
}

function nextClosed(work: StandingWork, current: string | null): BriefFacts["closed"] {
  const definition = work.engine.readDefinition();
  const phase = phaseAskedFor(definition, current, "");
  const permit = phase !== null && permitFor(work.engine.store.history.thread().gates, phase);
  if (phase === null || (permit && !lapseOf(work, permit))) return null;
  return { phase, holdsTasks: !isLater(definition, phase, definition.stages.implement) };
}

/** A lapse is recorded only when someone tries to enter the phase. */
function lapseOf({ engine, catalog, trees, tip }: StandingWork, permit: Gate): string | undefined {
  if (!tip?.tree) return undefined;
  const [config, definition] = [readConfig(engine.store), engine.readDefinition()];
  const reading = lookAtPlan(engine, config, definition);
  const plan = "plan" in reading ? reading.plan : null;
  const reader = engine.store.objects;
  return whyApprovalLapsed(
    { engine, catalog, config, definition, trees, reader, plan, tree: tip.tree },
    permit,
  );
}

/** Whether an approval still opens its phase is known only for the newest checkpoint. */
function approvalOf(work: StandingWork, gate: Gate, undone: readonly Attempt[]): BriefFacts["approval"] {
  const { isNow } = work;
  const { gates } = work.engine.store.history.thread();
  const isPermit = isNow && gate.phase !== null && permitFor(gates, gate.phase)?.id === gate.id;
  const recorded = isNow || gate.status === "lapsed" ? gate.lapsed : undefined;
  const lapsed = isPermit ? lapseOf(work, gate) : recorded;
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
