import { randomBytes } from "node:crypto";
import type { AgentEvent } from "../../model/agent-event";
import type { CheckpointTurn, TurnRef } from "../../model/agents";
import { emptyAgent, type AgentContext } from "../../model/session-state";
import { isSameSession } from "../../store/journal/agent-ledger";
import {
  isOnlyHeartbeat,
  liveSessions,
  noteHeartbeat,
  type LiveSession,
} from "../../store/journal/heartbeats";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import { isLogBarred } from "../../store/objects/withheld";
import { withActiveAgent } from "../../workflow/apply-context";
import { withTasksOfContext } from "../../workflow/tasks";
import { syncPlan } from "../record/plan-sync";
import type { CheckpointRequest, Recorder } from "../record/recorder";
import { barLog, copyTranscript } from "./transcript";
import { isWorking } from "../lookup/turns";

/** A person can cause these long after interrupting a turn, so they do not show that it goes on. */
const NO_WORK: readonly AgentEvent["what"]["kind"][] = ["session-start", "session-end", "compact"];

/** One event of one agent session, under the lock. Change `record` freely: it is committed with the rest. */
export class HookCall {
  readonly record: LiveSession;
  /** When the event before this one was answered, which is after its checkpoint. */
  readonly lastHeardAt: number;
  private readonly now = Date.now();

  constructor(
    readonly recorder: Recorder,
    readonly event: AgentEvent,
    /** When the event came, which is before any wait for the lock. */
    readonly arrivedAt: number,
  ) {
    const { agent, session: id } = event;
    const known = liveSessions(recorder.engine.store).find((each) => isSameSession(each, event));
    this.record = known ?? {
      agent,
      session: id,
      heardAt: this.now,
      workedAt: 0,
      turn: null,
      isTurnOpen: false,
      stateBeforeWrite: null,
      planMode: false,
      seen: [],
      calls: [],
      runs: [],
      // The session state knows a rewound copy before its first event, which may be a prompt and not its start.
      owesBrief: this.ownIn(recorder.state.agents) !== undefined,
      writes: [],
      transcript: null,
    };
    this.lastHeardAt = this.record.heardAt;
    this.record.gatesToldAt ??= this.lastHeardAt;
    if (!NO_WORK.includes(event.what.kind) && !this.isEndOfUnknownSubagent) this.record.workedAt = this.now;
  }

  /** Claude Code reports the end, and never the start, of its own chores, such as summarising a conversation. */
  get isEndOfUnknownSubagent(): boolean {
    const { what, subagent } = this.event;
    return (
      what.kind === "subagent-end" &&
      subagent !== undefined &&
      !this.record.subagents?.some(({ id }) => id === subagent)
    );
  }

  /** The latest turn. A session whose prompt was never heard gets one now. */
  get turn(): TurnRef {
    const { agent, session } = this.record;
    return { id: this.record.turn ?? this.openTurn(), agent, session };
  }

  /** A subagent in the background goes on working for the turn that started it. */
  get workingTurn(): TurnRef {
    const started = this.record.subagents?.find(({ id }) => id === this.event.subagent);
    return { ...this.turn, ...(started && { id: started.turn }) };
  }

  openTurn(): string {
    Object.assign(this.record, { isTurnOpen: true, stateBeforeWrite: null });
    delete this.record.agentTurn;
    delete this.record.hasFollowUps;
    return (this.record.turn = `turn_${randomBytes(8).toString("hex")}`);
  }

  /** The agent is at work again, with no new prompt. */
  async reopenTurn(): Promise<void> {
    const { record, recorder } = this;
    if (record.isTurnOpen || record.turn === null) return;
    record.isTurnOpen = true;
    if (record.writes.length === 0) return;
    // A restore may have rewound the session state since, but the turn's first checkpoint still has its prompt.
    const first = (await recorder.engine.catalog.current(recorder.activity)).turns.firstOf(record.turn);
    if (first && !first.deleted) record.stateBeforeWrite ??= first.state;
  }

  get context(): AgentContext {
    const { agent: name, session, model, memory } = this.event;
    const old = this.ownIn(this.recorder.state.agents) ?? this.waiting ?? emptyAgent();
    const beforeWrite = this.contextBeforeWrite();
    return {
      ...old,
      name,
      session,
      model: model ?? old.model,
      prompt: beforeWrite?.prompt ?? old.prompt,
      followUps: (beforeWrite ?? old).followUps,
      // The user can add references of their own.
      memory: [...new Set([...old.memory, ...(memory ?? [])])],
    };
  }

