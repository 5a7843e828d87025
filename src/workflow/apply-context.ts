import type { ContextPatch } from "../model/operations/context-schema";
import {
  emptyAgent,
  type AgentContext,
  type Decision,
  type Json,
  type ThreadState,
  type Workflow,
} from "../model/session-state";
import { WORKFLOW_FILE, type WorkflowDefinition } from "../model/workflow";
import { reduceChannel } from "./definition/channels";
import { CheckpointError } from "../model/errors";
import { advise } from "../model/remedy";

/** Older agent sessions stay in the checkpoints that were taken while they were at work. */
const MAX_AGENT_SESSIONS = 20;

/** "testing" means the declared phase "Testing". Any other name stands as it is typed. */
export function canonicalPhase(typed: string, { phases }: WorkflowDefinition): string {
  return phases.find(({ name }) => name.toLowerCase() === typed.toLowerCase())?.name ?? typed;
}

/** Channels go through their reducers. It does not look at gates, so a caller that sets the phase must. */
export function applyContext(
  state: ThreadState,
  patch: ContextPatch,
  { definition, now }: { definition: WorkflowDefinition; now: string },
  options?: { replace?: boolean },
): ThreadState {
  const channels = new Map(Object.entries(state.channels));
  for (const [name, value] of Object.entries(patch.channels ?? {})) {
    if (!options?.replace) requireKnownReducer(definition, name, channels.get(name));
    channels.set(name, reduceChannel(definition, name, channels.get(name), value, options));
  }
  return {
    ...state,
    workflow: patch.workflow ? patchWorkflow(state.workflow, patch.workflow, now) : state.workflow,
    agents: patch.agent ? patchAgents(state.agents, patch.agent) : state.agents,
    channels: Object.fromEntries(channels),
  };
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

function patchWorkflow(
  workflow: Workflow,
  { phase, step, decisions }: NonNullable<ContextPatch["workflow"]>,
  now: string,
): Workflow {
  const toDecision = (given: string | { text: string; at?: string }): Decision => {
    const { text, at } = typeof given === "string" ? { text: given, at: undefined } : given;
    return { text, at: at ?? workflow.decisions.find((known) => known.text === text)?.at ?? now };
  };
  return {
    phase: phase === undefined ? workflow.phase : phase,
    step:
      step === undefined
        ? workflow.step
        : step && { index: step.index, total: step.total, title: step.title ?? null },
    decisions: decisions?.map(toDecision) ?? workflow.decisions,
    gate: workflow.gate,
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
