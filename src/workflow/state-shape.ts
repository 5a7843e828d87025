// A state is stored as it was saved, and read in the shape that `.checkpoint.json` declares today.
import { emptyAgent, type SessionState, type ThreadState } from "../model/session-state";
import type { WorkflowDefinition } from "../model/workflow";
import { renameFields, withDefaults } from "./definition/channels";
import { shownTasks } from "./tasks";

/** For people. Defaults are filled in here and never stored, so changing one takes effect. */
export function shownState(state: ThreadState, definition: WorkflowDefinition): SessionState {
  const { phase, step, gate, notes, agents, channels, version } = state;
  const { rewoundTo: _rewoundTo, followUps: _followUps, ...agent } = agents.at(-1) ?? emptyAgent();
  const own = new Set(agent.memory);
  const added = notes.memory.map(({ text }) => text).filter((text) => !own.has(text));
  return {
    workflow: { phase, step, decisions: notes.decisions.map(({ text, at }) => ({ text, at })), gate },
    agent: { ...agent, tasks: shownTasks(state), memory: [...agent.memory, ...new Set(added)] },
    channels: withDefaults(definition, renameFields(definition, channels, version)),
  };
}

/** For changing it. While the file has mistakes, a rename may be missing from it, so the version stays. */
export function upgradedState(state: ThreadState, definition: WorkflowDefinition): ThreadState {
  const hasValues = Object.keys(state.channels).length > 0;
  if (state.version >= definition.version || (definition.problems.length > 0 && hasValues)) return state;
  return {
    ...state,
    channels: renameFields(definition, state.channels, state.version),
    version: definition.version,
  };
}
