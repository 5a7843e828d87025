export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export const DEFAULT_PHASES = ["Planning", "Architecture", "Implementation", "Testing", "Review"] as const;

export interface Step {
  index: number;
  total: number;
  title: string | null;
}

export interface Decision {
  text: string;
  /** ISO time. */
  at: string;
}

/** A request lapses when the phase or the folder is moved away from it before anyone has answered. */
export const GATE_STATUSES = ["pending", "approved", "rejected", "lapsed"] as const;

export interface GateSnapshot {
  id: string;
  status: (typeof GATE_STATUSES)[number];
  note: string | null;
}

export interface Workflow {
  phase: string | null;
  step: Step | null;
  decisions: Decision[];
  gate: GateSnapshot | null;
}

export const TASK_STATUSES = ["pending", "in_progress", "completed", "cancelled"] as const;

export interface Task {
  /** The agent's own, where it updates tasks one at a time. */
  id?: string;
  title: string;
  status: (typeof TASK_STATUSES)[number];
}

export interface AgentContext {
  name: string | null;
  session: string | null;
  model: string | null;
  prompt: string | null;
  /** The messages that the user sent while the agent was answering that prompt, oldest first. Only the brief shows them. */
  followUps?: string[];
  tasks: Task[];
  /** Instruction and memory files that the agent uses. */
  memory: string[];
  /** The plan that the agent last proposed. */
  plan?: string;
  /** What the agent said at the end of its last turn. */
  message?: string;
  /**
   * This conversation began as that session's, rewound to before that turn. The turn's ISO time marks the place once no
   * record of it is left. It is stored, and never shown.
   */
  rewoundTo?: { turn: string; session: string; at: string };
}

/** The session state as people see it: `agent` is the active agent session. */
export interface SessionState {
  workflow: Workflow;
  agent: AgentContext;
  channels: Record<string, Json>;
}

/** A decision, a task or a memory reference of the thread. Its text and time tell it from any other. */
export interface Note extends Decision {
  /** An agent or a saved context gave it, and not a person. */
  byAgent?: true;
}

export interface TaskNote extends Note {
  status: Task["status"];
  /** How often its status was changed, to tell which of two copies is the later. */
  ticks: number;
}

/** What the thread holds for all of its conversations. */
export interface Notes {
  decisions: Note[];
  tasks: TaskNote[];
  memory: Note[];
  /** Digests of those that a person removed, so that no older state brings them back. */
  removed: string[];
}

/** What the project's spec and task files said. */
export interface FollowedPlan {
  /** The feature's directory, or the task list. */
  path: string;
  phase: string;
  tasks: Task[];
  /** The work has not entered `phase`, because a gate is in the way. */
  isWaiting?: true;
  /** The files were removed since. */
  isGone?: true;
}

/** The whole state. `src/workflow/state-parts.ts` says what a write does to each part. */
export interface ThreadState {
  phase: string | null;
  /** A person set or approved the phase, so no guess may move it. */
  isPhaseByPerson: boolean;
  step: Step | null;
  gate: GateSnapshot | null;
  notes: Notes;
  followed: FollowedPlan | null;
  /** Each agent session has its own context, so parallel agents do not overwrite each other. The last is the active one. */
  agents: AgentContext[];
  channels: Record<string, Json>;
  /** The version of `.checkpoint.json` whose shape the channels have. */
  version: number;
}

export function emptyAgent(): AgentContext {
  return { name: null, session: null, model: null, prompt: null, tasks: [], memory: [] };
}

export function emptyThreadState(): ThreadState {
  return {
    phase: null,
    isPhaseByPerson: false,
    step: null,
    gate: null,
    notes: { decisions: [], tasks: [], memory: [], removed: [] },
    followed: null,
    agents: [],
    channels: {},
    version: 1,
  };
}

export function emptySessionState(): SessionState {
  return {
    workflow: { phase: null, step: null, decisions: [], gate: null },
    agent: emptyAgent(),
    channels: {},
  };
}

/** Ends the title of an open task that its list marks as optional. */
export const OPTIONAL_SUFFIX = " (optional)";

/**
 * What a person should pick up next: the step's title, else the task under way, else the first open one.
 * Never a finished or an optional task.
 */
export function continueFrom({ workflow: { step }, agent: { tasks } }: SessionState): string | null {
  const isOfThisList = step?.total === tasks.length;
  const listed = isOfThisList ? tasks[step.index - 1] : undefined;
  const isFinished =
    listed?.title === step?.title && (listed?.status === "completed" || listed?.status === "cancelled");
  if (step?.title && !isFinished) return step.title;
  // At a list's last step, a box that is still open further up is only a heading over optional tasks.
  const ahead = isOfThisList && step.index === step.total ? tasks.slice(-1) : tasks;
  const required = ahead.filter(({ title }) => !title.endsWith(OPTIONAL_SUFFIX));
  const task =
    required.find(({ status }) => status === "in_progress") ??
    required.find(({ status }) => status === "pending");
  return task?.title ?? null;
}
