// The operation that brings back a removed worktree. See index.ts.
import * as z from "zod";
import type { Outcome } from "../results";
import { absolutePath, returning, write } from "./declaration";

export const worktreeRecoveryOperations = {
  recoverWorktree: returning<Outcome>()({
    description:
      "Bring back a removed worktree, on its branch, with its uncommitted work and ignored files. It runs git.",
    input: z.strictObject({ folder: absolutePath, ...write }),
    writes: "folder",
    store: "none",
  }),
};
