// Inputs that several tools take, described for a model.
import * as z from "zod";
import { operations } from "../../model/operations";

export const ref = operations.show.input.shape.ref.describe(
  "A checkpoint: its id, its label, latest, latest~N, phase:NAME, passing, or a time such as @2 hours ago.",
);

export const paths = operations.compare.input.shape.paths.describe(
  "Only these files or folders, relative to the project's folder, with /.",
);

export const cursor = z
  .string()
  .max(100)
  .optional()
  .describe("From the end of the previous page. Repeat the other inputs with it.");
