import * as z from "zod";
import type { Outcome } from "../results";
import { absolutePath, returning, settling, write } from "./declaration";

export const pickOperations = {
  pickWorktree: returning<Outcome>()({
    description:
      "Bring the work of another worktree of the repository into this folder, committed or not, with its turns. It may have been removed.",
    input: z.strictObject({ folder: absolutePath, ...settling, ...write }),
    writes: "folder",
    store: "find",
  }),
};
