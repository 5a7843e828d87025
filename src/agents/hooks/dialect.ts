import type { AgentEventInput } from "../../model/agent-event";
import type { Payload } from "./payload";

export type Happening = AgentEventInput["what"];

export interface HookCall {
  event: string;
  payload: Payload;
  /** Absolute: where the agent is working. Relative paths start here. */
  directory: string;
  environment: NodeJS.ProcessEnv;
}

/** What an event says beside what happened. */
export type Facts = Partial<Pick<AgentEventInput, "session" | "model" | "planMode" | "transcript">>;

/** Wraps context in the reply that one caller expects. */
export type ContextReply = (context: string) => object;

/** All that differs between agents. */
export interface Dialect {
  /** `undefined` for an event that is unknown or means nothing here. */
  read(call: HookCall): Happening | Happening[] | undefined;
  /** Those that the usual fields lack or get wrong. One that is set to `undefined` is unknown. It is asked after `read`. */
  facts?(call: HookCall): Facts;
  /** `undefined` where a reply cannot carry context, or where context would make the agent go on. */
  contextReply(call: HookCall): ContextReply | undefined;
  /** The agent shows a reply's `systemMessage` to the user. Otherwise only the model can pass a warning on. */
  showsMessages?: true;
  /** It reports a tool call only afterwards, so nothing can be saved just before one. */
  reportsLate?: true;
  /** Holds the project's root, wherever the session has gone since. */
  projectVariable?: string;
  /** The folders of an editor's window, which all get its events. */
  roots?(payload: Payload, environment: NodeJS.ProcessEnv): string[];
  /** Instruction files. `*` stands for any name in that folder. */
  memory: string[];
  /** The directories of its home in which it keeps plans and notes of its own. Its edits there are not recorded. */
  notes: string[];
}

export function nestedReply(event: string): ContextReply {
  return (additionalContext) => ({ hookSpecificOutput: { hookEventName: event, additionalContext } });
}
