// Finding a text in the past. See index.ts.
import * as z from "zod";
import type { SearchResult } from "../search";
import { folderPath, ignored, returning } from "./declaration";

const text = z
  .string()
  .max(1000, "must be at most 1,000 characters")
  .regex(/\S/, "must not be empty")
  .regex(/^[^\r\n]*$/, "must be one line");

export const searchOperations = {
  search: returning<SearchResult>()({
    description: "Find a text in every stored version and conversation, newest first.",
    input: z.strictObject({
      text,
      /** Only this file or folder, even if it is ignored, and no conversation. */
      path: folderPath.optional(),
      ignored,
      /** Also the hits whose matching lines are all in newer ones. */
      repeats: z.boolean().default(false),
      limit: z.int().min(1).optional(),
      /** From an earlier result, for its next page. */
      upTo: z.int().min(0).optional(),
      withUnsaved: z.boolean().default(false),
      /** An agent gets project files that are not private, and prompts. */
      byAgent: z.boolean().optional(),
    }),
    writes: "nothing",
  }),
};
