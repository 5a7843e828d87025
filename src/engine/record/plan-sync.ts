// Follows the project's own spec and task files. What they said last time is in the journal, so a change is
// acted on once, by whichever process sees it first, even if it was made while nothing was running.
import { isOn, type Config } from "../../model/config";
import { CheckpointError, explain, systemCode, toCheckpointError, warning } from "../../model/errors";
import type { Warning } from "../../model/results";
import { clip, formatCount } from "../../model/wording";
import { STAGES, WORKFLOW_FILE, type ProjectPlan, type WorkflowDefinition } from "../../model/workflow";
import { hashOf } from "../../store/encoding/hashing";
import type { JournalEvent } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectSink } from "../../store/objects/object-writer";
import { planShape } from "../../store/encoding/stored-json";
import { applyContext } from "../../workflow/apply-context";
import { readPlan } from "../../workflow/plans/read-plan";
import { gitActivitySince, markGit } from "../../workspace/git/activity";
import type { Engine } from "../engine";
import { askToEnter, markTransition, tryPhase } from "./phases";
import type { Recorder } from "./recorder";
import type { SessionState } from "../../model/session-state";
import type { Edit } from "../../model/tree";
import { readConfig } from "../../store/directory/config-file";
import { isGated } from "../../workflow/gates";

export type PlanReading = { plan: ProjectPlan | null } | { warning: Warning };

/** `undefined` when following is off. A plan that cannot be read is a warning: it must not stop a save. */
export function lookAtPlan(
  engine: Engine,
  config: Config,
  definition: WorkflowDefinition,
): PlanReading | undefined {
  if (!isOn(config, "auto.tasks")) return undefined;
  return orWarning(() => ({
    plan: readPlan(engine.fs, engine.folder, definition, engine.options.environment),
  }));
}

export function isNews({ store }: Engine, plan: ProjectPlan | null): boolean {
  const { seen } = store.history.thread();
  return !seen || seen.plan !== (plan && hashOf(JSON.stringify(plan)));
}

/** After a write that changed the plan's files: they are as they are because of it, so there is nothing to follow. */
export function planRestoredEvents(
  engine: Engine,
  objects: ObjectSink,
  config: Config,
  written: readonly Edit[],
): JournalEvent[] {
  const reading = lookAtPlan(engine, config, engine.readDefinition());
  if (!reading || "warning" in reading || !isNews(engine, reading.plan)) return [];
  const files = new Set([
    WORKFLOW_FILE,
    ".specify/feature.json",
    ...filesOf(lastPlan(engine, objects), reading.plan),
  ]);
  return written.some(({ path }) => files.has(path))
    ? [seenEvent(engine, objects, reading.plan, reading.plan?.phase ?? null)]
    : [];
}

/** The state as following the plan would leave it, for a reader that may not write. */
export function asFollowed(engine: Engine, state: SessionState): SessionState {
  const definition = engine.readDefinition();
  const reading = lookAtPlan(engine, readConfig(engine.store), definition);
  const plan = reading && "plan" in reading ? reading.plan : null;
  if (!plan || plan.tasks.length === 0 || !isNews(engine, plan)) return state;
  const moves =
    plan.phase !== engine.store.history.thread().seen?.phase && !definition.phases.some(({ gated }) => gated);
  const workflow = { ...state.workflow, step: plan.step, phase: moves ? plan.phase : state.workflow.phase };
  return { ...state, workflow, agent: { ...state.agent, tasks: plan.tasks } };
}

/** A phase that is set by hand stands, so a detected one that was waiting at a gate no longer is. */
export function dropOwedPhase(recorder: Recorder): void {
  const { name, seen } = recorder.thread;
  if (seen?.isOwed) recorder.record({ kind: "plan", thread: name, seen: { ...seen, isOwed: undefined } });
}

