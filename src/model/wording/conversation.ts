// What the review page and the command line say about a turn's conversation.
import type { LogLack, Message, TurnConversation } from "../conversation";
import { plural } from ".";

const LACKS: Record<LogLack, string> = {
  off: "transcripts are off (agents.transcripts, or agents.prompts)",
  "prompts-were-off": "the agent's log is not copied, since it has turns from when agents.prompts was off",
  "no-copy": "no copy of the agent's log has this turn",
  damaged: "the copy of the agent's log is damaged",
  unreadable: "the copy of the agent's log is in a form that Checkpoint cannot read",
};

/** Null when the conversation was read from the agent's log. */
export function describeLack({ lack, messages }: TurnConversation): string | null {
  if (lack === null) return null;
  const known = messages.length > 0 ? "Only the prompt and any closing message are" : "Nothing of it is";
  return `${known} known: ${LACKS[lack]}.`;
}

export function describeOmitted(count: number): string {
  return `${plural(count, "message")} left out`;
}

/** "3 messages, 12 tool calls" */
export function countMessages({ messages, omitted }: TurnConversation): string {
  const calls = messages.filter(({ kind }) => kind === "tool").length;
  return [
    plural(messages.length - calls, "message"),
    ...(calls > 0 ? [plural(calls, "tool call")] : []),
    ...(omitted ? [describeOmitted(omitted.count)] : []),
  ].join(", ");
}

/** Null for a call that worked. */
export function outcomeOfCall({ result, hasFailed }: Extract<Message, { kind: "tool" }>): string | null {
  return hasFailed ? "failed" : result === null ? "no result" : null;
}

export function linesOfMessage(text: string): string[] {
  return text.trimEnd().split(/\r?\n/);
}
