import { isDeepStrictEqual } from "node:util";
import type { ThreadState } from "../model/session-state";
import type { WorkflowDefinition } from "../model/workflow";
import { keyOfNote } from "./notes";
import { upgradedState } from "./state-shape";

/** Repeats the change from `before` to `after`, in each part that has not been changed again since. */
export function replayedState(
  current: ThreadState,
  before: ThreadState,
  after: ThreadState,
  definition: WorkflowDefinition,
): ThreadState {
  if (isDeepStrictEqual(current, before)) return after;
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

  const position = pick(({ phase, isPhaseByPerson }) => ({ phase, isPhaseByPerson }));
  // A phase comes back with what the files said then, so that it follows them if they have moved since.
  const movesPhase = position.phase !== current.phase;
  return {
    version: current.version,
    ...position,
    step: movesPhase && current.followed?.tasks.length ? after.step : pick(({ step }) => step),
    followed: movesPhase ? after.followed : pick(({ followed }) => followed),
    gate: current.gate,
    notes: {
      decisions: pickItems(({ notes }) => notes.decisions, keyOfNote),
      tasks: pickItems(({ notes }) => notes.tasks, keyOfNote),
      memory: pickItems(({ notes }) => notes.memory, keyOfNote),
      removed: pickItems(({ notes }) => notes.removed, String),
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
