import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";

export const switchThread: CommandDefinition<[name: string], WriteOptions> = {
  name: "switch",
  operands: "<NAME>",
  summary: "put the folder on another thread",
  json: "outcome",
  details: "Work that no checkpoint holds yet is saved on the thread that is left, and comes back with it.",
  options: [DRY_RUN],
  run: (invocation, [name], options) =>
    writeFolder(invocation, options, {
      wording: { kind: "switch", subject: () => name, isBetweenThreads: true },
      call: (stage) => invocation.call("switchThread", { name, ...stage }),
    }),
};
