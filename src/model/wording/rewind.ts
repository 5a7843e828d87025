import { resumeCommand, titleOfAgent } from "../agents";
import type { Outcome } from "../results";
import type { NoCopy, RewindOutcome } from "../rewind";
import { plural } from "./index";

const WHY_NO_COPY: Record<Exclude<NoCopy, "first">, string> = {
  off: "transcripts are not kept for this folder",
  "prompts-were-off": "its log is not copied, since it has turns from when prompts were not kept",
  "no-copy": "no transcript of that turn is stored",
  damaged: "the transcript of that turn is damaged",
  unreadable: "that turn could not be found in its transcript",
  arrived: "that turn's transcript came from another machine",
  unsupported: "it cannot open a copy of that conversation",
};

/** What becomes of the conversation, in whole sentences. They hold both before and after the rewind. */
export function describeRewound({ conversation }: Pick<RewindOutcome, "conversation">): string {
  if (!conversation) return "The conversation is not rewound: the agent still remembers the later turns.";
  const { laterTurns, noCopy } = conversation;
  const agent = titleOfAgent(conversation.agent);
  if (noCopy === "first") return `${agent} starts a new conversation, since nothing came before that turn.`;
  if (noCopy)
    return `${agent} starts a new conversation with a brief of the earlier turns, because ${WHY_NO_COPY[noCopy]}.`;
  const later =
    laterTurns > 0 ? ` and the ${laterTurns === 1 ? "one" : plural(laterTurns, "turn")} after it` : "";
  return `${agent} continues a copy of the conversation, without that turn${later}. The original is not changed.`;
}

/** For the undo of a rewind, which cannot move an agent back to its old conversation. */
export function describeUnwound({ stateBefore, stateAfter: { agent } }: Outcome): string | undefined {
  const command = stateBefore.agent.session !== agent.session && resumeCommand(agent.name, agent.session);
  if (!command) return undefined;
  return `An agent that is still open stays in the rewound conversation. To go on with the earlier one: ${command}`;
}
