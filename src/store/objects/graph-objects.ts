// A graph's step is one JSON object that names an object for each value, so a value that did not change costs nothing.
import * as z from "zod";
import type { Hash } from "../../model/tree";
import type { ObjectReader } from "./object-reader";
import { refersTo } from "../encoding/references";

const valueShape = z.object({ type: z.string(), hash: refersTo("graphValue") });
export type StoredValue = z.infer<typeof valueShape>;

export const storedStepShape = z.object({
  body: valueShape,
  metadata: valueShape,
  /** Each channel, with its value. */
  values: z.array(z.tuple([z.string(), valueShape])),
  /** Each node, with its mark. */
  nodes: z.array(z.tuple([z.string(), z.string()])),
});
export type StoredStep = z.infer<typeof storedStepShape>;

export const storedWritesShape = z.array(
  z.object({ index: z.int(), channel: z.string(), value: valueShape }),
);
export type StoredWrite = z.infer<typeof storedWritesShape>[number];

export function readStoredWrites(objects: ObjectReader, writes: StoredWrite[] | Hash): StoredWrite[] {
  return typeof writes === "string" ? objects.getJson(writes, storedWritesShape) : writes;
}

export function readStoredStep(objects: ObjectReader, hash: Hash): StoredStep {
  return objects.getJson(hash, storedStepShape);
}
