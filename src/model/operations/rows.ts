// The history as people see it: one row for each turn, and for each run of saves. See index.ts.
import * as z from "zod";
import type { Checkpoint } from "../checkpoint";
import type { HistoryRow, RowPage, TurnChanges } from "../history-rows";
import { line } from "./context-schema";
import { ref, returning } from "./declaration";

/** These mean what they do for `list`. */
const page = {
  thread: line.optional(),
  all: z.boolean().default(false),
  inherited: z.boolean().default(false),
  before: ref.optional(),
  limit: z.int().min(1),
};

export const rowOperations = {
  rows: returning<RowPage>()({
    description: "List a page of the history as one row for each turn, run of saves or other checkpoint.",
    input: z.strictObject({
      ...page,
      /** A row matches when one of its steps does. */
      phase: line.optional(),
      session: line.optional(),
      branch: line.optional(),
      /** The work that led to the git branch that the folder is on, or all the rest. */
      work: z.enum(["own", "others"]).optional(),
      onlyTurns: z.boolean().default(false),
    }),
    writes: "nothing",
  }),
  rowOf: returning<HistoryRow>()({
    description: "Give the row that a checkpoint is a step of.",
    input: z.strictObject({ ref }),
    writes: "nothing",
  }),
  steps: returning<Checkpoint[]>()({
    description: "List a page of the checkpoints beneath a row, newest first.",
    input: z.strictObject({ ...page, row: z.string() }),
    writes: "nothing",
  }),
  turnChanges: returning<TurnChanges>()({
    description: "Give the files that a turn changed, and those that others changed meanwhile.",
    input: z.strictObject({ ref }),
    writes: "nothing",
  }),
};
