// The part of opencode's plugin interface that Checkpoint uses, as seen in opencode 1.19.

export interface SessionInfo {
  id: string;
  /** Set in a subagent's session. */
  parentID?: string;
  agent?: string;
  slug?: string;
  directory?: string;
  version?: string;
  time: { created: number };
}

export interface MessageInfo {
  id: string;
  sessionID: string;
  role: "user" | "assistant";
  /** The opencode agent that answers, such as `build` or `plan`. */
  agent?: string;
  model?: { modelID: string };
  time: { created: number; completed?: number };
  /** Set in an answer that failed or was interrupted. */
  error?: unknown;
  /** `true` in the answer that a compaction writes. In a user's message, the files that its turn changed. */
  summary?: unknown;
}

export interface Part {
  id: string;
  sessionID: string;
  messageID: string;
  type: string;
  text?: string;
  /** The model reads it, but the user did not type it and does not see it. */
  synthetic?: boolean;
  callID?: string;
  state?: { status: string; time?: { compacted?: number } };
}

export interface Message {
  info: MessageInfo;
  parts: Part[];
}

export interface ToolCall {
  tool: string;
  sessionID: string;
  callID: string;
}

/** A tool of an MCP server has `content`, and the others have `output`. */
export interface ToolResult {
  output?: string;
  content?: object[];
  metadata?: { exit?: number | null };
}

export interface BusEvent {
  type: string;
  properties: { sessionID?: string; part?: Part };
}

type Query<T> = (request: { path: { id: string }; throwOnError: true }) => Promise<{ data: T }>;

export interface PluginInput {
  /** Where opencode was started. */
  directory: string;
  client: { session: { get: Query<SessionInfo>; messages: Query<Message[]> } };
}

/** opencode waits for each of these but `event`, and fails the prompt or the tool call if one throws. */
export interface PluginHooks {
  "command.execute.before"(input: { sessionID: string; command: string; arguments: string }): Promise<void>;
  "chat.message"(input: unknown, output: { message: MessageInfo; parts: Part[] }): Promise<void>;
  "tool.execute.before"(input: ToolCall, output: { args: unknown }): Promise<void>;
  "tool.execute.after"(input: ToolCall & { args: unknown }, output: ToolResult | undefined): Promise<void>;
  "experimental.session.compacting"(input: { sessionID: string }): Promise<void>;
  event(input: { event: BusEvent }): Promise<void>;
  dispose(): Promise<void>;
}
