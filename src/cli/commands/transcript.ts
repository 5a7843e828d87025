import type { CommandDefinition } from "../command";
import { printRanges, RANGE_BYTES } from "../stored-bytes";

export const transcript: CommandDefinition<[ref: string]> = {
  name: "transcript",
  operands: "<REF>",
  summary: "print the agent's transcript as it was copied with a checkpoint",
  json: "{size, encoding, content, resume}",
  details: "Transcripts are copied only after: checkpoint config agents.transcripts on",
  async run(invocation, [ref]) {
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
