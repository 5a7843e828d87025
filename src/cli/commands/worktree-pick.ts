import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import { worktreeNamed } from "../input/worktree-name";
import { readSettling, retryOf, settlingOptions, type SettlingOptions } from "../settling";

export const pickWorktree: CommandDefinition<[folder: string], WriteOptions & SettlingOptions> = {
  name: "pick",
  operands: "<FOLDER>",
  summary: "bring a worktree's work into this folder, with its turns",
  json: "outcome",
  details: `FOLDER is a worktree's path, branch or name. It may have been removed.
Its work, committed or not, is merged into the files here. Git is not changed.`,
  options: [...settlingOptions("the worktree's version"), DRY_RUN],
  async run(invocation, [typed], options) {
    const folder = await worktreeNamed(invocation, typed);
    const settling = await readSettling(invocation, options);
    return writeFolder(invocation, options, {
      wording: {
        kind: "pick",
        subject: () => typed,
        retry: retryOf(invocation, settling, () => ["worktrees", "pick", folder]),
      },
      call: (stage) => invocation.call("pickWorktree", { folder, ...settling, ...stage }),
    });
  },
};
