// Each start and end of a tool call is a boundary: the folder is kept as it is then, and what changed between the
// two is that call's work.
import { actorOfTurn, type Replacement, type TurnRef } from "../../model/agents";
import { hashOf } from "../../store/encoding/hashing";
import type { OpenCall } from "../../store/journal/heartbeats";
import type { CheckpointRecord } from "../../store/journal/records";
import { pathInFolder } from "../../workspace/folder-path";
import type { Claim } from "../lookup/attribution";
import { reportsTools } from "../lookup/suspects";
import { claimCaught, withdrawInference } from "../record/recredit";
import type { HookCall } from "./hook-call";

const MAX_OPEN_CALLS = 32;
const MAX_LEFT_RUNNING = 8;
/** The longest that a hook is taken to lag behind the work that it reports. */
const LAG_MS = 5000;

export interface ToolCall {
  /** Tells it from the session's other calls, where the agent gives no id. */
  name: string;
  label: string;
  /** All that it writes, relative to the folder. A command does not say. */
  paths?: string[];
  /** A check's result needs a checkpoint, even if only the session's state is new. */
  isCheck?: boolean;
}

export interface ToolResult {
  replacements?: Replacement[];
  durationMs?: number;
  isRunning?: boolean;
  ranGit?: boolean;
}

export function keyOfCall({ event }: HookCall, name: string): string {
  return hashOf(event.id ?? `${event.subagent} ${name}`).slice(0, 12);
}

/** An edit tool's call is known by the files that it names. */
export function nameOfEdit({ event: { what } }: HookCall): string {
  return ("paths" in what && what.paths?.join("\n")) || "";
}

export function keyOfEdit(call: HookCall): string {
  return keyOfCall(call, nameOfEdit(call));
}

export function pathsInFolder({ recorder: { engine }, event }: HookCall, paths: readonly string[]): string[] {
  return paths
    .filter((path) => !event.outside?.some((place) => place.path === path))
    .flatMap((path) => pathInFolder(engine.fs, engine.folder, path) || []);
}

/** Like `endCall`, it gives the checkpoint if one was asked for. */
export async function startCall(call: HookCall, tool: ToolCall): Promise<CheckpointRecord | undefined> {
  const { record, event } = call;
  const turn = await enter(call);
  const saved = await boundary(call, turn, tool);
  // Another hook may have made the agent go on, or it took up a waiting prompt when it was interrupted.
  if (event.subagent === undefined) await call.reopenTurn();
  const key = keyOfCall(call, tool.name);
  const open = { key, turn: turn.id, subagent: event.subagent, startedAt: Date.now(), paths: tool.paths };
  record.calls = [...record.calls.filter((each) => each.key !== key), open].slice(-MAX_OPEN_CALLS);
  return saved;
}

export async function endCall(
  call: HookCall,
  tool: ToolCall,
  { replacements, durationMs, isRunning, ranGit }: ToolResult = {},
): Promise<CheckpointRecord | undefined> {
  const { record, recorder, arrivedAt, lastHeardAt } = call;
  const working = await enter(call);
  const started = record.calls.find(({ key }) => key === keyOfCall(call, tool.name));
  const turn = { ...working, id: started?.turn ?? working.id };
  closeCalls(call, (each) => each === started);
  // A call starts before the user is asked to allow it, which can take long.
  const since = durationMs === undefined ? undefined : arrivedAt - durationMs - LAG_MS;
  const isSpanKnown = tool.paths !== undefined || started !== undefined || since !== undefined;
  const claim: Claim = {
    actor: actorOfTurn(turn, !isSpanKnown),
    paths: tool.paths,
    since,
    ranGit,
    replacements: replacements?.map((each) => ({
      ...each,
      path: each.path && (pathsInFolder(call, [each.path])[0] ?? ""),
    })),
  };
  const upTo = recorder.thread.head;
  const saved = await boundary(call, turn, tool, claim);
  // Tools can run side by side, so the report of the one before may have caught this one's file.
  const startedAt = started?.startedAt ?? lastHeardAt - (tool.paths ? LAG_MS : 0);
  if (!recorder.isPaused)
    await claimCaught(recorder, claim, { since: Math.max(startedAt, since ?? 0), upTo, turn: turn.id });
  if (isRunning)
    record.leftRunning = [...new Set([...(record.leftRunning ?? []), turn.id])].slice(-MAX_LEFT_RUNNING);
  return saved;
}

/** A call that was refused or interrupted reports no end. */
export function closeCalls({ record }: HookCall, isOver: (open: OpenCall) => boolean): void {
  record.calls = record.calls.filter((open) => !isOver(open));
}

/** The first report is committed at once, so that its own boundary infers nothing from the open turn. */
async function enter(call: HookCall): Promise<TurnRef> {
  const turn = call.workingTurn;
  if (call.record.reportsTools) return turn;
  const wasInferred = !reportsTools(call.recorder.engine.store, turn.agent);
  call.record.reportsTools = true;
  call.commit();
  if (wasInferred && !call.recorder.isPaused) await withdrawInference(call.recorder, turn);
  return turn;
}

async function boundary(
  call: HookCall,
  turn: TurnRef,
  { label, isCheck }: ToolCall,
  claim?: Claim,
): Promise<CheckpointRecord | undefined> {
  const { recorder } = call;
  if (recorder.isPaused || !(isCheck || (await recorder.haveFilesChanged()))) return undefined;
  call.update();
  return call.checkpoint({ label, claim, of: turn });
}
