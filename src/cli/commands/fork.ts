import { resolve } from "node:path";
import { Option } from "commander";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import { readContext } from "../input/context-file";

interface ForkOptions extends WriteOptions {
  from?: string;
  into?: string;
  context?: string;
}

export const fork: CommandDefinition<[name: string], ForkOptions> = {
  name: "fork",
  operands: "<NAME>",
  summary: "start a thread, to try another approach, and switch to it",
  json: "outcome",
  details:
    "It asks only if files in the folder would change.\n\nExamples:\n  checkpoint fork with-redis --from latest~3\n  checkpoint fork tests --into ../project-tests",
  options: [
    new Option("--from <REF>", "start from this checkpoint instead of the folder as it is"),
    new Option("--into <DIR>", "fill this empty directory, and leave the folder on its thread"),
    new Option("--context <FILE>", "changes to the new thread's session state; - reads standard input"),
    DRY_RUN,
  ],
  async run(invocation, [name], options) {
    // An unset shell variable must not come to mean the current directory.
    if (options.into === "")
      throw usageError("The directory after --into is empty.", "Name a directory, or leave --into out.");
    const into = options.into && resolve(options.into);
    const context =
      options.context === undefined ? undefined : await readContext(options.context, invocation.signal);
    const where = into ? ` into ${into}` : "";
    const { from } = options;
    const origin = (source: string): string => (from === undefined ? "the folder as it is" : source);
    return writeFolder(invocation, options, {
      wording: {
        kind: "fork",
        subject: (source) => `${name} from ${origin(source)}${where}`,
        next: into ? { Merge: invocation.spell("merge", name) } : {},
        isBetweenThreads: true,
      },
      isHarmless: into !== undefined,
      call: (stage, shown = from) =>
        invocation.call("fork", { name, from: from && shown, into, context, ...stage }),
    });
  },
};
