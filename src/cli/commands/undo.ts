import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";

export const undo = reversal("undo", "reverse the last restore, revert, switch or merge");
export const redo = reversal("redo", "reverse the last undo");

function reversal(name: "undo" | "redo", summary: string): CommandDefinition<[], WriteOptions> {
  return {
    name,
    summary,
    json: "outcome",
    details: "Later edits are kept. Repeat it to go further.",
    options: [DRY_RUN],
    run(invocation, _operands, options) {
      let subject = "";
      return writeFolder(invocation, options, {
        wording: { kind: name, subject: () => subject },
        async call(stage) {
          const { [name]: write } = await invocation.call("overview", {});
          subject = write ? `(${write.original.label})` : "the last write";
          return invocation.call(name, stage);
        },
      });
    },
  };
}
