// The operations on the user's comments, and the one that gives them to an agent. See index.ts.
import * as z from "zod";
import type { ReviewComment } from "../review";
import { line } from "./context-schema";
import { folderPath as path, returning } from "./declaration";

const id = z.string().min(1, "must not be empty");
/** The engine checks its length, so that it can say so in plain words. */
const text = z.string().trim();

export const commentOperations = {
  comments: returning<ReviewComment[]>()({
    description: "List the comments that wait for an agent's next prompt, by file and line.",
    input: z.strictObject({
      /** Lines are counted in these texts, in place of the folder's versions. */
      unsaved: z.array(z.strictObject({ path, text: z.string() })).default([]),
    }),
    writes: "nothing",
  }),
  addComment: returning<ReviewComment>()({
    description: "Leave a comment on a line of the folder's version of a file, or of `unsaved` in its place.",
    input: z.strictObject({ path, line: z.int().min(1), text, unsaved: z.string().optional() }),
    writes: "store",
  }),
  editComment: returning<ReviewComment>()({
    description: "Change the text of a comment that still waits.",
    input: z.strictObject({ id, text }),
    writes: "store",
  }),
  deleteComment: returning<{ id: string }>()({
    description: "Delete a comment that still waits.",
    input: z.strictObject({ id }),
    writes: "store",
  }),
  takeFeedback: returning<{ context: string | null }>()({
    description: "Give a session the comments and undone changes that are due to it, once.",
    input: z.strictObject({
      agent: line,
      session: line,
      /** In bytes of UTF-8. What does not fit stays due. */
      room: z.int(),
    }),
    writes: "store",
  }),
};
