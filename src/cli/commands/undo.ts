import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import type { WriteWording } from "../text/outcome";

export const undo = reversal(
  "undo",
  "reverse the last restore, revert, switch or merge, keeping later edits",
  {
    action: (source) => `undo the last write, back to ${source}`,
    done: () => "Undid the last write",
    reverse: { Redo: "checkpoint redo" },
  },
);

export const redo = reversal("redo", "reverse the last undo", {
  action: () => "redo the write",
  done: () => "Redid the write",
  reverse: { Undo: "checkpoint undo" },
});

function reversal(
  name: "undo" | "redo",
  summary: string,
  wording: WriteWording,
): CommandDefinition<[], WriteOptions> {
  return {
    name,
    summary,
    options: [DRY_RUN],
    run: (invocation, _operands, options) =>
      writeFolder(invocation, options, { wording, call: (stage) => invocation.call(name, stage) }),
  };
}