  /** Takes the context that waits for this agent, so that no later conversation starts with it too. */
  takeOverWaiting(): void {
    const { recorder, event, waiting } = this;
    if (!waiting) return;
    const own = this.ownIn(recorder.state.agents);
    const isHandoff =
      waiting.name !== null && recorder.engine.store.history.agents.handoffTo === waiting.name;
    const isPrompt = event.what.kind === "prompt";
    if (isHandoff ? !isPrompt && !event.takesContext : own || !isPrompt) return;
    // A rewind that could not copy the conversation has only the brief to give.
    if (waiting.rewoundTo !== undefined) this.record.owesBrief = true;
    // Tasks that no agent has claimed are the thread's, and outlast this conversation.
    const isUnclaimed = waiting.name === null && waiting.tasks.length > 0;
    if (isUnclaimed) recorder.state = withTasksOfContext(recorder.state, waiting.tasks, recorder.now);
    this.update({
      tasks: isUnclaimed ? [] : waiting.tasks,
      memory: [...new Set([...waiting.memory, ...this.context.memory])],
      ...(!isWorking(this.record) && { prompt: waiting.prompt }),
    });
    recorder.state = { ...recorder.state, agents: recorder.state.agents.filter((each) => each !== waiting) };
  }

  /** A handoff or a saved context leaves a context that waits for its session. A rewind's waits for a new one. */
  private get waiting(): AgentContext | undefined {
    return this.recorder.state.agents.findLast(
      ({ name, session, rewoundTo }) =>
        session === null &&
        (name === null || isNamed(name, this.event.agent)) &&
        !(rewoundTo && this.record.turn !== null),
    );
  }

  private ownIn(agents: readonly AgentContext[]): AgentContext | undefined {
    return agents.find(({ name, session }) => name === this.event.agent && session === this.event.session);
  }

  /** A restore rewinds the session state, but the turn still answers the prompt that began it, and its follow-ups. */
  private contextBeforeWrite(): AgentContext | undefined {
    const { isTurnOpen, stateBeforeWrite } = this.record;
    if (!isTurnOpen || stateBeforeWrite === null) return undefined;
    const state = unlessDamaged(() => readState(this.recorder.engine.store.objects, stateBeforeWrite));
    return this.ownIn(state?.agents ?? []);
  }

  /** Also makes this session the active one. */
  update(facts: Partial<AgentContext> = {}): void {
    const given = Object.entries({ ...this.context, ...facts }).filter(([, value]) => value !== undefined);
    this.recorder.state = withActiveAgent(
      this.recorder.state,
      Object.fromEntries(given) as unknown as AgentContext,
    );
  }

  /** What a person or the agent wrote, unless the user has turned that off. */
  words(text: string | undefined): string | undefined {
    return this.recorder.config["agents.prompts"] ? text : undefined;
  }

  /** `undefined` while checkpoints are paused. */
  async checkpoint(
    request: Omit<CheckpointRequest, "turn" | "type"> & {
      type?: "phase";
      role?: CheckpointTurn["role"];
      withTranscript?: boolean;
      /** By default the session's latest, if that is open. */
      of?: TurnRef;
    },
  ): Promise<CheckpointRecord | undefined> {
    const { recorder, record, event } = this;
    const { role = "during", withTranscript, of, ...rest } = request;
    // The agent logs its turns while checkpoints are paused too.
    if (role !== "during" && !recorder.config["agents.prompts"])
      await barLog(recorder, record, role === "end" ? event.transcript : undefined);
    if (recorder.isPaused) return undefined;
    const transcript =
      withTranscript && event.transcript && !isLogBarred(recorder.engine.store.withheld(), record.session)
        ? await copyTranscript(recorder, event.transcript, record.transcript)
        : undefined;
    if (transcript) record.transcript = transcript;
    if (withTranscript && event.transcript) record.log = event.transcript;
    const isInTurn = record.turn !== null && (isWorking(record) || role === "end");
    const turn = of || isInTurn ? { ...(of ?? this.turn), role } : undefined;
    // If the engine is killed just after the commit, the hook sends its event again. That must be known as a repeat.
    this.recordSession(request.always);
    noteHeartbeat(recorder.engine.store, record, true);
    return recorder.checkpoint({ type: "step", ...rest, turn, transcript });
  }

  /** Call it before changing the record, so that a tick is saved as part of the turn that made it. */
  async followPlan(): Promise<void> {
    await syncPlan(this.recorder);
  }

  /** Commits all that the event has changed so far. If that is nothing, the journal is not written. */
  commit(): void {
    const { recorder } = this;
    this.recordSession();
    if (recorder.hasUncommitted) recorder.commit();
    noteHeartbeat(recorder.engine.store, { ...this.record, heardAt: Math.max(this.now, Date.now()) });
  }

  private recordSession(always = false): void {
    this.record.heardAt = this.now;
    const { seen: _seen, calls: _calls, ...session } = this.record;
    if (always || !isOnlyHeartbeat(this.recorder.engine.store, session))
      this.recorder.record({ kind: "session", session });
  }
}

/** "Claude Code" and "claude" name the same agent. */
export function isNamed(typed: string, agent: string): boolean {
  return (
    typed
      .toLowerCase()
      .split(/[^a-z0-9]+/)
      .includes(agent.toLowerCase()) || typed === agent
  );
}
