import { isDeepStrictEqual } from "node:util";
import type { ThreadState } from "../model/session-state";

/** A checkpoint's state as it is brought back. Gates are never rewound. */
export function restoredState(current: ThreadState, saved: ThreadState): ThreadState {
  return { ...saved, workflow: { ...saved.workflow, gate: current.workflow.gate } };
}

/** Repeats the change from `before` to `after`, in each part that has not been changed again since. */
export function replayedState(current: ThreadState, before: ThreadState, after: ThreadState): ThreadState {
  const pick = <T>(part: (state: ThreadState) => T): T =>
    isDeepStrictEqual(part(current), part(before)) ? part(after) : part(current);
  const decisionsSince = current.workflow.decisions.filter(
    (decision) =>
      ![before, after].some(({ workflow }) =>
        workflow.decisions.some((old) => isDeepStrictEqual(old, decision)),
      ),
  );
  const channelNames = new Set([current, after].flatMap(({ channels }) => Object.keys(channels)));
  return {
    workflow: {
      phase: pick(({ workflow }) => workflow.phase),
      step: pick(({ workflow }) => workflow.step),
      decisions: [...after.workflow.decisions, ...decisionsSince],
      gate: current.workflow.gate,
    },
    agents: pick(({ agents }) => agents),
    channels: Object.fromEntries(
      [...channelNames].flatMap((name) => {
        const value = pick(({ channels }) => (Object.hasOwn(channels, name) ? channels[name] : undefined));
        return value === undefined ? [] : [[name, value]];
      }),
    ),
  };
}
