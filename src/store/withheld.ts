// Objects that may be absent on purpose. One that is stored again is simply there again.
import * as z from "zod";
import type { Hash } from "../model/tree";
import { hashShape } from "./stored-json";

export interface Withheld {
  /** Each hash, with the JSON list that stands in for it if it was a list. */
  replacements: ReadonlyMap<Hash, Hash | null>;
  /** Where such contents have been in trees. */
  paths: readonly string[];
}

export const NOTHING_WITHHELD: Withheld = { replacements: new Map(), paths: [] };

export const withheldShape = z.object({
  objects: z.array(z.tuple([hashShape, hashShape.nullable()])),
  paths: z.array(z.string()),
});
