// Follows the project's own spec and task files. What they said last time is in the journal, so a change is
// acted on once, by whichever process sees it first, even if it was made while nothing was running.
import { isOn, type Config } from "../../model/config";
import { CheckpointError, systemCode, toCheckpointError } from "../../model/errors";
import type { Warning } from "../../model/results";
import { clip, formatCount } from "../../model/wording";
import type { ProjectPlan, WorkflowDefinition } from "../../model/workflow";
import { hashOf } from "../../store/hashing";
import { threadOf } from "../../store/journal/ledger";
import type { JournalEvent } from "../../store/journal/records";
import { unlessDamaged } from "../../store/object-reader";
import { putJson, type ObjectSink } from "../../store/object-writer";
import { planShape } from "../../store/stored-json";
import { applyContext } from "../../workflow/apply-context";
import { readPlan } from "../../workflow/plans/read-plan";
import { gitActivitySince, markGit } from "../../workspace/git/swap";
import type { Engine } from "../engine";
import { askToEnter, markTransition, tryPhase } from "./phases";
import type { Session } from "./session";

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
  const { seen } = threadOf(store.ledger);
  return !seen || seen.plan !== (plan && hashOf(JSON.stringify(plan)));
}

/** After a write to the folder: the plan's files are as they are because of it, so there is nothing to follow. */
export function planRestoredEvents(engine: Engine, objects: ObjectSink, config: Config): JournalEvent[] {
  const reading = lookAtPlan(engine, config, engine.readDefinition());
  if (!reading || "warning" in reading || !isNews(engine, reading.plan)) return [];
  return [seenEvent(engine, objects, reading.plan, reading.plan?.phase ?? null)];
}

export async function syncPlan(session: Session): Promise<void> {
  const { engine, definition, transaction } = session;
  const reading = session.isPaused ? undefined : lookAtPlan(engine, session.config, definition);
  if (!reading || "warning" in reading) return void (reading && session.warnings.push(reading.warning));
  const { plan } = reading;
  if (!isNews(engine, plan)) return;

  const { seen, head } = session.thread;
  const oldHash = seen?.plan;
  const old = oldHash
    ? unlessDamaged(() => transaction.objects.reader.getJson(oldHash, planShape))
    : undefined;
  const files = [...new Set([...(old?.files ?? []), ...(plan?.files ?? [])])];
  const git = seen ? orWarning(() => gitActivitySince(engine.fs, engine.folder, seen.git, files)) : "none";
  if (typeof git !== "string") return void session.warnings.push(git.warning);
  if (git === "working") return;
  // The phase last acted on is kept, so that the first real edit after a checkout brings the phase up to date.
  if (git === "swapped" || !plan)
    return session.record(seenEvent(engine, transaction.objects, plan, plan ? (seen?.phase ?? null) : null));

  const from = session.state.workflow.phase;
  // A phase that was set by hand stands until the files move on.
  const hasMoved = seen ? plan.phase !== seen.phase || plan.path !== old?.path : from === null;
  const followTasks = (): void => {
    if (plan.tasks.length === 0 && !old?.tasks.length) return;
    session.state = applyContext(
      session.state,
      { workflow: { step: plan.step }, agent: { tasks: plan.tasks } },
      session,
    );
  };
  const ticked = old?.path === plan.path ? newlyDone(old, plan) : [];
  // With a tick to record, the tasks wait for its own checkpoint.
  if (ticked.length === 0) followTasks();
  if (hasMoved && plan.phase !== from) {
    if (!tryPhase(session, plan.phase)) await askToEnter(session, plan.phase);
    else if (head) await markTransition(session, from);
  }
  followTasks();
  session.record(seenEvent(engine, transaction.objects, plan, plan.phase));
  const [first] = ticked;
  if (first === undefined) return;
  const more = ticked.length > 1 ? ` and ${formatCount(ticked.length - 1)} more` : "";
  await session.checkpoint({ type: "step", label: `Done: ${clip(first, 200)}${more}` });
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
): JournalEvent {
  const { name, seen } = threadOf(engine.store.ledger);
  const git = orWarning(() => markGit(engine.fs, engine.folder));
  if (git !== null && typeof git !== "string") engine.options.onNotice(git.warning.message);
  return {
    kind: "plan",
    thread: name,
    seen: {
      plan: plan && putJson(objects, plan, seen?.plan),
      phase,
      git: typeof git === "string" ? git : null,
    },
  };
}

function orWarning<T>(read: () => T): T | { warning: Warning } {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof CheckpointError) && !systemCode(error)) throw error;
    const { message, hint } = toCheckpointError(error);
    return {
      warning: {
        code: "PLAN_UNREADABLE",
        message: `Phases and tasks are not being followed. ${message} ${hint}`,
      },
    };
  }
}
