// The part of a hook that all agents share.
import type { Activity } from "../../model/activity";
import type { AgentEvent } from "../../model/agent-event";
import { isOn } from "../../model/config";
import { isLinkedWorktree } from "../../model/git-state";
import type { OutputOf } from "../../model/operations";
import { readConfig } from "../../store/directory/config-file";
import { hashOf } from "../../store/encoding/hashing";
import { readStoredGitState } from "../../store/objects/git-objects";
import type { Engine } from "../engine";
import { withRecorder } from "../record/recorder";
import { contextFor, takeOwed } from "./context";
import { followFeedback } from "./feedback";
import { takeIn } from "./happenings";
import { HookCall } from "./hook-call";
import { noteOutsideEdits, noteRemovedWorktrees } from "./outside-calls";
import { clearHookFailure } from "../lookup/hook-failure";

/** Two configurations fire together. Without an id or a time, the same event any later than this is a new one. */
const REPEAT_MS = 5000;
const EVENTS_REMEMBERED = 16;
/** These only take notes, so their failure is no failure to save. */
const NOTE_TAKING: readonly AgentEvent["what"]["kind"][] = [
  "response",
  "activity",
  "task",
  "tasks",
  "session-start",
];

export async function agentEvent(
  engine: Engine,
  event: AgentEvent,
  activity: Activity,
): Promise<OutputOf<"agentEvent">> {
  if (!isOn(readConfig(engine.store), "auto.agents")) return { context: null };
  const isResume = event.what.kind === "session-start" && event.what.source === "resume";
  const saves = !NOTE_TAKING.includes(event.what.kind) || isResume || event.planMode !== undefined;
  const arrivedAt = Date.now();
  let hasFeedback = false;
  const owed = await withRecorder(engine, activity, { saves }, async (recorder) => {
    if (isRemovedWorktree(engine)) recorder.assumeUnchanged();
    if (event.what.kind === "keep") {
      const { label = recorder.thread.head ? undefined : "Baseline" } = event.what;
      if (!recorder.isPaused && (await recorder.haveFilesChanged()))
        await recorder.checkpoint({ type: label === undefined ? "auto" : "step", label });
      return undefined;
    }
    const call = new HookCall(recorder, inMainSession(engine, event), arrivedAt);
    const digest = digestOf(event);
    if (isRepeat(call, digest)) return undefined;
    call.record.seen = [...call.record.seen, digest].slice(-EVENTS_REMEMBERED);
    hasFeedback = followFeedback(call);
    await takeIn(call);
    noteOutsideEdits(call);
    noteRemovedWorktrees(call);
    const taken = event.takesContext ? takeOwed(call, hasFeedback) : undefined;
    call.commit();
    if (recorder.snapshot) clearHookFailure(engine);
    return taken;
  });
  const context = owed ? await contextFor(engine, owed, activity) : null;
  return hasFeedback ? { context, hasFeedback } : { context };
}

/** A removed worktree still takes events, so that its turns end. For any other missing folder, an event fails. */
function isRemovedWorktree({ fs, folder, store }: Engine): boolean {
  const hash = store.history.head?.gitState;
  if (!hash || fs.lstat(folder)) return false;
  return isLinkedWorktree(readStoredGitState(store.objects, hash).repository);
}

/** A subagent that another one started may name only that one as its session. */
function inMainSession({ store }: Engine, event: AgentEvent): AgentEvent {
  const main = store.history.agents.sessions.find(
    ({ agent, subagents }) => agent === event.agent && subagents?.some(({ id }) => id === event.session),
  );
  return main ? { ...event, session: main.session } : event;
}

function digestOf({ id, sentAt, what }: AgentEvent): string {
  return hashOf(
    JSON.stringify([
      id ?? sentAt,
      { ...what, replacements: undefined, original: undefined, followUps: undefined },
    ]),
  ).slice(0, 12);
}

function isRepeat({ record, event: { id, sentAt, what } }: HookCall, digest: string): boolean {
  const { seen, heardAt } = record;
  if (id !== undefined || sentAt !== undefined) return seen.includes(digest);
  // A second tool call can look like the first, and a boundary that is repeated does no harm.
  const isBoundary = ["edit", "tool-start", "tool-end"].includes(what.kind);
  return !isBoundary && seen.at(-1) === digest && Date.now() - heardAt < REPEAT_MS;
}
