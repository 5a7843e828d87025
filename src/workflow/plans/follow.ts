// What the project's spec and task files make of the session state.
import { isDeepStrictEqual } from "node:util";
import type { ThreadState } from "../../model/session-state";
import { STAGES, type Gate, type ProjectPlan, type WorkflowDefinition } from "../../model/workflow";
import { isGated } from "../gates";
import { hasWorkLeft } from "../tasks";

/** An edit is progress. A write, by Checkpoint or by git, only swaps the files. */
export type Cause = "edit" | "write";

/** Whether the state has what the files say. */
export function isFollowed({ followed }: ThreadState, plan: ProjectPlan | null): boolean {
  if (!followed || followed.isGone) return plan === null;
  return (
    plan?.path === followed.path &&
    plan.phase === followed.phase &&
    isDeepStrictEqual(plan.tasks, followed.tasks)
  );
}

/** The state with the files' tasks, and with their phase unless that is behind a gate. */
export function following(
  state: ThreadState,
  plan: ProjectPlan | null,
  definition: WorkflowDefinition,
  cause: Cause,
): ThreadState {
  const phase = phaseToFollow(state, plan, definition, cause);
  const isWaiting = phase !== null && gatesOnTheWay(definition, state.phase, phase).length > 0;
  const moved = isWaiting || phase === state.phase ? state : { ...state, phase, isPhaseByPerson: false };
  return withReading(moved, plan, isWaiting);
}

/** The state with the files' tasks and step. */
export function withReading(state: ThreadState, plan: ProjectPlan | null, isWaiting: boolean): ThreadState {
  const { followed } = state;
  const step = plan?.tasks.length || followed?.tasks.length ? (plan?.step ?? null) : state.step;
  if (!plan) {
    const gone = followed && { ...followed, tasks: [], isGone: true as const };
    return { ...state, step, followed: gone };
  }
  const { path, phase, tasks } = plan;
  return { ...state, step, followed: { path, phase, tasks, ...(isWaiting && { isWaiting }) } };
}

/** For a phase that someone has just set. It stands, so one that was detected no longer waits at its gate. */
export function withoutWaiting(state: ThreadState): ThreadState {
  if (!state.followed?.isWaiting) return state;
  const { isWaiting: _isWaiting, ...followed } = state.followed;
  return { ...state, followed };
}

/** Gates are not looked at. The phase stays unless the files have moved since the state was made. */
export function phaseToFollow(
  state: ThreadState,
  plan: ProjectPlan | null,
  definition: WorkflowDefinition,
  cause: Cause,
): string | null {
  const { phase, followed } = state;
  // Files that are archived or deleted by hand leave the work where it was.
  if (!plan) return cause === "write" && wasDetected(state, definition) ? null : phase;
  const isSameStage = followed?.path === plan.path && followed.phase === plan.phase;
  if (isSameStage && !followed.isWaiting && !followed.isGone) return phase;
  if (!wasStated(state, definition)) return plan.phase;
  // A phase that someone stated gives way only to work that goes beyond it, or that begins another feature.
  const isWork = cause === "edit" || (followed?.isWaiting && followed.phase === plan.phase);
  const isNewFeature =
    followed !== null && followed.path !== plan.path && plan.phase !== definition.stages.implement;
  return isWork && (isNewFeature || isLater(definition, plan.phase, phase)) ? plan.phase : phase;
}

/** The phase is the files' own, or one on the way to it. */
function wasDetected(
  { phase, isPhaseByPerson, followed }: ThreadState,
  definition: WorkflowDefinition,
): boolean {
  if (isPhaseByPerson || !followed || followed.isGone) return false;
  return (
    phase === followed.phase || (followed.isWaiting === true && stagesOf(definition).includes(phase ?? ""))
  );
}

/** A person set the phase, or it is one that the files cannot have given. */
function wasStated(
  { phase, isPhaseByPerson, followed }: ThreadState,
  definition: WorkflowDefinition,
): boolean {
  return (
    isPhaseByPerson || (phase !== null && phase !== followed?.phase && !stagesOf(definition).includes(phase))
  );
}

/** A person has said what the phase is, or the files of an unfinished feature do. */
export function isPhaseKnown({ isPhaseByPerson, followed }: ThreadState): boolean {
  if (isPhaseByPerson || !followed || followed.isGone) return isPhaseByPerson;
  return followed.tasks.length === 0 || hasWorkLeft(followed.tasks);
}

/** Files can skip a stage, and that must not be a way round its gate. Going back needs no approval. */
export function gatesOnTheWay(definition: WorkflowDefinition, from: string | null, to: string): string[] {
  if (from === to || isLater(definition, from, to)) return [];
  const stages = stagesOf(definition);
  const at = stages.indexOf(from ?? "");
  const passed = at === -1 ? [] : stages.slice(at + 1, Math.max(0, stages.indexOf(to)));
  return [...passed, to].filter((phase) => isGated(definition, phase));
}

/**
 * Another feature can be well on its way when it is first edited. It begins again at its spec, since the last one's
 * approvals are not its own. A checkout or a write may have brought it before, and asked for nothing.
 */
export function hasSkippedItsGates(
  state: ThreadState,
  plan: ProjectPlan | null,
  definition: WorkflowDefinition,
  gates: readonly Gate[],
): boolean {
  if (!plan || !state.followed || isFollowed(state, plan)) return false;
  const last = gatesOnTheWay(definition, definition.stages.specify, plan.phase).at(-1);
  if (last === undefined || (plan.tasks.length > 0 && !hasWorkLeft(plan.tasks))) return false;
  const approved = gates.flatMap(
    ({ status, phase, feature }) => (status === "approved" && phase === last && feature) || [],
  );
  const isPast = state.phase === last || isLater(definition, state.phase, last);
  return (
    !approved.includes(plan.path) && (state.followed.path !== plan.path || (isPast && approved.length > 0))
  );
}

/** The state of a feature that has skipped its gates. The files then wait at the first. */
export function backAtSpec(state: ThreadState, { stages }: WorkflowDefinition): ThreadState {
  const followed = state.followed && { ...state.followed, isWaiting: true as const };
  return { ...state, phase: stages.specify, isPhaseByPerson: false, followed };
}

/** False when the order of the two is not known. */
export function isLater(definition: WorkflowDefinition, phase: string | null, other: string | null): boolean {
  const order = [definition.phases.map(({ name }) => name), stagesOf(definition)].find((names) =>
    [phase, other].every((name) => name !== null && names.includes(name)),
  );
  return order !== undefined && order.indexOf(phase ?? "") > order.indexOf(other ?? "");
}

function stagesOf({ stages }: WorkflowDefinition): string[] {
  return STAGES.map((stage) => stages[stage]);
}
