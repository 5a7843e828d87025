// The list of the user's comments that wait for an agent. Only the ledger refers to it, so it is never part of a bundle
// or a remote.
import * as z from "zod";
import { countShape } from "../encoding/stored-json";

const commentShape = z.object({
  id: z.string(),
  path: z.string(),
  text: z.string(),
  /** Epoch milliseconds. */
  at: countShape.max(8e15),
  /** Where it was left. The line's text and its neighbours find it again when the file has changed. */
  anchor: z.object({
    index: countShape,
    text: z.string(),
    above: z.array(z.string()),
    below: z.array(z.string()),
  }),
  /** The file was private then, so the line is not quoted to an agent even if the file has gone. */
  isPrivate: z.boolean(),
  /** The session whose turn wrote the line. */
  author: z.object({ agent: z.string(), session: z.string() }).nullable(),
});
export type StoredComment = z.infer<typeof commentShape>;

/** Oldest first. */
export const commentsShape = z.array(commentShape);
