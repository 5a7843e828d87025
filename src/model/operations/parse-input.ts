import type * as z from "zod";
import { CheckpointError } from "../errors";

/** Checks a value, or throws one sentence that names the first thing wrong with it. */
export function parseOrExplain<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const place = issue?.path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  const problem = (issue?.message ?? "")
    .replace(/^Invalid (input|option): /, "")
    .replace(/^./, (first) => first.toLowerCase());
  throw new CheckpointError(
    "INVALID_INPUT",
    `Invalid ${what}${place ? ` at ${place.replace(/^\./, "")}` : ""}: ${problem}.`,
    "Correct it and try again. Nothing was changed.",
  );
}
