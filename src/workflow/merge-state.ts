// Three-way merge of two threads' session states.
import { isDeepStrictEqual } from "node:util";
import type { AgentContext, Json, Task, ThreadState } from "../model/session-state";
import type { StateStrategy } from "../model/travel";
import type { WorkflowDefinition } from "../model/workflow";
import { withActiveAgent } from "./apply-context";
import { isFields } from "./definition/channels";
import { faultInValue } from "./definition/json-schema";
import { inOrderOfTime, takerOf, withPersonsNotes } from "./notes";
import { isLater } from "./plans/follow";
import { upgradedState } from "./state-shape";
import { withoutRemovedTasks } from "./tasks";

interface Sides<T> {
  base: T;
  ours: T;
  theirs: T;
}

export interface MergedState {
  state: ThreadState;
  /** The parts that both changed and that cannot be combined. They keep our value. */
  clashes: string[];
}

export function mergeStates(
  given: Sides<ThreadState>,
  strategy: StateStrategy,
  definition: WorkflowDefinition,
): MergedState {
  if (strategy === "preserve") return { state: given.ours, clashes: [] };
  if (strategy === "overwrite") return { state: given.theirs, clashes: [] };
  const states = partOf(given, (state) => upgradedState(state, definition));
  const clashes: string[] = [];

  const pick = <T>(name: string, sides: Sides<T>, combine?: () => T | undefined): T => {
    const { base, ours, theirs } = sides;
    if (isDeepStrictEqual(ours, base)) return theirs;
    if (isDeepStrictEqual(theirs, base) || isDeepStrictEqual(ours, theirs)) return ours;
    const combined = combine?.();
    if (combined === undefined) clashes.push(name);
    return combined ?? ours;
  };

  const mergeValue = (name: string, sides: Sides<Json | undefined>): Json | undefined =>
    pick(name, sides, () => {
      const { base, ours, theirs } = sides;
      if (Array.isArray(ours) && Array.isArray(theirs))
        return mergeLists({ base: Array.isArray(base) ? base : [], ours, theirs });
      if (isFields(ours) && isFields(theirs))
        return mergeFields({ base: isFields(base) ? base : {}, ours, theirs }, (key, each) =>
          mergeValue(`${name}.${key}`, each),
        );
      return undefined;
    });

  const mergeChannel = (name: string, sides: Sides<Json | undefined>): Json | undefined => {
    const { reducer, schema } = definition.channels.find((channel) => channel.name === name) ?? {};
    const { base = "", ours, theirs } = sides;
    const isAppendedText =
      reducer === "append" &&
      typeof base === "string" &&
      typeof ours === "string" &&
      typeof theirs === "string";
    const value =
      isAppendedText && ours !== theirs && [ours, theirs].every((text) => text.startsWith(base))
        ? ours + theirs.slice(base.length)
        : mergeValue(`channels.${name}`, sides);
    if (value === undefined || schema === undefined || value === ours || !faultInValue(schema, value))
      return value;
    clashes.push(`channels.${name}`);
    return ours;
  };

  const { ours, theirs } = states;
  // What was read from files does not clash: it is read again from the merged ones.
  const weightOf = ({ phase, isPhaseByPerson, followed }: ThreadState): number =>
    Number(isPhaseByPerson || phase !== followed?.phase);
  // A person who set the phase that it already had has changed it too, and a guess does not take it back.
  const isConfirmed = ours.isPhaseByPerson && !states.base.isPhaseByPerson && !theirs.isPhaseByPerson;
  const phase =
    isConfirmed && isLater(definition, ours.phase, theirs.phase)
      ? ours.phase
      : pick(
          "workflow.phase",
          partOf(states, (state) => state.phase),
          () => {
            const [our, their] = [weightOf(ours), weightOf(theirs)];
            return our === their && our > 0 ? undefined : (their > our ? theirs : ours).phase;
          },
        );
  const holders = [ours, theirs].filter((state) => state.phase === phase);
  const hasTaskFile = [ours, theirs].some(({ followed }) => followed?.tasks.length);
  const step = hasTaskFile
    ? holders[0]?.step
    : pick(
        "workflow.step",
        partOf(states, (state) => state.step),
      );
  const lists = {
    ...ours.notes,
    decisions: inOrderOfTime(mergeLists(partOf(states, ({ notes }) => notes.decisions))),
    tasks: mergeTasks(
      partOf(states, ({ notes }) => notes.tasks.filter(({ byAgent }) => byAgent)),
      ({ text }) => text,
    ),
  };
  const channels = mergeFields(
    partOf(states, (state) => state.channels),
    mergeChannel,
  );
  const state: ThreadState = {
    ...ours,
    phase,
    isPhaseByPerson: holders.some(({ isPhaseByPerson }) => isPhaseByPerson),
    followed: holders[0]?.followed ?? null,
    step: step ?? null,
    notes: withPersonsNotes(lists, theirs.notes),
    channels,
    agents: mergeAgents(states),
  };
  return { state: withoutRemovedTasks(state, [...ours.notes.tasks, ...theirs.notes.tasks]), clashes };
}

