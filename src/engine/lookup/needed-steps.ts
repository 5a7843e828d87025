// Which of a graph's steps must stay, whatever the limits say.
import { graphKey } from "../../model/graph";
import type { StepRow } from "../../store/catalog/graph-tables";

/** By both orders, since a graph may save its own step after the subgraph's steps that followed it. */
export function isBefore(step: StepRow, other: StepRow): boolean {
  return step.number < other.number && step.id < other.id;
}

/** What a run resumes from. A subgraph's call has a namespace of its own, which is done with once its graph has moved on. */
export function latestSteps(steps: readonly StepRow[]): string[] {
  const latest = new Map(steps.toReversed().map((step) => [graphKey({ ...step, id: "" }), step]));
  const isLive = (step: StepRow): boolean => {
    const own = latest.get(graphKey({ thread: step.thread, namespace: "", id: "" }));
    return !step.namespace.includes(":") || !own || !isBefore(step, own);
  };
  return [...latest.values()].filter(isLive).map(({ checkpoint }) => checkpoint);
}

/** Of the checkpoints that are to go, those from which a delta channel of one that stays is rebuilt. */
export function supportingSteps(
  steps: readonly StepRow[],
  isGoing: (checkpoint: string) => boolean,
): Set<string> {
  const byKey = new Map(steps.map((step) => [graphKey(step), step]));
  const supporting = new Set<string>();
  for (const staying of steps.filter(({ checkpoint }) => !isGoing(checkpoint))) {
    for (let step: StepRow = staying; step.needsParent;) {
      const parent: StepRow | undefined =
        step.parent === null ? undefined : byKey.get(graphKey({ ...step, id: step.parent }));
      if (!parent || !isGoing(parent.checkpoint) || supporting.has(parent.checkpoint)) break;
      supporting.add(parent.checkpoint);
      step = parent;
    }
  }
  return supporting;
}
