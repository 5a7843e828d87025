// The operations behind the LangGraph saver. They carry bytes, so they work only within a process. See index.ts.
import * as z from "zod";
import type { Checkpoint } from "../checkpoint";
import type { GraphAddress, GraphStep } from "../graph";
import { returning } from "./declaration";

const name = z
  .string()
  .max(2000, "must be at most 2000 characters")
  // The catalog would give such a name back changed.
  .refine(
    (text) => !/^\ufeff|\p{Cs}/u.test(text),
    "must not start with a byte order mark, or hold half of a character",
  );
const address = { thread: name, namespace: name, id: name };
const serialized = z.object({
  type: z.string().max(200),
  bytes: z.custom<Uint8Array>(ArrayBuffer.isView, "must be bytes"),
});

export interface GraphRun {
  latest: Checkpoint;
  isWaiting: boolean;
}

export const graphOperations = {
  putGraphStep: returning<{ checkpoint: string }>()({
    description: "Save one step of a graph in that graph thread's own thread.",
    input: z.strictObject({
      ...address,
      parent: name.nullable(),
      body: serialized,
      metadata: serialized,
      values: z.array(z.tuple([z.string(), serialized])),
      /** For each node, a text that changes when it runs. */
      nodes: z.array(z.tuple([z.string(), z.string()])),
      /** What to call the step if no node ran. */
      label: z.string(),
      /** Some channel is rebuilt from the steps before it, which must then be kept. */
      needsParent: z.boolean(),
      files: z.boolean(),
    }),
    writes: "store",
    store: "create",
  }),
  putGraphWrites: returning<{ count: number }>()({
    description: "Record a task's writes to a step, which need not have been saved yet.",
    input: z.strictObject({
      ...address,
      task: name,
      taskPath: name,
      writes: z.array(z.object({ index: z.int(), channel: name, value: serialized })),
    }),
    writes: "store",
    store: "create",
  }),
  graphStep: returning<{ step: GraphStep | null }>()({
    description:
      "Read a step, or without `id` the latest. With `headOnly`, its values and writes are left out.",
    input: z.strictObject({ ...address, id: name.optional(), headOnly: z.boolean().default(false) }),
    writes: "nothing",
  }),
  graphSteps: returning<GraphAddress[]>()({
    description: "List steps, newest first.",
    input: z.strictObject({
      thread: name.optional(),
      namespace: name.optional(),
      id: name.optional(),
      before: name.optional(),
    }),
    writes: "nothing",
  }),
  graphRuns: returning<GraphRun[]>()({
    description: "List graph threads by their newest steps, the most recent first.",
    input: z.strictObject({ limit: z.int().min(1) }),
    writes: "nothing",
  }),
  trimGraph: returning<{ removed: number; freedBytes: number }>()({
    description: "Remove all but the latest steps of one graph thread or of each, and free their space.",
    input: z.strictObject({ thread: name.optional(), keepLatest: z.int().min(1) }),
    writes: "store",
  }),
  deleteGraphThread: returning<{ freedBytes: number }>()({
    description: "Delete a graph thread, and free its space.",
    input: z.strictObject({ thread: name }),
    writes: "store",
  }),
};
