// What the user has kept of the agents' changes: for each file, its weave at the time. It names versions and holds none
// of their text, and it keeps no version from a clean-up. Only the ledger refers to it, so it never leaves the machine.
import * as z from "zod";
import { mentionsSized } from "../encoding/references";
import { countShape as count } from "../encoding/stored-json";

/** Indexes into `marks`. */
const mark = count.nullable();
const label = z.tuple([z.string(), mark, mark]);

const reviewedFileShape = z.object({
  /** Where the file was, at the last of `checkpoints`. */
  path: z.string(),
  /** The weave is the file's at the last of these. Its removed lines may be from versions that only the others hold. */
  checkpoints: z.array(z.string()),
  versions: z.array(mentionsSized("file")),
  marks: z.array(
    z.object({ turn: z.string(), order: count, state: z.enum(["pending", "kept", "rewritten"]) }),
  ),
  /** Each is its text, who added it and who removed it. */
  name: z.array(label),
  mode: z.array(label),
  /** Runs of lines: the version, the first line in it or null for all of it, how many, the two marks, and letters for flags. */
  body: z.array(z.tuple([count, count.nullable(), count, mark, mark, z.string()])),
});
export type ReviewedFile = z.infer<typeof reviewedFileShape>;

export const reviewedFilesShape = z.array(reviewedFileShape);
