// What each kind of event does.
import { isDeepStrictEqual } from "node:util";
import { MAX_FOLLOW_UPS, titleOfAgent } from "../../model/agents";
import type { AgentEvent, FollowUp } from "../../model/agent-event";
import { isOn } from "../../model/config";
import type { Task } from "../../model/session-state";
import { clip, nameSome } from "../../model/wording";
import { pendingGates } from "../../workflow/gates";
import { isPhaseKnown } from "../../workflow/plans/follow";
import { askToEnter, tryPhase } from "../record/phases";
import type { HookCall } from "./hook-call";
import { hasHookFailed } from "../lookup/hook-failure";
import { commandEnd, commandStart } from "./shell";
import { closeCalls, endCall, nameOfEdit, pathsInFolder, startCall } from "./tool-calls";
import { isWorking, TURN_EXPIRY_MS, turnsOpenAt } from "../lookup/turns";

type What<Kind> = Extract<AgentEvent["what"], { kind: Kind }>;

const WRITING: readonly AgentEvent["what"]["kind"][] = [
  "command-start",
  "command-end",
  "tool-start",
  "tool-end",
  "edit",
];
/** These name the turn that the agent is in now. The end of a command may name an earlier one. */
const STARTING: readonly AgentEvent["what"]["kind"][] = ["prompt", "continue", "command-start", "tool-start"];
const MAX_SUBAGENTS = 32;
const MAX_DROPPED = 32;

export async function takeIn(call: HookCall): Promise<void> {
  const { record, event } = call;
  const { what, planMode } = event;
  if (what.kind === "prompt") await call.followPlan();
  call.takeOverWaiting();
  forgetEndedTurn(call);
  if (event.visiting) await visit(call, event.visiting);
  if (what.kind === "prompt")
    await (isInOpenTurn(call) ? followUp(call, what) : startTurn(call, what.prompt));
  if (event.agentTurn !== undefined && STARTING.includes(what.kind)) record.agentTurn = event.agentTurn;
  if (what.kind === "plan-mode") return changePlanMode(call, what);
  if (planMode !== undefined && what.kind !== "session-start")
    await changePlanMode(call, { kind: "plan-mode", isOn: planMode });

  switch (what.kind) {
    case "session-start":
      return sessionStart(call, what);
    case "session-end":
      await sessionEnd(call);
      // If it is heard again it has been resumed, and its first prompt can overtake the event that says so.
      record.owesBrief = true;
      delete record.subagents;
      return endBackgroundWork(call);
    case "turn-end":
      return answered(call, what);
    case "continue":
      return goOn(call);
    case "response":
      return call.update({ message: call.words(what.message) });
    case "tool-start":
    case "tool-end":
    case "edit":
      return tool(call, what);
    case "tasks":
      return call.update({ tasks: what.tasks });
    case "task":
      return call.update({ tasks: withTask(call.context.tasks, what) });
    case "command-start":
      return commandStart(call, what);
    case "command-end":
      return commandEnd(call, what);
    case "subagent-start":
    case "subagent-end":
      return subagent(call, what);
    case "compact":
      // Not every agent says when it has finished, so the brief is owed from now.
      record.owesBrief = true;
      call.update();
      return void (await call.checkpoint({ label: "Before compaction", always: true, withTranscript: true }));
    case "prompt":
    case "keep":
    case "activity":
  }
}

/** After a hook has failed, work with no open turn answers a prompt that was missed, and not the one before. */
function forgetEndedTurn(call: HookCall): void {
  const { record, event, recorder } = call;
  const isWork = WRITING.includes(event.what.kind) || event.what.kind === "turn-end";
  if (!isWork || record.isTurnOpen || record.turn === null || !hasHookFailed(recorder.engine)) return;
  record.turn = null;
  call.update({ prompt: null, followUps: undefined, message: undefined });
}

async function sessionStart(call: HookCall, { source }: What<"session-start">): Promise<void> {
  const { record, recorder } = call;
  record.owesBrief ||= source !== "new";
  record.isUntoldSinceStart = true;
  const sessions = recorder.state.agents.flatMap(
    ({ name, session }) => (name === record.agent && session) || [],
  );
  if (
    source !== "resume" ||
    record.turn !== null ||
    sessions.length === 0 ||
    sessions.includes(record.session)
  )
    return;
  // It resumes under a new id. A checkpoint from before its first prompt is how later briefs know that it is not new.
  call.update();
  await call.checkpoint({ label: `${titleOfAgent(record.agent)} resumed a conversation`, always: true });
}

