// The operations that keep a worktree recoverable, and bring it back. See index.ts.
import * as z from "zod";
import type { Outcome, Warning } from "../results";
import { absolutePath, returning, write } from "./declaration";

export const worktreeRecoveryOperations = {
  recoverWorktree: returning<Outcome>()({
    description:
      "Bring back a removed worktree, on its branch, with its uncommitted work and ignored files. It runs git.",
    input: z.strictObject({ folder: absolutePath, ...write }),
    writes: "folder",
    store: "none",
  }),
  saveWorktrees: returning<{ warnings: Warning[] }>()({
    description: "Take an automatic checkpoint in the repository's other worktrees that were used lately.",
    input: z.strictObject({
      /** Only in those that this command, which has ended, may have written in. */
      after: z
        .strictObject({ command: z.union([z.string(), z.array(z.string())]), directory: absolutePath })
        .optional(),
    }),
    writes: "nothing",
    store: "find",
  }),
};
