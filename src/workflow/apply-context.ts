import type { ContextPatch } from "../model/operations/context-schema";
import {
  emptyAgent,
  type AgentContext,
  type Json,
  type Note,
  type ThreadState,
} from "../model/session-state";
import { WORKFLOW_FILE, type WorkflowDefinition } from "../model/workflow";
import { reduceChannel } from "./definition/channels";
import { CheckpointError } from "../model/errors";
import { advise } from "../model/remedy";
import { editedByPerson, removalsIn, takerOf } from "./notes";
import { withoutWaiting } from "./plans/follow";
import { hasWorkLeft, withTasksOfContext, withTasksOfPerson } from "./tasks";

/** Older agent sessions stay in the checkpoints that were taken while they were at work. */
const MAX_AGENT_SESSIONS = 20;

/** "testing" means the declared phase "Testing". Any other name stands as it is typed. */
export function canonicalPhase(typed: string, { phases }: WorkflowDefinition): string {
  return phases.find(({ name }) => name.toLowerCase() === typed.toLowerCase())?.name ?? typed;
}

export interface PatchOptions {
  /** Channels do not go through their reducers. */
  replace?: boolean;
  /** A `context` is a saved one, which may name its agent. Only a person can remove what a person added. */
  from?: "context" | "agent" | "person";
}

/** It does not look at gates, so a caller that sets the phase must. */
export function applyContext(
  state: ThreadState,
  patch: ContextPatch,
  { definition, now }: { definition: WorkflowDefinition; now: string },
  { replace, from = "context" }: PatchOptions = {},
): ThreadState {
  const channels = new Map(Object.entries(state.channels));
  for (const [name, value] of Object.entries(patch.channels ?? {})) {
    if (!replace) requireKnownReducer(definition, name, channels.get(name));
    channels.set(name, reduceChannel(definition, name, channels.get(name), value, { replace }));
  }
  let patched = { ...state, channels: Object.fromEntries(channels) };
  if (patch.workflow) patched = patchWorkflow(patched, patch.workflow, now, from === "person");
  return patch.agent ? patchAgent(patched, patch.agent, now, from) : patched;
}

/** A mistake in the file may hide an append or a merge, and replacing instead would lose what has been gathered. */
function requireKnownReducer(
  { problems: [problem], channels }: WorkflowDefinition,
  name: string,
  old: Json | undefined,
): void {
  const replaces = (channels.find((channel) => channel.name === name)?.reducer ?? "replace") === "replace";
  if (!problem || !replaces || typeof old !== "object" || old === null) return;
  throw new CheckpointError(
    "INVALID_INPUT",
    `The channel "${name}" was not changed, because its reducer may be hidden by a mistake at ${WORKFLOW_FILE}:${problem.line}:${problem.column}.`,
    advise`${problem.message} Correct it, or replace the whole value with ${{ kind: "replaceChannel", channel: name }}.`,
  );
}

export function withActiveAgent(state: ThreadState, agent: AgentContext): ThreadState {
  const others = state.agents.filter(({ name, session }) => name !== agent.name || session !== agent.session);
  return { ...state, agents: [...others, agent].slice(-MAX_AGENT_SESSIONS) };
}

/** While a followed task list has work left, the step is that list's. */
function patchWorkflow(
  state: ThreadState,
  { phase = state.phase, step, decisions }: NonNullable<ContextPatch["workflow"]>,
  now: string,
  isPerson: boolean,
): ThreadState {
  let { notes } = state;
  if (decisions) {
    const take = takerOf(notes.decisions, ({ text }) => text);
    const given = decisions.map((each): Note => {
      const { text, at } = typeof each === "string" ? { text: each, at: undefined } : each;
      const known = take(text);
      if (known && (!known.byAgent || known.at === (at ?? known.at))) return known;
      return { text, at: at ?? now, ...(!isPerson && { byAgent: true }) };
    });
    const wasRemoved = removalsIn(notes);
    const named = new Set(given);
    const persons = notes.decisions.filter((note) => !note.byAgent && !named.has(note));
    notes = isPerson
      ? editedByPerson(notes, { decisions: given })
      : { ...notes, decisions: [...persons, ...given.filter((note) => !wasRemoved(note))] };
  }
  return {
    ...(phase === state.phase ? state : withoutWaiting(state)),
    phase,
    isPhaseByPerson: phase === state.phase && state.isPhaseByPerson,
    step:
      step === undefined || hasWorkLeft(state.followed?.tasks ?? [])
        ? state.step
        : step && { index: step.index, total: step.total, title: step.title ?? null },
    notes,
  };
}

/** Tasks that no agent claims are the thread's, so that they outlast a conversation. So are a person's memory references. */
function patchAgent(
  state: ThreadState,
  patch: NonNullable<ContextPatch["agent"]>,
  now: string,
  from: PatchOptions["from"],
): ThreadState {
  const { tasks, memory, ...rest } = patch;
  const withFields = (base: ThreadState, fields: typeof patch): ThreadState =>
    Object.values(fields).some((value) => value !== undefined)
      ? { ...base, agents: patchAgents(base.agents, fields) }
      : base;
  if (from === "person") {
    const named = withFields(state, rest);
    const listed = tasks ? withTasksOfPerson(named, tasks, now) : named;
    return memory ? withMemoryOfPerson(listed, memory, now) : listed;
  }
  if (!tasks) return withFields(state, patch);
  if (from === "agent" || rest.name || rest.session)
    return withFields(withTasksOfContext(state, [], now), patch);
  const emptied = state.agents.length > 0 ? [] : undefined;
  return withFields(withTasksOfContext(state, tasks, now), { ...patch, tasks: emptied });
}

function withMemoryOfPerson(state: ThreadState, given: readonly string[], now: string): ThreadState {
  const active = state.agents.at(-1);
  const take = takerOf(state.notes.memory, ({ text }) => text);
  const [agents, kept] = [new Set(active?.memory), new Set(given)];
  const memory = given.flatMap((text) => take(text) ?? (agents.has(text) ? [] : { text, at: now }));
  const own = active?.memory.filter((text) => kept.has(text)) ?? [];
  return {
    ...state,
    notes: editedByPerson(state.notes, { memory }),
    agents: state.agents.map((agent) => (agent === active ? { ...agent, memory: own } : agent)),
  };
}

/** The patched session becomes the active one. */
function patchAgents(agents: AgentContext[], patch: NonNullable<ContextPatch["agent"]>): AgentContext[] {
  const active = agents.at(-1);
  const isSameAgent = (agent: AgentContext): boolean =>
    !patch.name || !agent.name || agent.name === patch.name;
  const named = agents.findLast(
    (agent) => isSameAgent(agent) && (!patch.session || agent.session === patch.session),
  );
  // A context with no session id belongs to whoever comes next.
  const old = named ?? (active?.session === null ? active : undefined);
  const given = Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== undefined));
  return [...agents.filter((agent) => agent !== old), { ...(old ?? emptyAgent()), ...given }].slice(
    -MAX_AGENT_SESSIONS,
  );
}
