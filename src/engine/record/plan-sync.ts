// Follows the project's own spec and task files. What they said last time is in the journal, so a change is
// acted on once, by whichever process sees it first, even if it was made while nothing was running.
import { explain } from "../../model/errors";
import { clip, formatCount } from "../../model/wording";
import type { ProjectPlan } from "../../model/workflow";
import type { JournalEvent } from "../../store/journal/records";
import { putJson, type ObjectSink } from "../../store/objects/object-writer";
import type { FeatureChoice } from "../../workflow/plans/features";
import {
  backAtSpec,
  following,
  gatesOnTheWay,
  hasSkippedItsGates,
  phaseToFollow,
  withReading,
} from "../../workflow/plans/follow";
import { gitActivitySince, markGit } from "../../workspace/git/activity";
import type { Engine } from "../engine";
import { hasChanged, isNews, lastPlan, lookAtPlan, orWarning } from "../lookup/session-state";
import { askToEnter, markTransition, moveTo, tryPhase } from "./phases";
import type { Recorder } from "./recorder";

export async function syncPlan(recorder: Recorder): Promise<void> {
  const { engine, definition } = recorder;
  const { objects } = recorder.transaction;
  if (recorder.isPaused || recorder.isAssuming) return;
  const reading = lookAtPlan(engine, recorder.config, definition);
  if ("warning" in reading) return void recorder.warnings.push(reading.warning);
  const { plan } = reading;
  if (!isNews(engine, plan, recorder.state)) return;

  const { seen } = recorder.thread;
  const old = lastPlan(engine);
  const git =
    seen && hasChanged(engine, plan)
      ? orWarning(() => gitActivitySince(engine.git, engine.folder, seen.git, filesOf(old, plan)))
      : "none";
  if (typeof git !== "string") return void recorder.warnings.push(git.warning);
  if (git === "working") return;
  if (plan && git === "none") return followEdit(recorder, old, plan);
  // Files that are gone, or that git wrote, are no progress: they take no checkpoint and ask for nothing.
  const state = following(recorder.state, plan, definition, git === "none" ? "edit" : "write");
  moveTo(recorder, state.phase, state.isPhaseByPerson);
  recorder.state = { ...state, gate: recorder.state.gate };
  recorder.record(seenEvent(engine, objects, plan));
}

async function followEdit(
  recorder: Recorder,
  old: ProjectPlan | undefined,
  plan: ProjectPlan,
): Promise<void> {
  const { engine, definition, transaction } = recorder;
  if (hasSkippedItsGates(recorder.state, plan, definition, recorder.gates)) {
    moveTo(recorder, definition.stages.specify, false);
    recorder.state = backAtSpec(recorder.state, definition);
  }
  const target = phaseToFollow(recorder.state, plan, definition, "edit") ?? plan.phase;
  const ticked = old?.path === plan.path ? newlyDone(old, plan) : [];
  // With a tick to record, the tasks wait for its own checkpoint.
  const early = old && ticked.length > 0 ? { ...plan, tasks: old.tasks, step: old.step } : plan;
  const closed = await advanceTo(recorder, target, early);
  if (closed !== undefined) {
    recorder.state = withReading(recorder.state, early, true);
    await askToEnter(recorder, closed);
  }
  recorder.state = withReading(recorder.state, plan, closed !== undefined);
  recorder.record(seenEvent(engine, transaction.objects, plan));
  const [first] = ticked;
  if (first === undefined) return;
  const more = ticked.length > 1 ? ` and ${formatCount(ticked.length - 1)} more` : "";
  await recorder.checkpoint({ type: "step", label: `Done: ${clip(first, 200)}${more}` });
}

/** Gives the gated phase that it stopped before, if any. */
async function advanceTo(recorder: Recorder, target: string, plan: ProjectPlan): Promise<string | undefined> {
  const gated = gatesOnTheWay(recorder.definition, recorder.state.phase, target);
  for (const phase of new Set([...gated, target])) {
    const from = recorder.state.phase;
    if (from === phase) continue;
    if (!gated.includes(phase)) moveTo(recorder, phase, false);
    else if (!(await tryPhase(recorder, phase, false))) return phase;
    // Its checkpoint must show that the phase came from the files, so that it follows them when it is restored.
    recorder.state = withReading(recorder.state, plan, phase !== target);
    if (recorder.thread.head) await markTransition(recorder, from);
  }
  return undefined;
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

/** Says that the files have been acted on as they are now. */
export function seenEvent(
  engine: Engine,
  objects: ObjectSink,
  plan: ProjectPlan | null,
  { choice }: { choice?: FeatureChoice } = engine.store.history.thread().seen ?? {},
): JournalEvent {
  const { name, seen } = engine.store.history.thread();
  const git = orWarning(() => markGit(engine.git, engine.folder, plan?.files));
  if (git !== null && typeof git !== "string") engine.options.onNotice(explain(git.warning));
  return {
    kind: "plan",
    thread: name,
    seen: {
      plan: plan && putJson(objects, plan, seen?.plan),
      git: typeof git === "string" ? git : null,
      choice,
    },
  };
}
