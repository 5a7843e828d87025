import type { RetentionOverride } from "./storage";

/** Per-folder, personal settings. They live in the store, where an agent's edits to the folder cannot reach. */
export interface Config {
  /** Bytes. */
  maxFileSize: number;
  maxFiles: number;
  /** Paths that are captured whatever the ignore rules say, and files whatever their size. */
  include: string[];
  /** Keep the ignored files that may be the only copy. */
  keepIgnored: boolean;
  /** The user has been told so. */
  toldOfIgnored: boolean;
  /** Ignored files that the user was once asked about, and is not asked about again. */
  offered: string[];
  /** Off turns off every switch below. */
  "auto.enabled": boolean;
  /** A checkpoint at each change of phase. */
  "auto.phase": boolean;
  /** Follow phases and tasks in the project's own files, with a checkpoint for each tick. */
  "auto.tasks": boolean;
  /** Checkpoints around risky terminal commands. */
  "auto.commands": boolean;
  /** Record the results of tests and builds. */
  "auto.checks": boolean;
  /** A checkpoint when a burst of changes from outside the editor has settled. */
  "auto.burst": boolean;
  /** Checkpoints from agents' hooks. */
  "auto.agents": boolean;
  /** How long a burst must have been quiet, in milliseconds. */
  "auto.settle": number;
  /** Milliseconds between timer checkpoints. 0 is off. */
  "auto.interval": number;
  /** Patterns that add to the built-in ones. One that starts with `!` takes away. */
  riskyCommands: string[];
  /** When there are any, only commands that match them count as checks. */
  checkCommands: string[];
  /** Store prompts, plans and closing messages. */
  "agents.prompts": boolean;
  /** Copy the agent's transcript file with its turns. Ask `keepsTranscripts`, since it needs `agents.prompts` too. */
  "agents.transcripts": boolean;
  /** Offer agents the tools that write. Off leaves only those that read. */
  "agents.writeTools": boolean;
  /** Prune in the background. */
  "auto.prune": boolean;
  /** Milliseconds, a number of checkpoints, and bytes for the whole store. For each, 0 is no limit. */
  "retention.maxAge": number;
  "retention.maxPerThread": number;
  "retention.maxSize": number;
  "retention.overrides": RetentionOverride[];
}

/** No setting goes past this: a file's list of pieces has to fit in one block. */
export const LARGEST_FILE = 64 * 1024 ** 3;

export const DEFAULT_CONFIG: Config = {
  maxFileSize: 100 * 1024 * 1024,
  maxFiles: 500_000,
  include: [],
  keepIgnored: true,
  toldOfIgnored: false,
  offered: [],
  "auto.enabled": true,
  "auto.phase": true,
  "auto.tasks": true,
  "auto.commands": true,
  "auto.checks": true,
  "auto.burst": true,
  "auto.agents": true,
  "auto.settle": 5000,
  "auto.interval": 5 * 60_000,
  riskyCommands: [],
  checkCommands: [],
  "agents.prompts": true,
  "agents.transcripts": true,
  "agents.writeTools": true,
  "auto.prune": true,
  "retention.maxAge": 30 * 86_400_000,
  "retention.maxPerThread": 0,
  "retention.maxSize": 2 * 1024 ** 3,
  "retention.overrides": [],
};

export type Trigger =
  `auto.${"phase" | "tasks" | "commands" | "checks" | "burst" | "agents" | "interval" | "prune"}`;

/** A transcript holds the prompts, so none is kept without them. */
export function keepsTranscripts(config: Config): boolean {
  return config["agents.transcripts"] && config["agents.prompts"];
}

export function isOn(config: Config, trigger: Trigger): boolean {
  return config["auto.enabled"] && Boolean(config[trigger]);
}