async function sessionEnd(call: HookCall): Promise<void> {
  if (isWorking(call.record)) return turnEnd(call);
  if (!call.record.isTurnOpen) return;
  // The turn was interrupted long ago, and what has changed since is anyone's.
  call.record.isTurnOpen = false;
  call.update();
  await call.checkpoint({
    label: `End of a ${titleOfAgent(call.record.agent)} session`,
    withTranscript: true,
  });
}

async function startTurn(
  call: HookCall,
  prompt: string | undefined,
  { followUps = [], withTranscript = true }: { followUps?: string[]; withTranscript?: boolean } = {},
): Promise<void> {
  call.openTurn();
  call.record.runs = [];
  call.update({ prompt: call.words(prompt) ?? null, followUps: keptOf(call, followUps), message: undefined });
  const start = await call.checkpoint({ role: "start", always: true, withTranscript });
  call.record.gitMark = start?.gitActivity.mark;
  closeFinishedCalls(call);
}

/** A turn whose prompt was given in another work tree has one here too, from its first call that writes here. */
async function visit(
  call: HookCall,
  { turn, prompt, followUps = [] }: NonNullable<AgentEvent["visiting"]>,
): Promise<void> {
  const { record, recorder, event } = call;
  if (record.agentTurn === turn) {
    if (!isDeepStrictEqual(keptOf(call, followUps), call.context.followUps)) setFollowUps(call, followUps);
    return call.reopenTurn();
  }
  // If the call has ended already, its work must come after the start of the turn.
  const isLate = !STARTING.includes(event.what.kind) && recorder.assumeUnchanged();
  await startTurn(call, prompt, { followUps });
  if (isLate) recorder.lookAgain();
  record.agentTurn = turn;
}

/** An open turn alone does not show this, since not every interruption is reported. */
function isInOpenTurn({ record, event }: HookCall): boolean {
  return record.isTurnOpen && event.agentTurn !== undefined && event.agentTurn === record.agentTurn;
}

/** The user has sent a message while the agent works. The turn goes on, and so do its calls. */
async function followUp(call: HookCall, { prompt }: What<"prompt">): Promise<void> {
  call.record.hasFollowUps = true;
  setFollowUps(call, [...(call.context.followUps ?? []), ...(prompt === undefined ? [] : [prompt])]);
  await call.checkpoint({ label: "Message during the turn", always: true, withTranscript: true });
}

/** Leaves the turn with the messages that the agent took in, and gives those that are the next turn. */
function settleFollowUps(call: HookCall, logged: readonly FollowUp[]): string[] {
  if (logged.length === 0) return [];
  const heard = call.context.followUps ?? [];
  const texts = (...wanted: FollowUp["fate"][]): string[] =>
    logged.flatMap(({ text, fate }) => (wanted.includes(fate) ? text : []));
  setFollowUps(call, [
    ...heard.filter((text) => !logged.some((each) => each.text === text)),
    ...texts("taken"),
  ]);
  // A queue also holds what is no prompt, such as `/compact`. No hook reports that.
  const wasHeard = (text: string): boolean => call.words(text) === undefined || heard.includes(text);
  const { isTurnOpen, hasFollowUps } = call.record;
  return isTurnOpen && hasFollowUps ? texts("waiting", "started").filter(wasHeard) : [];
}

function setFollowUps(call: HookCall, texts: string[]): void {
  call.update({ followUps: keptOf(call, texts) });
  // The session state has the turn's prompt again, and newer follow-ups than the state from before a restore.
  call.record.stateBeforeWrite = null;
}

function keptOf(call: HookCall, texts: string[]): string[] | undefined {
  const kept = texts.flatMap((text) => call.words(text) ?? []).slice(-MAX_FOLLOW_UPS);
  return kept.length > 0 ? kept : undefined;
}

/**
 * The work that follows still answers the last prompt. What changed while the agent was stopped is not part of it,
 * even if the turn is still open: not every agent reports an interruption.
 */
async function goOn(call: HookCall): Promise<void> {
  const { record, recorder } = call;
  if (!recorder.isPaused && (await recorder.haveFilesChanged()))
    await call.checkpoint({ label: `Before ${titleOfAgent(record.agent)} went on` });
  await call.reopenTurn();
}

/** The agent runs the messages that it held back as one new turn, and reports no prompt for that. */
async function answered(
  call: HookCall,
  { message, isIdle, dropped, followUps: logged = [] }: What<"turn-end">,
): Promise<void> {
  const { record } = call;
  if (dropped)
    record.dropped = [...(record.dropped ?? []).filter(({ to }) => to < dropped.from), dropped].slice(
      -MAX_DROPPED,
    );
  const [prompt, ...followUps] = settleFollowUps(call, logged);
  // The log's length marks where one turn ends and the next begins, so it is not copied if it has gone past that.
  const withTranscript = prompt === undefined || !logged.some(({ fate }) => fate === "started");
  await turnEnd(call, message, withTranscript);
  if (isIdle) endBackgroundWork(call);
  if (prompt !== undefined) await startTurn(call, prompt, { followUps, withTranscript });
}

