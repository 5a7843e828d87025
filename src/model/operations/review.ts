// The operations that keep, undo and commit agents' changes. See index.ts.
import * as z from "zod";
import type { Outcome } from "../results";
import type { CommitPlan, MarkedText, Review } from "../review";
import { folderPath as path, paths, ref, returning, write } from "./declaration";

/** Each narrows the choice. With none, it is all that waits. */
const choice = {
  /** If one of them no longer waits as it was shown, the call fails with PLAN_CHANGED and does nothing. */
  hunks: z.array(z.string().min(1, "must not be empty")).optional(),
  paths,
  /** Of a hunk that several turns made, an undo takes this one's part, and a keep the earlier ones' too. */
  turn: ref.optional(),
};

/** Without them the answer is quick and small, however much waits. */
const withPatches = z.boolean().default(true);
/** With none, what has been kept. */
const turns = z.array(ref).default([]);

export const reviewOperations = {
  review: returning<Review>()({
    description: "List the agents' changes that are neither kept, undone nor committed.",
    input: z.strictObject({ withPatches }),
    writes: "nothing",
  }),
  markedText: returning<MarkedText>()({
    description: "Find one file's pending hunks in the folder's version, or in `text` in its place.",
    input: z.strictObject({ path, text: z.string().optional() }),
    writes: "nothing",
  }),
  keepChanges: returning<Review>()({
    description: "Accept pending changes, and list those that are left. It writes no file.",
    input: z.strictObject({ ...choice, withPatches }),
    writes: "store",
  }),
  undoChanges: returning<Outcome>()({
    description: "Take pending changes back. The user's own edits stay.",
    input: z.strictObject({ ...choice, ...write }),
    writes: "folder",
  }),
  planCommit: returning<CommitPlan>()({
    description: "Give the files' versions with and without what was kept, or some turns' changes.",
    input: z.strictObject({
      turns,
      /** Where the user has rewritten those turns' lines, their version is taken. */
      withRewrites: z.boolean().default(false),
    }),
    writes: "nothing",
  }),
  settleCommit: returning<Review>()({
    description: "Note that the plan with this digest has been committed, and list what still waits.",
    input: z.strictObject({ digest: z.string() }),
    writes: "store",
  }),
};
