import { subjectOfWrite } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";

export const undo = reversal("undo", "Undid", "reverse the last restore, revert, switch or merge");
export const redo = reversal("redo", "Redid", "reverse the last undo");

function reversal(name: "undo" | "redo", done: string, summary: string): CommandDefinition<[], WriteOptions> {
  return {
    name,
    summary,
    json: "outcome",
    details: "Later edits are kept. Repeat it to go further.",
    options: [DRY_RUN],
    run(invocation, _operands, options) {
      let subject = "";
      return writeFolder(invocation, options, {
        wording: { action: () => name + subject, done: () => done + subject, isUndo: name === "undo" },
        async call(stage) {
          const { [name]: write } = await invocation.call("overview", {});
          subject = write ? ` (${subjectOfWrite(write.label)})` : "";
          return invocation.call(name, stage);
        },
      });
    },
  };
}
