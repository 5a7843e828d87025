import * as z from "zod";
import { TASK_STATUSES, type Json } from "../session-state";

const MAX_LINE = 500;

export const line = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(MAX_LINE, `must be at most ${MAX_LINE} characters`);

const text = z.string().max(1_000_000);

export const step = z
  .strictObject({ index: z.int().min(0), total: z.int().min(1), title: text.nullish() })
  .refine(({ index, total }) => index <= total, "the index must not be above the total");

const decision = z.union([text, z.strictObject({ text, at: z.iso.datetime({ offset: true }).optional() })]);

// Agents and people have several words for each status.
const STATUS_WORDS = new Map([
  ["todo", "pending"],
  ["open", "pending"],
  ["active", "in_progress"],
  ["doing", "in_progress"],
  ["done", "completed"],
  ["complete", "completed"],
  ["canceled", "cancelled"],
]);

const status = z
  .string()
  .transform((word) => word.trim().toLowerCase().replace(/[ -]/g, "_"))
  .transform((word) => STATUS_WORDS.get(word) ?? word)
  .pipe(z.enum(TASK_STATUSES));

const task = z.strictObject({ id: line.optional(), title: text, status: status.default("pending") });

/** Well within what another machine accepts. */
const MAX_DEPTH = 256;

function isJson(value: unknown, depth = 0): boolean {
  const isInnerJson = (inner: unknown): boolean => depth < MAX_DEPTH && isJson(inner, depth + 1);
  if (typeof value !== "object")
    return ["string", "boolean"].includes(typeof value) || Number.isFinite(value);
  if (value === null || Array.isArray(value)) return value?.every(isInnerJson) ?? true;
  return (
    Object.prototype.toString.call(value) === "[object Object]" && Object.values(value).every(isInnerJson)
  );
}

/** Checked and not copied: zod's own `json()` and `record()` silently drop a key called `__proto__`. */
export const jsonValue = z.custom<Json>(
  (value) => isJson(value),
  `must be JSON, at most ${MAX_DEPTH} levels deep`,
);

const channels = z.custom<Record<string, Json>>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value) && isJson(value),
  `must be an object of JSON values, at most ${MAX_DEPTH} levels deep`,
);

/** A partial session state. A field that is given replaces the old value; the rest stays. */
export const contextSchema = z.strictObject({
  workflow: z
    .strictObject({
      phase: line.nullish(),
      step: step.nullish(),
      decisions: z.array(decision).optional(),
      // Accepted so that the output of `show` can be fed back in, and never applied.
      gate: z.unknown().optional(),
    })
    .optional(),
  agent: z
    .strictObject({
      name: line.nullish(),
      session: line.nullish(),
      model: line.nullish(),
      prompt: text.nullish(),
      tasks: z.array(task).optional(),
      memory: z.array(text).optional(),
      plan: text.optional(),
      message: text.optional(),
    })
    .optional(),
  channels: channels.optional(),
});

export type ContextInput = z.input<typeof contextSchema>;
export type ContextPatch = z.output<typeof contextSchema>;
