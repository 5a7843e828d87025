import type { AgentName } from "../../model/agents";

export interface ConnectPlace {
  folder: string;
  environment: NodeJS.ProcessEnv;
}

export interface Runtime {
  /** `process.execPath`, which may be Electron. */
  node: string;
  /** dist/cli.js, with the rest of the program beside it. */
  cli: string;
}

export interface ConfigChange {
  path: string;
  /** Null where there is no file. */
  before: string | null;
  after: string | null;
  summary: string;
  /** Checkpoint's own record of connections, whose text is of no interest to the user. */
  isRecord?: boolean;
  /** Directories that were made for the file, deepest first. They go with it if they are empty. */
  directories?: string[];
}

export interface ConnectPlan {
  agent: AgentName;
  /** Empty when there is nothing to do. */
  changes: ConfigChange[];
  /** What the user has to know or do, in whole sentences. */
  notes: string[];
}