/** With `catchUp`, a detected phase that was waiting at a gate is tried again though the files have not changed. */
export async function syncPlan(recorder: Recorder, { catchUp = false } = {}): Promise<void> {
  const { engine, definition } = recorder;
  const { objects } = recorder.transaction;
  const reading = recorder.isPaused ? undefined : lookAtPlan(engine, recorder.config, definition);
  if (!reading || "warning" in reading) return void (reading && recorder.warnings.push(reading.warning));
  const { plan } = reading;
  const { seen } = recorder.thread;
  const hasChanged = isNews(engine, plan);
  if (!hasChanged && !(catchUp && seen?.isOwed)) return;

  const old = lastPlan(engine, objects);
  const git =
    seen && hasChanged
      ? orWarning(() => gitActivitySince(engine.git, engine.folder, seen.git, filesOf(old, plan)))
      : "none";
  if (typeof git !== "string") return void recorder.warnings.push(git.warning);
  if (git === "working") return;
  if (!plan) return recorder.record(seenEvent(engine, objects, null, null));
  const followTasks = (): void => {
    if (plan.tasks.length === 0 && !old?.tasks.length) return;
    recorder.state = applyContext(
      recorder.state,
      { workflow: { step: plan.step }, agent: { tasks: plan.tasks } },
      recorder,
    );
  };
  const ticked = git === "none" && old?.path === plan.path ? newlyDone(old, plan) : [];
  // With a tick to record, the tasks wait for its own checkpoint.
  if (ticked.length === 0) followTasks();
  // The phase last acted on is kept, so that the first real edit after a checkout brings the phase up to date.
  if (git === "wrote-files") return recorder.record(seenEvent(engine, objects, plan, seen?.phase ?? null));

  // A phase that was set by hand stands until the files move on.
  const hasMoved = seen
    ? seen.isOwed || plan.phase !== seen.phase || plan.path !== old?.path
    : recorder.state.workflow.phase === null;
  const hasArrived = !hasMoved || (await advanceTo(recorder, plan.phase));
  followTasks();
  recorder.record(seenEvent(engine, objects, plan, plan.phase, hasArrived ? undefined : true));
  const [first] = ticked;
  if (first === undefined) return;
  const more = ticked.length > 1 ? ` and ${formatCount(ticked.length - 1)} more` : "";
  await recorder.checkpoint({ type: "step", label: `Done: ${clip(first, 200)}${more}` });
}

/** Files can skip a stage, and that must not be a way round its gate. False when it stopped at one. */
async function advanceTo(recorder: Recorder, target: string): Promise<boolean> {
  const { definition } = recorder;
  const stages = STAGES.map((stage) => definition.stages[stage]);
  const at = stages.indexOf(recorder.state.workflow.phase ?? "");
  const passed = at === -1 ? [] : stages.slice(at + 1, Math.max(0, stages.indexOf(target)));
  for (const phase of [...passed.filter((each) => isGated(definition, each)), target]) {
    const from = recorder.state.workflow.phase;
    if (!tryPhase(recorder, phase)) {
      await askToEnter(recorder, phase);
      return false;
    }
    if (from !== phase && recorder.thread.head) await markTransition(recorder, from);
  }
  return true;
}

function lastPlan({ store }: Engine, { reader }: ObjectSink): ProjectPlan | undefined {
  const hash = store.history.thread().seen?.plan;
  return hash ? unlessDamaged(() => reader.getJson(hash, planShape)) : undefined;
}

function filesOf(...plans: (ProjectPlan | null | undefined)[]): string[] {
  return [...new Set(plans.flatMap((plan) => plan?.files ?? []))];
}

/** Counted by title, so that moving a task about is no tick and two with one title are two. */
function newlyDone(old: ProjectPlan, plan: ProjectPlan): string[] {
  const doneIn = ({ tasks }: ProjectPlan): string[] =>
    tasks.filter(({ status }) => status === "completed").map(({ title }) => title);
  const [before, now] = [doneIn(old), doneIn(plan)];
  const open = new Set(old.tasks.filter(({ status }) => status !== "completed").map(({ title }) => title));
  const fresh = now.filter((title) => {
    const at = before.indexOf(title);
    if (at !== -1) before.splice(at, 1);
    return at === -1;
  });
  // Rewording a task that was already done is no tick either.
  return fresh.length > before.length ? fresh : fresh.filter((title) => open.has(title));
}

function seenEvent(
  engine: Engine,
  objects: ObjectSink,
  plan: ProjectPlan | null,
  phase: string | null,
  isOwed?: true,
): JournalEvent {
  const { name, seen } = engine.store.history.thread();
  const git = orWarning(() => markGit(engine.git, engine.folder, plan?.files));
  if (git !== null && typeof git !== "string") engine.options.onNotice(explain(git.warning));
  return {
    kind: "plan",
    thread: name,
    seen: {
      plan: plan && putJson(objects, plan, seen?.plan),
      phase,
      git: typeof git === "string" ? git : null,
      isOwed,
    },
  };
}

function orWarning<T>(read: () => T): T | { warning: Warning } {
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
