import * as z from "zod";
import type { Hash } from "./tree";

/** What is known of a command at its start, to judge it by at its end. */
export const commandRunShape = z.object({
  text: z.string(),
  kind: z.enum(["test", "build"]).nullable(),
  unreliable: z.string().nullable(),
  directory: z.string(),
  /** The folder's tree at the start. Without one, only file times say what changed. */
  tree: (z.string().regex(/^[0-9a-f]{64}$/) as z.ZodType<Hash>).nullable(),
  startedAt: z.number(),
});

export type CommandRun = z.output<typeof commandRunShape>;
