// The list of what agents' edit tools wrote outside the folder. Only the ledger refers to it, and no checkpoint does, so
// it outlives the thinning of a turn's steps and is never part of a bundle or a remote.
import * as z from "zod";
import { NO_COPY_REASONS } from "../../model/outside";
import { refersTo } from "../encoding/references";
import { countShape, turnShape } from "../encoding/stored-json";

/** One turn's work on one file. */
const outsideEditShape = z.object({
  path: z.string(),
  turn: turnShape,
  /** Epoch milliseconds, of the turn's first edit of it. */
  at: countShape,
  isNew: z.boolean(),
  /** What it held before that. */
  copy: z.object({ hash: refersTo("file"), size: countShape }).optional(),
  noCopy: z.enum(NO_COPY_REASONS).optional(),
  /** Without a copy, its inode and change time before the edit, to tell whether it was written. */
  stamp: z.string().optional(),
  folder: z.string().optional(),
  /** The key of the tool call, until that has ended. The user may yet refuse it. */
  call: z.string().optional(),
  /** The agent made it in a temporary directory. It is listed only so that later edits of it are passed over too. */
  isScratch: z.literal(true).optional(),
});
export type OutsideEdit = z.infer<typeof outsideEditShape>;

/** Oldest first. */
export const outsideEditsShape = z.array(outsideEditShape);
