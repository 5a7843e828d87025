import { randomBytes } from "node:crypto";
import type { AgentEvent } from "../../model/agent-event";
import type { CheckpointTurn, TurnRef } from "../../model/agents";
import { emptyAgent, type AgentContext } from "../../model/session-state";
import type { HookSession } from "../../store/journal/agent-ledger";
import type { CheckpointRecord } from "../../store/journal/records";
import { withActiveAgent } from "../../workflow/apply-context";
import { syncPlan } from "../session/plan-sync";
import type { CheckpointRequest, Session } from "../session/session";
import { copyTranscript } from "./transcript";

/** One event of one agent session, under the lock. Change `record` freely: it is committed with the rest. */
export class HookCall {
  readonly record: HookSession;
  private recorded: string | undefined;
  private readonly now = Date.now();

  constructor(
    readonly session: Session,
    readonly event: AgentEvent,
  ) {
    const { agent, session: id } = event;
    const known = session.engine.store.ledger.agents.sessions.find(
      (each) => each.agent === agent && each.session === id,
    );
    this.record = known
      ? { ...known }
      : {
          agent,
          session: id,
          heardAt: this.now,
          turn: null,
          isTurnOpen: false,
          planMode: false,
          seen: [],
          runs: [],
          owesBrief: false,
          writes: [],
          transcript: null,
        };
  }

  /** The latest turn. A session whose prompt was never heard gets one now. */
  get turn(): TurnRef {
    const { agent, session } = this.record;
    return { id: this.record.turn ?? this.openTurn(), agent, session };
  }

  openTurn(): string {
    this.record.isTurnOpen = true;
    return (this.record.turn = `turn_${randomBytes(8).toString("hex")}`);
  }

  get context(): AgentContext {
    const { agent: name, session, model, memory } = this.event;
    const { agents } = this.session.state;
    // A handoff or a task list leaves a context that waits for its session.
    const waiting = agents.findLast(
      (each) => each.session === null && (each.name === null || isNamed(each.name, name)),
    );
    const old =
      agents.find((each) => each.name === name && each.session === session) ?? waiting ?? emptyAgent();
    return { ...old, name, session, model: model ?? old.model, memory: memory ?? old.memory };
  }

  /** Also makes this session the active one. */
  update(facts: Partial<AgentContext> = {}): void {
    const given = Object.entries({ ...this.context, ...facts }).filter(([, value]) => value !== undefined);
    this.session.state = withActiveAgent(
      this.session.state,
      Object.fromEntries(given) as unknown as AgentContext,
    );
  }

  /** What a person or the agent wrote, unless the user has turned that off. */
  words(text: string | undefined): string | undefined {
    return this.session.config["agents.prompts"] ? text : undefined;
  }

  /** `undefined` while checkpoints are paused. */
  async checkpoint(
    request: Omit<CheckpointRequest, "turn" | "type"> & {
      type?: "phase";
      role?: CheckpointTurn["role"];
      withTranscript?: boolean;
    },
  ): Promise<CheckpointRecord | undefined> {
    const { session, record, event } = this;
    if (session.isPaused) return undefined;
    const { role = "during", withTranscript, ...rest } = request;
    const transcript =
      withTranscript && event.transcript
        ? await copyTranscript(session, event.transcript, record.transcript)
        : undefined;
    if (transcript) record.transcript = transcript;
    const turn =
      record.turn !== null && (record.isTurnOpen || role === "end") ? { ...this.turn, role } : undefined;
    this.finish();
    return session.checkpoint({ type: "step", ...rest, turn, transcript });
  }

  /** Call it before changing the record, so that a tick is saved as part of the turn that made it. */
  async followPlan(): Promise<void> {
    await syncPlan(this.session);
  }

  finish(): void {
    this.record.heardAt = this.now;
    const json = JSON.stringify(this.record);
    if (json !== this.recorded) this.session.record({ kind: "session", session: { ...this.record } });
    this.recorded = json;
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
