import { describeUnwound } from "../../model/wording/rewind";
import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";

export const undo = reversal("undo", "reverse the last restore, revert, rewind, switch or merge");
export const redo = reversal("redo", "reverse the last undo");

function reversal(name: "undo" | "redo", summary: string): CommandDefinition<[], WriteOptions> {
  return {
    name,
    summary,
    json: "outcome",
    details: "Later edits are kept. Repeat it to go further.",
    options: [DRY_RUN],
    async run(invocation, _operands, options) {
      let subject = "";
      let note: string | undefined;
      const report = await writeFolder(invocation, options, {
        wording: { kind: name, subject: () => subject },
        async call(stage) {
          const { [name]: write } = await invocation.call("overview", {});
          subject = write ? `(${write.original.label})` : "the last write";
          const outcome = await invocation.call(name, stage);
          if (name === "undo" && write?.original.operation === "rewind") note = describeUnwound(outcome);
          return outcome;
        },
      });
      return { ...report, text: [...report.text, ...(note ? [note] : [])] };
    },
  };
}
