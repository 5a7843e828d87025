// An agent's conversation in one shape, whichever agent's log it was read from.

export type Message =
  | { kind: "prompt" | "reply"; text: string }
  | {
      kind: "tool";
      /** As the agent names it. */
      name: string;
      /** One line that tells this call from others: its command, its path or its pattern. It may be empty. */
      subject: string;
      input: string;
      /** Null if the log has none, as after an interruption. */
      result: string | null;
      hasFailed: boolean;
    };

/** One turn's part of the conversation. Long texts lose their middle, and a very long turn loses messages there too. */
export interface TurnConversation {
  /** The turn's id. */
  turn: string;
  agent: string;
  messages: Message[];
  /** How many messages are left out, and the index in `messages` before which they belong. */
  omitted: { count: number; at: number } | null;
  /** Why there is no more than the prompt and the closing message that the hooks reported. */
  lack: LogLack | null;
}

/**
 * Copies of agents' logs are off, this log has turns from when prompts were not kept, no copy was made or it is gone, or
 * the copy is damaged or in a format that is not understood.
 */
export type LogLack = "off" | "prompts-were-off" | "no-copy" | "damaged" | "unreadable";
