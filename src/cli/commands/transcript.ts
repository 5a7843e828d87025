import { Option } from "commander";
import type { CommandDefinition } from "../command";
import { printRanges, RANGE_BYTES } from "../stored-bytes";
import { conversationLines } from "../text/conversation";

export const transcript: CommandDefinition<[ref: string], { turn?: boolean }> = {
  name: "transcript",
  operands: "<REF>",
  summary: "print the agent's transcript as it was copied with a checkpoint",
  json: "{size, encoding, content, resume}, or with --turn {turn, agent, messages, omitted, lack}",
  details: "It holds whatever the agent read, secrets included.",
  options: [new Option("--turn", "only that turn, as text: its prompt, replies and tool calls")],
  async run(invocation, [ref], { turn }) {
    if (turn) {
      const conversation = await invocation.call("conversation", { ref });
      return { json: conversation, text: conversationLines(conversation) };
    }
    const { first, json } = await printRanges(invocation, ref, (from, offset) =>
      invocation.call("transcript", { ref: from, offset, length: RANGE_BYTES }),
    );
    const { resume } = first;
    await invocation.stderr.writeLines([
      "This is a copy. The agent's conversation is not rewound, by this command or by a restore.",
      ...(resume === null ? [] : [`To continue it from its end: ${resume}`]),
    ]);
    return { json: { ...json, resume }, text: [] };
  },
};
