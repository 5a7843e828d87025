// How an operation is declared, and the fields that many inputs share.
import * as z from "zod";

/** Relative to the folder, with `/`. "" or "." is the folder itself. */
export const folderPath = z
  .string()
  .refine(
    (given) => !/^\/|\0/.test(given) && !given.split("/").includes(".."),
    "must be a path inside the folder",
  )
  .transform((given) =>
    given
      .split("/")
      .filter((name) => name !== "" && name !== ".")
      .join("/"),
  );

export const absolutePath = z.string().regex(/^([/\\]|[a-z]:)[^\0]+$/i, "must be an absolute path");

/** What an operation may change. One that writes to the folder writes to the store as well. */
export type Writes = "nothing" | "store" | "folder";

/** What must be done with the folder's store before an operation runs. */
export type StoreNeed =
  | "read" // Bring it up to date. A folder without one has an empty history.
  | "create" // The same, but make one if there is none. If looking did, a stray `list` would claim every project beneath it.
  | "find" // Only find it. The operation reads or makes it later, or must work when it cannot be read.
  | "none"; // Nothing: the operation is about the registry of stores.

export interface Operation<
  Input extends z.ZodType = z.ZodType,
  Output = unknown,
  Need extends StoreNeed = StoreNeed,
> {
  description: string;
  input: Input;
  writes: Writes;
  /** By default `read`. */
  store?: Need;
  /** It connects to a remote, which an untrusted workspace may not. */
  callsRemote?: true;
  /** The library hands it to an editor that has the folder open, as it does each write to the folder. */
  prefersEditor?: true;
  /** Never set: it only carries the type. */
  output?: Output;
}

export function returning<Output>() {
  return <Input extends z.ZodType, Need extends StoreNeed = "read">(
    declaration: Operation<Input, Output, Need>,
  ): Operation<Input, Output, NoInfer<Need>> => declaration;
}

export const ref = z.string().min(1, "must not be empty");
export const group = z.string().max(64).optional();
export const paths = z.array(folderPath).default([]);

/**
 * One end of a comparison. `parent` is the state just before a checkpoint, which is empty for the first.
 * `beforeTurn` and `afterTurn` differ by that turn's own changes and by nothing else.
 * `reviewed` is the folder without the changes that wait for review.
 */
export const side = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("checkpoint"), ref }),
  z.strictObject({ kind: z.literal("parent"), ref }),
  z.strictObject({ kind: z.literal("beforeTurn"), ref }),
  z.strictObject({ kind: z.literal("afterTurn"), ref }),
  z.strictObject({ kind: z.literal("reviewed") }),
  z.strictObject({ kind: z.literal("folder") }),
]);

export const sides = { from: side, to: side };

export const write = {
  /** `prepare` stops after the safety checkpoint, so that several folders can all be safe before any is written. */
  stage: z.enum(["preview", "prepare", "apply"]).default("apply"),
  /** A preview's `approval`. If the plan has grown since, the call fails with PLAN_CHANGED. */
  approved: z.array(z.string()).optional(),
  /** Set by an editor that will carry out the outcome's `unsaved` edits. */
  restoreUnsaved: z.boolean().default(false),
  group,
};

/** How a three-way write settles its conflicts. One that is left unsettled stops the whole write. */
/** Ignored files count too. Without it, only one that is named does. */
export const ignored = z.boolean().default(false);

/** HEAD, branches, tags, the index and stashes go back too. */
export const git = z.boolean().default(false);

export const settling = {
  /** Write conflict markers where the conflict is between lines of text. */
  markers: z.boolean().default(false),
  /** Leave these paths as they are in the folder. */
  keep: paths,
  /** Give these paths the incoming version, whole. */
  take: paths,
};
