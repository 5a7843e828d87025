import { isDeepStrictEqual } from "node:util";
import type { ThreadState } from "../model/session-state";
import type { WorkflowDefinition } from "../model/workflow";
import { upgradedState } from "./state-shape";

/** A checkpoint's state as it is brought back. Gates are never rewound. */
export function restoredState(current: ThreadState, saved: ThreadState): ThreadState {
  return { ...saved, workflow: { ...saved.workflow, gate: current.workflow.gate } };
}

/** Repeats the change from `before` to `after`, in each part that has not been changed again since. */
export function replayedState(
  current: ThreadState,
  before: ThreadState,
  after: ThreadState,
  definition: WorkflowDefinition,
): ThreadState {
  if (isDeepStrictEqual(current, before)) return restoredState(current, after);
  // Channels can be compared only in one shape.
  if (current.version !== before.version || current.version !== after.version) {
    current = upgradedState(current, definition);
    [before, after] = [upgradedState(before, definition), upgradedState(after, definition)];
  }
  const pick = <T>(part: (state: ThreadState) => T): T =>
    isDeepStrictEqual(part(current), part(before)) ? part(after) : part(current);

  /** The same for a list, item by item. Items that were added or changed since come last. */
  const pickItems = <T>(list: (state: ThreadState) => T[], keyOf: (item: T) => string): T[] => {
    if (isDeepStrictEqual(list(before), list(after))) return list(current);
    if (isDeepStrictEqual(list(current), list(before))) return list(after);
    const byKey = (state: ThreadState): Map<string, T> =>
      new Map(list(state).map((item) => [keyOf(item), item]));
    const [now, old] = [byKey(current), byKey(before)];
    const isUntouched = (item: T): boolean => isDeepStrictEqual(now.get(keyOf(item)), old.get(keyOf(item)));
    return [...list(after).filter(isUntouched), ...list(current).filter((item) => !isUntouched(item))];
  };

  return {
    version: current.version,
    workflow: {
      phase: pick(({ workflow }) => workflow.phase),
      step: pick(({ workflow }) => workflow.step),
      decisions: pickItems(
        ({ workflow }) => workflow.decisions,
        ({ at, text }) => `${at} ${text}`,
      ),
      gate: current.workflow.gate,
    },
    agents: pickItems(
      ({ agents }) => agents,
      ({ name, session }) => JSON.stringify([name, session]),
    ),
    channels: Object.fromEntries(
      pickItems(
        ({ channels }) => Object.entries(channels),
        ([name]) => name,
      ),
    ),
  };
}
