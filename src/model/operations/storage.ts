// The operations that measure and free disk space. See index.ts.
import * as z from "zod";
import { line } from "./context-schema";
import { absolutePath, folderPath, returning } from "./declaration";
import type { Forgotten, Pruned, Stats, StoreUse } from "../storage";

const dryRun = z.boolean().default(false);

export const storageOperations = {
  prune: returning<Pruned>()({
    description:
      "Remove the checkpoints that are past the retention limits, and free the space that nothing needs.",
    input: z.strictObject({
      dryRun,
      /** Do nothing unless a clean-up is due, and leave packs that would give back little. */
      ifDue: z.boolean().default(false),
    }),
    writes: "store",
  }),
  forget: returning<Forgotten>()({
    description:
      "Purge a path's stored contents, or an agent session's prompts and transcript, from all history.",
    input: z.strictObject({
      what: z.discriminatedUnion("kind", [
        z.strictObject({ kind: z.literal("path"), path: folderPath.or(absolutePath) }),
        z.strictObject({ kind: z.literal("session"), session: line }),
      ]),
      dryRun,
    }),
    writes: "store",
  }),
  stats: returning<Stats>()({
    description: "Measure the store: its size against the budget, what uses most, and how saves have gone.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  stores: returning<StoreUse[]>()({
    description: "List all of the user's stores, the largest first.",
    input: z.strictObject({}),
    writes: "nothing",
    store: "none",
  }),
  removeStore: returning<StoreUse>()({
    description: "Delete the whole history of a folder that no longer exists, given by its absolute path.",
    input: z.strictObject({ folder: z.string().min(1) }),
    writes: "store",
    store: "none",
  }),
};
