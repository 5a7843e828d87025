// The thread's session state: as it is stored, and as the project's own spec and task files would have it.
import { isOn, type Config } from "../../model/config";
import { CheckpointError, systemCode, toCheckpointError, warning } from "../../model/errors";
import type { Warning } from "../../model/results";
import { emptyThreadState, type ThreadState } from "../../model/session-state";
import type { ProjectPlan, WorkflowDefinition } from "../../model/workflow";
import { readConfig } from "../../store/directory/config-file";
import { hashOf } from "../../store/encoding/hashing";
import { planShape } from "../../store/encoding/stored-json";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import { pendingGates, permitFor } from "../../workflow/gates";
import {
  backAtSpec,
  following,
  gatesOnTheWay,
  hasSkippedItsGates,
  isFollowed,
  withReading,
} from "../../workflow/plans/follow";
import { filesOnDisk } from "../../workflow/plans/plan-files";
import { readPlan } from "../../workflow/plans/read-plan";
import { withListsApart } from "../../workflow/tasks";
import type { Engine } from "../engine";
import { isSettled } from "./folder-state";

export type PlanReading = { plan: ProjectPlan | null } | { warning: Warning };

/** A damaged state must not stop the files from being saved. */
export function currentState(engine: Engine): ThreadState {
  const state = storedState(engine);
  if (!state) engine.options.onNotice("The session state is damaged, so it starts again from empty.");
  return state ?? emptyThreadState();
}

function storedState(engine: Engine, options?: { activeOnly: boolean }): ThreadState | undefined {
  const { objects, history } = engine.store;
  const state = unlessDamaged(() => readState(objects, history.thread().state, options));
  if (!state || state.followed) return state;
  // Format 1 kept what the files said in the journal alone.
  const plan = lastPlan(engine);
  return plan ? withReading(withListsApart(state, plan.tasks), plan, false) : state;
}

/** What the files said when they were last acted on. */
export function lastPlan({ store }: Engine): ProjectPlan | undefined {
  const hash = store.history.thread().seen?.plan;
  return hash ? unlessDamaged(() => store.objects.getJson(hash, planShape)) : undefined;
}

/** With following off, there is no plan. One that cannot be read is a warning: it must not stop a save. */
export function lookAtPlan(engine: Engine, config: Config, definition: WorkflowDefinition): PlanReading {
  if (!isOn(config, "auto.tasks")) return { plan: null };
  const { fs, folder, options, store } = engine;
  const choice = store.history.thread().seen?.choice;
  return orWarning(() => ({
    plan: readPlan(filesOnDisk(fs, folder), definition, options.environment, choice),
  }));
}

export function hasChanged({ store }: Engine, plan: ProjectPlan | null): boolean {
  const { seen } = store.history.thread();
  return !seen || seen.plan !== (plan && hashOf(JSON.stringify(plan)));
}

/** Files that wait at a gate are news until someone is asked about that gate, and again once it opens or they change. */
export function isNews(engine: Engine, plan: ProjectPlan | null, known?: ThreadState): boolean {
  if (hasChanged(engine, plan)) return true;
  const { gates } = engine.store.history.thread();
  const state = known ?? storedState(engine, { activeOnly: true });
  if (!state) return false;
  if (!isFollowed(state, plan)) return true;
  if (!plan || !state.followed?.isWaiting) return false;
  const [closed] = gatesOnTheWay(engine.readDefinition(), state.phase, state.followed.phase);
  if (closed === undefined || permitFor(gates, closed)) return true;
  const asked = gates.filter(({ phase }) => phase === closed);
  return pendingGates(asked).length === 0 && asked.at(-1)?.status !== "rejected";
}

/** The session state as following the files would leave it, for a reader that may not write. */
export function stateNow(
  engine: Engine,
  definition: WorkflowDefinition,
  reading = lookAtPlan(engine, readConfig(engine.store), definition),
): ThreadState {
  const state = currentState(engine);
  if (!("plan" in reading) || !isSettled(engine.store) || !isNews(engine, reading.plan, state)) return state;
  const startsAgain = hasSkippedItsGates(
    state,
    reading.plan,
    definition,
    engine.store.history.thread().gates,
  );
  const from = startsAgain ? backAtSpec(state, definition) : state;
  return following(from, reading.plan, definition, "edit");
}

export function orWarning<T>(read: () => T): T | { warning: Warning } {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof CheckpointError) && !systemCode(error)) throw error;
    const { message, advice } = toCheckpointError(error);
    return {
      warning: warning("PLAN_UNREADABLE", `Phases and tasks are not being followed. ${message}`, advice),
    };
  }
}
