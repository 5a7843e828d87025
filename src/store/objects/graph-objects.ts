// A graph's step is one JSON object that names an object for each value, so a value that did not change costs nothing.
import * as z from "zod";
import type { Hash } from "../../model/tree";
import type { ObjectReader } from "./object-reader";
import { hashShape } from "../encoding/stored-json";

export interface StoredValue {
  type: string;
  hash: Hash;
}

export interface StoredStep {
  body: StoredValue;
  metadata: StoredValue;
  values: [channel: string, value: StoredValue][];
  nodes: [node: string, mark: string][];
}

export interface StoredWrite {
  index: number;
  channel: string;
  value: StoredValue;
}

const storedValueShape: z.ZodType<StoredValue> = z.object({ type: z.string(), hash: hashShape });

export const storedWritesShape: z.ZodType<StoredWrite[]> = z.array(
  z.object({ index: z.int(), channel: z.string(), value: storedValueShape }),
);

export function readStoredWrites(objects: ObjectReader, writes: StoredWrite[] | Hash): StoredWrite[] {
  return typeof writes === "string" ? objects.getJson(writes, storedWritesShape) : writes;
}

const stepShape: z.ZodType<StoredStep> = z.object({
  body: storedValueShape,
  metadata: storedValueShape,
  values: z.array(z.tuple([z.string(), storedValueShape])),
  nodes: z.array(z.tuple([z.string(), z.string()])),
});

export function readStoredStep(objects: ObjectReader, hash: Hash): StoredStep {
  return objects.getJson(hash, stepShape);
}

/** The objects that a step is stored in. */
export function partsOfStep(objects: ObjectReader, hash: Hash): Hash[] {
  const { body, metadata, values } = readStoredStep(objects, hash);
  return [hash, body.hash, metadata.hash, ...values.map(([, value]) => value.hash)];
}
