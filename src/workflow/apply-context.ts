import type { ContextPatch } from "../model/context-schema";
import {
  DEFAULT_PHASES,
  emptyAgent,
  type AgentContext,
  type Decision,
  type ThreadState,
  type Workflow,
} from "../model/session-state";

/** Older agent sessions stay in the checkpoints that were taken while they were at work. */
const MAX_AGENT_SESSIONS = 20;

/** "testing" means the phase "Testing". Any other name stands as it is typed. */
export function canonicalPhase(name: string): string {
  return DEFAULT_PHASES.find((phase) => phase.toLowerCase() === name.toLowerCase()) ?? name;
}

export function applyContext(state: ThreadState, patch: ContextPatch, now: string): ThreadState {
  return {
    workflow: patch.workflow ? patchWorkflow(state.workflow, patch.workflow, now) : state.workflow,
    agents: patch.agent ? patchAgents(state.agents, patch.agent) : state.agents,
    channels: { ...state.channels, ...patch.channels },
  };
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
    phase: phase === undefined ? workflow.phase : phase && canonicalPhase(phase),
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
