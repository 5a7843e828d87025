// Which of a graph's steps must stay, whatever the limits say.
import { graphKey } from "../../model/graph";
import type { StepRow } from "../../store/catalog/graph-tables";

/** What a run resumes from. A subgraph's call has a namespace of its own, which is done with once its graph has moved on. */
export function latestSteps(steps: readonly StepRow[]): string[] {
  const latest = new Map(steps.toReversed().map((step) => [graphKey({ ...step, id: "" }), step]));
  const isLive = ({ thread, namespace, number }: StepRow): boolean =>
    !namespace.includes(":") ||
    number > (latest.get(graphKey({ thread, namespace: "", id: "" }))?.number ?? 0);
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
