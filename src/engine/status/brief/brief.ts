import type { Activity } from "../../../model/activity";
import type { Change } from "../../../model/checkpoint";
import { hasCode } from "../../../model/errors";
import type { ParsedInputOf } from "../../../model/operations";
import type { Overview } from "../../../model/results";
import { emptyAgent, type ThreadState } from "../../../model/session-state";
import { clip } from "../../../model/wording";
import { withActiveAgent } from "../../../workflow/apply-context";
import { writeBrief } from "../../../workflow/brief/write";
import { hasWorkLeft } from "../../../workflow/tasks";
import type { Engine } from "../../engine";
import { currentState } from "../../lookup/session-state";
import { answersOf } from "./answers";
import { changedSinceRewind, standingChanges } from "./changes";
import { standingCheck } from "./check";
import { conversationsOf } from "./conversations";
import { readPrompts } from "./prompts";
import { undoneWork } from "./undone";
import { StandingWork } from "./standing-work";
import { overview } from "../overview";
import { presenter } from "../../lookup/present";
import { resolveRef } from "../../lookup/refs";
import { syncPlan } from "../../record/plan-sync";
import { withRecorder } from "../../record/recorder";
import { withDecision } from "../../record/state";
import { status } from "../status";

export async function brief(
  engine: Engine,
  { ref }: ParsedInputOf<"brief">,
  activity: Activity,
): Promise<{ text: string }> {
  const unsaved = ref === undefined ? await changesSinceHead(engine, activity) : [];
  const catalog = await engine.catalog.current(activity);
  const { head } = engine.store.history;
  const entry = ref === undefined ? head && catalog.byId(head.id) : resolveRef(engine, catalog, ref);
  const checkpoint = entry ? presenter(engine, catalog)(entry) : null;
  const now = overview(engine);
  const state = ref !== undefined && checkpoint ? checkpoint : now;

  const work = new StandingWork(engine, catalog, entry ?? undefined);
  const current = currentState(engine);
  const stored = ref === undefined ? current : work.stateAt(work.tip);
  const conversations = conversationsOf(work, state.agent, work.isNow ? current.agents : []);
  const said = readPrompts(work, conversations, state.agent);
  const undone = undoneWork(work, said, conversations);
  const atStart = work.stateAt(said.start === undefined ? undefined : catalog.byNumber(said.start));
  // Today's plan may not be what an older checkpoint was about, nor work that began after its last task.
  const isOnPlan = work.isNow && !(isFinished(stored, now.plan) && isFinished(atStart, now.plan));
  const text = writeBrief({
    state,
    checkpoint,
    planGoal: isOnPlan ? (now.plan?.goal ?? null) : null,
    feature: work.isNow ? (now.plan?.path ?? null) : null,
    branch: ref === undefined ? now.branch : (checkpoint?.git.branch ?? null),
    usersTasks: new Set(stored.notes.tasks.flatMap(({ text, byAgent }) => (byAgent ? [] : text))),
    ...answersOf(work, stored, undone, state.workflow.phase),
    ...said.facts,
    undone,
    changes: standingChanges(work, said.start, unsaved),
    changedSinceRewind: changedSinceRewind(work, conversations, unsaved),
    check: standingCheck(work, said.prompts, unsaved.length > 0),
  });
  return { text };
}

export async function handoff(
  engine: Engine,
  { agent, note }: ParsedInputOf<"handoff">,
  activity: Activity,
): Promise<{ text: string }> {
  await withRecorder(engine, activity, { saves: true }, async (recorder) => {
    await syncPlan(recorder);
    const { name, prompt, tasks, memory } = recorder.state.agents.at(-1) ?? emptyAgent();
    const title = name === null ? `Handoff to ${agent}` : `Handoff from ${name} to ${agent}`;
    // The work goes over to the next agent. The conversation, with its session and model, does not.
    recorder.state = withActiveAgent(recorder.state, { ...emptyAgent(), name: agent, prompt, tasks, memory });
    if (note) recorder.state = withDecision(recorder, `${title}: ${note}`);
    recorder.record({ kind: "handoff", to: agent });
    await recorder.checkpoint({ type: "step", label: clip(title, 200), always: true });
  });
  return brief(engine, {}, activity);
}

function isFinished({ followed }: ThreadState, plan: Overview["plan"]): boolean {
  if (!followed || followed.path !== plan?.path) return false;
  return followed.tasks.length > 0 && !hasWorkLeft(followed.tasks);
}

async function changesSinceHead(engine: Engine, activity: Activity): Promise<Change[]> {
  if (!engine.store.history.head) return [];
  try {
    return (await status(engine, {}, activity)).changes;
  } catch (error) {
    if (!hasCode(error, "FOLDER_MISSING", "FOLDER_REFUSED", "RULES_UNREADABLE")) throw error;
    engine.options.onNotice(`The brief leaves out changes since the newest checkpoint. ${error.message}`);
    return [];
  }
}