async function turnEnd(call: HookCall, message?: string, withTranscript = true): Promise<void> {
  const wasOpen = call.record.isTurnOpen || call.record.turn === null;
  call.update(message === undefined ? {} : { message: call.words(message) });
  await call.followPlan();
  if (call.record.turn === null) call.openTurn();
  call.record.isTurnOpen = false;
  await call.checkpoint({ role: "end", always: wasOpen, withTranscript });
  closeFinishedCalls(call);
}

/** Subagents may go on in the background. One that was interrupted reports no end, so its calls expire. */
function closeFinishedCalls(call: HookCall): void {
  closeCalls(
    call,
    ({ subagent, startedAt }) => subagent === undefined || Date.now() - startedAt >= TURN_EXPIRY_MS,
  );
}

function endBackgroundWork(call: HookCall): void {
  delete call.record.leftRunning;
  closeCalls(call, () => true);
}

async function tool(call: HookCall, what: What<"tool-start" | "tool-end" | "edit">): Promise<void> {
  const name = nameOfEdit(call);
  const paths = what.paths && pathsInFolder(call, what.paths);
  const files = paths?.length ? nameSome(paths, 1) : undefined;
  if (what.kind === "tool-start")
    await startCall(call, { name, paths, label: files ? `Before editing ${files}` : "Before a tool call" });
  else if (what.kind === "tool-end")
    await endCall(call, { name, paths: paths && [], label: "After a tool call" });
  else await endCall(call, { name, paths, label: files ? `Edited ${files}` : "After a tool call" }, what);
}

async function subagent(call: HookCall, what: What<"subagent-start" | "subagent-end">): Promise<void> {
  const { record, event } = call;
  const isStart = what.kind === "subagent-start";
  if (call.isEndOfUnknownSubagent) return closeCalls(call, (open) => open.subagent === event.subagent);
  const name = what.name === undefined ? "a subagent" : `subagent ${clip(what.name, 100)}`;
  // One in the background can end after its turn has.
  const of = isStart || event.subagent === undefined ? undefined : call.workingTurn;
  call.update();
  await call.checkpoint({ label: `${isStart ? "Start" : "End"} of ${name}`, always: true, of });
  const id = event.subagent;
  if (id === undefined) return;
  const others = (record.subagents ?? []).filter((each) => each.id !== id);
  record.subagents = isStart ? [...others, { id, turn: call.turn.id }].slice(-MAX_SUBAGENTS) : others;
  if (!isStart) closeCalls(call, (open) => open.subagent === id);
}

function withTask(tasks: readonly Task[], { id, title, status }: What<"task">): Task[] {
  const old = tasks.find((task) => task.id === id);
  if (status === "deleted") return tasks.filter((task) => task !== old);
  const task = { id, title: title ?? old?.title ?? `Task ${id}`, status: status ?? old?.status ?? "pending" };
  return old ? tasks.map((each) => (each === old ? task : each)) : [...tasks, task];
}

/** Plan mode is only a guess at the phase, which is everyone's. So one session moves it only when it is alone. */
async function changePlanMode(call: HookCall, { isOn: isPlanning, plan }: What<"plan-mode">): Promise<void> {
  const { recorder, record } = call;
  if (plan !== undefined) call.update({ plan: call.words(plan) });
  else if (record.planMode === isPlanning) return;
  const move = isPlanning ? "entered plan mode" : "left plan mode";
  const deed = isPlanning && record.planMode ? "proposed a plan" : move;
  record.planMode = isPlanning;
  call.update();
  const isAlone = turnsOpenAt(recorder.engine.store).every(
    (turn) => turn.agent === record.agent && turn.session === record.session,
  );
  const phase = recorder.definition.stages[isPlanning ? "specify" : "implement"];
  const mayGuess =
    isAlone &&
    !recorder.isPaused &&
    !isPhaseKnown(recorder.state) &&
    pendingGates(recorder.gates).length === 0;
  const isRefused = mayGuess && !(await tryPhase(recorder, phase, false));
  const label = `${titleOfAgent(record.agent)} ${deed}`;
  if (isOn(recorder.config, "auto.phase")) await call.checkpoint({ type: "phase", label, always: true });
  if (isRefused) await askToEnter(recorder, phase);
}
