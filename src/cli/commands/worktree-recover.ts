import { isAbsolute, resolve } from "node:path";
import { hasCode } from "../../model/errors";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import { worktreeNamed } from "../input/worktree-name";

export const recoverWorktree: CommandDefinition<[folder: string], WriteOptions> = {
  name: "recover",
  operands: "<FOLDER>",
  summary: "bring back a removed worktree, with its uncommitted work",
  json: "outcome",
  details:
    "It comes back on its branch, with what was staged and its ignored files.\nNo branch is moved, and nothing that is there now is replaced.",
  options: [DRY_RUN],
  async run(invocation, [given], options) {
    if (given === "") throw usageError("The folder is empty.", "Name the path that the worktree had.");
    const path = resolve(invocation.options.C ?? "", given);
    const folder = isAbsolute(given)
      ? path
      : await worktreeNamed(invocation, given).catch((error: unknown) => {
          if (hasCode(error, "UNKNOWN_REF", "FOLDER_REFUSED")) return path;
          throw error;
        });
    // It needs only the worktree's own history, so it works from any directory.
    invocation.workOn(folder);
    return writeFolder(invocation, options, {
      wording: { kind: "recover", subject: () => folder },
      call: (stage) => invocation.call("recoverWorktree", { folder, ...stage }),
    });
  },
};
