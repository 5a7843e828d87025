import type { GateSnapshot, Json, Step, Task } from "./session-state";

export const WORKFLOW_FILE = ".checkpoint.json";

export const REDUCERS = ["replace", "append", "merge"] as const;

export interface ChannelDefinition {
  name: string;
  description: string | null;
  /** What the channel reads as until it is set. */
  default: Json | undefined;
  reducer: (typeof REDUCERS)[number];
  /** A JSON schema that the reduced value must satisfy. */
  schema: Json | undefined;
}

/** State saved under a version below `version` has `from` where later state has `to`. */
export interface Rename {
  version: number;
  /** A channel's name, then any fields within it. */
  from: string[];
  to: string[];
}

/** How far a project's own files say that the work has come. */
export const STAGES = ["specify", "design", "implement"] as const;
export type Stage = (typeof STAGES)[number];

/** What `.checkpoint.json` declares, with defaults for what it leaves out or gets wrong. */
export interface WorkflowDefinition {
  version: number;
  /** In order. Other names may still be used. */
  phases: { name: string; gated: boolean }[];
  channels: ChannelDefinition[];
  /** Oldest first. */
  renames: Rename[];
  /** A Markdown task list to follow, relative to the folder. */
  tasks: string | null;
  /** The phase that each detected stage stands for. */
  stages: Record<Stage, string>;
  /** What is wrong with the file. Each names its place. */
  problems: { line: number; column: number; message: string }[];
}

/** What a project's spec and task files say. */
export interface ProjectPlan {
  source: "spec-kit" | "kiro" | "openspec" | "markdown";
  /** The active feature's directory, or the task list itself, relative to the folder. */
  path: string;
  /** The files that this was read from, relative to the folder. */
  files: string[];
  /** Its spec, and the documents of its design: those of `files` that a person is asked to approve. */
  documents?: { spec: string[]; design: string[]; digest: string };
  phase: string;
  /** The title of the spec or proposal. */
  goal: string | null;
  tasks: Task[];
  /** The task under way, else the first open one, else the last. Null without tasks. */
  step: Step | null;
}

/** A request for a person's approval. */
export interface Gate extends GateSnapshot {
  text: string;
  /** The gated phase that approving opens. */
  phase: string | null;
  /** Whether approving also moves to that phase, because a move to it is what asked. */
  enters: boolean;
  /** Set once the phase has been entered: an approval is good for one entry. */
  used: boolean;
  /** The id of the checkpoint with the files that it is about. */
  checkpoint: string;
  /** The id of the checkpoint at which the work under review began: the last approval, or else the start of the phase. */
  since: string;
  /** The spec and plan files that are being approved, whether or not they have changed since then. */
  documents?: readonly string[];
  /** The path of the feature or task list that was being followed. An approval is good for no other. */
  feature?: string;
  /** Why it lapsed. An approval that lapses stays one, and no longer opens its phase. */
  lapsed?: string;
  /** ISO times. */
  requestedAt: string;
  answeredAt: string | null;
}

/** How a test or build command ended on a checkpoint's files. */
export interface Check {
  result: "passed" | "failed" | "unknown";
  kind: "test" | "build";
  command: string;
  /** Relative to the folder; "." is the folder itself. */
  directory: string;
  durationMs: number;
  exitCode: number | null;
  /** ISO time of its end. */
  at: string;
  /** Why the result is unknown. */
  note: string | null;
}

/** The last check on the work that stands. */
export interface LastCheck extends Check {
  /** The short id of the checkpoint that it ran on. */
  checkpoint: string;
  /** It ran on the files as they are. */
  isCurrent: boolean;
}

/** The check that speaks for a checkpoint: a failure, else a pass, and a test before a build. */
export function decidingCheck(checks: readonly Check[]): Check | null {
  const rank = ({ result, kind }: Check): number =>
    ["failed", "passed", "unknown"].indexOf(result) * 2 + Number(kind === "build");
  return checks.toSorted((a, b) => rank(a) - rank(b))[0] ?? null;
}

const ANSWERED_GATES_KEPT = 20;

/** A thread's gates after one was added or changed. Answered ones are in the order of their answers. */
export function withGate(gates: readonly Gate[], gate: Gate): Gate[] {
  const isInPlace = gates.some(({ id, status }) => id === gate.id && status === gate.status);
  const all = isInPlace
    ? gates.map((each) => (each.id === gate.id ? gate : each))
    : [...gates.filter(({ id }) => id !== gate.id), gate];
  // Counted apart, so that requests which lapse one after another do not push out the last approval.
  const lapsed = all.filter(({ status }) => status === "lapsed");
  const answered = all.filter(({ status }) => status === "approved" || status === "rejected");
  const kept = new Set([lapsed, answered].flatMap((list) => list.slice(-ANSWERED_GATES_KEPT)));
  return all.filter((each) => each.status === "pending" || kept.has(each));
}