/** A session that worked on both keeps our context with both sides' tasks, and our active one stays active if it did any work. */
function mergeAgents(states: Sides<ThreadState>): AgentContext[] {
  const { base, ours, theirs } = states;
  if (isDeepStrictEqual(ours.agents, base.agents)) return theirs.agents;
  const changedIn = ({ agents }: ThreadState): AgentContext[] =>
    agents.filter((agent) => !base.agents.some((old) => isDeepStrictEqual(old, agent)));
  const withBothTasks = (agent: AgentContext): AgentContext => {
    const tasksIn = ({ agents }: ThreadState): Task[] | undefined =>
      agents.find(({ name, session }) => name === agent.name && session === agent.session)?.tasks;
    const [old = [], other = old] = [tasksIn(base), tasksIn(theirs)];
    return {
      ...agent,
      tasks: mergeTasks({ base: old, ours: agent.tasks, theirs: other }, ({ title }) => title),
    };
  };
  return [...changedIn(theirs), ...changedIn(ours).map(withBothTasks)].reduce(withActiveAgent, ours).agents;
}

/** The titles merge as a list. A task is theirs if only they changed its status. */
function mergeTasks<T extends Pick<Task, "status">>(sides: Sides<T[]>, titleOf: (task: T) => string): T[] {
  const take = partOf(sides, (tasks) => takerOf(tasks, titleOf));
  return mergeLists(partOf(sides, (tasks) => tasks.map(titleOf))).flatMap((title) => {
    const { base, ours, theirs } = partOf(take, (from) => from(title));
    return (ours?.status === base?.status ? (theirs ?? ours) : (ours ?? theirs)) ?? [];
  });
}

/** Ours, less what they removed, and then what they added. */
function mergeLists<T>({ base, ours, theirs }: Sides<T[]>): T[] {
  const without = (items: T[], removed: T[]): T[] => {
    const left = new Map<string, number>();
    for (const key of removed.map((item) => JSON.stringify(item))) left.set(key, (left.get(key) ?? 0) + 1);
    return items.filter((item) => {
      const key = JSON.stringify(item);
      const count = left.get(key) ?? 0;
      left.set(key, count - 1);
      return count <= 0;
    });
  };
  return [
    ...without(ours, without(without(base, theirs), without(base, ours))),
    ...without(without(theirs, base), without(ours, base)),
  ];
}

function mergeFields(
  sides: Sides<Record<string, Json>>,
  mergeField: (key: string, sides: Sides<Json | undefined>) => Json | undefined,
): Record<string, Json> {
  const keys = new Set([...Object.keys(sides.ours), ...Object.keys(sides.theirs)]);
  return Object.fromEntries(
    [...keys].flatMap((key) => {
      const value = mergeField(
        key,
        partOf(sides, (fields) => (Object.hasOwn(fields, key) ? fields[key] : undefined)),
      );
      return value === undefined ? [] : [[key, value] as const];
    }),
  );
}

function partOf<T, Part>({ base, ours, theirs }: Sides<T>, part: (whole: T) => Part): Sides<Part> {
  return { base: part(base), ours: part(ours), theirs: part(theirs) };
}
